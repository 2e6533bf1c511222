//! The reference: pure functions from an input to the rules it touches and the answer that is due.
//! There is no I/O, clock or runtime here, and nothing outside this folder names a protocol.

mod audit;
pub mod compare;
pub mod cswon;
pub mod dice;
pub mod general;
pub mod json;
mod operation;
pub mod pelion;
mod reading;
mod rule;
pub mod samples;
mod shape;
pub mod text;
pub mod value;
pub mod wire;

pub use audit::{Audit, Duty, Effect, Note};
pub use operation::{Deviation, Operation, Relation, Standing};
pub use reading::{Reading, Specimen};
pub(crate) use rule::rules;
pub use rule::{Level, Rule, Untestable};
pub use shape::{Shape, Side};

pub struct Protocol {
    pub name: &'static str,
    pub operations: &'static [&'static Operation],
    pub synapse: Option<&'static wire::SynapseClass>,
    /// Each thing that a found document could be.
    pub readings: fn(&Specimen) -> Vec<Reading>,
    pub rules: &'static [&'static Rule],
    pub untestable: &'static [Untestable],
    /// What we had to infer. Every certificate repeats these.
    pub assumptions: &'static [&'static str],
}

pub static PROTOCOLS: &[&Protocol] = &[&pelion::PROTOCOL, &cswon::PROTOCOL, &wire::PROTOCOL];

pub fn operations() -> impl Iterator<Item = &'static Operation> {
    PROTOCOLS.iter().flat_map(|protocol| protocol.operations).copied()
}

/// Finds the live operations too, which [`operations`] leaves out because they need a network.
pub fn operation(name: &str) -> Option<&'static Operation> {
    operations().chain(wire::live::operations()).find(|operation| operation.name == name)
}

pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    general::ALL.iter().chain(PROTOCOLS.iter().flat_map(|protocol| protocol.rules)).copied()
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    all_rules().find(|rule| rule.id == id)
}
