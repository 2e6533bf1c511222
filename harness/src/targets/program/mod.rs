//! Unmodified validators and miners, each run in a sandbox with mocks around it. Start at [`Programs`].

pub mod account;
mod diagnosis;
mod environment;
mod example;
mod files;
mod logged_errors;
mod miner;
mod miner_chain;
mod miner_target;
mod neuron;
mod others;
mod pace;
mod player;
mod sandbox;
mod services;
mod settings;
mod stubs;
mod validator;
mod watchdog;

pub use neuron::{HOTKEY_NAME, Role, write_wallet};
pub use sandbox::refusal;
pub use settings::{DEFAULT_NETUID, ProgramSettings, ProgramSpec, Service, writable_path};
pub use validator::ValidatorProgram;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::TargetIdentity;
use crate::error::{Error, Result};
use crate::judge::program::in_words;
use crate::judge::{CaseInput, CaseKind, Observation};
use crate::model::Reply;
use crate::protocols::{Catalog, any};
use crate::record::HostAccess;
use crate::subnet::request::HttpRequest;
use crate::subnet::{Subnet, axon, chain_probe, chain_rules};
use miner_target::MinerTarget;
use sandbox::Launcher;
use validator::NotStarted;

/// Why the cases of a validator that did not get going are left.
pub const NO_VALIDATOR: &str = "the validator could not be played";

/// A team's validator, its miner, or both, as one target.
pub struct Programs {
    catalog: &'static Catalog,
    spec: ProgramSpec,
    /// For one request to the miner.
    timeout: Duration,
    started: Option<Started>,
    miner: Option<MinerTarget>,
    unanswered: VecDeque<Arc<CaseInput>>,
    /// The validator's, after a case of its own.
    pub log: Option<String>,
    /// Why one program of two did not start, or both. The cases of such a one are left unjudged.
    pub failures: Vec<Error>,
}

/// What every line to the target shares.
#[derive(Clone)]
struct Started {
    launcher: Launcher,
    validator: Option<Arc<ValidatorProgram>>,
    /// By which the miner is probed, one for each route.
    subnets: Vec<&'static Subnet>,
    has_a_miner: bool,
}

impl Programs {
    pub fn new(catalog: &'static Catalog, spec: &ProgramSpec, timeout: Duration) -> Programs {
        Programs {
            catalog,
            spec: spec.clone(),
            timeout,
            started: None,
            miner: None,
            unanswered: VecDeque::new(),
            log: None,
            failures: Vec::new(),
        }
    }

    /// Another line, whose miner starts when it is first needed.
    pub fn another(&self) -> Programs {
        Programs { started: self.started.clone(), ..Programs::new(self.catalog, &self.spec, self.timeout) }
    }

    pub fn start(&mut self) -> Result<TargetIdentity> {
        let (catalog, spec, timeout, launcher) =
            (self.catalog, &self.spec, self.timeout, Launcher::new(&self.spec.settings)?);
        let start_miner = |command: &String| {
            let began = Instant::now();
            account::tell("the miner has started");
            let listens =
                |_: &_| account::tell(&format!("the miner listens after {}", in_words(began.elapsed())));
            MinerTarget::start(&launcher, command, timeout).inspect(listens)
        };
        let start_validator = |spec: &ProgramSpec| {
            spec.validator.as_ref().map(|command| ValidatorProgram::start(catalog, &launcher, spec, command))
        };
        let probed = spec.miner.as_ref().filter(|_| !spec.is_a_rival);
        let (miner, mut validator) = std::thread::scope(|scope| {
            let (miner, validator) = (scope.spawn(|| probed.map(start_miner)), start_validator(spec));
            (miner.join().expect("starting a miner does not panic"), validator)
        });
        let mut failures = Vec::new();
        let mut go_on_after = |error: Error| match error {
            Error::Target { .. } if spec.validator.is_some() && probed.is_some() => {
                account::tell(&error.headline());
                failures.push(error);
                Ok(())
            }
            _ => Err(error),
        };
        let miner = miner.transpose().or_else(|error| go_on_after(error).map(|()| None))?;
        if probed.is_some() && miner.is_none() && matches!(validator, Some(Err(_))) {
            // Our models may answer it. If they cannot, it is the miner that has to be mended.
            validator = start_validator(&ProgramSpec { miner: None, ..spec.clone() })
                .filter(|it| !matches!(it, Err(NotStarted(Error::Usage(_), _))));
        }
        let (validator, asked) = match validator.transpose() {
            Ok(validator) => {
                let asked = validator.iter().flat_map(|it| it.first_requests()).cloned().collect();
                (validator.map(Arc::new), asked)
            }
            Err(NotStarted(error, asked)) => go_on_after(error).map(|()| (None, asked))?,
        };
        let subnets =
            if probed.is_some() { self.miners_subnets(&asked, validator.as_deref())? } else { Vec::new() };
        let miner = miner.map(|miner| miner.probe_on(&subnets)).transpose();
        self.miner = miner.or_else(|error| go_on_after(error).map(|()| None))?;
        self.miner.iter().for_each(|miner| account::tell(&miner.routes_in_words()));
        self.failures = failures;

        let protocol = subnets.first().copied().or(validator.as_ref().and_then(|it| it.survey().protocol));
        let protocol = protocol.map(|it| it.protocol).filter(|name| *name != any::PROTOCOL);
        let roles = match (&spec.validator, probed) {
            (Some(_), Some(_)) => "validator and miner",
            (Some(_), None) => "validator",
            (None, _) => "miner",
        };
        let transport =
            self.miner.as_ref().map(MinerTarget::transport).or(validator.as_ref().map(|it| it.transport()));
        let of_the_validator = spec.validator.as_ref().map(|_| chain_rules::OP.into());
        let unserved =
            [subnets.first().map_or(any::SUBNET.miner_op, |it| it.miner_op), chain_probe::OPERATION];
        let of_the_miner =
            self.miner.as_ref().map(MinerTarget::ops).or(probed.map(|_| unserved.map(String::from).into()));
        let identity = TargetIdentity {
            name: protocol.map_or(roles.into(), |protocol| format!("{protocol} {roles}")),
            version: transport.unwrap_or_default().to_string(),
            ops: of_the_miner.into_iter().flatten().chain(of_the_validator).collect(),
        };
        self.started = Some(Started { launcher, validator, subnets, has_a_miner: self.miner.is_some() });
        Ok(identity)
    }

