//! `synaptest fuzz`

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::options::{OutputOptions, VerdictOptions, seconds};
use super::progress::Progress;
use super::targets::{TargetOptions, settle};
use super::{Exit, outcome, screen};
use crate::error::{Error, Result};
use crate::fuzz::LANES;
use crate::record::{Report, Scope, Shard};
use crate::run::fuzz::{Budget, FuzzPlan, Snapshot, corpus};
use crate::suite::Selection;

const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// Each job runs a process of every target, so the default stays modest on a large machine.
const DEFAULT_JOBS: usize = 4;

#[derive(clap::Args)]
pub struct FuzzArguments {
    /// Only operations that match, such as 'cswon.*'
    #[arg(long, value_name = "GLOB")]
    op: Vec<String>,
    /// Run for this long, shrinking included [default: 10]
    #[arg(long, value_name = "N", value_parser = seconds, conflicts_with = "cases")]
    seconds: Option<Duration>,
    /// Run this many cases; with one seed, the same ones every time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Where the inputs come from [default: the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many processes of each target to run [default: the number of cores, at most 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Start from the inputs kept in this folder, and keep this run's there
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Run the Kth of N parts; `report merge` joins their reports
    #[arg(long, value_name = "K/N", requires = "seed")]
    shard: Option<Shard>,
    #[command(flatten)]
    targets: TargetOptions,
    #[command(flatten)]
    verdict: VerdictOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: FuzzArguments) -> Result<Exit> {
    outcome::record("fuzz", arguments.output.out.clone().as_deref(), &[], || fuzz(arguments))
}

fn fuzz(mut arguments: FuzzArguments) -> Result<Exit> {
    let catalog = arguments.targets.catalog()?;
    let selection = Selection::new(catalog, &arguments.op, &[])?;
    selection.check_ops(catalog.operation_names())?;
    let criteria = &settle(&mut arguments.targets, &mut arguments.verdict, &mut arguments.output)?;
    if arguments.shard.is_some_and(|shard| shard.count > LANES) {
        return Err(Error::Usage(format!(
            "a fuzz run has {LANES} lanes, so it splits into at most {LANES} shards"
        )));
    }
    let configured = arguments.targets.configured();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let plan = FuzzPlan {
        seed: arguments.seed.or(configured.seed).unwrap_or_else(|| {
            SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64 % 1_000_000_000)
        }),
        budget: arguments
            .cases
            .map_or(Budget::Time(arguments.seconds.unwrap_or(DEFAULT_TIME)), Budget::Cases),
        selection: &selection,
        jobs: arguments
            .jobs
            .or(configured.jobs.map(u32::from))
            .map_or(cores.min(DEFAULT_JOBS), |jobs| (jobs as usize).min(LANES)),
        shard: arguments.shard.map_or((1, 1), |shard| (shard.number, shard.count)),
        criteria,
    };
    match arguments.output.view.json {
        true => screen::note(&format!("seed {}", plan.seed)),
        false => screen::print(&format!("seed {}\n", plan.seed))?,
    }
    let mut targets = arguments.targets.start()?;
    let mut lanes = plan.lanes(&targets);
    if let Some(folder) = &arguments.corpus {
        corpus::load(catalog, folder, &mut lanes)?;
    }
    let progress = Progress::start("fuzzing");
    let tally = crate::run::fuzz::campaign(&plan, &mut lanes, &mut targets, &|snapshot| {
        show(snapshot, plan.budget, &progress)
    });
    drop(progress);
    let kept = arguments.corpus.as_ref().map_or(Ok(()), |folder| corpus::save(catalog, folder, &lanes));
    let wanted: Vec<_> = plan.operations(&targets).iter().map(|operation| operation.name()).collect();
    let report = Report {
        seed: plan.seed.to_string(),
        shard: arguments.shard,
        scope: Scope {
            digest: arguments.shard.map(|_| extent(plan.budget, &wanted)).unwrap_or_default(),
            ..Scope::default()
        },
        ..Report::new(catalog, "fuzz", criteria.strictness, tally.finish(&targets, &wanted))
    };
    let exit = outcome::conclude(report, &arguments.output)?;
    kept.map(|()| exit)
}

fn show(snapshot: &Snapshot, budget: Budget, progress: &Progress) {
    let share = match budget {
        Budget::Cases(cases) => snapshot.cases as f64 / cases as f64,
        Budget::Time(time) => snapshot.elapsed.div_duration_f64(time),
    };
    let Snapshot { cases, rules, findings, .. } = snapshot;
    let rate = *cases as f64 / snapshot.elapsed.as_secs_f64();
    let phase = if snapshot.shrinking { ", shrinking" } else { "" };
    progress.show(
        share,
        format!("{cases} cases, {rate:.0} a second, {rules} rules reached, {findings} found{phase}"),
    );
}

/// What the shards of one run have in common, besides the seed.
fn extent(budget: Budget, ops: &[&str]) -> String {
    match budget {
        Budget::Cases(cases) => format!("{cases} cases of {}", ops.join(" ")),
        Budget::Time(time) => format!("{time:?} of {}", ops.join(" ")),
    }
}
