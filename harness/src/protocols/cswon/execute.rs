//! `cswon.execute`: admit a reply, run its plan, and report what happened.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::constants::Constants;
use super::levels::RunLevels;
use super::run::{NodeStatus, Run};
use super::summation::Summing;
use super::task::{Constraints, NodeResults};
use super::{CORE, adapt, admit, dataref, generate, levels, rules, synapse};
use crate::json::value::{Object, float_value, same};
use crate::model::choices::Choices;
use crate::model::compare::compare_terms;
use crate::model::rule::weakest;
use crate::model::schema::Base64;
use crate::model::{Audit, Definition, Deviation, Level, ProfileRole};

pub struct Execute<'c>(pub &'c Constants);

#[derive(Deserialize, JsonSchema)]
pub struct ExecuteInput {
    pub constraints: Constraints,
    pub bytes: Base64,
    pub node_results: NodeResults,
}

#[derive(Serialize, JsonSchema)]
pub struct ExecuteAnswer {
    steps_completed: i64,
    total_steps: i64,
    actual_cost: f64,
    unplanned_retries: i64,
    timeouts: i64,
    hard_failures: i64,
    budget_aborted: bool,
    final_output: Value,
    latency_seconds: Option<f64>,
    node_status: Option<BTreeMap<String, String>>,
    attempts: Option<BTreeMap<String, i64>>,
    resolved_params: Option<Object>,
}

impl Definition for Execute<'_> {
    type Input = ExecuteInput;
    type Answer = ExecuteAnswer;
    const NAME: &'static str = "cswon.execute";
    const SUMMARY: &'static str =
        "Admit a reply and run its plan against the scripted attempts of `node_results`.";
    const ROLE: ProfileRole = CORE;
    const WEIGHT: usize = 18;

    fn audit(&self, input: &ExecuteInput) -> Audit {
        with_run(self.0, input, expect)
    }

    fn review(&self, input: &ExecuteInput, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        let mut deviations = compare_terms(audit, answer, Some(rules::BIT_EXACT));
        with_run(self.0, input, |run, levels, _| {
            for deviation in &mut deviations {
                explain(deviation, &answer[deviation.key], run, levels);
            }
            regroup(run, &mut deviations);
        });
        deviations
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::execute_input(choices)
    }

    fn adapt(&self, input: &mut Value) {
        adapt::version(self.0, input);
    }
}

/// Plans that insert more text than this would slow a plain implementation, and its adapter, down.
const HEAVY_RESOLVED_BYTES: usize = 256 * 1024;

/// Audits the reply and its run, then calls `go_on` if the run is defined.
pub fn with_run(
    constants: &Constants,
    input: &ExecuteInput,
    go_on: impl FnOnce(&Run, &RunLevels, &mut Audit),
) -> Audit {
    admit::with_reply(constants, &input.constraints, &input.bytes, |reply, audit| {
        if levels::results_are_usable(&input.node_results, audit) {
            let run = Run::new(reply, &input.constraints, &input.node_results);
            let levels = levels::assess(&run, &input.constraints, &input.node_results, audit);
            go_on(&run, &levels, audit);
        }
    })
}

