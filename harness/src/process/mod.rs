//! Child processes that we do not trust.

pub mod access;
pub mod child;
pub mod clock;
pub mod frame;
pub mod isolation;
pub mod limits;
pub mod log;
pub mod program;
pub mod room;
pub mod supervisor;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod system;
pub mod time_limit;
pub mod traceback;
pub mod usage;
