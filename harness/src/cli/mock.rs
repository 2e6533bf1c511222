//! `synaptest mock`

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::miners::MinerOptions;
use super::options::seconds;
use super::project::ProjectOptions;
use super::{Exit, help, mock_subnet, screen};
use crate::bittensor::Headers;
use crate::bittensor::auth::SECOND;
use crate::error::{Error, Result};
use crate::mock::client;
use crate::mock::client::{Address, ClientFailure};
use crate::mock::miner::{MockMiner, behaviours};
use crate::protocols::Catalog;
use crate::subnet::Subnet;
use crate::subnet::behaviour::HONEST;
use crate::subnet::reply;
use crate::subnet::request::HttpResponse;
use crate::subnet::scenario::{MinerSpec, Recording};
use crate::targets::running_miner::RunningMiner;
use crate::text::output::plain;
use crate::text::{excerpt, suggestion};
use crate::{interrupt, mock};

const SHOWN_CHARACTERS: usize = 4000;

#[derive(clap::Subcommand)]
pub enum MockCommand {
    /// Serve both synapses on 127.0.0.1, well or badly
    Miner(MinerArguments),
    /// Send running miners one signed task, and print each exchange and its score
    Validator(ValidatorArguments),
    /// Run a chain and mock miners to develop a validator against
    Subnet(mock_subnet::SubnetArguments),
}

#[derive(clap::Args)]
#[command(mut_args(help::hide(&["tasks"])))]
pub struct MinerArguments {
    /// The port to listen on [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// How it answers; --list names the choices
    #[arg(long, value_name = "NAME", default_value = HONEST.name)]
    behaviour: String,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// List the behaviours
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    project: ProjectOptions,
}

#[derive(clap::Args)]
#[command(mut_arg("protocol", |flag| flag.help_heading(help::MINERS).help("The protocol that it serves: pelion or cswon")))]
pub struct ValidatorArguments {
    /// Which sample task to send, or with --tasks which task id [default: the first]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// How long to wait for a reply [default: the protocol's own]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Save the replies as a scenario, for `check --scenario`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectOptions,
    #[command(flatten)]
    miners: MinerOptions,
}

pub fn run(command: MockCommand) -> Result<Exit> {
    let catalog = match &command {
        MockCommand::Miner(MinerArguments { project, .. })
        | MockCommand::Validator(ValidatorArguments { project, .. })
        | MockCommand::Subnet(mock_subnet::SubnetArguments { project, .. }) => project.catalog()?,
    };
    interrupt::catch_signals();
    match command {
        MockCommand::Miner(arguments) if arguments.list => {
            let rows = behaviours(catalog).into_iter().map(|(behaviour, protocols)| {
                format!("{:23}{:15}{}\n", behaviour.name, protocols.join(" "), behaviour.about)
            });
            screen::print(&rows.collect::<String>()).map(|()| Exit::Passed)
        }
        MockCommand::Miner(arguments) => mock::run(serve(catalog, arguments)).unwrap_or(Ok(Exit::Passed)),
        MockCommand::Subnet(arguments) => {
            mock::run(mock_subnet::serve(catalog, arguments)).unwrap_or(Ok(Exit::Passed))
        }
        MockCommand::Validator(arguments) => {
            mock::run(query(catalog, arguments)).unwrap_or_else(|| Err(Error::Usage("interrupted".into())))
        }
    }
}

async fn serve(catalog: &'static Catalog, arguments: MinerArguments) -> Result<Exit> {
    let miner =
        MockMiner::new(catalog, &arguments.behaviour).map_err(|error| Error::Usage(error.to_string()))?;
    let (hotkey, port) = (miner.key.address.clone(), arguments.port.unwrap_or(0));
    let server =
        miner.listen(port).map_err(|error| Error::Usage(format!("cannot listen on port {port}: {error}")))?;
    screen::print(&format!(
        "{}\n",
        json!({"url": Address::loopback(server.address.port()).to_string(), "hotkey": hotkey})
    ))?;
    tokio::time::sleep(arguments.seconds.unwrap_or(Duration::MAX)).await;
    Ok(Exit::Passed)
}

