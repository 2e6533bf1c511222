//! Puts a fixed list of cases to every target.

use std::cmp::Reverse;
use std::slice::Chunks;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::confirm::{confirm, simplify};
use super::driver::{Driver, GIVEN_UP};
use super::supervisor::{Criteria, Supervisor};
use super::tally::{Occurrences, Tally, TargetTally};
use super::{AuditedCase, CaseResult, Class, estimate, examine, planned};
use crate::interrupt::interrupted;
use crate::judge::{CaseKind, Judgement};
use crate::model::Reply;
use crate::suite::{Case, scenarios};
use crate::targets::{Spec, Target};

/// Calls go through in batches, which bounds memory and lets targets work side by side.
const BATCH: usize = 256;
/// Scenarios mostly wait, so each job plays this many at once.
pub const SCENARIOS_PER_JOB: usize = 3;
const DEFAULT_SCENARIOS_AT_ONCE: usize = 6;
/// The reference needs no process for a scenario.
const REFERENCE_SCENARIOS_AT_ONCE: usize = 16;
/// One case in this many is asked a second time, to see whether the answer holds still.
const ASKED_AGAIN: u8 = 8;
const INTERRUPTED: &str = "interrupted";
/// A process for each of many causes would take long. Deaths and firm faults come first.
const CONFIRMING_TIME: Duration = Duration::from_secs(4);

/// `jobs` is how many processes of each adapter answer calls, and `progress` is told how many cases are
/// done, out of how many.
///
/// The cases are only borrowed: freeing them in a mixed order would riddle the heap and slow a long run.
pub fn check(
    cases: &[Case],
    targets: &mut [Target],
    criteria: &Criteria,
    jobs: Option<usize>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Tally {
    let mut cases: Vec<&Case> =
        cases.iter().filter(|case| targets.iter().any(|target| target.takes(&case.input))).collect();
    let for_programs: Vec<&Case> = cases.extract_if(.., |case| case.input.is_for_a_program()).collect();
    let for_programs: Vec<Vec<&Case>> =
        targets.iter().map(|target| planned::applicable(&for_programs, target)).collect();
    let total = cases.len() + for_programs.iter().map(Vec::len).sum::<usize>();
    estimate::announce(
        targets,
        &for_programs,
        cases.iter().filter(|case| case.input.is_probe()).count(),
        total,
    );
    progress(0, total);
    // The order is mixed but fixed. Slow scenarios start first, so that they end with the others.
    // A miner's probes take turns, so there the slow ones come last, and a run that is cut short has the others.
    let takes_hours = |case: &Case| matches!(case.input.kind, CaseKind::ChainProbe(it) if it.takes_hours());
    cases.sort_by_cached_key(|case| (takes_hours(case), !scenarios::is_slow(case), Sha256::digest(&case.id)));
    let done = AtomicUsize::new(0);
    let progress = &|more| progress(done.fetch_add(more, Relaxed) + more, total);
    // A validator's plays need nothing of the rest, such as its miner's probes.
    let validators: Vec<(Target, &Vec<&Case>)> =
        targets.iter().map(Target::another).zip(&for_programs).collect();
    let has_plays = for_programs.iter().any(|cases| !cases.is_empty());
    let (mut tally, played) = std::thread::scope(|scope| {
        let play = move |(target, cases): (Target, &Vec<&Case>)| {
            let (mut counted, (results, causes)) =
                (TargetTally::default(), planned::play(cases, &target, criteria, progress));
            planned::count(&mut counted, cases, (&results, causes));
            planned::shrink(&mut counted, &target);
            counted
        };
        let played = has_plays.then(|| scope.spawn(move || Vec::from_iter(validators.into_iter().map(play))));
        let tally = put_all(cases, targets, criteria, jobs, progress);
        (tally, played.map(|it| it.join().expect("a play does not panic")).unwrap_or_default())
    });
    tally.by_target.iter_mut().zip(played).for_each(|(counted, played)| counted.merge(played));
    tally
}

/// For the cases that need no planner.
fn put_all(
    cases: Vec<&Case>,
    targets: &mut [Target],
    criteria: &Criteria,
    jobs: Option<usize>,
    progress: &(dyn Fn(usize) + Sync),
) -> Tally {
    let supervisors = Supervisor::for_each(targets, criteria, false);
    let mut tally = Tally::new(targets, criteria.strictness.equivalent);
    let mut pool =
        vec![CheckJob::new(targets.iter_mut().map(Target::take_process).collect(), &supervisors, &tally)];

    let (calls, live): (Vec<&Case>, Vec<&Case>) = cases.into_iter().partition(|case| case.input.is_call());
    let (probes, scenarios): (Vec<&Case>, Vec<&Case>) =
        live.into_iter().partition(|case| case.input.is_probe());
    let call_jobs = jobs.unwrap_or(1);
    let stages = [
        Stage::new(&calls, call_jobs, if call_jobs == 1 { BATCH } else { BATCH / 4 }),
        Stage::new(&scenarios, scenarios_at_once(&scenarios, targets, jobs), 1),
        Stage::new(&probes, 1, 1),
    ];
    while stages.iter().any(|stage| stage.jobs > pool.len()) {
        pool.push(CheckJob::new(targets.iter().map(Target::another).collect(), &supervisors, &tally));
    }
    std::thread::scope(|scope| {
        for (number, job) in pool.iter_mut().enumerate() {
            let stages = &stages;
            scope.spawn(move || {
                // Even a job that panics must leave none waiting.
                scopeguard::defer!(stages.iter().for_each(|stage| stage.handed_out.call_once(|| ())));
                let batches = stages.iter().flat_map(|stage| stage.batches_for(number));
                batches.for_each(|batch| progress(job.run(batch)));
            });
        }
    });

    for job in pool.into_iter().rev() {
        tally.merge(job.tally);
        // The first job comes last, so that each target gets its own process back.
        targets.iter_mut().zip(job.drivers).for_each(|(target, driver)| *target = driver.target);
    }
    let left = CaseResult::of(Reply::Unjudged(INTERRUPTED.into()), Judgement::default());
    for case in stages.into_iter().flat_map(Stage::unplayed) {
        let each = tally.by_target.iter_mut().zip(&*targets).filter(|(_, target)| target.takes(&case.input));
        each.for_each(|(counted, _)| counted.count(case, &[], &left));
    }
    tally
        .by_target
        .iter_mut()
        .zip(&supervisors)
        .for_each(|(counted, it)| counted.stalls = it.losses().stalls);
    std::thread::scope(|scope| {
        for (target, counted) in targets.iter_mut().zip(&mut tally.by_target) {
            scope.spawn(|| confirm_all(counted, target));
        }
    });
    tally
}

/// Cases of one kind. The next stage begins once all are handed out, so that a hang holds up one job alone.
struct Stage<'c> {
    batches: Mutex<Chunks<'c, &'c Case>>,
    jobs: usize,
    handed_out: Once,
}

