//! `synaptest mock subnet`

use std::io;
use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::options::seconds;
use super::project::ProjectOptions;
use super::{Exit, help, screen};
use crate::bittensor::keys::Key;
use crate::error::{Error, Result};
use crate::mock::chain::ChainServer;
use crate::mock::client::Address;
use crate::mock::miner::MockMiner;
use crate::mock::server::Server;
use crate::protocols::Catalog;
use crate::subnet::behaviour::HONEST;
use crate::subnet::chain::{Call, Chain, ChainEvent, Neuron, ProposedWeights, Submission, blake2_256};
use crate::targets::program::{DEFAULT_NETUID, HOTKEY_NAME, Role, write_wallet};
use crate::text::output::{self, shell_word};

const DEFAULT_MINERS: usize = 4;
/// A full subnet, less the owner and the user's two neurons.
const MAX_MINERS: usize = 253;
/// The chain refuses 127.0.0.1 itself, and a validator's own axon takes the SDK's default port.
const MINER_AXON_FLAGS: &str = " --axon.external_ip 127.0.0.2 --axon.port 8092";
/// Lines that wait for a reader who has stopped reading. Later ones are dropped.
const MAX_UNPRINTED: usize = 10_000;

#[derive(clap::Args)]
#[command(mut_args(help::hide(&["tasks"])))]
pub struct SubnetArguments {
    /// The chain's port [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The subnet's number
    #[arg(long, value_name = "N", default_value_t = DEFAULT_NETUID, value_parser = clap::value_parser!(u16).range(1..))]
    netuid: u16,
    /// Add a mock miner that answers so; `mock miner --list` names the choices [default: four honest ones]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    behaviour: Vec<String>,
    /// The time between blocks
    #[arg(long, value_name = "SECONDS", default_value = "0.25", value_parser = seconds)]
    block_time: Duration,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    #[command(flatten)]
    pub project: ProjectOptions,
}

pub async fn serve(catalog: &'static Catalog, arguments: SubnetArguments) -> Result<Exit> {
    let mut chain = Chain::new(arguments.netuid);
    chain.register(Neuron::subnet_owner());
    let validator_uid = chain.register(Neuron::validator((&Role::Validator.key()).into()));
    let miner_uid =
        chain.register(Neuron { looks_fresh: true, ..Neuron::miner((&Role::Miner.key()).into()) });
    let (_servers, miners): (Vec<_>, Vec<_>) = behaviours(&arguments)?
        .into_iter()
        .map(|behaviour| start_miner(catalog, &mut chain, behaviour))
        .collect::<Result<_>>()?;

    let (sender, mut lines) = mpsc::channel(MAX_UNPRINTED);
    let server = ChainServer::with_block_time(chain, arguments.block_time, move |_, event| {
        if let Some(line) = line(event) {
            let _ = sender.try_send(line);
        }
    });
    let port = arguments.port.unwrap_or(0);
    let url = server.listen_on(port, "");
    let url = url.map_err(|error| Error::Usage(format!("cannot listen on port {port}: {error}")))?;
    let wallets =
        write_wallets().map_err(|error| Error::Usage(format!("cannot write the wallets: {error}")))?;
    let flags = |role| flags(role, arguments.netuid, &url, wallets.path());
    let greeting = json!({
        "chain": url,
        "netuid": arguments.netuid,
        "wallet_path": wallets.path().to_string_lossy(),
        "wallet_name": Role::Validator.to_string(),
        "wallet_hotkey": HOTKEY_NAME,
        "uid": validator_uid,
        "flags": flags(Role::Validator),
        "miner_wallet_name": Role::Miner.to_string(),
        "miner_uid": miner_uid,
        "miner_flags": flags(Role::Miner),
        "miners": miners,
    });
    screen::print(&format!("{greeting}\n"))?;
    screen::note("Start your validator like this. Without the variable, SDK 10.5 would use the main chain.");
    screen::note(&format!("  BT_NO_PARSE_CLI_ARGS=false python validator.py {}", flags(Role::Validator)));

    let mut end = std::pin::pin!(sleep(arguments.seconds.unwrap_or(Duration::MAX)));
    loop {
        tokio::select! {
            biased;
            Some(line) = lines.recv() => screen::print(&format!("{line}\n"))?,
            () = &mut end => return Ok(Exit::Passed),
        }
    }
}

