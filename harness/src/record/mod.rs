//! The record of a run, which every view is made from, and the verdict on it. Start at [`Report`].

pub mod changes;
mod counts;
mod finding;
pub mod incentives;
pub mod known;
mod masking;
pub mod merge;
mod report;
mod sdk;
mod shard;
mod status;
mod verdict;

pub use counts::{Agreement, Counts, RuleCounts, Skips, Untested};
pub use finding::{Finding, Location, OtherAnswer, name_in};
pub use masking::mask_reply;
pub use report::{DrawnPlay, HostAccess, Implementation, Report, Scope, Strictness};
pub use shard::Shard;
pub use status::{FindingStatus, Group};
pub use verdict::{OF_THE_REFERENCE, RunSummary, Verdict};
