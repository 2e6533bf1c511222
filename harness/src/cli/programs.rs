//! The flags that name programs to run, and say how.

use std::num::NonZeroU8;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use super::options::seconds;
use super::{help, screen};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::mock::web::AllowedHost;
use crate::process::isolation;
use crate::process::supervisor::{self, Orders};
use crate::protocols::Catalog;
use crate::targets::Spec;
use crate::targets::program::{ProgramSettings, ProgramSpec, refusal, writable_path};

#[derive(clap::Args)]
#[command(next_help_heading = help::PROGRAMS)]
pub struct ProgramOptions {
    /// A validator to run as it is, as a shell command line; {flags} in it becomes the usual neuron flags. Repeat
    /// it to compare validators
    #[arg(long, value_name = "COMMAND", group = "has_protocol")]
    run_validator: Vec<String>,
    /// A miner to run as it is; beside --run-validator, its replies are the honest ones
    #[arg(long, value_name = "COMMAND", group = "has_protocol")]
    run_miner: Option<String>,
    /// A captured request, by which to probe a miner of --protocol any that runs alone
    #[arg(long, value_name = "FILE", requires = "run_miner")]
    example: Option<PathBuf>,
    /// The number of the mock subnet [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..4096))]
    netuid: Option<u16>,
    /// The longest that a program may take, in real time, to start or to get anywhere [default: 90]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    program_timeout: Option<Duration>,
    /// How many copies of the validator to run at once [default: what the machine has room for]
    #[arg(long, value_name = "N")]
    copies: Option<NonZeroU8>,
    /// Let programs reach this host, on ports 80 and 443 unless one is given; repeat it for several
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<AllowedHost>,
    /// Let programs really write to this file or folder; repeat it for several
    #[arg(long, value_name = "PATH", value_parser = |path: &str| writable_path(".".as_ref(), path.as_ref()))]
    writable: Vec<PathBuf>,
    /// Run programs on this machine's clock, and not on a virtual one that skips their waits
    #[arg(long)]
    real_time: bool,
    /// Run programs with no sandbox, so that they can change your files, read your wallets and reach a real chain
    #[arg(long)]
    no_isolation: bool,
}

impl ProgramOptions {
    pub fn are_given(&self) -> bool {
        !self.run_validator.is_empty() || self.run_miner.is_some()
    }

    /// `protocols` are the values of `--protocol`, and `configured` the settings in `synaptest.toml`.
    pub fn specs(
        &self,
        catalog: &Catalog,
        protocols: &[String],
        configured: &ProgramSettings,
    ) -> Result<Vec<Spec>> {
        if !self.are_given() {
            return Ok(Vec::new());
        } else if protocols.len() > 1 {
            return Err(Error::Usage("give --protocol once when a program is run".into()));
        }
        let spec = ProgramSpec {
            validator: self.run_validator.first().cloned(),
            rivals: self.run_validator.iter().skip(1).cloned().collect(),
            is_a_rival: false,
            miner: self.run_miner.clone(),
            protocol: protocols.first().cloned(),
            example: self.example.clone(),
            settings: configured.clone(),
        };
        let rival = |command: &String| ProgramSpec {
            validator: Some(command.clone()),
            rivals: Vec::new(),
            is_a_rival: true,
            ..spec.clone()
        };
        let checked = |spec: ProgramSpec| match spec.check(catalog) {
            Ok(()) => Ok(Spec::Program(spec.into())),
            Err(error) => Err(Error::Usage(error.to_string())),
        };
        [spec.clone()].into_iter().chain(spec.rivals.iter().map(rival)).map(checked).collect()
    }

    /// Lets the flags overrule the configuration.
    pub fn apply(&self, settings: &mut ProgramSettings) {
        settings.netuid = self.netuid.unwrap_or(settings.netuid);
        settings.timeout = self.program_timeout.unwrap_or(settings.timeout);
        settings.copies = self.copies.or(settings.copies);
        settings.is_real_time |= self.real_time;
        settings.is_isolated &= !self.no_isolation;
        for host in &self.allow_host {
            if !settings.allowed_hosts.contains(host) {
                settings.allowed_hosts.push(host.clone());
            }
        }
        settings.writable.extend(self.writable.iter().cloned());
        settings.writable.sort();
        settings.writable.dedup();
    }
}

/// Makes sure that programs can be isolated, and says where they are not. It has to come before our first thread.
pub fn prepare_isolation(specs: &[Spec], config: &Config) -> Result<()> {
    // All of them have the same settings, but for their folder.
    let settings =
        specs.iter().find_map(|spec| if let Spec::Program(it) = spec { Some(&it.settings) } else { None });
    let Some(first) = settings else { return Ok(()) };
    if let (Some(file), [_, ..]) = (&first.config, &config.overruled[..]) {
        screen::note(&format!(
            "note: {} lies above this folder, so it cannot lift the sandbox with `{}`; name it with --config if it should",
            file.display(),
            config.overruled.join("` or `")
        ));
    }
    first.openings().iter().for_each(|opening| screen::note(&format!("warning: {opening}")));
    if first.is_isolated { isolation::gain_privileges().map_err(refusal) } else { Ok(()) }
}

/// The hidden command under which each program runs. Its exit code is the program's.
#[derive(clap::Args)]
pub struct Supervision {
    #[arg(value_parser = |json: &str| serde_json::from_str::<Orders>(json))]
    orders: Orders,
    folder: PathBuf,
    writable: Vec<PathBuf>,
}

pub fn supervise(Supervision { orders, folder, writable }: Supervision) -> ExitCode {
    let (code, cap) = supervisor::supervise(&orders, &folder, &writable).unwrap_or_else(|error| {
        (super::NO_VERDICT, Some(format!("was not started, since its sandbox could not be set up ({error})")))
    });
    // This fails only if synaptest has gone.
    let _ = screen::print(&cap.unwrap_or_default());
    ExitCode::from(code)
}
