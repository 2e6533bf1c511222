//! What a validator or a miner needs to start: a home, a wallet, flags and environment.

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io};

use serde_json::json;

use super::diagnosis::{Evidence, obstacle};
use super::environment::{self, Variables, link_caches};
use super::files::Files;
use super::sandbox::{Sandbox, cannot_start, refusal};
use super::settings::FLAGS;
use crate::bittensor::keys::{DEVELOPMENT_SEEDS, Key};
use crate::bittensor::ss58;
use crate::error::{Error, Result};
use crate::mock::chain::ChainServer;
use crate::mock::clock;
use crate::process::program::{Invocation, Program};
use crate::process::traceback::Traceback;
use crate::text::output::shell_word;

/// The SDK's defaults, so that a program with no such flags finds its wallet and its port too.
const WALLETS: &str = ".bittensor/wallets";
const WALLET_NAME: &str = "default";
pub const HOTKEY_NAME: &str = "default";
const AXON_PORT: u16 = 8091;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Validator,
    Miner,
    /// By its number, from 1.
    OtherValidator(usize),
}

impl Role {
    fn seed(self) -> String {
        match self {
            Role::Validator => DEVELOPMENT_SEEDS[0].1.into(),
            Role::Miner => DEVELOPMENT_SEEDS[1].1.into(),
            Role::OtherValidator(number) => format!("{number:064x}"),
        }
    }

    /// //Alice for a validator, //Bob for a miner.
    pub fn key(self) -> Key {
        Key::from_hex(&self.seed()).expect("the development seeds are hex")
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Role::Miner { "miner" } else { "validator" })
    }
}

/// One installation of a program. Its files last across restarts, and go when this is dropped.
pub struct Installation {
    pub role: Role,
    pub axon_port: u16,
    /// Whether it is there only to answer relayed requests.
    pub is_on_call: bool,
    sandbox: Arc<Sandbox>,
    command: String,
    chain: String,
    files: Files,
    starts: AtomicU32,
}

impl Installation {
    /// `chain` is the URL of the mock chain.
    pub fn new(sandbox: &Arc<Sandbox>, role: Role, command: &str, chain: &str) -> Result<Installation> {
        if let Ok(address) = chain.trim_start_matches("ws://").parse() {
            sandbox.chain.get_or_init(|| address);
        }
        let furnish = |home: &Path| {
            link_caches(home)?;
            write_wallet(&home.join(WALLETS).join(WALLET_NAME), role)
        };
        let (launcher, is_isolated) = (&sandbox.launcher, sandbox.network.is_isolated());
        let homeless = |error| match is_isolated {
            true => refusal(error),
            false => Error::Usage(format!("cannot make a home for the {role}: {error}")),
        };
        let files = Files::new(&launcher.settings, &launcher.paths, furnish).map_err(homeless)?;
        let free_port = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr().map(|it| it.port());
        let axon_port = if is_isolated { AXON_PORT } else { free_port().map_err(cannot_start("an axon"))? };
        Ok(Installation {
            role,
            axon_port,
            is_on_call: false,
            sandbox: Arc::clone(sandbox),
            command: command.into(),
            chain: chain.into(),
            files,
            starts: 0.into(),
        })
    }

    /// `on_line` gets each line of its log, with the traceback that the line ends.
    pub fn start(&self, on_line: impl FnMut(&[u8], Option<Traceback>) + Send + 'static) -> Result<Program> {
        let launcher = &self.sandbox.launcher;
        let invocation = Invocation {
            log: Some(&self.role.to_string()),
            command: &self.command.replace(FLAGS, &self.flags()),
            folder: launcher.settings.folder.as_deref().unwrap_or(Path::new(".")),
            environment: &self.environment(),
            view: self.files.view(),
            writable: &launcher.paths.writable(),
            limits: launcher.settings.limits,
            clock: clock::of_programs(),
            is_on_call: self.is_on_call,
            earlier_starts: self.starts.fetch_add(1, Ordering::Relaxed),
        };
        Program::spawn(&invocation, &self.sandbox.network, on_line)
            .map_err(|error| Error::Usage(format!("cannot start the {}: {error}", self.role)))
    }