fn behaviours(arguments: &SubnetArguments) -> Result<Vec<&str>> {
    match arguments.behaviour.len() {
        0 => Ok(vec![HONEST.name; DEFAULT_MINERS]),
        1..=MAX_MINERS => Ok(arguments.behaviour.iter().map(String::as_str).collect()),
        count => Err(Error::Usage(format!("the subnet has room for {MAX_MINERS} mock miners, not {count}"))),
    }
}

/// Registers a mock miner at the next UID. Gives its server, and how the first line lists it.
fn start_miner(catalog: &'static Catalog, chain: &mut Chain, behaviour: &str) -> Result<(Server, Value)> {
    let uid = chain.neurons().len() as u16;
    let key = Key::from_seed(&blake2_256(format!("mock miner {uid}").as_bytes()));
    let miner = MockMiner::new(catalog, behaviour).map_err(|error| Error::Usage(error.to_string()))?;
    let server = miner.registered_as(uid, key.clone()).listen(0);
    let server = server.map_err(|error| Error::Usage(format!("a mock miner cannot listen: {error}")))?;
    chain.register(Neuron::miner((&key).into()).serving(server.address));
    let url = Address::loopback(server.address.port()).to_string();
    Ok((server, json!({"uid": uid, "hotkey": key.address, "url": url, "behaviour": behaviour})))
}

fn write_wallets() -> io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("synaptest-").tempdir()?;
    for role in [Role::Validator, Role::Miner] {
        write_wallet(&folder.path().join(role.to_string()), role)?;
    }
    Ok(folder)
}

fn flags(role: Role, netuid: u16, url: &str, wallets: &Path) -> String {
    let wallets = shell_word(&wallets.to_string_lossy());
    let serving = if role == Role::Miner { MINER_AXON_FLAGS } else { "" };
    format!(
        "--netuid {netuid} --subtensor.network {url} --subtensor.chain_endpoint {url} \
         --wallet.path {wallets} --wallet.name {role} --wallet.hotkey {HOTKEY_NAME}{serving}"
    )
}

/// What is worth printing of an event. Reads are too many.
fn line(event: ChainEvent) -> Option<String> {
    let Submission { block, signer, call, result, weights, .. } = match event {
        ChainEvent::Submitted(submission) => submission,
        ChainEvent::Unsupported { method } => {
            return Some(format!("{{\"unsupported\":{}}}", output::json(&method.into()).trim_end()));
        }
        ChainEvent::Read { .. } | ChainEvent::Metagraph { .. } => return None,
    };
    let mut line = json!({"block": block, "hotkey": signer.map(|signer| signer.address())});
    match call {
        Some(Call::SetWeights { .. }) => line["call"] = "set_weights".into(),
        Some(Call::ServeAxon { axon, .. }) => {
            line["call"] = "serve_axon".into();
            line["address"] = axon.address().map(|address| address.to_string()).into();
        }
        Some(Call::CommitWeights { .. }) => line["call"] = "commit_weights".into(),
        Some(Call::SetCommitment { .. }) => line["call"] = "set_commitment".into(),
        Some(Call::Batch { .. }) => line["call"] = "batch".into(),
        None => {}
    }
    if let Some(ProposedWeights { uids, weights, .. }) = &weights {
        let by_uid = uids.iter().zip(weights).map(|(uid, weight)| (uid.to_string(), (*weight).into()));
        line["weights"] = by_uid.collect::<Map<_, _>>().into();
    }
    if let Err(refusal) = result.and(weights.map_or(Ok(()), |weights| weights.outcome)) {
        line["refused"] = refusal.to_string().into();
    }
    Some(line.to_string())
}
