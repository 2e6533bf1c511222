//! The things that cases are put to. Start at [`Target`].

mod adapter;
mod adapter_queue;
mod history;
mod identity;
pub mod miner;
pub mod play;
mod prober;
pub mod program;
pub mod reference;
pub mod running_miner;
#[cfg(test)]
mod scripted;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::judge::{CaseInput, Observation};
use crate::model::Reply;
use crate::protocols::{AnyOperation, Catalog};
use crate::record::HostAccess;
use crate::subnet::Subnet;
use crate::subnet::scenario::Scenario;
use crate::text::secrets;
use adapter::Adapter;
use adapter_queue::AdapterQueue;
pub use history::History;
pub use identity::TargetIdentity;
use miner::ProbedMiner;
use program::{ProgramSpec, Programs};
use reference::Pending;
use running_miner::RunningMiner;

/// Each is compared with every other.
const MAX_TARGETS: usize = 64;

/// A target as the user names it.
#[derive(Clone, Debug, PartialEq)]
pub enum Spec {
    Reference,
    /// A shell command line, run in `folder` or else where we are.
    Adapter {
        command: String,
        folder: Option<PathBuf>,
    },
    Miner(Box<RunningMiner>),
    Program(Box<ProgramSpec>),
}

impl Spec {
    /// Whether it is our own reference, in process or as an adapter.
    pub fn is_reference(&self) -> bool {
        match self {
            Spec::Adapter { command, .. } => {
                let words = shlex::split(command).unwrap_or_default();
                matches!(&words[..], [program, command, ..] if program.ends_with("synaptest") && command == "adapter")
                    && (words.len() == 2 || (words.len() == 4 && words[2] == "--config"))
            }
            other => *other == Spec::Reference,
        }
    }

    /// The words that name this target on a command line. They hold no secret.
    pub fn arguments(&self) -> Vec<String> {
        let mut words = self.typed_arguments();
        for at in 1..words.len() {
            if ["--adapter", "--run-validator", "--run-miner"].contains(&&*words[at - 1]) {
                words[at] = secrets::mask_command(&words[at]);
            }
        }
        words
    }

    /// Makes the keys known that it will be given: those in its commands, and those that it may load from `.env`.
    fn learn_secrets(&self) {
        self.typed_arguments().iter().for_each(|word| secrets::learn(word));
        let folder = match self {
            Spec::Adapter { folder, .. } => folder,
            Spec::Program(programs) => &programs.settings.folder,
            Spec::Reference | Spec::Miner(_) => return,
        };
        let path = folder.clone().unwrap_or_default().join(".env");
        if let Some(Ok(text)) = path.is_file().then(|| crate::files::read_text(&path)) {
            secrets::learn_env_file(&text);
        }
    }

    fn typed_arguments(&self) -> Vec<String> {
        match self {
            Spec::Reference => Vec::new(),
            Spec::Miner(miner) => miner.arguments(),
            Spec::Program(programs) => programs.arguments(),
            Spec::Adapter { command, folder: None } => vec!["--adapter".into(), command.clone()],
            Spec::Adapter { command, folder: Some(folder) } => {
                let folder = shlex::try_quote(&folder.to_string_lossy()).unwrap_or_default().into_owned();
                vec!["--adapter".into(), format!("cd {folder} && {command}")]
            }
        }
    }
}

/// One instance of an implementation. Requests may be sent ahead; replies come in order. A process that dies
/// or hangs costs its oldest request, and the rest go to a fresh one.
pub struct Target {
    pub catalog: &'static Catalog,
    pub spec: Spec,
    pub identity: TargetIdentity,
    /// For one request.
    pub timeout: Duration,
    start_up_time: Duration,
    link: Link,
    aside: Option<Box<Target>>,
}

enum Link {
    Reference(VecDeque<Pending>),
    Adapter(Box<AdapterQueue>),
    Miner(Box<ProbedMiner>),
    Programs(Box<Programs>),
    #[cfg(test)]
    Scripted(scripted::Scripted),
}

impl Link {
    fn new(catalog: &'static Catalog, spec: &Spec, timeout: Duration) -> Link {
        match spec {
            Spec::Reference => Link::Reference(VecDeque::new()),
            Spec::Adapter { command, folder } => {
                Link::Adapter(Box::new(AdapterQueue::new(Adapter::new(command, folder.clone(), timeout))))
            }
            Spec::Miner(spec) => Link::Miner(Box::new(ProbedMiner::new(spec, timeout))),
            Spec::Program(spec) => Link::Programs(Box::new(Programs::new(catalog, spec, timeout))),
        }
    }
}