    /// For a program that did not get going.
    pub fn evidence(&self, program: &Program, chain: &ChainServer) -> Evidence {
        let log = program.log();
        Evidence {
            command: self.command.clone(),
            log: log.kept(),
            tail: log.text(),
            mistaken_netuid: chain.mistaken_netuid(),
            blocked: self.sandbox.gateway.blocked(),
            is_isolated: self.sandbox.network.is_isolated(),
        }
    }

    /// Tells from a program's last words what of ours stood in its way. A death of that is not its fault.
    pub fn obstacle(&self) -> impl Fn(&str) -> Option<String> + use<> {
        let is_isolated = self.sandbox.network.is_isolated();
        move |last_words| obstacle(last_words, is_isolated)
    }

    /// Each setting's flag, our variable, the SDK's own variable, and its value.
    fn settings(&self) -> [(&'static str, &'static str, &'static str, String); 7] {
        let wallets = self.files.home().join(WALLETS).to_string_lossy().into_owned();
        [
            ("--netuid", "SYNAPTEST_NETUID", "BT_NETUID", self.sandbox.launcher.settings.netuid.to_string()),
            // The endpoint alone would leave the SDK on the main network.
            ("--subtensor.network", "SYNAPTEST_CHAIN", "BT_SUBTENSOR_NETWORK", self.chain.clone()),
            (
                "--subtensor.chain_endpoint",
                "SYNAPTEST_CHAIN",
                "BT_SUBTENSOR_CHAIN_ENDPOINT",
                self.chain.clone(),
            ),
            ("--wallet.path", "SYNAPTEST_WALLET_PATH", "BT_WALLET_PATH", wallets),
            ("--wallet.name", "SYNAPTEST_WALLET_NAME", "BT_WALLET_NAME", WALLET_NAME.into()),
            ("--wallet.hotkey", "SYNAPTEST_WALLET_HOTKEY", "BT_WALLET_HOTKEY", HOTKEY_NAME.into()),
            ("--axon.port", "SYNAPTEST_AXON_PORT", "BT_AXON_PORT", self.axon_port.to_string()),
        ]
    }

    fn flags(&self) -> String {
        self.settings().map(|(flag, _, _, value)| format!("{flag} {}", shell_word(&value))).join(" ")
    }

    fn environment(&self) -> Variables {
        let mut variables = self.sandbox.gateway.environment.clone();
        variables.extend(environment::variables(&self.sandbox.launcher.settings, &self.files));
        let mut set = |name: &str, value| variables.push((name.into(), value));
        for (_, ours, sdks, value) in self.settings() {
            set(ours, Some(value.clone().into()));
            set(sdks, Some(value.into()));
        }
        // SDKs 8 and 9 read these two.
        set("BT_NETWORK", Some(self.chain.clone().into()));
        set("BT_CHAIN_ENDPOINT", Some(self.chain.clone().into()));
        // SDK 10.5 ignores its command line otherwise.
        set("BT_NO_PARSE_CLI_ARGS", Some("false".into()));
        set("SYNAPTEST_BYTECODE", self.sandbox.launcher.bytecode.path().canonicalize().ok().map(Into::into));
        variables
    }
}

/// Unencrypted, as `btcli` writes one. The coldkey's secret is left out, as on a real server.
pub fn write_wallet(wallet: &Path, role: Role) -> io::Result<()> {
    let address = role.key().address;
    let public_key = format!("0x{}", hex::encode(ss58::decode(&address).unwrap_or_default()));
    let public = json!({"accountId": public_key, "publicKey": public_key, "ss58Address": address});
    let mut secret = public.clone();
    secret["secretSeed"] = format!("0x{}", role.seed()).into();
    fs::create_dir_all(wallet.join("hotkeys"))?;
    fs::write(wallet.join("coldkeypub.txt"), public.to_string())?;
    fs::write(wallet.join("hotkeys").join(format!("{HOTKEY_NAME}pub.txt")), public.to_string())?;
    fs::write(wallet.join("hotkeys").join(HOTKEY_NAME), secret.to_string())
}
