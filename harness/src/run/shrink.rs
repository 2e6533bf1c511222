//! Makes a counterexample smaller, by asking its target about smaller inputs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::confirm::simplify;
use super::{AuditedCase, Counterexample, examine};
use crate::fuzz::lane::audit_if_fair;
use crate::fuzz::shrink::shrink;
use crate::interrupt::interrupted;
use crate::judge::{CaseInput, Fault, FaultKind};
use crate::model::{Expectation, Level};
use crate::suite::Case;
use crate::targets::Target;

/// Of requests for one finding. A count, not a time, so that a run of fixed length ends the same everywhere.
const MAX_ATTEMPTS: usize = 4000;
/// An attempt that ends or restarts a process counts as this many.
const RESTART_COST: usize = 40;
/// For a search that has no deadline of its own.
pub const PRELUDE_TIME: Duration = Duration::from_secs(10);

pub fn shrink_counterexample(
    example: Counterexample,
    target: &mut Target,
    deadline: Option<Instant>,
) -> Counterexample {
    if example.fault.kind == FaultKind::Unstable {
        return example;
    } else if !example.case.input.is_call() {
        return simplify(example, target, deadline.unwrap_or_else(|| Instant::now() + PRELUDE_TIME));
    }
    shrink_with(example, deadline, &mut |audited, best| {
        let has_prelude = !audited.case.prelude.is_empty();
        if has_prelude {
            target.restart();
        }
        let result = examine(audited, target);
        let fault = result.judgement.faults.iter().find(|fault| keeps(best, fault)).cloned();
        let found = fault.map(|fault| Counterexample::seen(&audited.case, fault, &result, target));
        (found, has_prelude || target.was_lost())
    })
}

/// Tries a candidate against the best counterexample so far: a better counterexample, and whether that cost a process.
type Attempt<'a> = &'a mut dyn FnMut(&AuditedCase, &Counterexample) -> (Option<Counterexample>, bool);

pub fn shrink_with(mut best: Counterexample, deadline: Option<Instant>, attempt: Attempt) -> Counterexample {
    let (request, mut spent) = (best.case.input.clone(), 0);
    let Some(operation) = request.as_call() else { return best };
    let mut test = |input: &Value| {
        if spent >= MAX_ATTEMPTS || is_past(deadline) {
            return ControlFlow::Break(());
        }
        let Some(audit) =
            audit_if_fair(operation, input).filter(|audit| could_show(&best.fault, audit.expectation()))
        else {
            return ControlFlow::Continue(false);
        };
        let case = Case { input: CaseInput::call(operation, input.clone()).into(), ..best.case.clone() };
        let (found, restarted) = attempt(&AuditedCase { case, audit }, &best);
        spent += if restarted { RESTART_COST } else { 1 };
        ControlFlow::Continue(
            found.map(|found| best = Counterexample { origin: best.origin.take(), ..found }).is_some(),
        )
    };
    shrink(&request.json, &mut test);
    best
}

pub fn is_past(deadline: Option<Instant>) -> bool {
    interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Spares the target the candidates that the audit alone rules out.
fn could_show(fault: &Fault, expectation: Expectation) -> bool {
    match (fault.kind, expectation) {
        (FaultKind::Lenient, Expectation::Refuse(note)) => note.rule == fault.rule,
        (FaultKind::Lenient, _) => false,
        (FaultKind::Overstrict, expectation) => matches!(expectation, Expectation::Accept(_)),
        (FaultKind::Mismatch, Expectation::Refuse(note)) => note.level < Level::Must,
        _ => true,
    }
}

/// Whether `fault` is the counterexample's own. A loose point that the fault does not need is often all that kept
/// it from being a MUST, and a refusal names no cause at all, so those may change as the input shrinks.
pub fn keeps(example: &Counterexample, fault: &Fault) -> bool {
    let own = &example.fault;
    let may_change = match own.kind {
        FaultKind::Overstrict => true,
        FaultKind::Mismatch if own.level == Level::Should && own.path == "$" => true,
        FaultKind::Mismatch | FaultKind::Crash => fault.level > own.level && fault.site == own.site,
        _ => false,
    };
    fault.kind == own.kind && fault.level >= own.level && (may_change || fault.cause("") == own.cause(""))
}
