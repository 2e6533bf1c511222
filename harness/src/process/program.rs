//! A program that runs by itself under a supervisor. All that it prints is its log.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use nix::sys::signal::Signal;
use synaptest_clock::{Shared, Writes};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::watch;

use super::clock::{Guard, VirtualClock, writes};
use super::isolation::{Network, View};
use super::limits::ResourceLimits;
use super::log::{Log, LogFile};
use super::supervisor::{Orders, SIGNALLED};
use super::traceback::{Traceback, TracebackReader};
use super::usage::Usage;

/// The hidden command of ours that calls [`super::supervisor::supervise`].
pub const SUPERVISE: &str = "supervise";
const MAX_LINE_BYTES: u64 = 1 << 20;
const LAST_LINES: usize = 5;
/// Without a sandbox, a stray child may keep the log open.
const TIME_TO_DRAIN: Duration = Duration::from_secs(1);

pub struct Invocation<'a> {
    /// The name of its log's file, if that is kept.
    pub log: Option<&'a str>,
    pub command: &'a str,
    pub folder: &'a Path,
    /// Changes to our own environment; `None` removes a variable.
    pub environment: &'a [(String, Option<OsString>)],
    /// `None` if it is not isolated.
    pub view: Option<&'a View>,
    pub writable: &'a [PathBuf],
    pub limits: ResourceLimits,
    pub clock: Option<VirtualClock>,
    /// Whether it is there only to answer relayed requests.
    pub is_on_call: bool,
    /// How often it has been started in this view. Each start gets other process ids than the one before.
    pub earlier_starts: u32,
}

/// How a program ended, in words that follow its name.
#[derive(Clone)]
pub enum ProgramExit {
    /// "exited with status 1"
    Own(String),
    /// "reached its cap of 8 GiB of memory"
    Capped(String),
}

/// Dropping it ends the program and all that it started.
pub struct Program {
    on_the_clock: Option<Guard>,
    clock: Option<(VirtualClock, Arc<Shared>)>,
    supervisor: Child,
    log: Arc<Mutex<Log>>,
    /// What the supervisor said as it left. By then the log is complete.
    report: watch::Receiver<Option<String>>,
}

