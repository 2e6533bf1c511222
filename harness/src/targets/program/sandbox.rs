//! What a program runs in: a network with the mock web on it, and the event loop that serves its mocks.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use super::settings::ProgramSettings;
use super::stubs::StubRunner;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::mock::clock;
use crate::mock::web::{Compute, Gateway, Web};
use crate::process;
use crate::process::access::Paths;
use crate::process::clock::VirtualClock;
use crate::process::isolation::{self, Network};

pub const DAY: Duration = Duration::from_hours(24);
/// Each play begins at this time of day, in UTC, so that it goes the same way each time.
const STARTING_HOUR: Duration = Duration::from_hours(9);

/// What all the copies of a target's programs share.
#[derive(Clone)]
pub struct Launcher {
    pub settings: Arc<ProgramSettings>,
    pub web: Arc<Web>,
    pub paths: Arc<Paths>,
    /// Why a program runs in real time, though the user did not ask for that.
    pub why_real_time: Arc<OnceLock<String>>,
}

impl Launcher {
    /// Call it from outside any sandbox: the threads that reach allowed hosts have to start on this machine's network.
    pub fn new(settings: &ProgramSettings) -> Result<Launcher> {
        let web = Web::start(&settings.stubs, &settings.allowed_hosts, settings.is_isolated)
            .map_err(cannot_start("the stubs"))?;
        let of_the_project = settings.config.as_deref().and_then(Path::parent);
        let folders: Vec<&Path> = [Path::new(".")].into_iter().chain(of_the_project).collect();
        let paths = Paths::new(&folders, &settings.writable, &web.etc()).map_err(refusal)?;
        let is_wanted = settings.is_isolated && !settings.is_real_time;
        let obstacle = process::clock::obstacle().filter(|_| is_wanted);
        let settings = ProgramSettings { is_real_time: !is_wanted || obstacle.is_some(), ..settings.clone() };
        let why_real_time = Arc::new(obstacle.map(String::from).map(OnceLock::from).unwrap_or_default());
        Ok(Launcher { settings: settings.into(), web, paths: paths.into(), why_real_time })
    }

    /// For programs that have a process of this name, which cannot be put on the clock.
    pub fn in_real_time(&self, outsider: &str) -> Launcher {
        self.why_real_time.get_or_init(|| {
            format!("`{outsider}` does not read the time through glibc, which the virtual clock needs")
        });
        Launcher {
            settings: ProgramSettings { is_real_time: true, ..(*self.settings).clone() }.into(),
            ..self.clone()
        }
    }
}

/// Orders all that happens around one copy of a validator and its miner, on one thread at a time.
pub struct EventLoop {
    runtime: Runtime,
    /// `None` in real time.
    pub clock: Option<VirtualClock>,
    stubs: Arc<StubRunner>,
}

impl EventLoop {
    pub fn new(launcher: &Launcher) -> Result<EventLoop> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(cannot_start("the mocks"))?;
        let clock = (!launcher.settings.is_real_time).then(VirtualClock::start);
        let stubs = StubRunner::new(Arc::clone(&launcher.settings), Arc::clone(&launcher.paths)).into();
        let events = EventLoop { runtime, clock, stubs };
        events.prepare(&launcher.settings, 0, false);
        Ok(events)
    }

    /// Gets the clock ready for a program. Real hosts check the time, and what is seeded can be guessed, so a program
    /// that may reach one gets neither the fixed hour nor the seed.
    pub fn prepare(&self, settings: &ProgramSettings, seed: u64, is_fine: bool) {
        let Some(clock) = &self.clock else { return };
        if settings.allowed_hosts.is_empty() {
            let into_the_day = (clock.read() - STARTING_HOUR).as_nanos() % DAY.as_nanos();
            clock.jump(DAY - Duration::from_nanos(into_the_day as u64));
        }
        clock.set(if settings.allowed_hosts.is_empty() { seed | 1 } else { 0 }, is_fine);
    }

    /// Does `work` inside a network, and serves every mock of this loop meanwhile.
    pub fn run<T: Send>(&self, network: &Network, work: impl AsyncFnOnce() -> Result<T> + Send) -> Result<T> {
        let mut stubs = self.stubs.failure.subscribe();
        let until_done = async || {
            tokio::select! {
                biased;
                () = interrupt::raised() => Err(Error::Usage("interrupted, so there is no verdict".into())),
                Ok(failure) = stubs.wait_for(Option::is_some) => Err(Error::Usage(failure.clone().unwrap_or_default())),
                done = work() => done,
            }
        };
        network.enter(|| clock::run_on(self.clock.as_ref(), || self.runtime.block_on(until_done())))
    }
}

pub struct Sandbox {
    pub launcher: Launcher,
    pub network: Network,
    pub gateway: Gateway,
}

impl Sandbox {
    pub fn open(launcher: &Launcher, events: &EventLoop) -> Result<Arc<Sandbox>> {
        let network = launcher.settings.network().map_err(refusal)?;
        let stubs = Arc::clone(&events.stubs);
        let compute: Compute = Arc::new(move |command, request| {
            let stubs = Arc::clone(&stubs);
            Box::pin(async move { stubs.run(&command.line, &command.folder, &request).await })
        });
        let open = async || {
            launcher.web.open_gateway(network.is_isolated(), compute).await.map_err(cannot_start("the stubs"))
        };
        let gateway = events.run(&network, open)?;
        Ok(Arc::new(Sandbox { launcher: launcher.clone(), network, gateway }))
    }
}

/// For a machine that cannot give a program its sandbox.
pub fn refusal(cause: io::Error) -> Error {
    let (advice, command) = isolation::remedy();
    Error::WithAdvice {
        problem: format!("cannot put a program in a sandbox: {cause}"),
        advice: format!(
            "Without one it could change your files, read your wallets and reach a real chain; --no-isolation accepts that.\n{advice}"
        ),
        command: Some(command.into()),
    }
}

pub fn cannot_start(what: &str) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Usage(format!("{what} cannot start: {error}"))
}
