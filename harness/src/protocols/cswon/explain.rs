//! How an admitted reply came by its score, in words.

use super::run::{self, Attempt, NodeStatus, Run};
use super::score::{self, CswonScoreInput};
use super::summation::Summing;
use super::task::{Criterion, NodeOutput, Reference};
use super::{Constants, formula, quality, rules};
use crate::model::Audit;
use crate::subnet::pool::Remark;
use crate::text::excerpt;
use crate::text::output::{count, number};

/// Of the patterns or criteria that an output misses.
const MISSES_SHOWN: usize = 5;

pub fn explain(constants: &Constants, input: &CswonScoreInput, run: &Run, quality: f64) -> Vec<Remark> {
    let measures = score::measures(run, &input.run.constraints, quality);
    let terms = formula::score(&measures, constants);
    let Constants { blend, gate, penalties, .. } = constants;
    let is_open = terms.success > *gate;

    let mut remarks: Vec<Remark> = run.tiers.iter().flatten().map(|&at| step(input, run, at)).collect();
    remarks.push(Remark::new("quality", format!("{}: {}", number(quality), judging(input, run))));
    remarks.push(Remark::new(
        "gate",
        match is_open {
            true => format!("open: success {} is above {gate}", number(terms.success)),
            false => format!(
                "shut: success {} is not above {gate}, so cost and latency earn nothing",
                number(terms.success)
            ),
        },
    ));
    let used = |used: f64, limit: f64, unit: &str, is_aborted: bool| {
        let lost = match (is_open, is_aborted) {
            (false, _) => ", but the gate is shut",
            (true, true) => ", but the budget stopped a step",
            (true, false) => "",
        };
        format!("used {} of {} {unit}{lost}", number(used), number(limit))
    };
    let completed = format!("{} of {}", run.count(NodeStatus::Success), count(run.outcomes.len(), "step"));
    let failures = format!(
        "{} at {} each, {} at {} each",
        count(run.timeouts(), "time-out"),
        penalties.timeout,
        count(run.count(NodeStatus::Failed), "failed step"),
        penalties.failure
    );
    for (label, term, share, why) in [
        ("success", terms.success, blend.success, format!("the quality, times {completed} completed")),
        (
            "cost",
            terms.cost,
            blend.cost,
            used(measures.actual_cost, measures.max_budget, "TAO", measures.budget_aborted),
        ),
        (
            "latency",
            terms.latency,
            blend.latency,
            used(measures.actual_latency, measures.max_latency, "s", false),
        ),
        ("reliability", terms.reliability, blend.reliability, failures),
    ] {
        remarks.push(Remark::new(label, format!("{term:.4} × {share:<4} = {:.4}  {why}", term * share)));
    }
    remarks
}

fn step(input: &CswonScoreInput, run: &Run, at: usize) -> Remark {
    let (step, outcome) = (&run.reply.plan.steps[at], &run.outcomes[at]);
    let time = number(run.step_latency(at, Summing::Plain));
    let retries = match outcome.attempts.len().saturating_sub(1) {
        1 => "1 retry".into(),
        retries => format!("{retries} retries"),
    };
    let ending = match outcome.success() {
        Some(attempt) => format!("succeeded: cost {} TAO, {time} s, {retries}", number(attempt.cost)),
        None if outcome.status == NodeStatus::BudgetAbort => format!(
            "not run: {} TAO was spent, and the ceiling is {}",
            number(outcome.spent_before),
            number(run.ceiling)
        ),
        None if outcome.attempts.is_empty() => "failed: it refers to an output that is not there".into(),
        None => format!("failed: cost 0 TAO, {time} s, {retries}"),
    };
    let mut text = format!("on {}, {ending}", excerpt(&step.subnet, 40));
    let failures: Vec<_> = outcome.attempts.iter().filter(|it| !it.succeeded()).map(failure).collect();
    if !failures.is_empty() {
        text += &format!(" ({})", failures.join(", "));
    } else if outcome.status == NodeStatus::Success && run::entries(step, &input.run.node_results).is_empty()
    {
        text += " (no node_results, so these are its estimates and its output is empty)";
    }
    Remark::new(format!("step {}", excerpt(&step.id, 40)), text)
}

fn failure(attempt: &Attempt) -> &'static str {
    if attempt.timed_out {
        "timed out"
    } else if attempt.oversized {
        "output too large"
    } else {
        "node failed"
    }
}

/// Which output was judged, and how.
fn judging(input: &CswonScoreInput, run: &Run) -> String {
    let last = run.tiers.iter().rev().flatten().find_map(|&at| Some((at, run.outcomes[at].success()?)));
    let Some((at, attempt)) = last else { return "no step gave an output".into() };
    let (output, reference) = (attempt.output, &input.reference);
    let how = match input.task_type.as_str() {
        "rag" => "by ROUGE-L F1 against the reference answer".into(),
        "code" => {
            let patterns = reference.expected_patterns.as_deref().unwrap_or_default();
            let missing =
                patterns.iter().filter(|it| output.code().is_empty() || !output.code().contains(*it));
            share_found(
                "expected patterns in its code",
                patterns.len(),
                missing.map(String::as_str).collect(),
            )
        }
        "agent" => {
            let unmet = reference.goal_checklist.iter().filter(|it| !meets(output, it, reference));
            let words = unmet.map(|it| if it.kind() == "regex" { it.pattern.as_str() } else { it.word() });
            share_found("criteria", reference.goal_checklist.len(), words.collect())
        }
        "data_transform" => "compared with the expected output, key by key".into(),
        _ => "for a task of an unknown type".into(),
    };
    let mut text = format!("the output of {}, {how}", excerpt(&run.reply.plan.steps[at].id, 40));
    if let Some(optimal) = reference.optimal_workflow.as_ref().filter(|_| input.synthetic) {
        let overlap = number(score::overlap(run, optimal));
        text += &format!(
            "; the task is synthetic, so half is its share of the optimal plan's subnets, {overlap}"
        );
    }
    text
}

fn meets(output: &NodeOutput, criterion: &Criterion, reference: &Reference) -> bool {
    let alone = Reference { goal_checklist: vec![criterion.clone()], ..reference.clone() };
    quality::assess("agent", Some(output), &alone, &mut Audit::new(rules::RANGE)).0 == 1.0
}

fn share_found(what: &str, total: usize, missing: Vec<&str>) -> String {
    let shown: Vec<_> =
        missing.iter().take(MISSES_SHOWN).map(|it| format!("`{}`", excerpt(it, 40))).collect();
    let lacks = if shown.is_empty() { String::new() } else { format!("; it lacks {}", shown.join(", ")) };
    format!("with {} of {total} {what}{lacks}", total - missing.len())
}
