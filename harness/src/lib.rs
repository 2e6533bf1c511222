//! synaptest: a conformance harness and fuzzer for the Pelion and C-SWON synapse protocols.
//!
//! Most people use the command line. The library has one job: [`InProcess`] puts a Rust implementation
//! under the same generators and judge, without an adapter, for example inside a cargo-fuzz target.
#![cfg_attr(not(feature = "runner"), allow(dead_code, unused_imports))]

mod bittensor;
mod fuzz;
mod json;
mod judge;
mod model;
mod plan;
mod protocols;
mod subnet;
mod text;

#[cfg(all(feature = "runner", feature = "internals"))]
mod benchmark;
#[cfg(feature = "runner")]
mod certificate;
#[cfg(feature = "runner")]
mod cli;
#[cfg(feature = "runner")]
mod config;
#[cfg(feature = "runner")]
mod error;
#[cfg(feature = "runner")]
mod files;
#[cfg(feature = "runner")]
mod interrupt;
#[cfg(feature = "runner")]
mod manual;
#[cfg(feature = "runner")]
mod mock;
#[cfg(feature = "runner")]
mod process;
#[cfg(feature = "runner")]
mod record;
#[cfg(feature = "runner")]
mod report;
#[cfg(feature = "runner")]
mod run;
#[cfg(feature = "runner")]
mod suite;
#[cfg(feature = "runner")]
mod targets;

pub use fuzz::{Failure, InProcess};
pub use json::value::{decode, encode};

/// Every module, for our own tests, benchmarks and fuzz targets. Not a stable interface.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($name:ident),+) => {$(pub mod $name { pub use crate::$name::*; })+};
    }
    expose!(bittensor, fuzz, json, judge, model, plan, protocols, subnet, text);
    #[cfg(feature = "runner")]
    expose!(benchmark, files, manual, mock, process, record, report, run, suite, targets);
}

#[cfg(feature = "runner")]
#[doc(hidden)]
pub use cli::main;
