//! A fuzz run against targets. Start at [`campaign`].

mod avoid;
mod campaign;
pub mod corpus;
mod fuzzed;
mod generator;
mod programs;
mod triage;
mod worker;

pub use campaign::{Budget, FuzzPlan, Snapshot, campaign};
