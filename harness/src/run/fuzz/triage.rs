//! Turns what the search found into findings: each is shrunk, then confirmed on a fresh process.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::time::Instant;

use crate::judge::FaultKind;
use crate::run::confirm::confirm;
use crate::run::shrink::{PRELUDE_TIME, is_past, keeps, shrink_counterexample, shrink_with};
use crate::run::tally::{Occurrences, Tally};
use crate::run::{AuditedCase, Counterexample, examine, hangs};
use crate::targets::Target;

/// Works through every cause, firmest first, sharing the time until `deadline` among them.
pub fn triage(tally: &mut Tally, targets: &[Target], jobs: usize, deadline: Option<Instant>) {
    let all = tally.by_target.iter_mut().enumerate().flat_map(|(at, counted)| {
        std::mem::take(&mut counted.causes).into_values().map(move |cause| (at, cause))
    });
    let mut queue: Vec<(usize, Occurrences)> = all.collect();
    queue.sort_by_key(|(_, cause)| (cause.example.fault.level, Reverse(cause.example.fault.kind)));
    let (queue, done) = (Mutex::new(queue), Mutex::new(Vec::new()));
    let next = || queue.lock().ok().and_then(|mut queue| Some((queue.pop()?, queue.len())));
    let equivalent = tally.equivalent;
    let work = |mut instances: Vec<Target>| {
        while let Some(((at, Occurrences { cases, example }), left)) = next() {
            // Most causes need little of their share, so each may take several.
            let share = deadline.map(|deadline| {
                let remaining = deadline.saturating_duration_since(Instant::now());
                Instant::now() + remaining.mul_f64((3.0 * jobs as f64 / (left + 1) as f64).min(0.8))
            });
            let level = example.fault.level;
            let spare = deadline.is_none_or(|deadline| {
                Instant::now() + targets[at].start_up_time() * (1 + left / jobs) as u32 <= deadline
            });
            let example = refine(example, at, &mut instances, share, spare, equivalent);
            done.lock().expect("no holder of this lock panics").push((
                at,
                level,
                Occurrences { cases, example },
            ));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..jobs {
            let instances = targets.iter().map(Target::another).collect();
            scope.spawn(|| work(instances));
        }
    });
    for (at, level, cause) in done.into_inner().expect("no holder of this lock panics") {
        tally.by_target[at].add_confirmed(level, cause);
    }
}

/// `spare` says that there is time for a process of its own. Otherwise the process that did the shrinking,
/// which has seen nothing of the search, stands in for one.
fn refine(
    example: Counterexample,
    at: usize,
    instances: &mut [Target],
    deadline: Option<Instant>,
    spare: bool,
    equivalent: bool,
) -> Counterexample {
    let prelude_deadline = deadline.unwrap_or_else(|| Instant::now() + PRELUDE_TIME);
    // A hang was confirmed when it was seen.
    if example.fault.kind == FaultKind::Hang && instances[at].is_adapter() {
        return hangs::shrink(example, &mut instances[at], prelude_deadline);
    } else if example.fault.kind == FaultKind::Hang || is_past(deadline) {
        return example;
    }
    if let Some((other, answer)) = example.other.clone() {
        return shrink_with(example, deadline, &mut |audited, best| {
            let [ours, theirs] = [at, other].map(|at| examine(audited, &mut instances[at]));
            let fault = audited
                .disagreement(&ours, (&answer.implementation, &theirs), equivalent)
                .filter(|fault| keeps(best, fault));
            let other = Some((other, crate::record::OtherAnswer { reply: theirs.reply, ..answer.clone() }));
            (
                fault.map(|fault| Counterexample {
                    other,
                    ..Counterexample::new(&audited.case, fault, &ours.reply)
                }),
                instances[at].was_lost(),
            )
        });
    }
    let target = &mut instances[at];
    let shows_alone = example.fault.kind != FaultKind::Unstable && {
        let result = examine(&AuditedCase::new(example.case.clone()), target);
        result.judgement.faults.iter().any(|fault| keeps(&example, fault))
    };
    if !shows_alone {
        let confirmed = confirm(example, target, prelude_deadline);
        return shrink_counterexample(confirmed, target, Some(prelude_deadline));
    }
    let shrunk = shrink_counterexample(example, target, deadline);
    if spare { confirm(shrunk, target, prelude_deadline) } else { shrunk }
}
