//! A network for one copy of a program, with the mock web on it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Settings;
use crate::error::{Error, Result};
use crate::mock;
use crate::mock::web::{Gateway, Web};
use crate::process::access::Paths;
use crate::process::isolation::{self, Network};

/// What all the copies of a target's programs share.
#[derive(Clone)]
pub struct Launcher {
    pub settings: Arc<Settings>,
    pub web: Arc<Web>,
    pub(super) paths: Arc<Paths>,
}

impl Launcher {
    /// Call it from outside any sandbox: it starts the mocks' threads, which have to stay on this machine's network.
    pub fn new(settings: &Settings) -> Result<Launcher> {
        let web = set_up("the stubs", Web::start(&settings.stubs, &settings.allowed_hosts))?;
        let of_the_project = settings.config.as_deref().and_then(Path::parent);
        let folders: Vec<&Path> = [Path::new(".")].into_iter().chain(of_the_project).collect();
        let paths = Paths::new(&folders, &settings.writable, &web.etc()).map_err(refusal)?;
        Ok(Launcher { settings: Arc::new(settings.clone()), web, paths: Arc::new(paths) })
    }
}

pub struct Sandbox {
    pub launcher: Launcher,
    pub(super) network: Network,
    pub(super) gateway: Gateway,
}

impl Sandbox {
    pub fn open(launcher: &Launcher) -> Result<Arc<Sandbox>> {
        let network = match launcher.settings.is_isolated {
            true => Network::isolated().map_err(refusal)?,
            false => Network::of_this_machine(),
        };
        let gateway =
            network.enter(|| set_up("the stubs", launcher.web.open_gateway(network.is_isolated())))?;
        Ok(Arc::new(Sandbox { launcher: launcher.clone(), network, gateway }))
    }

    /// Does `work` on a thread inside. A socket that it opens is inside too; one that a task of its opens is not.
    pub fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.network.enter(work)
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

/// Runs a step of setting up mocks, and names `what` if it fails.
pub fn set_up<T>(what: &str, step: impl Future<Output = io::Result<T>>) -> Result<T> {
    let outcome =
        mock::run(step).ok_or_else(|| Error::Usage("interrupted, so there is no verdict".into()))?;
    outcome.map_err(|error| Error::Usage(format!("{what} cannot start: {error}")))
}
