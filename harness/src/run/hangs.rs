//! Decides what a late request means. It is asked again of a fresh process, with the whole time limit. If it goes
//! unanswered again, alone or after the same earlier requests, that is a hang. Otherwise the answer is judged.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::confirm::with_shortest_prelude;
use super::counterexample::Counterexample;
use super::examine::{AuditedCase, CaseResult, examine};
use super::shrink::{PRELUDE_TIME, is_past, shrink_counterexample};
use crate::judge::{CaseInput, Fault, FaultKind};
use crate::model::Reply;
use crate::suite::Case;
use crate::targets::Target;

/// Once a request is known to hang, for telling its smaller forms apart.
const SHRINKING_TIMEOUT: Duration = Duration::from_millis(250);

/// Asks once more if the case hangs, since one stall may be the machine's.
pub fn examine_patiently(audited: &AuditedCase, target: &mut Target) -> CaseResult {
    let result = examine(audited, target);
    if result.hang().is_none() || !target.is_adapter() {
        return result;
    }
    on_fresh_process(audited, target).0
}

/// For a stored finding of a hang that came at random: repeats its requests for a while, or until one hangs.
pub fn examine_intermittent(audited: &AuditedCase, target: &mut Target) -> CaseResult {
    let (case, deadline) = (&audited.case, Some(Instant::now() + PRELUDE_TIME));
    let requests = case.prelude.iter().chain([&*case.input]).cycle().take_while(|_| !is_past(deadline));
    let hang = requests.map(|input| target.ask(input)).find(|reply| matches!(reply, Reply::Hang(_)));
    hang.map_or_else(|| examine(audited, target), |hang| audited.judge(hang))
}

/// The result of a case that was late after `history`, with a counterexample for each of its faults.
pub fn ask_again(
    audited: &AuditedCase,
    history: Vec<Arc<CaseInput>>,
    target: &mut Target,
) -> (CaseResult, Vec<Counterexample>) {
    let (case, (mut result, mut examples)) = (&audited.case, on_fresh_process(audited, target));
    if result.hang().is_none()
        && !history.is_empty()
        && let Some(hang) = prove(Case { prelude: history.clone(), ..case.clone() }, target)
    {
        let whole = Counterexample { origin: Some(Arc::new((case.clone(), history.into()))), ..hang };
        let hang = reduce(whole, target, |whole, target| {
            with_shortest_prelude(whole, target, Instant::now() + PRELUDE_TIME)
        });
        result.judgement.faults.push(hang.fault.clone());
        examples.push(hang);
    }
    (result, examples)
}

/// The same hang on a smaller input, as far as can be found by `deadline` or soon after.
pub fn shrink(hang: Counterexample, target: &mut Target, deadline: Instant) -> Counterexample {
    let deadline = deadline.max(Instant::now() + 8 * SHRINKING_TIMEOUT);
    reduce(hang, target, |hang, target| {
        let smaller = shrink_counterexample(hang.clone(), target, Some(deadline));
        (smaller.case.input != hang.case.input).then_some(smaller)
    })
}

/// Each attempt would cost the whole time limit, so a search runs with a short one and its result is proved.
fn reduce(
    hang: Counterexample,
    target: &mut Target,
    search: impl FnOnce(&Counterexample, &mut Target) -> Option<Counterexample>,
) -> Counterexample {
    let limit = target.timeout;
    target.timeout = limit.min(SHRINKING_TIMEOUT);
    let found = search(&hang, target);
    target.timeout = limit;
    found.and_then(|found| prove(found.case, target)).unwrap_or(hang)
}

/// The hang that a fresh process shows on this case, given the whole time limit.
fn prove(case: Case, target: &mut Target) -> Option<Counterexample> {
    let (_, examples) = on_fresh_process(&AuditedCase::new(case), target);
    examples.into_iter().find(|example| example.fault.kind == FaultKind::Hang)
}

fn on_fresh_process(audited: &AuditedCase, target: &mut Target) -> (CaseResult, Vec<Counterexample>) {
    target.restart();
    let result = examine(audited, target);
    let example = |fault: &Fault| Counterexample::seen(&audited.case, fault.clone(), &result, target);
    let examples = result.judgement.faults.iter().map(example).collect();
    (result, examples)
}
