//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::error::Result;
use crate::report::Strictness;
use crate::target::{Spec, Target};

#[derive(Args)]
#[command(next_help_heading = "Targets")]
pub struct TargetOptions {
    /// An adapter to test, as a shell command line; repeat it for several
    #[arg(long, value_name = "COMMAND")]
    adapter: Vec<String>,
    /// The limit for one request; ten times this for the greeting
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
}

impl TargetOptions {
    /// From here on there are children to end, so signals no longer end us at once.
    pub fn start(&self) -> Result<Vec<Target>> {
        crate::interrupt::catch_signals();
        let mut specs: Vec<Spec> = self
            .adapter
            .iter()
            .map(|command| Spec::Adapter { command: command.clone(), folder: None })
            .collect();
        if specs.is_empty() {
            specs.push(Spec::Reference);
        }
        Target::start_all(&specs, self.timeout)
    }
}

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
}

impl VerdictOptions {
    pub fn strictness(&self) -> Strictness {
        Strictness { strict: self.strict, identical: self.identical, equivalent: self.equivalent }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Write report.json, junit.xml, index.html and one file for each finding here
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

pub fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| (0.001..=1e7).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a number of seconds from 0.001 to 10000000".into())
}