impl<'c> Stage<'c> {
    fn new(cases: &'c [&'c Case], jobs: usize, batch: usize) -> Self {
        // A further process is not worth starting for one batch.
        let jobs = jobs.min(cases.len().div_ceil(2 * batch)).max(1);
        Stage { batches: Mutex::new(cases.chunks(batch)), jobs, handed_out: Once::new() }
    }

    fn unplayed(self) -> impl Iterator<Item = &'c &'c Case> {
        self.batches.into_inner().expect("no holder of this lock panics").flatten()
    }

    /// A job that has no part in this stage waits for its end.
    fn batches_for(&self, job: usize) -> impl Iterator<Item = &'c [&'c Case]> {
        if job >= self.jobs {
            self.handed_out.wait();
        }
        std::iter::from_fn(|| {
            let next = || self.batches.lock().expect("no holder of this lock panics").next();
            (!interrupted()).then(next).flatten().or_else(|| {
                self.handed_out.call_once(|| ());
                None
            })
        })
    }
}

fn scenarios_at_once(scenarios: &[&Case], targets: &[Target], jobs: Option<usize>) -> usize {
    let players = targets.iter().filter(|target| scenarios.iter().any(|case| target.offers(case.input.op)));
    let bearable = |target: &Target| match jobs {
        Some(1) => 1,
        _ if target.spec == Spec::Reference => REFERENCE_SCENARIOS_AT_ONCE,
        _ if !target.is_adapter() => 1,
        Some(jobs) => jobs * SCENARIOS_PER_JOB,
        None => DEFAULT_SCENARIOS_AT_ONCE,
    };
    players.map(bearable).min().unwrap_or(1)
}

/// A process of each target, with what they have shown.
struct CheckJob {
    drivers: Vec<Driver>,
    tally: Tally,
}

impl CheckJob {
    fn new(targets: Vec<Target>, supervisors: &[Arc<Supervisor>], whole: &Tally) -> CheckJob {
        CheckJob {
            tally: Tally::new(&targets, whole.equivalent),
            drivers: targets
                .into_iter()
                .zip(supervisors)
                .map(|(target, it)| Driver::new(target, it))
                .collect(),
        }
    }