impl Program {
    /// Its log is read by the calling runtime. `on_line` gets each line, with the traceback that it ends.
    pub fn spawn(
        invocation: &Invocation,
        network: &Network,
        mut on_line: impl FnMut(&[u8], Option<Traceback>) + Send + 'static,
    ) -> io::Result<Program> {
        let Invocation { limits, view, earlier_starts, .. } = *invocation;
        let mut file = invocation.log.map(LogFile::create).transpose()?.flatten();
        let orders = Orders {
            command: invocation.command.into(),
            limits,
            is_isolated: view.is_some(),
            earlier_starts,
        };
        let mut command = Command::new(std::env::current_exe()?);
        command.args([SUPERVISE, &serde_json::to_string(&orders)?]).arg(invocation.folder.canonicalize()?);
        for (name, value) in invocation.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.args(invocation.writable).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut start = || network.spawn(&mut command, view).map(|child| (child.id(), child));
        let clock = invocation.clock.clone().zip(view.and_then(|it| it.page.clone()));
        let (mut supervisor, on_the_clock) = match &clock {
            Some((clock, page)) => {
                clock.enrol(page, invocation.is_on_call, start).map(|(it, guard)| (it, Some(guard)))?
            }
            None => (start()?.1, None),
        };
        let receiver = |pipe: Option<OwnedFd>| Receiver::from_owned_fd(pipe.expect("it is piped"));
        let mut said = receiver(supervisor.stdout.take().map(Into::into))?;
        let mut printed = BufReader::new(receiver(supervisor.stderr.take().map(Into::into))?);
        let (log, (sender, report)) = (Arc::<Mutex<Log>>::default(), watch::channel(None));
        let shared = Arc::clone(&log);
        let reader = tokio::spawn(async move {
            let (mut line, mut tracebacks) = (Vec::new(), TracebackReader::default());
            while let Ok(1..) = (&mut printed).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
                file.iter_mut().for_each(|file| file.write(&line));
                lock(&shared).push(&line);
                on_line(&line, tracebacks.read(&line));
                line.clear();
            }
        });
        tokio::spawn(async move {
            let mut report = String::new();
            // Whatever goes wrong with either pipe, the supervisor has gone.
            let _ =
                (said.read_to_string(&mut report).await, tokio::time::timeout(TIME_TO_DRAIN, reader).await);
            sender.send_replace(Some(report));
        });
        Ok(Program { on_the_clock, clock, supervisor, log, report })
    }

    /// How it ended, if it has.
    pub fn exit(&mut self) -> Option<ProgramExit> {
        let report = self.report.borrow().clone()?;
        // Once it is reaped, its id may go to a stranger.
        self.on_the_clock = None;
        let code = self.supervisor.wait().ok()?.code().unwrap_or(SIGNALLED + Signal::SIGKILL as i32);
        Some(match Signal::try_from(code - SIGNALLED) {
            _ if !report.is_empty() => ProgramExit::Capped(report),
            Ok(signal) => ProgramExit::Own(format!("was ended by {signal}")),
            Err(_) => ProgramExit::Own(format!("exited with status {code}")),
        })
    }

    pub fn has_succeeded(&mut self) -> bool {
        matches!(self.exit(), Some(ProgramExit::Own(_)))
            && self.supervisor.wait().is_ok_and(|status| status.success())
    }

    /// The program need not be held meanwhile.
    pub fn ended(&self) -> impl Future<Output = ()> + use<> {
        let mut report = self.report.clone();
        // This fails only if the runtime that reads its pipes has gone.
        async move { _ = report.wait_for(Option::is_some).await }
    }

    /// Sends a signal to it and to all that it started.
    pub fn signal(&mut self, signal: Signal) {
        // This fails only if the supervisor has left already.
        let _ = self.supervisor.stdin.as_mut().map(|orders| orders.write_all(&[signal as u8]));
    }

    /// Ends it at once, and returns when its log is complete.
    pub async fn kill(&mut self) {
        // The end of the supervisor's input is its order to kill everything.
        self.supervisor.stdin = None;
        self.ended().await;
    }

    /// Only the clock's library sees them. The next start in the same view forgets them.
    fn writes(&self) -> Option<&Writes> {
        self.clock.as_ref().map(|(_, page)| &page.writes)
    }

    /// The names of the files that it has overwritten in place at least twice, most often first.
    pub fn overwritten_files(&self) -> Vec<String> {
        self.writes().map(writes::overwritten).unwrap_or_default()
    }

    /// Whether it has at least twice made or emptied a file, other than to append to it.
    pub fn creates_files(&self) -> bool {
        self.writes().is_some_and(writes::creates_files)
    }

    /// Has the next process that writes a file of this name anew, or any file, killed with half of its first write
    /// done. False if it is not on the clock.
    pub fn tear(&self, name: Option<&str>) -> bool {
        self.writes().map(|it| writes::tear(it, name)).is_some()
    }

    /// Waits for the name of the file that [`Program::tear`] leaves half written, for ever if need be. Only the process that wrote has died, which may be a child,
    /// so [`Program::kill`] should follow.
    pub fn was_torn(&self) -> impl Future<Output = String> + use<> {
        let clock = self.clock.clone();
        async move {
            match clock {
                Some((clock, page)) => clock.torn(&page).await,
                None => std::future::pending().await,
            }
        }
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    /// What it printed just before now.
    pub fn last_lines(&self) -> String {
        let log = self.log().text();
        log.rmatch_indices('\n').nth(LAST_LINES - 1).map_or(&*log, |(at, _)| &log[at + 1..]).into()
    }

    pub fn usage(&self) -> Option<Usage> {
        Usage::under(self.supervisor.id())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.on_the_clock = None;
        // Waiting closes the supervisor's input first.
        let _ = self.supervisor.wait();
    }
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().expect("nothing panics while it holds the log")
}
