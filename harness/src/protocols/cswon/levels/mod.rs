//! Works out which loosely bound points a run depends on: wherever another honest executor could have
//! done something else, our result binds no more firmly than that point.

mod datarefs;

use super::plan::PlanStep;
use super::run::{NodeStatus, Run};
use super::summation::Summing;
use super::task::{AttemptStatus, Limits, NodeResults};
use super::{rules, run};
use crate::json::Path;
use crate::model::compare::TOLERANCE;
use crate::model::rule::weakest;
use crate::model::{Audit, Level, Rule};

/// C-SWON's code gives up on a plan after this long.
const PLAN_TIME_LIMIT: f64 = 30.0;
const NODES: Path = Path::Field(&Path::Field(&Path::Root, "workflow_plan"), "nodes");

/// The weakest rules that the parts of a run rest on.
pub struct RunLevels {
    /// The weakest point that decides which steps run and how they end.
    pub flow: Option<&'static Rule>,
    pub attempts: Option<&'static Rule>,
    pub timeouts: &'static Rule,
    /// How many time-outs there are at least, under every reading.
    pub sure_timeouts: usize,
}

/// Notes values in `node_results` that no result can be built on. False if there are any.
pub fn results_are_usable(node_results: &NodeResults, audit: &mut Audit) -> bool {
    let mark = audit.notes.len();
    for attempt in node_results.values().flat_map(|script| &script.0) {
        if attempt.cost < 0.0 || attempt.latency_seconds < 0.0 {
            audit.breaks(rules::OUT_OF_RANGE, "$.node_results", "a negative cost or latency");
        } else if attempt.status == AttemptStatus::Success && attempt.output.is_none() {
            audit.breaks(rules::UNUSUAL_INPUT, "$.node_results", "a success with no output");
            audit.unreachable = true;
        }
    }
    // No range is published for what a node reports, and an attempt that is never made may go unread.
    audit.soften(mark, Level::Open);
    audit.notes.len() == mark
}

pub fn assess(run: &Run, limits: &Limits, node_results: &NodeResults, audit: &mut Audit) -> RunLevels {
    let steps = &run.reply.plan.steps;
    let ancestors = run.reply.plan.graph.ancestors();
    budget(run, limits, &ancestors, audit);
    let mut first_timeout = None;
    for &at in run.tiers.iter().flatten().filter(|&&at| run.outcomes[at].status != NodeStatus::BudgetAbort) {
        datarefs::note(run, at, &ancestors, audit);
        predecessors(run, at, audit);
        if first_timeout.is_none() && run.outcomes[at].attempts.iter().any(|attempt| attempt.timed_out) {
            let firm_so_far = audit.loosened_by().next().is_none();
            first_timeout = Some((
                at,
                firm_so_far
                    && run.outcomes[at]
                        .attempts
                        .iter()
                        .take_while(|attempt| !attempt.timed_out)
                        .all(|attempt| attempt.cost == 0.0 && !attempt.oversized),
            ));
        }
        attempts(run, at, node_results, audit);
    }
    let longest =
        run.in_order().flat_map(|(_, outcome)| &outcome.attempts).map(|attempt| attempt.latency).sum::<f64>();
    let time_limit = limits.max_latency_seconds.map_or(PLAN_TIME_LIMIT, |limit| limit.min(PLAN_TIME_LIMIT));
    let overruns = longest >= time_limit - TOLERANCE && time_limit > 0.0;
    if overruns {
        audit.limits_answer(
            rules::AFTER_TIMEOUT,
            "$.workflow_plan",
            "runs long enough for a limit on the whole plan to matter",
        );
    }
    if run.cost(Summing::Plain).max(longest) > 1e12 {
        audit.limits_both(
            rules::UNUSUAL_INPUT,
            "$.node_results",
            "a cost or latency too large to mean anything",
        );
    }

    // Among equals, these are the least likely to be why a run went another way.
    let is_unlikely = |rule| [rules::MAX_NODES, rules::SUBNETS, rules::LIMITS].contains(&rule);
    let flow = audit.loosened_by().min_by_key(|&rule| (rule.level, is_unlikely(rule)));
    let any_failed =
        run.outcomes.iter().flat_map(|outcome| &outcome.attempts).any(|attempt| !attempt.succeeded());
    let at_risk = steps
        .iter()
        .filter(|step| step.timeout.is_some() && run::script(step, node_results).iter().any(|a| a.timed_out));
    let surely_times_out = first_timeout.is_some_and(|(_, firm)| firm) && !overruns;
    let count_is_firm = match (at_risk.count(), first_timeout) {
        (0, _) => {
            !overruns && !audit.loosened_by().any(|rule| [rules::SPELLING, rules::DEFAULTS].contains(&rule))
        }
        // However many attempts are made, only the first is slow.
        (1, Some((at, _))) => {
            let later = &run::script(&steps[at], node_results)[1..];
            surely_times_out
                && steps[at].retry_count == 0
                && !later.is_empty()
                && later.iter().all(|attempt| !attempt.timed_out)
        }
        _ => false,
    };
    RunLevels {
        flow,
        attempts: if any_failed { Some(weakest(rules::RETRIES, flow)) } else { flow },
        timeouts: if count_is_firm {
            rules::TIMEOUTS
        } else {
            weakest(rules::TIMEOUTS, flow.or(Some(rules::RETRIES)))
        },
        sure_timeouts: if surely_times_out { timeouts_in_first_tier(run, node_results).max(1) } else { 0 },
    }
}

