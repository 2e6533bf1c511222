//! A program that runs by itself under a supervisor. All that it prints is its log.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::isolation::{Network, View};
use super::limits::Limits;
use super::log::{Log, LogFile};
use super::supervisor::{Orders, SIGNALLED};
use super::traceback::{self, Traceback};
use super::usage::Usage;
use crate::interrupt::interrupted;

/// The hidden command of ours that calls [`super::supervisor::supervise`].
pub const SUPERVISE: &str = "supervise";
/// How long a program has to save its state, after each polite signal.
const GRACE: Duration = Duration::from_secs(8);
const MAX_LINE_BYTES: u64 = 1 << 20;
const LAST_LINES: usize = 5;
const TICK: Duration = Duration::from_millis(20);

pub struct Invocation<'a> {
    /// Of its log.
    pub name: &'a str,
    pub command: &'a str,
    pub folder: &'a Path,
    /// Changes to our own environment; `None` removes a variable.
    pub environment: &'a [(String, Option<OsString>)],
    /// `None` if it is not isolated.
    pub view: Option<&'a View>,
    pub writable: &'a [PathBuf],
    pub limits: Limits,
}

#[derive(Default)]
struct Output {
    log: Log,
    last_traceback: Option<Instant>,
}

/// Dropping it ends the program and all that it started.
pub struct Program {
    supervisor: Child,
    output: Arc<Mutex<Output>>,
    reader: JoinHandle<()>,
    cap: Option<String>,
}

impl Program {
    pub fn spawn(invocation: &Invocation, network: &Network) -> io::Result<Program> {
        let ((pipe, pipe_input), mut file) = (io::pipe()?, LogFile::create(invocation.name)?);
        let mut command = Command::new(std::env::current_exe()?);
        let Invocation { limits, view, .. } = *invocation;
        let orders = Orders { command: invocation.command.into(), limits, is_isolated: view.is_some() };
        command.args([SUPERVISE, &serde_json::to_string(&orders)?]).arg(invocation.folder.canonicalize()?);
        command.args(invocation.writable);
        for (name, value) in invocation.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(pipe_input);
        let supervisor = network.spawn(&mut command, view)?;
        let output = Arc::new(Mutex::new(Output::default()));
        let shared = Arc::clone(&output);
        let reader = std::thread::spawn(move || {
            let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
            while let Ok(1..) = pipe.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
                file.iter_mut().for_each(|file| file.write(&line));
                let mut output = lock(&shared);
                output.log.push(&line);
                if memchr::memmem::find(&line, traceback::HEADING.as_bytes()).is_some() {
                    output.last_traceback = Some(Instant::now());
                }
                line.clear();
            }
        });
        Ok(Program { supervisor, output, reader, cap: None })
    }

    /// How it ended, if it has: "exited with status 1". By then its log is complete.
    pub fn exit(&mut self) -> Option<String> {
        let status = self.supervisor.try_wait().ok()??;
        let deadline = Instant::now() + Duration::from_secs(1);
        while !self.reader.is_finished() && Instant::now() < deadline {
            std::thread::sleep(TICK);
        }
        if let Some(said) = self.supervisor.stdout.take() {
            self.cap = io::read_to_string(said).ok().filter(|cap| !cap.is_empty());
        }
        if self.cap.is_some() {
            return self.cap.clone();
        }
        let code = status.code().unwrap_or(SIGNALLED + Signal::SIGKILL as i32);
        Some(match Signal::try_from(code - SIGNALLED) {
            Ok(signal) => format!("was ended by {signal}"),
            Err(_) => format!("exited with status {code}"),
        })
    }

    /// The cap for which it was ended, once [`Program::exit`] has told of that.
    pub fn cap_reached(&self) -> Option<&str> {
        self.cap.as_deref()
    }

    /// The end of its log, short enough to show.
    pub fn log(&self) -> String {
        lock(&self.output).log.text()
    }

    /// What it printed just before now.
    pub fn last_lines(&self) -> String {
        let log = self.log();
        log.rmatch_indices('\n').nth(LAST_LINES - 1).map_or(&*log, |(at, _)| &log[at + 1..]).into()
    }

    /// As much of its log as we keep.
    pub fn long_log(&self) -> String {
        lock(&self.output).log.kept()
    }

    pub fn has_traceback_since(&self, moment: Instant) -> bool {
        lock(&self.output).last_traceback.is_some_and(|printed| printed >= moment)
    }

    /// The last Python traceback, if one was printed after `moment`.
    pub fn traceback_since(&self, moment: Instant) -> Option<Traceback> {
        self.has_traceback_since(moment).then(|| Traceback::last_in(&self.long_log()))?
    }

    /// Where a program in any language died, if its log says.
    pub fn crash_site(&self) -> Option<String> {
        lock(&self.output).log.crash_site()
    }

    pub fn usage(&self) -> Option<Usage> {
        Usage::of(self.supervisor.id())
    }

    /// Ends it as an operator would: with Ctrl-C, then SIGTERM, and only then by force.
    pub fn stop(mut self) {
        for signal in [Signal::SIGINT, Signal::SIGTERM] {
            // This fails only if the supervisor has left already.
            let _ = self.supervisor.stdin.as_mut().map(|orders| orders.write_all(&[signal as u8]));
            let deadline = Instant::now() + GRACE;
            while self.exit().is_none() && Instant::now() < deadline && !interrupted() {
                std::thread::sleep(TICK);
            }
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Waiting closes the supervisor's input, which is its order to kill everything.
        let _ = self.supervisor.wait();
        self.exit();
    }
}

fn lock(output: &Mutex<Output>) -> MutexGuard<'_, Output> {
    output.lock().expect("nothing panics while it holds the output")
}
