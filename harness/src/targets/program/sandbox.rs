//! What a program runs in: a network with the mock web on it, and the event loop that serves its mocks.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use super::settings::Settings;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::mock::web::{Gateway, Web};
use crate::process::access::Paths;
use crate::process::isolation::{self, Network};

/// What all the copies of a target's programs share.
#[derive(Clone)]
pub struct Launcher {
    pub settings: Arc<Settings>,
    pub web: Arc<Web>,
    pub paths: Arc<Paths>,
}

impl Launcher {
    /// Call it from outside any sandbox: the threads that reach allowed hosts have to start on this machine's network.
    pub fn new(settings: &Settings) -> Result<Launcher> {
        let web = Web::start(&settings.stubs, &settings.allowed_hosts).map_err(cannot_start("the stubs"))?;
        let of_the_project = settings.config.as_deref().and_then(Path::parent);
        let folders: Vec<&Path> = [Path::new(".")].into_iter().chain(of_the_project).collect();
        let paths = Paths::new(&folders, &settings.writable, &web.etc()).map_err(refusal)?;
        Ok(Launcher { settings: Arc::new(settings.clone()), web, paths: Arc::new(paths) })
    }
}

/// Orders all that happens around one copy of a validator and its miner, on one thread at a time.
pub struct EventLoop {
    runtime: Runtime,
}

impl EventLoop {
    pub fn new() -> Result<EventLoop> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(cannot_start("the mocks"))?;
        Ok(EventLoop { runtime })
    }

    /// Does `work` inside a network, and serves every mock of this loop meanwhile.
    pub fn run<T: Send>(&self, network: &Network, work: impl AsyncFnOnce() -> Result<T> + Send) -> Result<T> {
        network.enter(|| {
            self.runtime.block_on(async {
                tokio::select! {
                    biased;
                    () = interrupt::raised() => Err(Error::Usage("interrupted, so there is no verdict".into())),
                    done = work() => done,
                }
            })
        })
    }
}

pub struct Sandbox {
    pub launcher: Launcher,
    pub network: Network,
    pub gateway: Gateway,
}

impl Sandbox {
    pub fn open(launcher: &Launcher, events: &EventLoop) -> Result<Arc<Sandbox>> {
        let network = match launcher.settings.is_isolated {
            true => Network::isolated().map_err(refusal)?,
            false => Network::of_this_machine(),
        };
        let open = async || {
            launcher.web.open_gateway(network.is_isolated()).await.map_err(cannot_start("the stubs"))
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