fn expect(run: &Run, levels: &RunLevels, audit: &mut Audit) {
    let flow = |rule| weakest(rule, levels.flow);
    let failed = || run.outcomes.iter().filter(|outcome| outcome.status == NodeStatus::Failed);
    let by_reference = failed().any(|outcome| outcome.attempts.is_empty());
    let counts = flow(if by_reference { rules::DATAREF_FAILURE } else { rules::COUNTS });
    let by_id = |value: &dyn Fn(&super::run::NodeResult) -> Value| -> Object {
        run.in_order().map(|(step, outcome)| (step.id.to_string(), value(outcome))).collect()
    };
    let total_rule = weakest(
        rules::COUNTS,
        audit.loosened_by().filter(|&rule| [rules::SPELLING, rules::MAX_NODES].contains(&rule)),
    );
    audit.expect("total_steps", run.outcomes.len(), total_rule);
    audit.expect("timeouts", run.timeouts(), levels.timeouts);
    audit.expect("budget_aborted", run.count(NodeStatus::BudgetAbort) > 0, flow(rules::CEILING));
    audit.expect("hard_failures", failed().count(), counts);
    audit.expect("steps_completed", run.count(NodeStatus::Success), counts);
    audit.expect("node_status", by_id(&|outcome| outcome.status.name().into()), counts);
    audit.expect("actual_cost", float_value(run.cost(Summing::Plain)), flow(rules::COST_SUM));
    if let Some(resolved) = resolved_params(run, audit) {
        audit.expect("resolved_params", resolved, flow(rules::DATAREF));
    }
    audit.expect(
        "attempts",
        by_id(&|outcome| outcome.attempts.len().into()),
        weakest(rules::COUNTS, levels.attempts),
    );
    audit.expect("unplanned_retries", 0, weakest(rules::COUNTS, levels.attempts));
    audit.expect(
        "final_output",
        run.final_output().map(|output| output.json.clone()),
        flow(rules::FINAL_OUTPUT),
    );
    audit
        .expect("latency_seconds", float_value(run.latency(Summing::Plain)), flow(rules::LATENCY_SUM))
        .varies = true;
    audit.exercises.extend(run.tiers.iter().any(|tier| tier.len() > 1).then_some(rules::TIERS));
}

fn resolved_params(run: &Run, audit: &mut Audit) -> Option<Object> {
    let mut inserted = 0;
    let attempted = run.tiers.iter().flatten().filter(|&&at| !run.outcomes[at].attempts.is_empty());
    let resolve = |&at: &usize| {
        let step = &run.reply.plan.steps[at];
        let mut params =
            step.params.map_or(Some(Object::new().into()), |params| params.to_value(synapse::MAX_DEPTH))?;
        dataref::resolve(&mut params, &|found| run.value_of(at, found), &mut inserted)?;
        Some((step.id.to_string(), params))
    };
    let resolved: Option<Object> = attempted.map(resolve).collect();
    audit.heavy |= inserted > HEAVY_RESOLVED_BYTES;
    resolved
}

/// Charges a deviation to the rule that explains the value given better than the term's own.
fn explain(deviation: &mut Deviation, given: &Value, run: &Run, levels: &RunLevels) {
    let is_below = |least: f64| given.as_f64().is_some_and(|number| number < least);
    match deviation.key {
        "timeouts" if is_below(levels.sure_timeouts as f64) => deviation.blame(rules::TIMEOUTS),
        // Under no reading do costs add up to less than nothing, and the next stage refuses it.
        "actual_cost" if is_below(0.0) => deviation.blame(rules::COST_SUM),
        "final_output" if deviation.rule == rules::FINAL_OUTPUT && is_from_same_tier(run, given) => {
            deviation.blame(rules::TIERS);
            deviation.set_cause("another order within the tier");
        }
        _ => {}
    }
}

fn is_from_same_tier(run: &Run, output: &Value) -> bool {
    let successes =
        |tier: &Vec<usize>| tier.iter().filter_map(|&at| run.outcomes[at].success()).collect::<Vec<_>>();
    let last = run.tiers.iter().rev().map(successes).find(|attempts| !attempts.is_empty());
    last.into_iter().flatten().any(|attempt| same(&attempt.output.json, output))
}

/// Charges what is loosely bound to its real cause.
pub fn regroup(run: &Run, deviations: &mut [Deviation]) {
    // A point that is our reading is one cause, in whichever term it shows first.
    deviations
        .iter_mut()
        .filter(|deviation| deviation.level < Level::Must)
        .for_each(|deviation| deviation.path = "$".into());
    let summed = ["actual_cost", "latency_seconds", "cost", "latency", "composite"];
    for deviation in deviations
        .iter_mut()
        .filter(|deviation| deviation.rule == rules::BIT_EXACT && summed.contains(&deviation.key))
    {
        if run.depends_on_summing() {
            deviation.blame(rules::COMPENSATED);
            deviation.set_cause("a compensated sum");
        }
    }
}
