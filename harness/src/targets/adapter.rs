//! The adapter protocol, from our side.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::history::{History, Sent};
use super::identity::TargetIdentity;
use crate::error::{Error, Result};
use crate::judge::CaseInput;
use crate::mock::world::Setup;
use crate::model::{Reply, Request, Shape, ShapeError, Side};
use crate::process::child::{MAX_LINE_BYTES, NoLine, Process};
use crate::process::log::Log;
use crate::process::time_limit::TimeLimit;
use crate::text::excerpt;
use crate::text::secrets::{mask, mask_command};

const PROTOCOL_VERSION: u32 = 1;
/// A greeting may have to wait for a compiler or a slow import.
const GREETING_FACTOR: u32 = 10;
/// A value takes some hundred bytes in memory, however few it takes in a line.
pub const MAX_LINE_VALUES: usize = 500_000;
const FLUSH_BYTES: usize = 16 * 1024;
/// With this many requests unanswered, nobody is waiting on any one of them.
const BUSY: usize = 64;

pub struct Adapter {
    command: String,
    folder: Option<PathBuf>,
    timeout: Duration,
    process: Option<Process>,
    /// Oldest first, each with what is to be remembered of it. The first one's id is `next_id`.
    unanswered: VecDeque<(Arc<CaseInput>, Sent)>,
    next_id: u64,
    answered: History,
    /// Of the last process, once it is gone.
    last_log: Log,
    /// Whether its greeting asked that each mock miner have a host of its own.
    own_hosts: bool,
}

impl Adapter {
    pub fn new(command: &str, folder: Option<PathBuf>, timeout: Duration) -> Adapter {
        let (unanswered, answered, last_log) = Default::default();
        Adapter {
            command: command.into(),
            folder,
            timeout,
            process: None,
            unanswered,
            next_id: 0,
            answered,
            last_log,
            own_hosts: false,
        }
    }

    /// Starts a process, greets it, and sends it whatever is unanswered.
    pub fn start(&mut self) -> Result<TargetIdentity> {
        let target = format!("the adapter `{}`", excerpt(&mask_command(&self.command), 200));
        let failed = |problem: String, log: String| Error::Target { target: target.clone(), problem, log };
        let mut process = Process::spawn(&self.command, self.folder.as_deref())
            .map_err(|error| failed(format!("cannot be started: {error}"), String::new()))?;
        Request::write_line("hello", &json!({"protocol": PROTOCOL_VERSION}), 0, &mut process.outbox);
        let timeout = self.timeout * GREETING_FACTOR;
        let identity = match await_reply(&mut process, 0, timeout, false) {
            Ok(Reply::Ok(greeting)) => {
                self.own_hosts = greeting.get("own_hosts") == Some(&Value::Bool(true));
                identity(greeting.into()).map_err(|problem| {
                    format!("does not greet properly: in its answer to `hello`, {problem}")
                })
            }
            Ok(other) => Err(format!("does not greet: to `hello` it {other}")),
            Err(Loss::NoLine(NoLine::Ended(how))) => Err(format!("{how} before it answered `hello`")),
            Err(Loss::NoLine(NoLine::TimedOut)) => Err(format!(
                "did not answer `hello` in {} s (a reply is one line of JSON, ended by a newline and flushed)",
                timeout.as_secs_f64()
            )),
            Err(loss) => {
                Err(format!("does not greet: to `hello` it {}", loss.into_reply(timeout, &process.log)))
            }
        };
        let identity = match identity {
            Ok(identity) => identity,
            Err(problem) => return Err(failed(problem, process.kill().text())),
        };
        (self.next_id, self.answered) = (1, History::default());
        self.process = Some(process);
        std::mem::take(&mut self.unanswered).iter().for_each(|(request, _)| self.send(request));
        Ok(identity)
    }

