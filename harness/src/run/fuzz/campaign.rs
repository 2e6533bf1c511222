//! The plan of a fuzz run, and what its jobs have in common.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::fuzz::lane::{LANES, Lane};
use crate::interrupt::interrupted;
use crate::judge::Cause;
use crate::model::Level;
use crate::protocols::AnyOperation;
use crate::run::check::SCENARIOS_PER_JOB;
use crate::run::supervisor::{Criteria, Supervisor};
use crate::run::tally::Tally;
use crate::suite::Selection;
use crate::targets::Target;

/// How far past its time a run may go to finish its findings.
pub const OVERRUN: Duration = Duration::from_secs(2);
/// What shrinking one cause usually takes, besides starting a process.
const SHRINKING_TIME: Duration = Duration::from_millis(150);

#[derive(Clone, Copy)]
pub enum Budget {
    /// The same seed and number give the same run.
    Cases(u64),
    Time(Duration),
}

pub struct FuzzPlan<'p> {
    pub seed: u64,
    pub budget: Budget,
    pub selection: &'p Selection,
    pub jobs: usize,
    /// This run's number from 1, and how many share the lanes.
    pub shard: (usize, usize),
    pub criteria: &'p Criteria,
}

impl FuzzPlan<'_> {
    /// The operations that this run is about. A live exchange takes as long as hundreds of calls, so those are
    /// fuzzed when there is nothing else to fuzz; and scenarios also beside calls, in a timed run of several jobs.
    pub fn operations(&self, targets: &[Target]) -> Vec<AnyOperation> {
        let all = targets.first().into_iter().flat_map(|target| target.catalog.all_operations());
        let (calls, mut live): (Vec<_>, Vec<_>) =
            all.filter(|operation| self.selection.takes_op(operation.name())).partition(|it| it.is_call());
        live.retain(|operation| is_offered(operation, targets));
        if !calls.iter().any(|operation| is_offered(operation, targets)) && !live.is_empty() {
            return live;
        }
        let has_room = matches!(self.budget, Budget::Time(_)) && self.jobs > 1;
        live.retain(|operation| has_room && matches!(operation, AnyOperation::Scenario(_)));
        [calls, live].concat()
    }

    /// The lanes of this shard, empty and at their start: those of the calls, of the live cases and of programs.
    pub fn lanes(&self, targets: &[Target]) -> Vec<Lane> {
        let offered = self.operations(targets).into_iter().filter(|operation| is_offered(operation, targets));
        let (calls, mut live): (Vec<_>, Vec<_>) = offered.partition(|operation| operation.is_call());
        let is_for_programs =
            live.extract_if(.., |operation| matches!(operation, AnyOperation::Program)).count() > 0;
        let validator = targets.iter().find_map(Target::validator).filter(|_| is_for_programs);
        let ours = || (0..LANES).filter(|number| number % self.shard.1 + 1 == self.shard.0);
        let lanes = |operations: Vec<_>| ours().map(move |number| Lane::new(self.seed, number, &operations));
        let for_programs = validator
            .iter()
            .flat_map(|it| ours().map(|number| Lane::for_a_program(self.seed, number, it.survey())));
        [calls, live]
            .into_iter()
            .filter(|operations| !operations.is_empty())
            .flat_map(lanes)
            .chain(for_programs)
            .collect()
    }

    /// Deals the lanes out, a share for each process of a target. Calls and live cases never share one.
    pub(super) fn deal(&self, lanes: Vec<Lane>, targets: &[Target]) -> Vec<Vec<Lane>> {
        let (live, calls): (Vec<_>, Vec<_>) = lanes.into_iter().partition(Lane::is_live);
        let overlaps = calls.is_empty() && self.jobs > 1 && targets.iter().all(Target::is_adapter);
        let live_jobs = if overlaps { self.jobs * SCENARIOS_PER_JOB } else { self.jobs };
        let deal = |(lanes, jobs): (Vec<Lane>, usize)| {
            let mut shares: Vec<Vec<Lane>> = (0..jobs.min(lanes.len())).map(|_| Vec::new()).collect();
            (0..).zip(lanes).for_each(|(at, lane): (usize, _)| shares[at % jobs].push(lane));
            shares
        };
        [(calls, self.jobs), (live, live_jobs)].into_iter().flat_map(deal).collect()
    }
}

fn is_offered(operation: &AnyOperation, targets: &[Target]) -> bool {
    targets.iter().any(|target| target.offers(operation.name()))
}

/// How far a run has come.
pub struct Snapshot {
    pub cases: u64,
    pub elapsed: Duration,
    pub rules: usize,
    pub findings: usize,
    /// The search is over, and findings are being shrunk.
    pub shrinking: bool,
}

/// What the jobs have in common.
pub struct Campaign<'p> {
    pub plan: &'p FuzzPlan<'p>,
    /// By target.
    pub supervisors: Vec<Arc<Supervisor>>,
    pub end: Option<Instant>,
    began: Instant,
    /// What one cause will cost to triage.
    triage_time: Duration,
    reserved_millis: AtomicU64,
    pub cases: AtomicU64,
    seen: Mutex<Reached>,
}

/// The rules reached, and the causes found for each target.
type Reached = (HashSet<&'static str>, HashSet<(usize, Cause)>);

impl<'p> Campaign<'p> {
    pub fn begin(plan: &'p FuzzPlan, targets: &[Target]) -> Self {
        let began = Instant::now();
        let end = if let Budget::Time(total) = plan.budget { Some(began + total) } else { None };
        Campaign {
            plan,
            supervisors: Supervisor::for_each(targets, plan.criteria, end.is_some()),
            end,
            began,
            triage_time: SHRINKING_TIME + targets.iter().map(Target::start_up_time).max().unwrap_or_default(),
            reserved_millis: AtomicU64::new(0),
            cases: AtomicU64::new(0),
            seen: Mutex::default(),
        }
    }

    /// The search stops early enough to leave time for what it has found.
    pub fn is_over(&self) -> bool {
        interrupted()
            || self.end.is_some_and(|end| {
                Instant::now() + Duration::from_millis(self.reserved_millis.load(Relaxed)) >= end
            })
    }

    pub fn publish(&self, cases: u64, tally: &Tally) {
        let before = self.cases.fetch_add(cases, Relaxed);
        if before >> 9 == (before + cases) >> 9 && before > 512 {
            return;
        }
        let (rules, causes) = &mut *self.seen.lock().expect("no holder of this lock panics");
        for (at, counted) in tally.by_target.iter().enumerate() {
            rules.extend(counted.rules_reached());
            let binding = counted.causes.iter().filter(|(_, it)| it.example.fault.level > Level::Open);
            causes.extend(binding.map(|(cause, _)| (at, cause.clone())));
        }
        if let Budget::Time(total) = self.plan.budget {
            let needed =
                (self.triage_time * causes.len() as u32 / self.plan.jobs as u32).saturating_sub(OVERRUN);
            self.reserved_millis.store(needed.min(total / 5).as_millis() as u64, Relaxed);
        }
    }

    pub fn snapshot(&self, shrinking: bool) -> Snapshot {
        let (rules, causes) = &*self.seen.lock().expect("no holder of this lock panics");
        Snapshot {
            cases: self.cases.load(Relaxed),
            elapsed: self.began.elapsed(),
            rules: rules.len(),
            findings: causes.len(),
            shrinking,
        }
    }
}
