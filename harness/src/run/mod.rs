//! Puts cases to targets and gathers what comes of it into a report.

mod check;
pub mod confirm;
mod examine;
mod patience;
pub mod tally;

pub use check::check;
pub use examine::{Prepared, Trial, examine};
pub use patience::{Class, Patience};