/// Steps that wait for nothing make their first attempt, unless the others' attempts can use up the budget.
fn timeouts_in_first_tier(run: &Run, node_results: &NodeResults) -> usize {
    let steps = &run.reply.plan.steps;
    let most_of = |step: &PlanStep| {
        let script = run::script(step, node_results);
        let attempts = (0..=step.retry_count).map(|number| script[number.min(script.len() - 1)].cost);
        attempts.sum::<f64>().max(step.estimated_cost)
    };
    let most_spent: f64 = steps.iter().map(most_of).sum();
    let is_slow = |&&at: &&usize| run.outcomes[at].attempts.first().is_some_and(|attempt| attempt.timed_out);
    if most_spent < run.ceiling - TOLERANCE { run.tiers[0].iter().filter(is_slow).count() } else { 0 }
}

fn budget(run: &Run, limits: &Limits, ancestors: &[u64], audit: &mut Audit) {
    let steps = &run.reply.plan.steps;
    if !limits.max_budget_tao.is_some_and(|budget| budget > 0.0) {
        audit.limits_both(rules::LIMITS, "$.constraints", "no positive max_budget_tao");
    }
    if run.reply.total_estimated_cost == 0.0 {
        audit.limits_both(rules::ESTIMATES, "$.total_estimated_cost", "zero");
    }
    let ceiling = run.ceiling - TOLERANCE;
    let mut estimated: f64 = steps.iter().map(|step| step.estimated_cost).sum();
    let mut stopped_by_estimate = run.reply.total_estimated_cost > run.ceiling;
    for (step, outcome) in run.in_order().filter(|(_, outcome)| outcome.status != NodeStatus::BudgetAbort) {
        stopped_by_estimate |= outcome.spent_before + estimated >= ceiling;
        estimated -= step.estimated_cost;
    }
    let cost_of = |&at: &usize| run.outcomes[at].success().map_or(0.0, |attempt| attempt.cost);
    // In another order, every step that does not wait for this one may come before it.
    for at in (0..steps.len()).filter(|&at| run.outcomes[at].status != NodeStatus::BudgetAbort) {
        let may_precede = (0..steps.len()).filter(|&other| other != at && ancestors[other] >> at & 1 == 0);
        let counted = |other: usize| {
            cost_of(&other).max(if ancestors[at] >> other & 1 == 1 {
                0.0
            } else {
                steps[other].estimated_cost
            })
        };
        stopped_by_estimate |= may_precede.map(counted).sum::<f64>() + steps[at].estimated_cost >= ceiling;
    }
    if stopped_by_estimate {
        audit.limits_answer(
            rules::ESTIMATES,
            &NODES,
            "spending and the estimates still to come reach the ceiling",
        );
    }
    if run.cost(Summing::Plain) < ceiling || run.ceiling <= 0.0 {
        return;
    }
    for tier in run
        .tiers
        .iter()
        .filter(|tier| tier.len() > 1 && run.outcomes[tier[0]].status != NodeStatus::BudgetAbort)
    {
        // In some order of this tier, all but its cheapest step come first.
        let (total, cheapest) =
            (tier.iter().map(cost_of).sum::<f64>(), tier.iter().map(cost_of).fold(f64::INFINITY, f64::min));
        if run.outcomes[tier[0]].spent_before + total - cheapest >= ceiling {
            audit.limits_answer(rules::TIER_SPENDING, &NODES, "the ceiling is reached inside a tier");
        }
    }
    let tier_of = &run.reply.plan.graph.tier_of;
    let follows_all_earlier = |at: usize| {
        ancestors[at].count_ones() as usize == tier_of.iter().filter(|&&tier| tier < tier_of[at]).count()
    };
    if !(0..steps.len()).all(follows_all_earlier) {
        audit.limits_answer(
            rules::TIERS,
            &NODES,
            "another topological order would reach the ceiling elsewhere",
        );
    }
    // Multiples of 2^-20 add and multiply by 1.5 without rounding; a lone cost meets the budget without any arithmetic.
    let is_round = |value: f64| (value * 1_048_576.0).fract() == 0.0 && value < 1e9;
    let costs = || (0..steps.len()).map(|at| cost_of(&at)).filter(|&cost| cost > 0.0);
    let from_budget = run.ceiling < 1.5 * run.reply.total_estimated_cost - TOLERANCE;
    let exact = (costs().all(is_round) || costs().count() == 1)
        && (from_budget || is_round(run.reply.total_estimated_cost));
    if !exact && run.outcomes.iter().any(|outcome| (outcome.spent_before - run.ceiling).abs() <= TOLERANCE) {
        audit.limits_answer(rules::BIT_EXACT, &NODES, "spending is within rounding of the ceiling");
    }
}

