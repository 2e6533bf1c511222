//! `synaptest check`

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::options::{OutputOptions, TargetOptions, VerdictOptions};
use super::{Exit, outcome};
use crate::error::Result;
use crate::report::Report;
use crate::run;
use crate::suite::{self, Selection};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only operations that match, such as 'pelion.*'
    #[arg(long, value_name = "GLOB")]
    op: Vec<String>,
    /// Only cases whose id matches, such as 'cswon/admit/*'
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Replay this vector file or folder in place of the built-in suite
    #[arg(long, value_name = "PATH")]
    vectors: Vec<PathBuf>,
    #[command(flatten)]
    targets: TargetOptions,
    #[command(flatten)]
    verdict: VerdictOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let cases = Selection::new(&arguments.op, &arguments.only)?.apply(suite::load(&arguments.vectors)?)?;
    let ops: BTreeSet<String> = cases.iter().map(|case| case.request.op.clone()).collect();
    let strictness = arguments.verdict.strictness();
    let mut targets = arguments.targets.start()?;
    let tally = run::check(cases, &mut targets, strictness.equivalent, &|_, _| {});
    let results = tally.finish(&targets, &ops.iter().map(String::as_str).collect::<Vec<_>>());
    outcome::conclude(Report::new("check", strictness, results), &arguments.output)
}
