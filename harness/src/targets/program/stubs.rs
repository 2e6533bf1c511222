//! Runs the commands of stubs whose replies are computed: in a sandbox of their own, on the clock of their copy.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use tokio::sync::{Mutex, OnceCell};

use super::files::Files;
use super::services::Failure;
use super::settings::ProgramSettings;
use crate::mock::clock;
use crate::process::access::Paths;
use crate::process::isolation::Network;
use crate::process::program::{Invocation, Program, ProgramExit};
use crate::text::output::shell_word;

pub struct StubRunner {
    settings: Arc<ProgramSettings>,
    paths: Arc<Paths>,
    sandbox: OnceCell<(Network, Files)>,
    /// Commands take turns, since they share the page of their clock.
    turn: Mutex<()>,
    failure: Failure,
}

impl StubRunner {
    pub fn new(settings: Arc<ProgramSettings>, paths: Arc<Paths>, failure: Failure) -> StubRunner {
        StubRunner { settings, paths, sandbox: OnceCell::new(), turn: Mutex::new(()), failure }
    }

    /// What `command` prints, given `request` to read.
    pub async fn run(&self, command: &str, folder: &Path, request: &[u8]) -> Option<Vec<u8>> {
        let printed =
            tokio::time::timeout(self.settings.timeout, self.try_to_run(command, folder, request)).await;
        let printed =
            printed.unwrap_or_else(|_| Err(io::Error::other("it did not end within --program-timeout")));
        let fail = |error| self.failure.send_replace(Some(format!("the stub `{command}` failed: {error}")));
        printed.map_err(fail).ok()
    }

    async fn try_to_run(&self, command: &str, folder: &Path, request: &[u8]) -> io::Result<Vec<u8>> {
        let open = async || {
            io::Result::Ok((self.settings.network()?, Files::new(&self.settings, &self.paths, |_| Ok(()))?))
        };
        let ((network, files), _turn) = (self.sandbox.get_or_try_init(open).await?, self.turn.lock().await);
        let names = [".request", ".reply"];
        let outside = names.each_ref().map(|name| files.home_from_outside().join(name));
        scopeguard::defer!(outside.iter().for_each(|path| _ = fs::remove_file(path)));
        // Both are made anew and held open, so that no link of the command's is followed.
        File::create_new(&outside[0])?.write_all(request)?;
        let mut reply = File::create_new(&outside[1])?;
        let [input, output] =
            names.each_ref().map(|name| shell_word(&files.home().join(name).to_string_lossy()));
        let invocation = Invocation {
            log: None,
            command: &format!("exec <{input} >{output}\n{command}"),
            folder,
            environment: &["HOME", "TMPDIR"].map(|name| (name.into(), Some(files.home().into()))),
            view: files.view(),
            writable: &self.paths.writable(),
            limits: self.settings.limits,
            clock: clock::of_programs(),
            is_on_call: false,
            earlier_starts: 0,
        };
        let mut program = Program::spawn(&invocation, network, |_, _| {})?;
        program.ended().await;
        if let Some(ProgramExit::Own(how) | ProgramExit::Capped(how)) =
            program.exit().filter(|_| !program.has_succeeded())
        {
            return Err(io::Error::other(format!("it {how}\n{}", program.last_lines())));
        }
        let mut body = Vec::new();
        reply.read_to_end(&mut body).map(|_| body)
    }
}
