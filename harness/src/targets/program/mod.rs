//! Unmodified validators and miners, each run in a sandbox with mocks around it. Start at [`Programs`].

mod clock;
mod diagnosis;
mod example;
mod habits;
mod metagraph;
mod miner;
mod miner_target;
mod neuron;
mod sandbox;
mod session;
mod settings;
mod silence;
pub mod strategies;
mod validator;

pub use miner::MinerProgram;
pub use miner_target::MinerTarget;
pub use neuron::{HOTKEY_NAME, Neuron, Role, write_wallet};
pub use sandbox::{Launcher, Sandbox, refusal, set_up};
pub use session::{Played, Session};
pub use settings::{ANY_PROTOCOL, DEFAULT_NETUID, ProgramSpec, Settings, writable_path};
pub use silence::Certainty;
pub use validator::Validator;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::Identity;
use crate::error::{Error, Result};
use crate::judge::CaseInput;
use crate::model::Reply;
use crate::protocols::{Catalog, any};
use crate::record::HostAccess;
use crate::subnet::{Subnet, program};

/// A team's validator, its miner, or both, as one target. Only the miner's cases are sent to it: `run::programs`
/// plays the validator's.
pub struct Programs {
    catalog: &'static Catalog,
    spec: ProgramSpec,
    /// For one request to the miner.
    timeout: Duration,
    started: Option<Started>,
    miner: Option<MinerTarget>,
    /// The validator's, after a case of its own.
    pub log: Option<String>,
}

/// What every line to the target shares.
#[derive(Clone)]
struct Started {
    launcher: Launcher,
    validator: Option<Arc<Validator>>,
    /// By which the miner is probed.
    subnet: Option<&'static Subnet>,
}

impl Programs {
    pub fn new(catalog: &'static Catalog, spec: &ProgramSpec, timeout: Duration) -> Programs {
        Programs { catalog, spec: spec.clone(), timeout, started: None, miner: None, log: None }
    }

    /// Another line, whose miner starts when it is first needed.
    pub fn another(&self) -> Programs {
        Programs { started: self.started.clone(), ..Programs::new(self.catalog, &self.spec, self.timeout) }
    }

    pub fn start(&mut self) -> Result<Identity> {
        let (catalog, spec, launcher) = (self.catalog, &self.spec, Launcher::new(&self.spec.settings)?);
        let (miner, validator) = std::thread::scope(|scope| {
            let miner =
                scope.spawn(|| spec.miner.as_ref().map(|command| MinerProgram::start(&launcher, command)));
            let validator =
                spec.validator.as_ref().map(|command| Validator::start(catalog, &launcher, spec, command));
            (miner.join().expect("starting a miner does not panic"), validator)
        });
        let (miner, validator) = (miner.transpose()?, validator.transpose()?.map(Arc::new));
        let subnet = miner.is_some().then(|| self.miners_subnet(validator.as_deref())).transpose()?;
        self.miner = miner
            .zip(subnet)
            .map(|(miner, subnet)| MinerTarget::new(miner, subnet, self.timeout))
            .transpose()?;

        let protocol = subnet
            .or(validator.as_ref().and_then(|it| it.protocol))
            .map(|it| it.protocol)
            .filter(|name| *name != any::PROTOCOL);
        let roles = match (&validator, &self.miner) {
            (Some(_), Some(_)) => "validator and miner",
            (Some(_), None) => "validator",
            (None, _) => "miner",
        };
        let of_the_validator = validator.as_ref().map(|_| program::OP.into());
        let identity = Identity {
            name: protocol.map_or(roles.into(), |protocol| format!("{protocol} {roles}")),
            version: self
                .miner
                .as_ref()
                .map(MinerTarget::transport)
                .or(validator.as_ref().map(|it| it.transport()))
                .unwrap_or_default()
                .to_string(),
            ops: self.miner.iter().flat_map(MinerTarget::ops).chain(of_the_validator).collect(),
        };
        self.started = Some(Started { launcher, validator, subnet });
        Ok(identity)
    }

    /// A miner of a protocol that we do not know is probed with the example, or the validator's first request.
    fn miners_subnet(&self, validator: Option<&Validator>) -> Result<&'static Subnet> {
        let named = self.spec.protocol.as_deref().and_then(|name| self.catalog.subnet(name).ok());
        match (named.or(validator.and_then(|it| it.protocol)), &self.spec.example) {
            (Some(subnet), _) => Ok(subnet),
            (None, Some(path)) => example::read(path),
            (None, None) => {
                let unfit = |why: String| {
                    Error::Usage(format!(
                        "the miner cannot be probed with the validator's first request: {why}; give --example"
                    ))
                };
                let request = validator
                    .and_then(|it| it.first_request.as_ref())
                    .ok_or_else(|| unfit("it sent only pings".into()))?;
                any::from_example(Some(&request.path), &request.headers, &request.body)
                    .map_err(|error| unfit(error.to_string()))
            }
        }
    }

    pub fn validator(&self) -> Option<Arc<Validator>> {
        self.started.as_ref()?.validator.clone()
    }

    pub fn send(&mut self, input: &Arc<CaseInput>) {
        if let (None, Some(command), Some(Started { launcher, subnet: Some(subnet), .. })) =
            (&self.miner, &self.spec.miner, &self.started)
        {
            self.miner = MinerProgram::start(launcher, command)
                .and_then(|miner| MinerTarget::new(miner, subnet, self.timeout))
                .ok();
        }
        self.log = None;
        self.miner.iter_mut().for_each(|miner| miner.send(input));
    }

    pub fn receive(&mut self) -> Reply {
        self.miner
            .as_mut()
            .map_or_else(|| Reply::Unjudged("the miner did not start".into()), MinerTarget::receive)
    }

    pub fn restart(&mut self) {
        self.miner.iter_mut().for_each(MinerTarget::restart);
    }

    pub fn history(&self) -> Vec<Arc<CaseInput>> {
        self.miner.as_ref().map(MinerTarget::history).unwrap_or_default()
    }

    pub fn was_lost(&self) -> bool {
        self.miner.as_ref().is_some_and(MinerTarget::was_lost)
    }

    pub fn log(&self) -> String {
        self.log.clone().or_else(|| self.miner.as_ref().map(|miner| miner.program.log())).unwrap_or_default()
    }

    pub fn hosts_tried(&self) -> BTreeMap<String, HostAccess> {
        self.started.as_ref().map(|started| started.launcher.web.tried()).unwrap_or_default()
    }
}
