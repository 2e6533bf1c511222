//! The fuzzer. Generating, mutating and shrinking are pure; [`campaign`] runs them against targets.

mod in_process;
mod lane;
mod mutate_document;
mod mutate_input;
mod shrink;

#[cfg(feature = "runner")]
mod avoid;
#[cfg(feature = "runner")]
mod campaign;
#[cfg(feature = "runner")]
pub mod corpus;
#[cfg(feature = "runner")]
mod hangs;
#[cfg(feature = "runner")]
mod triage;
#[cfg(feature = "runner")]
mod worker;

#[cfg(feature = "runner")]
pub use campaign::{Budget, Plan, Status, campaign, operations, selected};
pub use in_process::{Failure, InProcess};
pub use lane::{LANES, Lane};
pub use shrink::remove_runs;
#[cfg(feature = "internals")]
pub use {mutate_document::mutate_document, shrink::shrink};