    pub fn send(&mut self, request: &Arc<CaseInput>) {
        let mut sent = None;
        if let Some(process) = &mut self.process {
            let (before, start) = (process.unwritten(), process.outbox.len());
            request.write_line(self.next_id + self.unanswered.len() as u64, &mut process.outbox);
            sent = Some(Sent::of(request, &process.outbox[start..]));
            if before / FLUSH_BYTES != process.unwritten() / FLUSH_BYTES {
                process.flush();
            }
        }
        self.unanswered
            .push_back((Arc::clone(request), sent.unwrap_or_else(|| Sent::Whole(Arc::clone(request), 0))));
    }

    pub fn receive(&mut self, timeout: Duration) -> Reply {
        let failed_start = if self.process.is_none() { self.start().err() } else { None };
        let outcome = match &mut self.process {
            Some(process) => await_reply(process, self.next_id, timeout, self.unanswered.len() >= BUSY),
            None if crate::interrupt::interrupted() => Err(Loss::NoLine(NoLine::Interrupted)),
            None => Err(Loss::NoStart(failed_start.map(|error| error.to_string()).unwrap_or_default())),
        };
        self.conclude(outcome, timeout)
    }

    /// Moves the oldest request to the history, and ends a process that cannot be used any longer.
    fn conclude(&mut self, outcome: std::result::Result<Reply, Loss>, timeout: Duration) -> Reply {
        self.next_id += 1;
        self.unanswered.pop_front().into_iter().for_each(|(_, sent)| self.answered.push(sent));
        outcome.unwrap_or_else(|loss| {
            self.last_log = self.process.take().map(Process::kill).unwrap_or_default();
            loss.into_reply(timeout, &self.last_log)
        })
    }

    pub fn restart(&mut self) {
        if !(self.answered.is_empty() && self.unanswered.is_empty()) {
            self.process = None;
            self.unanswered.clear();
        }
    }

