//! What a subnet is made of, as pure data and functions: scenarios, the behaviours of mock miners, probes, and
//! both sides of an exchange. `mock` adds the sockets.

pub mod axon;
pub mod baseline;
pub mod behaviour;
pub mod chain;
pub mod chain_probe;
pub mod chain_rules;
pub mod changes;
pub mod claims;
pub mod control;
pub mod corruption;
pub mod delivery;
pub mod dendrite;
pub mod encoding;
pub mod history;
pub mod outputs;
pub mod pool;
pub mod probe;
pub mod relay;
pub mod reply;
pub mod request;
pub mod scenario;
pub mod spoil;
pub mod strategy;
pub mod stream;
pub mod trace;

use serde_json::Value;

use crate::bittensor::SynapseClass;
use crate::bittensor::synapse::Field;
use crate::model::choices::Choices;
use crate::model::{Audit, Deviation, Rule, Shape};
use behaviour::Behaviour;
use history::{History, ScoredRound};
use scenario::ScenarioError;
use trace::Violation;

/// What rounds and probes need to know of a protocol.
#[expect(clippy::type_complexity, reason = "each closure's signature reads best in its place")]
pub struct Subnet {
    pub protocol: &'static str,
    pub synapse: SynapseClass,
    /// The operation by which an adapter plays validator.
    pub round_op: &'static str,
    /// The name under which a running miner's probes are reported.
    pub miner_op: &'static str,
    /// Whether each validator scores by a formula of its own, because none is published.
    pub has_own_formula: bool,
    /// The protocol's rules that only a scenario of several rounds can break.
    pub history_rules: Vec<&'static Rule>,
    pub task: Shape,
    /// How long a real validator waits.
    pub timeout_seconds: f64,
    /// One of each type, by name. The first is the default.
    pub sample_tasks: Box<dyn Fn() -> Vec<(&'static str, Value)> + Send + Sync>,
    /// The validator's fields of the synapse, for a task at a block.
    pub inputs: fn(&Value, i64) -> Value,
    /// The task as it would be asked at a Unix time, so that its deadline has not passed.
    pub task_at: fn(&Value, i64) -> Value,
    /// The synapse's own fields, as its class declares them.
    pub fields: &'static [Field],
    /// Whether a miner may leave outputs unset.
    pub may_abstain: bool,
    /// The integer among the inputs that tells one round's requests from another's.
    pub stamp: &'static str,
    /// Inputs that a reply need not echo.
    pub restamped: &'static [&'static str],
    /// The object in a task that says what a good answer is.
    pub secret: Option<&'static str>,
    pub outputs: &'static [&'static str],
    /// The output in which a miner names its own UID.
    pub uid_field: Option<&'static str>,
    /// Each field with its placeholder's JSON, and whether every axon needs it.
    pub placeholders: &'static [(&'static str, &'static str, bool)],
    /// Only protocol `any` has one.
    pub example: Option<Example>,
    /// The fields that an honest miner sets in a request.
    pub answer: Box<dyn Fn(&Value, &MinerContext) -> Value + Send + Sync>,
    pub behaviours: &'static [Behaviour],
    pub strategies: strategy::StrategyParts,
    /// Admits and scores a reply's body, given the task.
    pub assess: Box<dyn Fn(&Value, &[u8]) -> Assessment + Send + Sync>,
    pub review_score: Box<dyn Fn(&Assessment, f64) -> Option<Deviation> + Send + Sync>,
    pub weights: Box<dyn Fn(&[History]) -> Vec<f64> + Send + Sync>,
    /// Takes one finite weight for each miner of the last round, by ascending UID.
    pub review_weights: Box<dyn Fn(&[ScoredRound], &[f64]) -> Vec<Violation> + Send + Sync>,
    /// A task that honest miners can answer, for the fuzzer: a fresh one, or the one given with a change.
    pub vary_task: Box<dyn Fn(&mut Choices, Option<&Value>) -> Value + Send + Sync>,
    /// A task and the outputs of a reply to it, for the fuzzer.
    pub generate: Box<dyn Fn(&mut Choices) -> (Value, Vec<u8>) + Send + Sync>,
}

/// A real request of a subnet that we have no model of. It stands in for the sample tasks.
pub struct Example {
    /// The synapse's own fields, outputs included.
    pub fields: Value,
    /// We cannot tell which fields it covers, so it holds only while none is changed.
    pub body_hash: String,
    /// Without them, the body hash and the placeholders are guesses.
    pub has_headers: bool,
    /// Not a ping or a notice, whose reply may have nothing to say.
    pub is_a_task: bool,
}

/// What a mock miner knows beyond the request.
pub struct MinerContext<'a> {
    /// The whole task, secrets included; null outside a scenario.
    pub task: &'a Value,
    pub uid: u16,
    /// Chooses among honest answers, which score differently.
    pub variant: u16,
}

/// One reply, put to the operation that scores it.
pub struct Assessment {
    pub input: Value,
    pub audit: Audit,
    /// Due from whoever accepts the reply, if that is defined.
    pub score: Option<f64>,
}

impl Subnet {
    pub fn default_task(&self) -> Value {
        match &self.example {
            Some(example) => example.fields.clone(),
            None => (self.sample_tasks)().swap_remove(0).1,
        }
    }

    /// The first, if none is named.
    pub fn sample_task(&self, name: Option<&str>) -> Result<(&'static str, Value), ScenarioError> {
        let samples = (self.sample_tasks)();
        let names = samples.iter().map(|sample| sample.0).collect::<Vec<_>>().join(", ");
        let found = samples.into_iter().find(|sample| name.is_none_or(|name| name == sample.0));
        found.ok_or_else(|| ScenarioError::Sample { name: name.unwrap_or_default().into(), names })
    }

    pub fn all_behaviours(&self) -> impl Iterator<Item = &'static Behaviour> + Clone + use<> {
        behaviour::shared().chain(self.behaviours)
    }

    pub fn behaviour(&self, name: &str) -> Option<&'static Behaviour> {
        self.all_behaviours().find(|behaviour| behaviour.name == name)
    }
}

impl PartialEq for Subnet {
    fn eq(&self, other: &Subnet) -> bool {
        self.protocol == other.protocol
    }
}

impl std::fmt::Debug for Subnet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.protocol)
    }
}