fn attempts(run: &Run, at: usize, node_results: &NodeResults, audit: &mut Audit) {
    let (step, outcome, place) = (&run.reply.plan.steps[at], &run.outcomes[at], &NODES.index(at));
    for attempt in &outcome.attempts {
        if !attempt.succeeded() && attempt.cost > 0.0 {
            audit.limits_answer(rules::FAILED_COST, place, "a failed attempt has a cost");
        }
        if attempt.timed_out {
            audit.limits_answer(rules::AFTER_TIMEOUT, place, "an attempt timed out");
        } else if attempt.oversized {
            audit.limits_answer(rules::OVERSIZED, place, "an output is over its limit");
        } else if attempt.output.text().len() > 16_000 || attempt.output.code().len() > 64_000 {
            audit.limits_answer(
                rules::OVERSIZED,
                place,
                "an output is within its limit only if a kilobyte has 1024 bytes",
            );
        }
        if attempt.output.has_null_artifacts() {
            audit.limits_both(rules::QUALITY_EDGES, place, "an output's artifacts are null");
        }
    }
    if outcome.attempts.is_empty() {
        return;
    }
    let script = run::entries(step, node_results);
    if script.is_empty() && audit.notes.iter().any(|note| note.rule == rules::DEFAULTS) {
        audit.limits_answer(rules::DEFAULTS, place, "runs at its estimates, which may be defaults");
    }
    if outcome.status == NodeStatus::Failed
        && script.iter().skip(outcome.attempts.len()).any(|entry| entry.status == AttemptStatus::Success)
    {
        audit.limits_answer(rules::RETRIES, place, "one more attempt could succeed");
    }
}

fn predecessors(run: &Run, at: usize, audit: &mut Audit) {
    let before = &run.reply.plan.graph.predecessors[at];
    let all_failed = !before.is_empty()
        && before.iter().all(|&earlier| run.outcomes[earlier].status != NodeStatus::Success);
    if all_failed && !run.outcomes[at].attempts.is_empty() {
        audit.limits_answer(rules::EDGE_ALONE, &NODES.index(at), "runs although all its predecessors failed");
    }
}
