//! What a program runs in: a network with the mock web on it, and the event loop that serves its mocks.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tempfile::TempDir;
use tokio::net::TcpSocket;
use tokio::runtime::{Builder, Runtime};

use super::services::{Failure, RunningService, start_all};
use super::settings::ProgramSettings;
use super::stubs::StubRunner;
use crate::error::{Error, Result};
use crate::mock::clock;
use crate::mock::web::{Compute, Gateway, ToChain, Web};
use crate::process::access::Paths;
use crate::process::clock::VirtualClock;
use crate::process::isolation::{self, Network};
use crate::{interrupt, mock, process};

pub const DAY: Duration = Duration::from_hours(24);
/// Each play begins at this time of day, in UTC, so that it goes the same way each time.
const STARTING_HOUR: Duration = Duration::from_hours(9);

/// What all the copies of a target's programs share.
#[derive(Clone)]
pub struct Launcher {
    pub settings: Arc<ProgramSettings>,
    pub web: Arc<Web>,
    pub paths: Arc<Paths>,
    /// Where Pythons keep what they compile, for those that start later.
    pub bytecode: Arc<TempDir>,
    /// Why a program runs in real time, though the user did not ask for that.
    pub why_real_time: Arc<OnceLock<String>>,
    /// Without a sandbox there is one network, so all programs share one of each service.
    shared_services: Option<(Vec<Arc<RunningService>>, Failure)>,
}

impl Launcher {
    /// Call it from outside any sandbox: the threads that reach allowed hosts have to start on this machine's network.
    pub fn new(settings: &ProgramSettings) -> Result<Launcher> {
        let web = Web::start(&settings.stubs, &settings.allowed_hosts, settings.is_isolated)
            .map_err(cannot_start("the stubs"))?;
        let of_the_project = settings.config.as_deref().and_then(Path::parent);
        let folders: Vec<&Path> = [Path::new(".")].into_iter().chain(of_the_project).collect();
        let bytecode = TempDir::with_prefix("synaptest-").map_err(cannot_start("the sandbox"))?;
        let writable = [&settings.writable[..], &[bytecode.path().into()]].concat();
        let paths = Paths::new(&folders, &writable, &web.etc(), web.trusted()).map_err(refusal)?;
        let is_wanted = settings.is_isolated && !settings.is_real_time;
        let obstacle = process::clock::obstacle().filter(|_| is_wanted);
        let settings = ProgramSettings { is_real_time: !is_wanted || obstacle.is_some(), ..settings.clone() };
        let why_real_time = Arc::new(obstacle.map(String::from).map(OnceLock::from).unwrap_or_default());
        let (settings, paths) = (Arc::new(settings), Arc::new(paths));
        let mut shared_services = None;
        if !settings.is_isolated && !settings.services.is_empty() {
            let (network, failure, web) = (Network::of_this_machine(), Failure::new(None), Vec::new());
            let start = || until_stopped(&failure, start_all(&settings, &paths, &network, &web, &failure));
            shared_services = Some((network.enter(|| mock::outside().block_on(start()))?, failure));
        }
        Ok(Launcher { settings, web, paths, bytecode: bytecode.into(), why_real_time, shared_services })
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
    failure: Failure,
}

impl EventLoop {
    pub fn new(launcher: &Launcher) -> Result<EventLoop> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(cannot_start("the mocks"))?;
        let clock = (!launcher.settings.is_real_time).then(VirtualClock::start);
        let failure = launcher.shared_services.as_ref().map_or_else(|| Failure::new(None), |it| it.1.clone());
        let stubs =
            StubRunner::new(Arc::clone(&launcher.settings), Arc::clone(&launcher.paths), failure.clone())
                .into();
        let events = EventLoop { runtime, clock, stubs, failure };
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
        let until_done = async || until_stopped(&self.failure, work()).await;
        network.enter(|| clock::run_on(self.clock.as_ref(), || self.runtime.block_on(until_done())))
    }
}

async fn until_stopped<T>(failure: &Failure, work: impl Future<Output = Result<T>>) -> Result<T> {
    let mut failures = failure.subscribe();
    tokio::select! {
        biased;
        () = interrupt::raised() => Err(Error::Usage("interrupted, so there is no verdict".into())),
        Ok(failure) = failures.wait_for(Option::is_some) => Err(Error::Usage(failure.clone().unwrap_or_default())),
        done = work => done,
    }
}

pub struct Sandbox {
    pub launcher: Launcher,
    pub network: Arc<Network>,
    pub gateway: Gateway,
    /// Where its program's mock chain listens, once it does.
    pub chain: Arc<OnceLock<SocketAddr>>,
    _services: Vec<Arc<RunningService>>,
}

impl Sandbox {
    pub fn open(launcher: &Launcher, events: &EventLoop) -> Result<Arc<Sandbox>> {
        let (network, chain) = (Arc::new(launcher.settings.network().map_err(refusal)?), Arc::default());
        let stubs = Arc::clone(&events.stubs);
        let compute: Compute = Arc::new(move |command, request| {
            let stubs = Arc::clone(&stubs);
            Box::pin(async move { stubs.run(&command.line, &command.folder, &request).await })
        });
        let open = async || {
            let gateway = launcher.web.open_gateway(network.is_isolated(), compute, way_to(&chain, &network));
            let gateway = gateway.await.map_err(cannot_start("the stubs"))?;
            let Launcher { settings, paths, shared_services, .. } = launcher;
            let services = match shared_services {
                Some(_) => Vec::new(),
                None => start_all(settings, paths, &network, &gateway.environment, &events.failure).await?,
            };
            Ok((gateway, services))
        };
        let (gateway, _services) = events.run(&network, open)?;
        Ok(Arc::new(Sandbox { launcher: launcher.clone(), network, gateway, chain, _services }))
    }
}

/// The event loop may be on another program's network when the call comes.
fn way_to(chain: &Arc<OnceLock<SocketAddr>>, network: &Arc<Network>) -> ToChain {
    let (chain, network) = (Arc::clone(chain), Arc::clone(network));
    Arc::new(move || {
        let (address, socket) = (chain.get().copied(), network.visit(TcpSocket::new_v4));
        Box::pin(async move {
            let stream = socket?.connect(address.ok_or(io::ErrorKind::NotConnected)?).await?;
            stream.set_nodelay(true).map(|()| stream)
        })
    })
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