    /// A route of a protocol that we do not know is probed with the example, or the validator's first request there.
    fn miners_subnets(
        &self,
        asked: &[HttpRequest],
        validator: Option<&ValidatorProgram>,
    ) -> Result<Vec<&'static Subnet>> {
        let named = self.spec.protocol.as_deref().and_then(|name| self.catalog.subnet(name).ok());
        let is_spoken = |subnet: &&Subnet| asked.iter().any(|it| axon::route(it) == subnet.synapse.name);
        let spoken = self.catalog.subnets().find(is_spoken).filter(|_| self.spec.protocol.is_none());
        let mut subnets = Vec::from_iter(named.or(spoken));
        if let (Some(path), []) = (&self.spec.example, &subnets[..]) {
            subnets.push(example::read(path)?);
        }
        for request @ HttpRequest { path, headers, body, .. } in asked {
            let is_covered = subnets.iter().any(|it| path.split(['/', '?']).nth(1) == Some(it.synapse.name));
            let is_a_task = validator.is_none_or(|it| {
                it.survey().baseline.task_routes.iter().any(|task| task == axon::route(request))
            });
            match any::from_example(Some(path), headers, body, is_a_task) {
                Ok(subnet) if !is_covered => subnets.push(subnet),
                Ok(_) => {}
                Err(error) => account::tell(&format!(
                    "the miner cannot be probed with the validator's request: {error}"
                )),
            }
        }
        Ok(subnets)
    }

    pub fn validator(&self) -> Option<Arc<ValidatorProgram>> {
        self.started.as_ref()?.validator.clone()
    }

    pub fn fits(&self, input: &CaseInput) -> bool {
        match &input.kind {
            CaseKind::Program(scenario) => self.validator().is_none_or(|it| it.survey().applies(scenario)),
            CaseKind::ChainProbe(probe) if probe.takes_hours() => self.started.as_ref().is_some_and(|it| {
                !it.launcher.settings.is_real_time && it.launcher.why_real_time.get().is_none()
            }),
            _ => true,
        }
    }

    pub fn send(&mut self, input: &Arc<CaseInput>) {
        self.unanswered.push_back(Arc::clone(input));
    }

    pub fn receive(&mut self) -> Observation {
        let (Some(input), Some(started)) = (self.unanswered.pop_front(), &self.started) else {
            return Reply::Unjudged("nothing was asked".into()).into();
        };
        self.log = None;
        if let (CaseKind::Program(scenario), Some(validator)) = (&input.kind, &started.validator) {
            let (trace, log) = validator.play(scenario);
            self.log = Some(log);
            return Observation::of_a_program(scenario, trace);
        } else if input.is_for_a_program() {
            return Reply::Unjudged(NO_VALIDATOR.into()).into();
        } else if !started.has_a_miner {
            return Reply::Unjudged("the miner could not be probed".into()).into();
        } else if let (None, Some(command)) = (&self.miner, &self.spec.miner) {
            match MinerTarget::start(&started.launcher, command, self.timeout)
                .and_then(|it| it.probe_on(&started.subnets))
            {
                Ok(miner) => self.miner = Some(miner),
                Err(error) => return Reply::Unjudged(error.to_string()).into(),
            }
        }
        self.miner.as_mut().map_or(Reply::Unjudged("no miner is run".into()), |miner| miner.put(input)).into()
    }

    pub fn restart(&mut self) {
        self.unanswered.clear();
        self.miner.iter_mut().for_each(MinerTarget::restart);
    }

    pub fn history(&self) -> Vec<Arc<CaseInput>> {
        self.miner.as_ref().map(MinerTarget::history).unwrap_or_default()
    }

    pub fn was_lost(&self) -> bool {
        self.miner.as_ref().is_some_and(MinerTarget::was_lost)
    }

    pub fn log(&self) -> String {
        self.log.clone().or_else(|| self.miner.as_ref().map(MinerTarget::log)).unwrap_or_default()
    }

    /// Why a program runs in real time, though the user did not ask for that.
    pub fn why_real_time(&self) -> Option<String> {
        self.started.as_ref()?.launcher.why_real_time.get().cloned()
    }

    pub fn hosts_tried(&self) -> BTreeMap<String, HostAccess> {
        self.started.as_ref().map(|started| started.launcher.web.tried()).unwrap_or_default()
    }
}
