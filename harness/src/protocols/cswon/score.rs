//! `cswon.score`: one reply, all the way from bytes to score.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::composite::RestsOn;
use super::constants::{Constants, GATE};
use super::formula::{self, Measures, Terms};
use super::levels::RunLevels;
use super::run::{NodeStatus, Run};
use super::summation::Summing;
use super::task::{Limits, Reference, Workflow};
use super::{CORE, adapt, composite, execute, generate, quality, rules};
use crate::json::value::{Object, as_float};
use crate::model::choices::Choices;
use crate::model::compare::{TOLERANCE, close};
use crate::model::rule::weakest;
use crate::model::{Audit, Definition, Deviation, Level, ProfileRole};

const DEFAULT_BUDGET: f64 = 1.0;
const DEFAULT_LATENCY: f64 = 30.0;

pub struct CswonScore<'c>(pub &'c Constants);

#[derive(Deserialize, JsonSchema)]
pub struct CswonScoreInput {
    #[serde(flatten)]
    pub run: execute::ExecuteInput,
    pub task_type: String,
    pub reference: Reference,
    pub synthetic: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CswonScoreAnswer {
    #[serde(flatten)]
    terms: Terms,
    quality: Option<f64>,
}

impl Definition for CswonScore<'_> {
    type Input = CswonScoreInput;
    type Answer = CswonScoreAnswer;
    const NAME: &'static str = "cswon.score";
    const SUMMARY: &'static str = "Admit a reply, run its plan, judge its final output and score it.";
    const ROLE: ProfileRole = CORE;
    const WEIGHT: usize = 10;

    fn audit(&self, input: &CswonScoreInput) -> Audit {
        let mut audit = execute::with_run(self.0, &input.run, |run, levels, audit| {
            self.expect(input, run, levels, audit)
        });
        audit.exercises.push(rules::RANGE);
        audit
    }

    fn review(&self, input: &CswonScoreInput, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        let mut deviations = composite::review(self.0, audit, answer);
        let is_loose = deviations.iter().any(|deviation| deviation.level < Level::Must);
        if let Some(given) = composite::terms_in(answer).filter(|_| is_loose) {
            execute::with_run(self.0, &input.run, |run, levels, _| {
                execute::regroup(run, &mut deviations);
                if has_another_default_limit(&input.run.constraints, run, given.latency) {
                    let of_latency = deviations.iter_mut().filter(|it| it.rule == rules::LATENCY_SUM);
                    of_latency.for_each(|deviation| deviation.blame(rules::LIMITS));
                }
                if audit.breach().is_none() {
                    deviations.extend(self.inconsistency(input, run, levels, given, answer));
                }
            });
        }
        composite::name_outdated(self.0, answer, &mut deviations, |old| CswonScore(old).audit(input));
        deviations
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::score_input(choices)
    }

    fn adapt(&self, input: &mut Value) {
        adapt::version(self.0, input);
        if self.0.gate != GATE
            && let Ok(typed) = CswonScoreInput::deserialize(&*input)
            && let Some(success) = self.audit(&typed).term("success").and_then(|term| term.value.as_f64())
        {
            adapt::final_output(self.0, success, input);
        }
    }
}

pub fn measures(run: &Run, limits: &Limits, quality: f64) -> Measures {
    Measures {
        output_quality: quality,
        completion_ratio: run.completion(),
        actual_cost: run.cost(Summing::Plain),
        max_budget: limits.max_budget_tao.unwrap_or(DEFAULT_BUDGET),
        actual_latency: run.latency(Summing::Plain),
        max_latency: limits.max_latency_seconds.unwrap_or(DEFAULT_LATENCY),
        unplanned_retries: 0,
        timeouts: run.timeouts() as i64,
        hard_failures: run.count(NodeStatus::Failed) as i64,
        budget_aborted: run.count(NodeStatus::BudgetAbort) > 0,
    }
}

/// The share of the workflow's subnets that the plan uses too.
pub fn overlap(run: &Run, optimal: &Workflow) -> f64 {
    let wanted: HashSet<&str> = optimal.nodes.iter().map(|node| node.subnet.as_str()).collect();
    let is_used = |subnet: &&&str| run.reply.plan.steps.iter().any(|step| step.subnet == **subnet);
    wanted.iter().filter(is_used).count() as f64 / wanted.len().max(1) as f64
}

