//! The flags for the verdict and the output, which several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::config::{Config, Seconds, SecondsError};
use crate::record::Strictness;
use crate::record::known::KnownFailure;

#[derive(Args)]
#[command(next_help_heading = "Verdict")]
pub struct VerdictOptions {
    /// Fail on a broken SHOULD rule too
    #[arg(long)]
    strict: bool,
    /// Fail when targets differ even on an OPEN point
    #[arg(long)]
    identical: bool,
    /// Declare that the targets share a formula where none is published (Pelion scores)
    #[arg(long)]
    equivalent: bool,
    /// Fail when a target skips a case
    #[arg(long)]
    fail_on_skip: bool,
}

impl VerdictOptions {
    pub fn configure(&mut self, config: &Config) {
        self.strict |= config.strict;
        self.identical |= config.identical;
        self.equivalent |= config.equivalent;
        self.fail_on_skip |= config.fail_on_skip;
    }

    pub fn strictness(&self) -> Strictness {
        let VerdictOptions { strict, identical, equivalent, fail_on_skip } = *self;
        Strictness { strict, identical, equivalent, fail_on_skip }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Write report.json, junit.xml, index.html and one file for each finding here
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Failures that are expected: they still run, and fail the run only once they are gone
    #[arg(long, value_name = "FILE")]
    pub known_failures: Option<PathBuf>,
    #[command(flatten)]
    pub view: ViewOptions,
    #[arg(skip)]
    pub known: Vec<KnownFailure>,
    /// For the commands that the report prints.
    #[arg(skip)]
    pub timeout: Option<Duration>,
}

#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Output")]
pub struct ViewOptions {
    /// Print report.json in place of the summary
    #[arg(long)]
    pub json: bool,
    /// Show every cause in full, known failures and OPEN points too
    #[arg(short, long)]
    pub verbose: bool,
}

pub fn seconds(text: &str) -> std::result::Result<Duration, SecondsError> {
    Seconds::try_from(text.parse().unwrap_or(f64::NAN)).map(|seconds| seconds.0)
}
