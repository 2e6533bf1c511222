//! Scores a log of replies. Start at [`Scoring`].

mod bad_entry;
mod beside;
pub mod log;
mod scoring;
mod standings;
mod targets;

pub use bad_entry::BadEntry;
#[cfg(feature = "internals")]
pub use scoring::Sender;
pub use scoring::{Scored, Scoring};
pub use standings::Standings;
pub use targets::{Opinion, ask};