impl Target {
    pub fn start(catalog: &'static Catalog, spec: &Spec, timeout: Duration) -> Result<Target> {
        spec.learn_secrets();
        let (began, mut link) = (Instant::now(), Link::new(catalog, spec, timeout));
        let identity = match &mut link {
            Link::Reference(_) => reference::identity_with_miner(catalog),
            Link::Adapter(queue) => queue.adapter.start()?,
            Link::Miner(miner) => miner.start()?,
            Link::Programs(programs) => programs.start()?,
            #[cfg(test)]
            Link::Scripted(_) => unreachable!("no spec names a script"),
        };
        Ok(Target {
            catalog,
            spec: spec.clone(),
            identity,
            timeout,
            start_up_time: began.elapsed(),
            link,
            aside: None,
        })
    }

    /// Starts each target, and gives each a name of its own.
    pub fn start_all(catalog: &'static Catalog, specs: &[Spec], timeout: Duration) -> Result<Vec<Target>> {
        if specs.len() > MAX_TARGETS {
            return Err(Error::Usage(format!(
                "a run takes at most {MAX_TARGETS} targets, not {}",
                specs.len()
            )));
        }
        let mut targets: Vec<Target> = Vec::new();
        for spec in specs {
            let mut target = Target::start(catalog, spec, timeout)?;
            if targets.iter().any(|earlier| earlier.identity.name == target.identity.name) {
                target.identity.name += &format!(" ({})", targets.len() + 1);
            }
            targets.push(target);
        }
        Ok(targets)
    }

    /// Another instance of the same implementation, whose process starts when it is first needed.
    pub fn another(&self) -> Target {
        let link = match &self.link {
            #[cfg(test)]
            Link::Scripted(scripted) => Link::Scripted(scripted.another()),
            Link::Programs(programs) => Link::Programs(Box::new(programs.another())),
            _ => Link::new(self.catalog, &self.spec, self.timeout),
        };
        Target {
            catalog: self.catalog,
            spec: self.spec.clone(),
            identity: self.identity.clone(),
            timeout: self.timeout,
            start_up_time: self.start_up_time,
            link,
            aside: None,
        }
    }

    /// This instance, running process and all. What stays behind starts a new one when it is next needed.
    pub fn take_process(&mut self) -> Target {
        let idle = self.another();
        std::mem::replace(self, idle)
    }

    /// A second instance, for a question that cannot wait behind those already sent.
    pub fn aside(&mut self) -> &mut Target {
        let aside = self.aside.take().unwrap_or_else(|| Box::new(self.another()));
        self.aside.insert(aside)
    }

    pub fn offers(&self, op: &str) -> bool {
        self.identity.ops.iter().any(|offered| offered == op)
    }

    /// Whether a target of its kind could offer the operation, and it does not.
    pub fn lacks(&self, op: &str) -> bool {
        let fits_an_adapter = self.catalog.any_operation(op).is_none_or(AnyOperation::fits_an_adapter);
        !self.offers(op) && !matches!(self.spec, Spec::Miner(_) | Spec::Program(_)) && fits_an_adapter
    }

    /// Whether it offers the case's operation and, if it is a program, the case fits it.
    pub fn takes(&self, input: &CaseInput) -> bool {
        self.offers(input.op) && !matches!(&self.link, Link::Programs(programs) if !programs.fits(input))
    }

    pub fn send(&mut self, request: &Arc<CaseInput>) {
        match &mut self.link {
            Link::Reference(queue) => queue.push_back(Pending::begin(request)),
            Link::Adapter(queue) => queue.send(request),
            Link::Miner(miner) => miner.unanswered.push_back(Arc::clone(request)),
            Link::Programs(programs) => programs.send(request),
            #[cfg(test)]
            Link::Scripted(scripted) => scripted.unanswered.push_back(Arc::clone(request)),
        }
    }

    /// The reply to the oldest unanswered request. After an interruption it is unjudged.
    pub fn receive(&mut self, timeout: Duration) -> Observation {
        match &mut self.link {
            Link::Reference(queue) => {
                queue.pop_front().map_or(Reply::Unjudged("nothing was asked".into()).into(), |pending| {
                    pending.reply(self.catalog, self.timeout)
                })
            }
            Link::Adapter(queue) => queue.receive(timeout),
            Link::Miner(miner) => miner.receive().into(),
            Link::Programs(programs) => programs.receive(),
            #[cfg(test)]
            Link::Scripted(scripted) => scripted.receive(timeout).into(),
        }
    }

