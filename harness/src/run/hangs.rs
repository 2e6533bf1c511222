//! Decides what a late request means. It is asked again of a fresh process, with the whole time limit:
//!
//! - If it hangs again, alone or after the same earlier requests, that is a hang.
//! - If it is answered, that answer is judged. The earlier requests are replayed to draw out more stalls,
//!   and stalls that keep coming are a hang too.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::confirm::with_shortest_prelude;
use super::shrink::{PRELUDE_TIME, shrink_counterexample};
use super::supervisor::{Supervisor, Timing};
use super::tally::{Occurrences, TargetTally};
use super::{AuditedCase, CaseResult, Class, Counterexample, examine};
use crate::interrupt::interrupted;
use crate::judge::{CaseInput, Fault, FaultKind};
use crate::model::{Reply, general};
use crate::suite::Case;
use crate::targets::Target;

/// Once a request is known to hang, for telling its smaller forms apart.
const SHRINKING_TIMEOUT: Duration = Duration::from_millis(250);
/// A replay goes through its requests once, for at most this long.
const FIRST_PASS_TIME: Duration = Duration::from_secs(30);
/// It then goes through them again and again, until this much time or this many requests go without a stall.
const CALM_TIME: Duration = Duration::from_secs(3);
const CALM_REQUESTS: usize = 20_000;
/// Of the earlier requests, those that the finding of an intermittent hang keeps.
const KEPT_HISTORY: usize = 256;

/// A request that was not answered in time.
pub struct Suspect {
    pub case: Case,
    /// What its process had been asked before.
    pub history: Vec<Arc<CaseInput>>,
    /// When it was waited for, if that was for the whole time limit.
    pub waited_in_full: Option<Range<Instant>>,
}

/// What became of a suspect.
pub struct Settled {
    /// The case's result, which has the fault of the hang if there is one.
    pub result: CaseResult,
    /// One for each of the result's faults.
    examples: Vec<Counterexample>,
}

impl Settled {
    pub fn file(self, counted: &mut TargetTally) -> CaseResult {
        self.examples.into_iter().for_each(|example| counted.add(Occurrences { cases: 1, example }));
        self.result
    }
}

impl CaseResult {
    /// The fault, if the request or one related to it went unanswered.
    pub fn hang(&self) -> Option<&Fault> {
        self.judgement.faults.iter().find(|fault| fault.kind == FaultKind::Hang)
    }
}

/// Asks once more if the case hangs, since one stall may be the machine's.
pub fn examine_patiently(audited: &AuditedCase, target: &mut Target) -> CaseResult {
    let result = examine(audited, target);
    if result.hang().is_none() || !target.is_adapter() {
        return result;
    }
    target.restart();
    examine(audited, target)
}

/// For the finding of an intermittent hang: replays its requests until one of them hangs, if one does.
pub fn examine_intermittent(audited: &AuditedCase, target: &mut Target) -> CaseResult {
    let mut has_hung = false;
    replay(&requests_of(&audited.case, &[]), target, &|| false, &mut |_| {
        has_hung = true;
        ControlFlow::Break(())
    });
    if has_hung { audited.judge(Reply::Hang(target.timeout.as_secs_f64())) } else { examine(audited, target) }
}

/// `target` has nothing unanswered. A hang is shrunk until `shrink_until`, if that is given.
pub fn settle(
    suspect: Suspect,
    target: &mut Target,
    supervisor: &Supervisor,
    shrink_until: Option<Instant>,
) -> Settled {
    let audited = AuditedCase::new(suspect.case.clone());
    let (class, began) = (Class::of(&audited), Instant::now());
    let mut stall = suspect.waited_in_full.clone();
    let mut settled = on_fresh_process(&audited, target);
    if let Some(hang) = settled.examples.iter().find(|it| it.fault.kind == FaultKind::Hang).cloned() {
        let (waited, fails) =
            (began..Instant::now(), supervisor.note_loss(audited.case.input.op, &hang.fault));
        let smaller = shrink_until.and_then(|deadline| shrink(&hang, target, deadline));
        if let Some(smaller) = smaller {
            settled.examples.retain(|it| it.fault.kind != FaultKind::Hang);
            settled.examples.push(smaller);
        } else if stall.is_none() && !interrupted() {
            // It takes two whole waits to tell a hang from a stall.
            settled = on_fresh_process(&audited, target);
            stall = Some(waited);
        }
        if settled.result.hang().is_some() {
            supervisor.set_timing(class, Timing::HangsAlone);
            return settled;
        } else if fails {
            supervisor.withdraw_loss();
        }
    }
    supervisor.set_timing(class, Timing::Slow);
    if class.only_warns || matches!(settled.result.reply, Reply::Unjudged(_)) {
        return settled;
    }
    stall.iter().for_each(|waited| supervisor.note_stall(waited));
    if supervisor.timing(class) < Timing::HangsSometimes
        && let Some(hang) = draw_out(&suspect, stall.is_some(), target, supervisor)
    {
        supervisor.set_timing(class, Timing::HangsSometimes);
        supervisor.note_loss(hang.case.input.op, &hang.fault);
        settled.result.judgement.faults.push(hang.fault.clone());
        settled.examples.push(hang);
    }
    settled
}