impl CswonScore<'_> {
    fn expect(&self, input: &CswonScoreInput, run: &Run, levels: &RunLevels, audit: &mut Audit) {
        let (limits, output) = (&input.run.constraints, run.final_output());
        let (mut quality, quality_rule) = quality::assess(&input.task_type, output, &input.reference, audit);
        if let Some(optimal) = input.reference.optimal_workflow.as_ref().filter(|_| input.synthetic) {
            quality = 0.5 * quality + 0.5 * overlap(run, optimal);
        }

        if quality_rule.level == Level::Should {
            audit.limits_acceptance(quality_rule, "$.reference", "how the output is judged is our reading");
        }
        if !limits.max_latency_seconds.is_some_and(|limit| limit > 0.0) {
            audit.limits_acceptance(rules::LIMITS, "$.constraints", "no positive max_latency_seconds");
        }
        // Which output is final is our reading, unless every step gave the same one.
        let is_one_output = run.outcomes.iter().all(|outcome| {
            outcome.success().zip(output).is_some_and(|(attempt, output)| attempt.output.json == output.json)
        });
        let points = [
            input.synthetic.then_some(rules::SYNTHETIC),
            levels.flow,
            Some(quality_rule),
            (!is_one_output).then_some(rules::FINAL_OUTPUT),
        ];
        let quality_rule = points.into_iter().flatten().min_by_key(|rule| rule.level).unwrap_or(quality_rule);
        audit.expect("quality", quality, quality_rule);

        let rests_on = RestsOn {
            success: Some(quality_rule),
            latency: Some(rules::LATENCY_SUM),
            failures: Some(weakest(levels.timeouts, levels.attempts)),
            inexact: true,
        };
        composite::expect(self.0, &measures(run, limits, quality), &rests_on, audit);
    }

    /// Whichever output an implementation judged, and however, the formulas bind what follows from its own quality.
    fn inconsistency(
        &self,
        input: &CswonScoreInput,
        run: &Run,
        levels: &RunLevels,
        Terms { success, cost, reliability, .. }: Terms,
        answer: &Object,
    ) -> Option<Deviation> {
        let broken = |key, rule, due: String| {
            Some(Deviation::new(key, rule, format!("$.{key} is {}, {due}", answer[key])))
        };
        let most_reliability = formula::reliability(&self.0.penalties, 0, levels.sure_timeouts as i64, 0);
        if reliability > most_reliability + TOLERANCE {
            return broken("reliability", rules::RELIABILITY, "although an attempt timed out".into());
        } else if levels.flow.is_some() || input.synthetic {
            return None;
        }
        let (limits, completion) = (&input.run.constraints, run.completion());
        let due_cost = formula::share_unused(run.cost(Summing::Plain), limits.max_budget_tao?);
        let is_cost_due = success > self.0.gate + 2.0 * TOLERANCE
            && limits.max_latency_seconds.is_some_and(|limit| limit > 0.0)
            && run.count(NodeStatus::BudgetAbort) == 0;
        if let Some(quality) = answer.get("quality").and_then(as_float)
            && (success - quality * completion).abs() > 2.0 * TOLERANCE
        {
            let due = format!("not its quality {quality:?} times the completion {completion:?}");
            broken("success", rules::SUCCESS, due)
        } else if success > completion + TOLERANCE {
            broken("success", rules::SUCCESS, format!("above the completion {completion:?}"))
        } else if is_cost_due && !close(cost, due_cost) {
            broken("cost", rules::COST, format!("expected {due_cost:?} at a success of {success:?}"))
        } else {
            None
        }
    }
}

/// With no limit given, a latency term that fits some whole number of seconds was not read off a clock.
fn has_another_default_limit(limits: &Limits, run: &Run, latency_term: f64) -> bool {
    let implied = run.latency(Summing::Plain) / (1.0 - latency_term);
    limits.max_latency_seconds.is_none() && implied < 1e4 && (implied - implied.round()).abs() < 1e-6
}