    pub fn ask(&mut self, request: &Arc<CaseInput>) -> Reply {
        self.send(request);
        self.receive(self.timeout).reply
    }

    /// A validator's answer to a scenario that is not to be judged. Nothing may be unanswered.
    pub fn play_once(&mut self, subnet: &'static Subnet, scenario: Scenario) -> Reply {
        match &mut self.link {
            Link::Reference(_) => reference::play_once(subnet, scenario),
            Link::Adapter(queue) => queue.play_once(subnet, scenario, self.timeout),
            _ => Reply::Skip("it is no validator".into()),
        }
    }

    /// Forgets what is unanswered, and makes the next request the first of a fresh process.
    pub fn restart(&mut self) {
        match &mut self.link {
            Link::Reference(queue) => queue.clear(),
            Link::Adapter(queue) => queue.restart(),
            Link::Miner(miner) => miner.restart(),
            #[cfg(test)]
            Link::Scripted(scripted) => *scripted = scripted.another(),
            Link::Programs(programs) => programs.restart(),
        }
    }

    /// Whether we can run more processes of it, and start a fresh one after a death or a hang.
    pub fn is_adapter(&self) -> bool {
        matches!(self.spec, Spec::Adapter { .. })
    }

    /// Whether the last reply cost the process.
    pub fn was_lost(&self) -> bool {
        match &self.link {
            Link::Programs(programs) => programs.was_lost(),
            #[cfg(test)]
            Link::Scripted(scripted) => scripted.is_lost,
            _ => self.adapter().is_some_and(Adapter::was_lost),
        }
    }

    /// When the last scenario stalled, if it did so before it was answered. It is told only once.
    pub fn take_stall(&mut self) -> Option<Range<Instant>> {
        if let Link::Adapter(queue) = &mut self.link { queue.stall.take() } else { None }
    }

    /// How long a process takes to greet.
    pub fn start_up_time(&self) -> Duration {
        self.start_up_time
    }

    /// The last output that was no reply.
    pub fn log(&self) -> String {
        match &self.link {
            Link::Programs(programs) => programs.log(),
            _ => self.adapter().map(Adapter::log).unwrap_or_default(),
        }
    }

    /// The requests that the process had before the one last answered, as far back as we keep them.
    pub fn history(&self) -> History {
        #[cfg(test)]
        if let Link::Scripted(scripted) = &self.link {
            return scripted.history().into();
        }
        match &self.link {
            Link::Programs(programs) => programs.history().into(),
            _ => self.adapter().map(Adapter::history).unwrap_or_default(),
        }
    }

    /// The validator that it runs as a program, if it does.
    pub fn validator(&self) -> Option<Arc<program::ValidatorProgram>> {
        if let Link::Programs(programs) = &self.link { programs.validator() } else { None }
    }

    /// Why a program did not start, where it has two. They are told only once.
    pub fn take_failures(&mut self) -> Vec<Error> {
        if let Link::Programs(programs) = &mut self.link {
            std::mem::take(&mut programs.failures)
        } else {
            Vec::new()
        }
    }

    /// Keeps what that validator printed in a case, for [`Target::log`].
    pub fn set_log(&mut self, log: String) {
        if let Link::Programs(programs) = &mut self.link {
            programs.log = Some(log);
        }
    }

    /// The outside hosts that its programs have tried.
    pub fn hosts_tried(&self) -> BTreeMap<String, HostAccess> {
        if let Link::Programs(programs) = &self.link { programs.hosts_tried() } else { BTreeMap::new() }
    }

    pub fn why_real_time(&self) -> Option<String> {
        if let Link::Programs(programs) = &self.link { programs.why_real_time() } else { None }
    }

    fn adapter(&self) -> Option<&Adapter> {
        if let Link::Adapter(queue) = &self.link { Some(&queue.adapter) } else { None }
    }
}

#[cfg(test)]
impl Target {
    pub fn scripted(ops: &[&str], start_up_time: Duration, script: scripted::ReplyScript) -> Target {
        let ops = ops.iter().map(|&op| op.into()).collect();
        Target {
            catalog: Catalog::published(),
            spec: Spec::Adapter { command: "scripted".into(), folder: None },
            identity: TargetIdentity { name: "acme".into(), version: "1".into(), ops },
            timeout: Duration::from_secs(5),
            start_up_time,
            link: Link::Scripted(scripted::Scripted::new(script)),
            aside: None,
        }
    }
}
