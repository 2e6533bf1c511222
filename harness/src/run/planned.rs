//! Plays what the planner asks for on copies of a program, and counts the results as those of any other target.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::confirm::simplify;
use super::counterexample::Counterexample;
use super::examine::CaseResult;
use super::schedule::{Row, play_out};
use super::supervisor::Criteria;
use super::tally::{Occurrences, TargetTally};
use crate::interrupt::interrupted;
use crate::judge::program::VITAL;
use crate::judge::{CaseInput, CaseKind, Consensus, Fault, FaultKind, Judgement, WeightHistory, program};
use crate::model::{Level, Reply};
use crate::plan::{CaseProgress, Established, Planner};
use crate::record::DrawnPlay;
use crate::subnet::chain_rules::OP;
use crate::subnet::scenario::{Scenario, layout};
use crate::suite::Case;
use crate::targets::Target;
use crate::targets::program::{NO_VALIDATOR, account};

/// For each death. Every try is a start, so there are few.
const SHRINKING_TIME: Duration = Duration::from_secs(20);
/// For a fault that does not show every time.
const TRIES_WHEN_INTERMITTENT: usize = 5;
/// Of one case. Those in which a rule broke come first.
const PLAYS_DRAWN: usize = 4;

pub fn scenario_of(case: &Case) -> Option<&Scenario> {
    if let CaseKind::Program(scenario) = &case.input.kind { Some(scenario) } else { None }
}

/// Those of the cases that are for this target's validator.
pub fn applicable<'c>(cases: &[&'c Case], target: &Target) -> Vec<&'c Case> {
    cases.iter().copied().filter(|case| case.input.is_for_a_program() && target.takes(&case.input)).collect()
}