    pub fn is_idle(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// Starts a process if there is none, so that it can be watched while it plays.
    pub fn prepare_rounds(&mut self) -> std::result::Result<Setup, Reply> {
        if self.process.is_none() {
            self.start().map_err(|error| Reply::Unjudged(error.to_string()))?;
        }
        Ok(Setup { own_hosts: self.own_hosts, process: self.process_id() })
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref().map(Process::id)
    }

    /// Sends an idle adapter the `input` that plays a scenario, and waits for as long as it advances. The history
    /// keeps the scenario, since the ports in the input will not open again.
    pub fn ask_round(
        &mut self,
        scenario: &Arc<CaseInput>,
        input: &Value,
        timeout: Duration,
        has_advanced: &mut dyn FnMut() -> bool,
    ) -> Reply {
        let Some(process) = &mut self.process else {
            return Reply::Unjudged("the adapter is not running".into());
        };
        Request::write_line(scenario.op, input, self.next_id, &mut process.outbox);
        self.unanswered.push_back((Arc::clone(scenario), Sent::of(scenario, &process.outbox)));
        let mut outcome = await_reply(process, self.next_id, timeout, false);
        while matches!(outcome, Err(Loss::NoLine(NoLine::TimedOut))) && has_advanced() {
            outcome = await_reply(process, self.next_id, timeout, false);
        }
        self.conclude(outcome, timeout)
    }

    pub fn was_lost(&self) -> bool {
        self.process.is_none()
    }

    pub fn log(&self) -> String {
        self.process.as_ref().map_or(&self.last_log, |process| &process.log).text()
    }

    pub fn history(&self) -> History {
        self.answered.before_the_last()
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        if let Some(process) = self.process.take().filter(|_| self.unanswered.is_empty()) {
            process.close();
        }
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Greeting {
    name: String,
    version: String,
    ops: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum BadGreeting {
    #[error(transparent)]
    Shape(#[from] ShapeError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

fn identity(greeting: Value) -> std::result::Result<TargetIdentity, BadGreeting> {
    Shape::of::<Greeting>().check(&greeting, Side::Answer)?;
    let Greeting { name, version, ops } = serde_json::from_value(greeting)?;
    let ops = ops.iter().take(1000).map(|op| excerpt(op, 100)).collect();
    Ok(TargetIdentity { name: excerpt(&mask(&name), 200), version: excerpt(&mask(&version), 100), ops })
}

/// Whether a line is too crowded to read. Commas and brackets inside strings count too.
pub fn has_too_many_values(line: &[u8]) -> bool {
    line.len() > MAX_LINE_VALUES
        && memchr::memchr3_iter(b',', b'[', b'{', line).nth(MAX_LINE_VALUES).is_some()
}

/// Why a process cannot be used any longer.
enum Loss {
    NoLine(NoLine),
    WrongId { due: u64, given: String },
    TooManyValues,
    NoStart(String),
}

impl Loss {
    fn into_reply(self, timeout: Duration, log: &Log) -> Reply {
        match self {
            Loss::NoLine(NoLine::Ended(how)) => {
                Reply::Crash { message: format!("the adapter {how}"), site: log.crash_site().or(Some(how)) }
            }
            Loss::NoLine(NoLine::TimedOut) => Reply::Hang(timeout.as_secs_f64()),
            Loss::NoLine(NoLine::LineTooLong) => {
                Reply::Malformed(format!("printed a line of over {} MiB", MAX_LINE_BYTES >> 20))
            }
            Loss::NoLine(NoLine::Interrupted) => Reply::Unjudged("interrupted".into()),
            Loss::WrongId { due, given } => {
                Reply::Malformed(format!("replied with id {given} where {due} was due"))
            }
            Loss::TooManyValues => {
                Reply::Malformed(format!("printed a line of over {MAX_LINE_VALUES} values"))
            }
            // That is no fault of the request, and may be the machine's.
            Loss::NoStart(message) => Reply::Unjudged(message),
        }
    }
}

fn await_reply(
    process: &mut Process,
    id: u64,
    timeout: Duration,
    busy: bool,
) -> std::result::Result<Reply, Loss> {
    let mut limit = TimeLimit::start(process.id(), timeout);
    loop {
        let line = match process.next_line(limit.next_look, busy) {
            Err(NoLine::TimedOut) if limit.goes_on() => continue,
            line => line.map_err(Loss::NoLine)?,
        };
        // Some runtimes start their output with a byte order mark.
        let greeting = (id == 0).then(|| encoding_rs::UTF_8.decode_with_bom_removal(line).0);
        let line = greeting.as_deref().map_or(line, str::as_bytes);
        if line.trim_ascii_start().starts_with(b"{") && has_too_many_values(line) {
            return Err(Loss::TooManyValues);
        }
        match Reply::parse_line(line) {
            Some((given, reply)) if given.as_f64() == Some(id as f64) => return Ok(reply),
            Some((given, _)) => {
                return Err(Loss::WrongId { due: id, given: excerpt(&given.to_string(), 40) });
            }
            None => {
                let text =
                    excerpt(String::from_utf8_lossy(&line[..line.len().min(8000)]).trim_ascii_end(), 2000);
                let remark =
                    near_miss(line, id).map(|why| format!("[synaptest] that line is no reply: {why}\n"));
                process.log.push(&format!("{text}\n{}", remark.unwrap_or_default()).into_bytes());
            }
        }
    }
}

/// Why a line of log text, which seems meant as the reply with this id, is none.
fn near_miss(line: &[u8], id: u64) -> Option<String> {
    memchr::memmem::find(line, b"\"id\"").filter(|_| line.trim_ascii_start().starts_with(b"{"))?;
    match serde_json::from_slice::<Value>(line) {
        Ok(line) => (line["id"] == id).then(|| "it has none of `ok`, `reject`, `crash` and `skip`".into()),
        Err(error) => Some(format!("it is not JSON ({error})")),
    }
}
