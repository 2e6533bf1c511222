//! A fuzz run against targets. Start at [`campaign`].

mod campaign;
pub mod corpus;
mod generator;
mod programs;
mod search;
mod triage;
mod worker;

pub use campaign::{Budget, FuzzPlan, Snapshot};
pub use search::campaign;