    /// Puts a batch to all the targets at once, and says how many cases that was.
    fn run(&mut self, cases: &[&Case]) -> usize {
        let batch: Vec<AuditedCase> = cases.iter().map(|&case| AuditedCase::new(case.clone())).collect();
        let mut by_target: Vec<_> = std::thread::scope(|scope| {
            let each = self.drivers.iter_mut().zip(&mut self.tally.by_target);
            let threads: Vec<_> =
                each.map(|(driver, counted)| scope.spawn(|| put(&batch, driver, counted))).collect();
            let joined = threads.into_iter().map(|it| it.join().expect("a target's thread does not panic"));
            joined.map(Vec::into_iter).collect()
        });
        for audited in batch {
            let results: Vec<_> = by_target.iter_mut().map(|results| results.next().flatten()).collect();
            self.tally.count(&audited, &results);
        }
        cases.len()
    }
}

/// A result for each case of the batch; `None` where the target does not offer the operation.
fn put(batch: &[AuditedCase], driver: &mut Driver, counted: &mut TargetTally) -> Vec<Option<CaseResult>> {
    let mut results: Vec<Option<CaseResult>> = vec![None; batch.len()];
    let offered = (0..batch.len()).filter(|&at| driver.target.takes(&batch[at].case.input));
    let (in_line, alone): (Vec<usize>, Vec<usize>) =
        offered.partition(|&at| batch[at].case.prelude.is_empty());
    let given_up = pipeline(batch, &in_line, driver, |at, mut result, began, driver| {
        if batch[at].needs_relations(&result) {
            batch[at].test_relations(&mut result, driver.target.aside());
        }
        results[at] = Some(driver.file(&batch[at], result, began, counted));
    });
    given_up.into_iter().for_each(|at| results[at] = Some(batch[at].unjudged(GIVEN_UP)));
    let is_repeated = |&at: &usize| {
        Sha256::digest(&batch[at].case.id)[31] % ASKED_AGAIN == 0
            && results[at].as_ref().is_some_and(|result| result.reply.is_decision())
    };
    let repeated: Vec<usize> = in_line.into_iter().filter(is_repeated).collect();
    pipeline(batch, &repeated, driver, |at, second, began, driver| {
        let Some(first) = &mut results[at] else { return };
        let second = batch[at].compare_with_earlier(&first.reply, second);
        first.judgement.faults.extend(driver.file(&batch[at], second, began, counted).judgement.faults);
    });
    for at in alone.into_iter().take_while(|_| !interrupted()) {
        driver.target.restart();
        let (began, result) = (Instant::now(), examine(&batch[at], &mut driver.target));
        results[at] = Some(driver.file(&batch[at], result, began, counted));
    }
    for (result, audited) in results.iter_mut().zip(batch).filter(|it| driver.target.takes(&it.1.case.input))
    {
        result.get_or_insert_with(|| audited.unjudged(INTERRUPTED));
    }
    results
}

/// Sends the chosen cases all at once, and hands over each result as it comes, with when its wait began.
/// Returns the cases that were given up.
fn pipeline(
    batch: &[AuditedCase],
    chosen: &[usize],
    driver: &mut Driver,
    mut take: impl FnMut(usize, CaseResult, Instant, &mut Driver),
) -> Vec<usize> {
    let (mut unanswered, mut given_up) = (chosen.to_vec(), Vec::new());
    while !unanswered.is_empty() {
        given_up
            .extend(unanswered.extract_if(.., |at| driver.supervisor.has_given_up(Class::of(&batch[*at]))));
        unanswered.iter().for_each(|&at| driver.target.send(&batch[at].case.input));
        let mut sent = unanswered.into_iter();
        for at in &mut sent {
            let (began, observation) = (Instant::now(), driver.target.receive(driver.target.timeout));
            if interrupted() {
                return given_up;
            }
            take(at, batch[at].judge(observation), began, driver);
            if driver.target.was_lost() || driver.supervisor.has_given_up(Class::of(&batch[at])) {
                driver.target.restart();
                break;
            }
        }
        unanswered = sent.collect();
    }
    given_up
}

fn confirm_all(counted: &mut TargetTally, target: &mut Target) {
    let deadline = Instant::now() + CONFIRMING_TIME;
    let mut causes: Vec<Occurrences> = std::mem::take(&mut counted.causes).into_values().collect();
    causes.sort_by_key(|cause| (Reverse(cause.example.fault.level), cause.example.fault.kind));
    for Occurrences { cases, mut example } in causes {
        let level = example.fault.level;
        if !interrupted() && Instant::now() < deadline {
            example = confirm(example, target, Instant::now() + CONFIRMING_TIME);
            example = simplify(example, target, Instant::now() + CONFIRMING_TIME);
        }
        counted.add_confirmed(level, Occurrences { cases, example });
    }
}
