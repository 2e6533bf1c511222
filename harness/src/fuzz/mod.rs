//! Generating, mutating and shrinking inputs. `run::fuzz` puts them to targets.

mod corruptions;
mod histories;
mod in_process;
pub mod lane;
pub mod live;
mod mutate_document;
mod mutate_input;
pub mod shrink;
pub mod shrink_live;

pub use in_process::{Failure, InProcess};
pub use lane::{LANES, Lane};
#[cfg(feature = "internals")]
pub use mutate_document::mutate_document;
pub use shrink::remove_runs;
