//! The record of a run, and its views.

mod finding;
mod record;
pub mod store;
pub mod terminal;

pub use finding::{Finding, OtherAnswer};
pub use record::{Agreement, Counts, Implementation, Report, RuleCounts, Strictness};
