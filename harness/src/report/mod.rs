//! The record of a run, and its views. Start at [`Report`].

pub mod changes;
pub mod detail;
mod finding;
pub mod github;
pub mod html;
pub mod junit;
pub mod known;
pub mod merge;
mod outline;
mod record;
pub mod repeat;
pub mod store;
pub mod terminal;
pub mod text;

pub use finding::{Finding, OtherAnswer};
pub use outline::Status;
pub use record::{Agreement, Counts, Implementation, Report, RuleCounts, Scope, Strictness};
