//! synaptest: a conformance harness and fuzzer for the Pelion and C-SWON synapse protocols.
//!
//! Most people use the command line. The library has one job: [`InProcess`] puts a Rust implementation
//! under the same generators and judge, without an adapter, for example inside a cargo-fuzz target.
#![cfg_attr(not(feature = "runner"), allow(dead_code, unused_imports))]

mod fuzz;
mod judge;
mod protocol;

#[cfg(feature = "runner")]
mod certificate;
#[cfg(feature = "runner")]
mod cli;
#[cfg(feature = "runner")]
mod config;
#[cfg(feature = "runner")]
mod error;
#[cfg(feature = "runner")]
mod interrupt;
#[cfg(feature = "runner")]
mod manual;
#[cfg(feature = "runner")]
mod mock;
#[cfg(feature = "runner")]
mod report;
#[cfg(feature = "runner")]
mod run;
#[cfg(feature = "runner")]
mod scenario;
#[cfg(feature = "runner")]
mod suite;
#[cfg(feature = "runner")]
mod target;

pub use fuzz::{Failure, InProcess};
pub use protocol::value::{decode, encode};

/// Every module, for our own tests, benchmarks and fuzz targets. Not a stable interface.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($name:ident),+) => {$(pub mod $name { pub use crate::$name::*; })+};
    }
    expose!(fuzz, judge, protocol);
    #[cfg(feature = "runner")]
    expose!(manual, mock, report, run, scenario, suite, target);
}

#[cfg(feature = "runner")]
#[doc(hidden)]
pub use cli::main;
