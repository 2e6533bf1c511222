//! A whole fuzz run: the search, spread over jobs, and then the triage of what it found.

use std::time::{Duration, Instant};

use super::campaign::{Campaign, FuzzPlan, OVERRUN, Snapshot};
use super::programs;
use super::triage::triage;
use super::worker::Worker;
use crate::fuzz::lane::Lane;
use crate::run::tally::Tally;
use crate::targets::Target;

const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(200);

/// Runs `lanes`, which come from [`FuzzPlan::lanes`], and leaves in them the inputs worth keeping.
pub fn campaign(
    plan: &FuzzPlan,
    lanes: &mut Vec<Lane>,
    targets: &mut [Target],
    progress: &dyn Fn(&Snapshot),
) -> Tally {
    let shared = Campaign::begin(plan, targets);
    let mut for_programs: Vec<Lane> = lanes.extract_if(.., |lane| lane.is_for_a_program()).collect();
    let shares = plan.deal(std::mem::take(lanes), targets);
    let mut tally = Tally::new(targets, plan.criteria.strictness.equivalent);
    let mut validators: Vec<Target> = targets.iter().map(Target::another).collect();
    let of_validators = std::thread::scope(|scope| {
        let (finished, all_finished) = std::sync::mpsc::channel::<()>();
        let (own_lanes, validators, done, is_over) =
            (&mut for_programs, &mut validators, &shared.cases, finished.clone());
        let search = scope.spawn(move || {
            (programs::search(plan, own_lanes, validators, shared.end, done), drop(is_over)).0
        });
        let spawn = |share| {
            let (instances, shared, finished) =
                (targets.iter_mut().map(Target::take_process).collect(), &shared, finished.clone());
            scope.spawn(move || (Worker::new(shared, share, instances).run(), drop(finished)).0)
        };
        let jobs: Vec<_> = shares.into_iter().map(spawn).collect();
        drop(finished);
        while all_finished.recv_timeout(SNAPSHOT_INTERVAL) == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            progress(&shared.snapshot(false));
        }
        for job in jobs {
            let (found, used) = job.join().expect("a job does not panic");
            tally.merge(found);
            lanes.extend(used);
        }
        search.join().expect("a job does not panic")
    });
    lanes.append(&mut for_programs);
    progress(&shared.snapshot(true));
    tally
        .by_target
        .iter_mut()
        .zip(&shared.supervisors)
        .for_each(|(counted, it)| counted.stalls = it.losses().stalls);
    triage(&mut tally, targets, plan.jobs, shared.end.map(|end| end.max(Instant::now()) + OVERRUN));
    for (counted, more) in tally.by_target.iter_mut().zip(of_validators) {
        counted.merge(more);
    }
    tally
}
