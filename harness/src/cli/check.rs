//! `synaptest check`

use std::num::NonZeroU32;
use std::path::PathBuf;

use super::options::{OutputOptions, VerdictOptions};
use super::progress::Progress;
use super::targets::{TargetOptions, settle};
use super::{Exit, outcome, screen};
use crate::error::Result;
use crate::record::{Report, Scope, Shard};
use crate::suite::{Case, Selection, Sources};
use crate::targets::Target;
use crate::text::output::plain;
use crate::{run, suite};

const MAX_JOBS: u32 = 32;

#[derive(clap::Args)]
pub struct CheckArguments {
    /// Only operations that match, such as 'pelion.*'
    #[arg(long, value_name = "GLOB")]
    op: Vec<String>,
    /// Only cases whose id matches, such as 'cswon/admit/*'
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Replay this vector file or folder in place of the built-in suite
    #[arg(long, value_name = "PATH")]
    vectors: Vec<PathBuf>,
    /// Play this scenario file or folder in place of the built-in suite
    #[arg(long, value_name = "PATH")]
    scenario: Vec<PathBuf>,
    /// Also play the built-in scenarios that need real seconds
    #[arg(long)]
    slow: bool,
    /// How many processes of each adapter to run; each job also plays three scenarios at once, unless N is 1
    /// [default: one process, and six for scenarios]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroU32>,
    /// Run the Kth of N parts; `report merge` joins their reports
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Print the ids of the selected cases, and run nothing
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    targets: TargetOptions,
    #[command(flatten)]
    verdict: VerdictOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: CheckArguments) -> Result<Exit> {
    if arguments.list {
        return check(arguments);
    }
    outcome::record("check", arguments.output.out.clone().as_deref(), &[], || check(arguments))
}

fn check(mut arguments: CheckArguments) -> Result<Exit> {
    let catalog = arguments.targets.catalog()?;
    let selection = Selection::new(catalog, &arguments.op, &arguments.only)?;
    let unneeded = &selection.unneeded_ops();
    let sources = Sources { vectors: &arguments.vectors, scenarios: &arguments.scenario, unneeded };
    let mut all = suite::load_from(catalog, &sources)?;
    let available = all.clone();
    all.retain(|case| arguments.slow || !sources.are_built_in() || !crate::suite::scenarios::is_slow(case));
    let names = |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy().into()).collect();
    let mut cases = selection.apply(all)?;
    let mut scope = Scope {
        vectors: names(&arguments.vectors),
        scenarios: names(&arguments.scenario),
        digest: arguments.shard.map(|_| suite::digest(catalog, &cases)).unwrap_or_default(),
        ..suite::scope(&available, &cases)
    };
    // The cases that were not selected may be most of our memory.
    drop(available);
    if sources.are_built_in() {
        scope.partial_ops.extend(unneeded.iter().map(|&op| op.to_owned()));
    }
    if let Some(shard) = arguments.shard {
        cases =
            cases.into_iter().enumerate().filter(|(at, _)| shard.takes(*at)).map(|(_, case)| case).collect();
    }
    if arguments.list {
        let mut ids: Vec<String> = cases.iter().map(|case| format!("{}\n", plain(&case.id))).collect();
        // A file may be a case for an adapter and for a program.
        ids.dedup();
        return screen::print(&ids.concat()).map(|()| Exit::Passed);
    }
    let criteria = settle(&mut arguments.targets, &mut arguments.verdict, &mut arguments.output)?;
    let jobs =
        arguments.jobs.or(arguments.targets.configured().jobs).map(|jobs| jobs.get().min(MAX_JOBS) as usize);
    let progress = Progress::start("checking");
    progress.tell_of_programs();
    let mut targets = arguments.targets.start_what_will()?;
    let failures: String =
        targets.iter_mut().flat_map(Target::take_failures).map(|it| screen::describe(&it)).collect();
    if targets.iter().any(|target| target.validator().is_some()) && !arguments.scenario.is_empty() {
        name_the_unplayable(&cases, &targets);
    }
    let tally = run::check(&cases, &mut targets, &criteria, jobs, &|done, total| progress.cases(done, total));
    drop(progress);
    let results = tally.finish(&targets, &scope.cases.keys().map(String::as_str).collect::<Vec<_>>());
    let mut report = Report {
        shard: arguments.shard,
        scope,
        ..Report::new(catalog, "check", criteria.strictness, results)
    };
    if !failures.is_empty() {
        (report.complete, report.error) = (false, Some(failures));
    }
    outcome::conclude(report, &arguments.output)
}

fn name_the_unplayable(cases: &[Case], targets: &[Target]) {
    let is_played = |case: &Case| targets.iter().any(|target| target.takes(&case.input));
    for of_a_file in cases.chunk_by(|a, b| a.id.rsplit('/').next() == b.id.rsplit('/').next()) {
        if !of_a_file.iter().any(is_played) {
            screen::note(&plain(&format!(
                "note: {} is left out. A program cannot play a UID above 1023, a miner of another protocol, a corruption \
                 that fits none of its outputs, or, in real time, hours",
                of_a_file[0].id
            )));
        }
    }
}
