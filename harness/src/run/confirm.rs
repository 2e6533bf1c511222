//! Makes sure that a counterexample shows its fault on a fresh process, so that `repro` will too.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::{AuditedCase, CaseResult, Counterexample, examine};
use crate::fuzz::shrink_live;
use crate::interrupt::interrupted;
use crate::judge::{CaseInput, Fault, FaultKind};
use crate::model::{Level, Reply, general};
use crate::suite::Case;
use crate::targets::Target;

/// How often a request is repeated to draw out an answer that changes at random.
pub const REPEATS: usize = 24;

/// The counterexample as it can be repeated: alone, after the fewest earlier requests, or as an unstable answer.
/// Preludes are shortened until `deadline`.
pub fn confirm(example: Counterexample, target: &mut Target, deadline: Instant) -> Counterexample {
    // A hang was settled when it was seen.
    if matches!(example.fault.kind, FaultKind::Disagreement | FaultKind::Hang) {
        return example;
    }
    if let Some(alone) = shows(&example, example.case.clone(), target) {
        return alone;
    }
    if let Some(best) = with_shortest_prelude(&example, target, deadline) {
        return with_state(best, target);
    }
    if interrupted() { example } else { unstable(example, target) }
}

/// The first case of the counterexample's cause after the fewest of the requests that came before it, as far as can
/// be found until `deadline`. `None` if it does not show even after all of them.
pub fn with_shortest_prelude(
    example: &Counterexample,
    target: &mut Target,
    deadline: Instant,
) -> Option<Counterexample> {
    let (first, history) = example.origin.as_deref().map(|(first, history)| (first, history.inputs()))?;
    let mut after = |prelude: &[Arc<CaseInput>]| {
        let prelude = prelude.iter().chain(&first.prelude).cloned().collect();
        shows(example, Case { prelude, ..first.clone() }, target)
    };
    let mut best = after(&history)?;
    _ = crate::fuzz::remove_runs(
        &history,
        &mut |prelude| match Instant::now() < deadline && !interrupted() {
            true => ControlFlow::Continue(after(prelude).map(|shorter| best = shorter).is_some()),
            false => ControlFlow::Break(()),
        },
    );
    Some(best)
}

/// A scenario with the fewest rounds and miners that keep its cause, as far as can be found until `deadline`.
pub fn simplify(mut example: Counterexample, target: &mut Target, deadline: Instant) -> Counterexample {
    let needs_more =
        matches!(example.fault.kind, FaultKind::Disagreement | FaultKind::Unstable | FaultKind::Hang);
    while !needs_more && example.case.prelude.is_empty() {
        let input = Arc::clone(&example.case.input);
        let mut candidates =
            shrink_live::smaller(&input).take_while(|_| Instant::now() < deadline && !interrupted());
        let smaller = candidates.find_map(|input| {
            still_shows(&example, Case { input: input.into(), ..example.case.clone() }, target)
        });
        let Some(smaller) = smaller else { break };
        example = smaller;
    }
    example
}

/// Puts `case` to a fresh process, and gives a new counterexample if it has the same cause as `counterexample`.
fn shows(example: &Counterexample, case: Case, target: &mut Target) -> Option<Counterexample> {
    target.restart();
    still_shows(example, case, target)
}

fn still_shows(example: &Counterexample, case: Case, target: &mut Target) -> Option<Counterexample> {
    let audited = AuditedCase::new(case);
    let result = if example.fault.kind == FaultKind::Unstable {
        examine_repeatedly(&audited, target)
    } else {
        examine(&audited, target)
    };
    let fault =
        result.judgement.faults.iter().find(|fault| fault.cause(audited.case.input.op) == example.cause())?;
    Some(Counterexample::seen(&audited.case, fault.clone(), &result, target))
}

/// Examines a case on a fresh process, then asks again: on that process, and on another without the prelude.
pub fn examine_repeatedly(audited: &AuditedCase, target: &mut Target) -> CaseResult {
    let mut result = examine(audited, target);
    for attempt in 0..=REPEATS {
        if !result.reply.is_decision() {
            break;
        } else if attempt == REPEATS {
            target.restart();
        }
        let again = target.ask(&audited.case.input);
        if let Some(fault) = audited.instability(&result.reply, &again) {
            result.judgement.faults.push(fault);
            break;
        } else if !again.is_decision() {
            return audited.judge(again);
        }
    }
    result
}

/// An answer that depends on earlier requests breaks a MUST, however loosely the answer itself is bound.
fn with_state(mut example: Counterexample, target: &mut Target) -> Counterexample {
    if example.fault.level < Level::Must {
        target.restart();
        let fresh = target.ask(&example.case.input);
        example.fault = AuditedCase::new(example.case.clone())
            .instability(&fresh, &example.reply)
            .unwrap_or(example.fault);
    }
    example
}

/// For a fault that a fresh process does not show, alone or after its history.
fn unstable(mut example: Counterexample, target: &mut Target) -> Counterexample {
    target.restart();
    let (audited, again) = (AuditedCase::new(example.case.clone()), target.ask(&example.case.input));
    // One fault can show in two ways: an unanswered request is a wrong id in a queue, and a hang alone.
    if !example.reply.is_decision()
        && !again.is_decision()
        && let mut result = audited.judge(again.clone())
        && let Some(fault) = result.judgement.faults.pop()
    {
        return Counterexample::seen(&example.case, fault, &result, target);
    }
    let once = || {
        Fault::new(
            FaultKind::Unstable,
            general::STABLE,
            "$",
            format!("once, and not when asked again, it {}", example.fault.message),
        )
    };
    let differs = audited.instability(&example.reply, &again);
    example.fault = match (&example.reply, differs) {
        (_, Some(fault)) => fault,
        _ if matches!(again, Reply::Unjudged(_)) => return example,
        // The two answers differ only in what may vary, such as a measured time.
        (Reply::Ok(_) | Reply::Reject(_), None) => return example,
        // A slip on values that nobody can produce is no worse for being rare.
        _ if example.fault.level < Level::Must => return example,
        _ => once(),
    };
    example
}
