//! Puts cases to targets and gathers what comes of it into a report. Start at [`check`] or [`fuzz::campaign`].

mod check;
mod circuit_breaker;
pub mod confirm;
mod counterexample;
mod driver;
mod estimate;
mod examine;
pub mod fuzz;
pub mod hangs;
pub mod incentives;
pub mod planned;
pub mod schedule;
pub mod score;
mod shrink;
mod supervisor;
pub mod tally;
#[cfg(test)]
mod tests;

pub use check::check;
pub use circuit_breaker::{CircuitBreaker, Class};
pub use counterexample::Counterexample;
pub use examine::{AuditedCase, CaseResult, examine};
pub use supervisor::Criteria;
