//! The programs that the user names, and how they are to be run.

use std::io;
use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::mock::web::{AllowedHost, Stub, is_public_chain};
use crate::mock::world::SubnetSettings;
use crate::process::isolation::Network;
use crate::process::limits::ResourceLimits;
use crate::protocols::Catalog;
use crate::text::output::shell_word;

/// The protocol of a subnet that we know nothing about.
pub const ANY_PROTOCOL: &str = "any";
pub const FLAGS: &str = "{flags}";
pub const DEFAULT_NETUID: u16 = 1;
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error("the command of a program is empty")]
    EmptyCommand,
    #[error("there is no protocol `{0}`; choose {1} or any")]
    UnknownProtocol(String, String),
    #[error("a miner that runs alone needs --protocol: {0} or any")]
    NoProtocol(String),
    #[error("a miner of --protocol any that runs alone needs --example, a file with a captured request")]
    NoExample,
}

/// The real path of one that is to be writable. No shell has read it if it comes from a file, so `~` is still there.
pub fn writable_path(folder: &Path, written: &Path) -> io::Result<PathBuf> {
    let in_home =
        written.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let problem = |cause: &dyn std::fmt::Display| {
        io::Error::other(format!("{} cannot be made writable: {cause}", written.display()))
    };
    let real = in_home
        .unwrap_or(folder.join(written))
        .canonicalize()
        .map_err(|error| problem(&format_args!("{error}; create it first")))?;
    match real.parent() {
        Some(_) => Ok(real),
        None => Err(problem(&"it is the whole machine, and --no-isolation is for that")),
    }
}

/// At least one of the two commands is given.
#[derive(Clone, Debug, PartialEq)]
pub struct ProgramSpec {
    pub validator: Option<String>,
    /// The commands of further validators, whose weights are compared with this one's.
    pub rivals: Vec<String>,
    /// It is one of those. Its miner has been probed with the first.
    pub is_a_rival: bool,
    pub miner: Option<String>,
    /// If absent, the route of the validator's first request tells.
    pub protocol: Option<String>,
    pub example: Option<PathBuf>,
    pub settings: ProgramSettings,
}

impl ProgramSpec {
    pub fn check(&self, catalog: &Catalog) -> Result<(), SpecError> {
        if self.validator.iter().chain(&self.miner).any(|command| command.trim().is_empty()) {
            return Err(SpecError::EmptyCommand);
        }
        let known = catalog.subnets().map(|subnet| subnet.protocol).collect::<Vec<_>>().join(", ");
        match self.protocol.as_deref() {
            None if self.validator.is_none() => Err(SpecError::NoProtocol(known)),
            Some(ANY_PROTOCOL) if self.validator.is_none() && self.example.is_none() => {
                Err(SpecError::NoExample)
            }
            None | Some(ANY_PROTOCOL) => Ok(()),
            Some(name) => {
                catalog.subnet(name).map(drop).map_err(|_| SpecError::UnknownProtocol(name.into(), known))
            }
        }
    }

    /// The words that name these programs on a command line.
    pub fn arguments(&self) -> Vec<String> {
        let from_here = |command: &String| match &self.settings.folder {
            Some(folder) => format!("cd {} && {command}", shell_word(&folder.to_string_lossy())),
            None => command.clone(),
        };
        let flags = [
            ("--run-validator", self.validator.as_ref().map(from_here)),
            ("--run-miner", self.miner.as_ref().map(from_here)),
            ("--protocol", self.protocol.clone()),
            ("--example", self.example.as_ref().map(|path| path.to_string_lossy().into())),
        ];
        let given = flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?]));
        let rivals = self.rivals.iter().flat_map(|command| ["--run-validator".into(), from_here(command)]);
        given.flatten().chain(rivals).chain(self.settings.arguments()).collect()
    }
}

/// A server that runs beside each program.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    /// For the shell.
    pub command: String,
    pub folder: PathBuf,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProgramSettings {
    /// Where commands are run, if not where we are.
    pub folder: Option<PathBuf>,
    pub netuid: u16,
    pub subnet: SubnetSettings,
    /// The longest that a program may take over any one thing, in real time: to start, to ask, to set weights.
    pub timeout: Duration,
    /// How many copies of a validator may run at once, if the user says.
    pub copies: Option<NonZeroU8>,
    pub is_isolated: bool,
    pub is_real_time: bool,
    pub allowed_hosts: Vec<AllowedHost>,
    /// Real paths, where a program's writes are real.
    pub writable: Vec<PathBuf>,
    pub limits: ResourceLimits,
    pub stubs: Vec<Stub>,
    pub services: Vec<Service>,
    /// The file that these came from.
    pub config: Option<PathBuf>,
    /// Whether that file was found in a folder above the current one. Naming it would give it more say.
    pub is_inherited: bool,
}

impl Default for ProgramSettings {
    fn default() -> ProgramSettings {
        ProgramSettings {
            folder: None,
            netuid: DEFAULT_NETUID,
            subnet: SubnetSettings::default(),
            timeout: DEFAULT_TIMEOUT,
            copies: None,
            is_isolated: true,
            is_real_time: false,
            allowed_hosts: Vec::new(),
            writable: Vec::new(),
            limits: ResourceLimits::default(),
            stubs: Vec::new(),
            services: Vec::new(),
            config: None,
            is_inherited: false,
        }
    }
}

impl ProgramSettings {
    /// For one program.
    pub fn network(&self) -> io::Result<Network> {
        if self.is_isolated { Network::isolated() } else { Ok(Network::of_this_machine()) }
    }

    /// Each way in which the sandbox is lifted, as a sentence.
    pub fn openings(&self) -> Vec<String> {
        let whole = "programs run with no sandbox: they can change your files, read your wallets and reach a real chain";
        let writable =
            self.writable.iter().map(|path| format!("programs really write to {}", path.display()));
        let hosts = self.allowed_hosts.iter().map(|host| match is_public_chain(host.name()) {
            true => format!("{host} is not let through, since it leads to the mock chain"),
            false => format!("programs can reach {host}"),
        });
        if self.is_isolated { writable.chain(hosts).collect() } else { vec![whole.into()] }
    }

    /// The words that give these settings on a command line.
    fn arguments(&self) -> Vec<String> {
        let mut words = Vec::new();
        if self.netuid != DEFAULT_NETUID {
            words.extend(["--netuid".into(), self.netuid.to_string()]);
        }
        if self.timeout != DEFAULT_TIMEOUT {
            words.extend(["--program-timeout".into(), self.timeout.as_secs_f64().to_string()]);
        }
        if let Some(copies) = self.copies {
            words.extend(["--copies".into(), copies.to_string()]);
        }
        if !self.is_isolated {
            words.push("--no-isolation".into());
        }
        if self.is_real_time {
            words.push("--real-time".into());
        }
        for host in &self.allowed_hosts {
            words.extend(["--allow-host".into(), host.to_string()]);
        }
        for path in &self.writable {
            words.extend(["--writable".into(), path.to_string_lossy().into()]);
        }
        // No flag gives these.
        let needs_the_file = !self.stubs.is_empty()
            || !self.services.is_empty()
            || self.subnet != SubnetSettings::default()
            || self.limits != ResourceLimits::default()
            || self.folder.is_some();
        if let Some(config) = self.config.as_ref().filter(|_| needs_the_file && !self.is_inherited) {
            words.extend(["--config".into(), config.to_string_lossy().into()]);
        }
        words
    }
}