/// Does `work` for each item on up to `threads` threads, and gives the results in order.
pub fn side_by_side<T: Send, R: Send>(items: Vec<T>, threads: usize, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let (threads, waiting) = (threads.min(items.len()), Mutex::new(items.into_iter().enumerate()));
    let next = || waiting.lock().expect("no holder of this lock panics").next();
    let mut done: Vec<(usize, R)> = std::thread::scope(|scope| {
        let worker = || std::iter::from_fn(next).map(|(at, item)| (at, work(item))).collect::<Vec<_>>();
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker does not panic")).collect()
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}

/// A result for each of the [`applicable`] cases, and a tally of just their causes and drawings. `progress` is told of
/// each case as it is first played.
pub fn play(
    cases: &[&Case],
    target: &Target,
    criteria: &Criteria,
    progress: &(dyn Fn(usize) + Sync),
) -> (Vec<CaseResult>, TargetTally) {
    let Some(validator) = target.validator() else {
        progress(cases.len());
        let left = CaseResult::of(Reply::Unjudged(NO_VALIDATOR.into()), Judgement::default());
        return (vec![left; cases.len()], TargetTally::default());
    };
    let fails_the_run = |fault: &Fault| {
        let is_listed =
            criteria.known.iter().any(|entry| entry.may_cover(&target.identity.name, &fault.cause(OP)));
        criteria.strictness.fails_at(fault.level, fault.kind) && !is_listed
    };
    let scenarios: Vec<&Scenario> = cases.iter().filter_map(|case| scenario_of(case)).collect();
    let mut planner = Planner::new(validator.survey(), &scenarios, &fails_the_run);
    // One is kept back, since what the plays have shown may have yet to be confirmed.
    let unplayed = Mutex::new(BTreeSet::from_iter(1..cases.len()));
    // After an interruption each play ends at once. The planner still runs out, so that a death that was seen stands.
    let (mut intermittent, mut told) = (BTreeSet::new(), BTreeSet::new());
    let on_played = |cases: &[usize]| {
        let mut unplayed = unplayed.lock().expect("no holder of this lock panics");
        progress(cases.iter().filter(|case| unplayed.remove(case)).count());
    };
    let play_row = |row: &Row| {
        let scenarios = Vec::from_iter(&row.scenarios);
        validator.play_in_a_row(&scenarios, row.is_confirmation, &|done| on_played(&row.cases[done]))
    };
    play_out(&mut planner, &|| validator.copies(), &play_row, &mut |planner| {
        let doubted = planner.causes.iter().filter(|it| it.1.is_intermittent && !interrupted());
        intermittent.extend(doubted.map(|it| it.0.clone()));
        let failures =
            planner.causes.iter().filter(|(_, known)| fails_the_run(&known.fault) && !interrupted());
        for (_, Established { fault, .. }) in failures.filter(|(cause, _)| told.insert((*cause).clone())) {
            account::tell(&format!("found {}: {}", fault.rule.id, fault.message));
        }
    });
    progress(cases.len().min(1));
    let Planner { cases: results, causes, .. } = planner;
    let shown_by = |known: &Established| {
        results.iter().filter(|it| it.faults.iter().any(|it| it.cause(OP) == known.fault.cause(OP))).count()
    };
    let causes = causes.into_iter().map(|(cause, mut known)| {
        known.is_intermittent &= intermittent.contains(&cause);
        // It went on, so nothing else would show what it logged.
        if let Some(error) =
            validator.usual_errors.new_in(&known.example.log).filter(|_| VITAL.contains(&known.fault.rule))
        {
            known.fault.message += &format!("; its log repeats `{error}`, unlike that of its baseline");
        }
        Occurrences { cases: shown_by(&known) as u64, example: example(cases[known.case], known) }
    });
    let mut seen = TargetTally::default();
    causes.for_each(|cause| seen.add(cause));
    // The fuzzer's cases have no id, and there is no end to them.
    for (progress, case) in results.iter().zip(cases).filter(|(_, case)| !case.id.is_empty()) {
        seen.plays.extend(drawn(progress).map(|history| DrawnPlay { case: case.id.clone(), history }));
        seen.consensus.extend(progress.consensus.clone().map(|it| Consensus { case: case.id.clone(), ..it }));
    }
    (results.into_iter().zip(cases).map(result).collect(), seen)
}

/// A fault that was not confirmed is not marked.
fn drawn(progress: &CaseProgress) -> impl Iterator<Item = WeightHistory> {
    let stands = |fault: &Fault| progress.faults.iter().any(|it| it.cause(OP) == fault.cause(OP));
    let mut histories =
        Vec::from_iter(progress.plays.iter().map(|it| WeightHistory::of(&it.scenario, &it.trace, stands)));
    histories.sort_by_key(|it| it.broken.is_empty());
    histories.into_iter().take(PLAYS_DRAWN)
}

fn example(case: &Case, Established { fault, example, is_intermittent, .. }: Established) -> Counterexample {
    let shown = match scenario_of(case) == Some(&example.scenario) {
        true => case.clone(),
        false => Case::unnamed(CaseInput::for_a_program(example.scenario.clone())),
    };
    Counterexample {
        log: example.log.clone(),
        trace: Some(example.trace.clone()),
        intermittent: is_intermittent,
        ..Counterexample::new(&shown, fault, &program::reply(&example.scenario, &example.trace))
    }
}

/// A fault stands, whatever else was left.
fn result((mut progress, case): (CaseProgress, &&Case)) -> CaseResult {
    let left = if progress.is_over() { progress.undecided } else { Some("interrupted".into()) };
    let coverage = &mut progress.coverage;
    let reply = match (left, coverage.untested.first()) {
        _ if !progress.faults.is_empty() => Reply::Ok(Default::default()),
        (Some(reason), _) => Reply::Unjudged(reason),
        (None, Some((_, policy))) if coverage.tested.is_empty() => Reply::Skip((*policy).into()),
        (None, _) => {
            let is_named = |rule: &&_| {
                coverage.tested.contains(rule) || coverage.untested.iter().any(|it| it.0 == *rule)
            };
            for rule in case.input.audit().rules().filter(|rule| !is_named(rule)).collect::<Vec<_>>() {
                coverage.leave(rule, "what the validator did gave nothing to look at");
            }
            Reply::Ok(progress.pay.map(|pay| ("pay".into(), pay.into())).into_iter().collect())
        }
    };
    CaseResult::of(reply, Judgement { coverage: Some(progress.coverage), ..Judgement::of(progress.faults) })
}

/// Counts what [`play`] gave.
pub fn count(tally: &mut TargetTally, cases: &[&Case], (results, seen): (&[CaseResult], TargetTally)) {
    for (case, result) in cases.iter().zip(results) {
        tally.count(case, &case.input.audit().rules().collect::<Vec<_>>(), result);
    }
    tally.merge(seen);
}

/// Looks for the fewest rounds and miners with the same death. A comparison needs all its miners.
pub fn shrink(tally: &mut TargetTally, target: &Target) {
    let Some(validator) = target.validator() else { return };
    let can_shrink = |example: &Counterexample| {
        let is_large = scenario_of(&example.case).is_some_and(|it| layout::only_hostile(it).is_none());
        (example.fault.kind, example.fault.level) == (FaultKind::Crash, Level::Must)
            && !example.intermittent
            && is_large
    };
    let examples =
        tally.causes.values_mut().map(|cause| &mut cause.example).filter(|example| can_shrink(example));
    side_by_side(
        examples.map(|it| (it, target.another())).collect(),
        validator.copies(),
        |(example, mut target)| {
            *example = simplify(example.clone(), &mut target, Instant::now() + SHRINKING_TIME);
        },
    );
}

/// One case, for `repro`. If it names no route or output, each is tried, and the validator's log is that of the first fault.
pub fn examine(case: &Case, target: &mut Target, is_intermittent: bool) -> CaseResult {
    let cases = applicable(&[case], target);
    let mut result =
        CaseResult::of(Reply::Skip("it does not fit this validator's synapses".into()), Judgement::default());
    for _ in 0..if is_intermittent { TRIES_WHEN_INTERMITTENT } else { 1 } {
        let (mut results, seen) = play(&cases, target, &Criteria::default(), &|_| ());
        result = results.pop().unwrap_or(result);
        if let Some(Occurrences { example, .. }) = seen.causes.into_values().next() {
            target.set_log(example.log);
            return CaseResult { reply: example.reply, ..result };
        }
    }
    result
}