fn on_fresh_process(audited: &AuditedCase, target: &mut Target) -> Settled {
    target.restart();
    let result = examine(audited, target);
    let example = |fault: &Fault| Counterexample::seen(&audited.case, fault.clone(), &result, target);
    Settled { examples: result.judgement.faults.iter().map(example).collect(), result }
}

/// The hang that a fresh process shows on this case, given the whole time limit.
fn prove(case: Case, target: &mut Target) -> Option<Counterexample> {
    let settled = on_fresh_process(&AuditedCase::new(case), target);
    settled.examples.into_iter().find(|example| example.fault.kind == FaultKind::Hang)
}

/// Each attempt would cost the whole time limit, so a search runs with a short one and its result is proved.
fn in_a_hurry<T>(target: &mut Target, search: impl FnOnce(&mut Target) -> T) -> T {
    let limit = target.timeout;
    target.timeout = limit.min(SHRINKING_TIMEOUT);
    let found = search(target);
    target.timeout = limit;
    found
}

fn shrink(hang: &Counterexample, target: &mut Target, deadline: Instant) -> Option<Counterexample> {
    let deadline = deadline.max(Instant::now() + 8 * SHRINKING_TIMEOUT);
    let smaller = in_a_hurry(target, |target| shrink_counterexample(hang.clone(), target, Some(deadline)));
    (smaller.case.input != hang.case.input).then(|| prove(smaller.case, target)).flatten()
}

/// The hang behind a suspect that a fresh process answers, if there is one.
fn draw_out(
    suspect: &Suspect,
    has_stalled: bool,
    target: &mut Target,
    supervisor: &Supervisor,
) -> Option<Counterexample> {
    let Suspect { case, history, .. } = suspect;
    let (mut stalls_here, mut log) = (u32::from(has_stalled), String::new());
    replay(&requests_of(case, history), target, &|| supervisor.keeps_stalling(), &mut |stall| {
        supervisor.note_stall(&stall.waited);
        stalls_here += u32::from(stall.ends_first_pass);
        log = stall.log;
        let is_enough = stalls_here >= 2 || (supervisor.keeps_stalling() && !stall.ends_first_pass);
        if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let seconds = target.timeout.as_secs_f64();
    let after = |history: &[Arc<CaseInput>], message: String| {
        let primed = Case { prelude: [history, &case.prelude].concat(), ..case.clone() };
        let fault = Fault::new(FaultKind::Hang, general::NO_HANG, "$", message);
        Counterexample { log: log.clone(), ..Counterexample::new(&primed, fault, &Reply::Hang(seconds)) }
    };
    if stalls_here >= 2 {
        let origin = Some(Arc::new((case.clone(), history.clone())));
        let whole = Counterexample { origin, ..after(history, format!("gave no answer in {seconds} s")) };
        let deadline = Instant::now() + PRELUDE_TIME;
        let shortest = in_a_hurry(target, |target| with_shortest_prelude(&whole, target, deadline));
        return shortest.and_then(|shortest| prove(shortest.case, target)).or(Some(whole));
    }
    supervisor.keeps_stalling().then(|| {
        let message = format!(
            "hangs now and then: {} requests got no answer in {seconds} s, though a fresh process answers them",
            supervisor.stalls()
        );
        let recent = &history[history.len().saturating_sub(KEPT_HISTORY)..];
        Counterexample { intermittent: true, ..after(recent, message) }
    })
}

fn requests_of(case: &Case, history: &[Arc<CaseInput>]) -> Vec<Arc<CaseInput>> {
    history.iter().chain(&case.prelude).chain([&*case.input]).cloned().collect()
}

/// A request of a replay that outlasted the time limit.
struct Stall {
    log: String,
    waited: Range<Instant>,
    /// It was the last request, on a process that had had all the others once.
    ends_first_pass: bool,
}

/// Asks the requests in turn until things have been calm for long enough, or after one pass `is_settled`.
/// After each stall, which `on_stall` is told of, it starts again on a fresh process.
fn replay(
    requests: &[Arc<CaseInput>],
    target: &mut Target,
    is_settled: &dyn Fn() -> bool,
    on_stall: &mut dyn FnMut(Stall) -> ControlFlow<()>,
) {
    'fresh: loop {
        target.restart();
        let calm_since = Instant::now() + target.start_up_time();
        for (at, input) in requests.iter().cycle().take(requests.len() + CALM_REQUESTS).enumerate() {
            let began = Instant::now();
            let is_first_pass = at < requests.len();
            let is_calm = began > calm_since + if is_first_pass { FIRST_PASS_TIME } else { CALM_TIME };
            if is_calm || interrupted() || (!is_first_pass && is_settled()) {
                return;
            }
            let only_warns = || Class::of(&AuditedCase::new(Case::unnamed(input.clone()))).only_warns;
            let (waited, ends_first_pass) = match (target.ask(input), target.take_stall()) {
                (Reply::Unjudged(_), _) => return,
                (Reply::Hang(_), _) if !only_warns() => (began..Instant::now(), at + 1 == requests.len()),
                (_, Some(waited)) => (waited, false),
                _ => continue,
            };
            match on_stall(Stall { log: target.log(), waited, ends_first_pass }) {
                ControlFlow::Continue(()) => continue 'fresh,
                ControlFlow::Break(()) => return,
            }
        }
        return;
    }
}
