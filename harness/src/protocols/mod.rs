//! The protocols, one folder each, and the catalogue of them.

pub mod any;
mod catalog;
pub mod cswon;
pub mod pelion;
mod settings;
pub mod wire;

pub use catalog::{AnyOperation, Catalog};
pub use settings::{OwnConstants, Settings};

use crate::model::{Capture, DetectedType, Operation, Rule, Untestable};
use crate::subnet::Subnet;
use crate::subnet::pool::{Pool, Scorer};

pub struct Protocol {
    pub name: &'static str,
    pub operations: Vec<Operation>,
    /// `None` for operations that belong to no one subnet.
    pub subnet: Option<Subnet>,
    pub scorer: Option<Box<dyn Scorer>>,
    /// Each thing that a found document could be.
    pub readings: fn(&Catalog, &Capture) -> Vec<DetectedType>,
    pub rules: &'static [&'static Rule],
    pub untestable: &'static [Untestable],
    /// What we had to infer. Every certificate repeats these.
    pub assumptions: &'static [&'static str],
}

impl Protocol {
    /// Makes scenarios, probes and the fuzzer use a team's tasks.
    fn use_tasks(&mut self, pool: &'static Pool) {
        self.subnet.iter_mut().for_each(|subnet| subnet.use_tasks(pool));
        let with_own_inputs = |operation: Operation| {
            let calls = pool.tasks.iter().flat_map(|own| own.calls.iter().map(move |call| (own, call)));
            let calls = Vec::from_iter(calls.filter(|(_, call)| call.op == operation.name));
            operation.seeded_with(calls, |(own, call)| (call.input)(&own.task))
        };
        self.operations = self.operations.drain(..).map(with_own_inputs).collect();
    }
}