async fn query(catalog: &Catalog, arguments: ValidatorArguments) -> Result<Exit> {
    let miners = arguments.miners.specs(catalog)?;
    let first = miners
        .first()
        .ok_or_else(|| Error::Usage("name a miner with --miner, --hotkey and --protocol".into()))?;
    let (subnet, transport) = (first.subnet, first.caller.transport);
    if miners.iter().any(|miner| (miner.subnet, miner.caller.transport) != (subnet, transport)) {
        return Err(Error::Usage("the miners of a round share one protocol and one transport".into()));
    }
    let (name, sample) = chosen_task(catalog, subnet, arguments.task.as_deref())?;
    if let Some(path) = arguments.record.as_ref().filter(|path| path.symlink_metadata().is_ok())
        && !crate::files::read_text(path).is_ok_and(|text| text.contains(crate::suite::scenarios::RECORDED))
    {
        return Err(Error::file(path, "exists already, and is no earlier recording; name another file"));
    }
    let task = (subnet.task_at)(&sample, (mock::clock::unix_nanos() / SECOND) as i64);
    let deadline = arguments.timeout.unwrap_or(Duration::from_secs_f64(subnet.timeout_seconds));
    let inputs = (subnet.inputs)(&task, 10_000);
    let ask = |miner: &RunningMiner| {
        let (address, request) = (miner.address.clone(), miner.call(&inputs, deadline).request());
        let shown = message(&format!("POST {} HTTP/1.1", request.path), &request.headers, &request.body);
        (shown, tokio::spawn(async move { client::post(&address, request, deadline).await }))
    };
    let (asked, mut recorded, mut all_scored): (Vec<_>, _, _) =
        (miners.iter().map(ask).collect(), Vec::new(), true);
    for (uid, (miner, (mut shown, exchange))) in (1..).zip(miners.iter().zip(asked)) {
        let response = exchange.await.map_err(|error| Error::Usage(error.to_string()))?;
        if let Ok(response) = &response {
            let response = response.decoded(reply::MAX_REPLY_BYTES).unwrap_or(Cow::Borrowed(response));
            shown += &message(&format!("HTTP/1.1 {}", response.status), &response.headers, &response.body);
        }
        let verdict = match score(miner, &task, &response) {
            Ok(score) => format!("accepted, with a score of {score}"),
            Err(why) => {
                all_scored = false;
                format!("discarded: {why}")
            }
        };
        // Standard output is the exchange alone, which `inspect` can read.
        screen::print(&shown)?;
        screen::note(&format!("{}: {}", miner.address, plain(&verdict)));
        recorded.push(MinerSpec { hotkey: miner.hotkey.clone(), ..imitation(uid, &response) });
    }
    if let Some(path) = &arguments.record {
        let task = name.filter(|_| task == sample).map_or(task, Value::from);
        crate::files::write_atomically(
            path,
            crate::suite::scenarios::render(subnet, transport, &task, &recorded)?.as_bytes(),
        )?;
    }
    Ok(Exit::failed_if(!all_scored))
}

/// The task, and its name if it is a sample.
fn chosen_task(
    catalog: &Catalog,
    subnet: &Subnet,
    name: Option<&str>,
) -> Result<(Option<&'static str>, Value)> {
    let Some(pool) = catalog.settings.pool else {
        let (name, task) = subnet.sample_task(name).map_err(|error| Error::Usage(error.to_string()))?;
        return Ok((Some(name), task));
    };
    let tasks = pool.tasks.iter().filter(|task| task.protocol == subnet.protocol);
    match tasks.clone().find(|task| name.is_none_or(|id| id == task.id)) {
        Some(own) => Ok((None, own.for_scenario())),
        None => {
            let named =
                name.map(|id| format!(" `{id}`{}", suggestion(id, tasks.map(|task| task.id.as_str()))));
            let cause = format!("holds no {} task{}", subnet.protocol, named.unwrap_or_default());
            Err(Error::file(pool.file.as_ref(), cause))
        }
    }
}

fn message(first_line: &str, headers: &Headers, body: &[u8]) -> String {
    let headers = headers.0.iter().map(|(name, value)| format!("{name}: {value}"));
    let lines = [first_line.into()]
        .into_iter()
        .chain(headers)
        .chain([String::new(), String::from_utf8_lossy(body).into()]);
    lines.map(|line| format!("{}\n", plain(&excerpt(&line, SHOWN_CHARACTERS)))).collect::<String>() + "\n"
}

/// The score of a response, or why it is discarded.
fn score<'r>(
    miner: &RunningMiner,
    task: &Value,
    response: &'r std::result::Result<HttpResponse, ClientFailure>,
) -> std::result::Result<f64, Box<dyn std::error::Error + 'r>> {
    let ruling =
        reply::rule_on(miner.subnet, miner.caller.transport, task, &miner.hotkey, response.as_ref()?);
    ruling.assessment.audit.answer().map_err(|rejection| rejection.to_string())?;
    Ok(ruling.score().unwrap_or_default())
}

/// A mock miner that does again what the miner did.
fn imitation(uid: u16, response: &std::result::Result<HttpResponse, ClientFailure>) -> MinerSpec {
    match response {
        Ok(response) => {
            MinerSpec { reply: Some(Recording::of(response)), ..MinerSpec::new(uid, HONEST.name) }
        }
        Err(ClientFailure::Unreachable(_)) => MinerSpec::new(uid, "absent"),
        Err(ClientFailure::TimedOut(_)) => MinerSpec::new(uid, "silence"),
        Err(ClientFailure::TooLarge(_)) => MinerSpec::new(uid, "endless-body"),
        Err(ClientFailure::Closed) => MinerSpec::new(uid, "hangs-up"),
        Err(ClientFailure::Broken(_)) => MinerSpec::new(uid, "cut-body"),
    }
}
