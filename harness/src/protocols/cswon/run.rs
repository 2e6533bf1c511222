//! Runs an admitted plan against scripted attempts.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::admit::WorkflowReply;
use super::dataref;
use super::dataref::DataRef;
use super::plan::PlanStep;
use super::summation::Summing;
use super::task::{AttemptStatus, Limits, NodeOutput, NodeResults, ScriptedAttempt};

pub const MAX_TEXT_BYTES: usize = 16 * 1024;
pub const MAX_CODE_BYTES: usize = 64 * 1024;

static EMPTY_OUTPUT: LazyLock<NodeOutput> =
    LazyLock::new(|| NodeOutput::deserialize(json!({"text": ""})).expect("this is an output"));

#[derive(Clone, Copy)]
pub struct Attempt<'v> {
    pub reported_success: bool,
    pub cost: f64,
    pub latency: f64,
    pub output: &'v NodeOutput,
    pub timed_out: bool,
    pub oversized: bool,
}

impl Attempt<'_> {
    pub fn succeeded(&self) -> bool {
        self.reported_success && !self.timed_out && !self.oversized
    }
}

/// What a step's attempts would be, in order. The last one repeats.
pub fn script<'v>(step: &PlanStep, node_results: &'v NodeResults) -> Vec<Attempt<'v>> {
    let attempt = |reported_success, cost, latency, output: &'v NodeOutput| Attempt {
        reported_success,
        cost,
        latency,
        output,
        timed_out: step.timeout.is_some_and(|limit| latency > limit),
        oversized: is_oversized(output),
    };
    let scripted = |entry: &'v ScriptedAttempt| {
        let output = entry.output.as_ref().unwrap_or(&EMPTY_OUTPUT);
        attempt(entry.status == AttemptStatus::Success, entry.cost, entry.latency_seconds, output)
    };
    match entries(step, node_results) {
        [] => vec![attempt(true, step.estimated_cost, step.estimated_latency, &EMPTY_OUTPUT)],
        entries => entries.iter().map(scripted).collect(),
    }
}

/// Empty for a step with no script, which succeeds at its estimates.
pub fn entries<'v>(step: &PlanStep, node_results: &'v NodeResults) -> &'v [ScriptedAttempt] {
    node_results.get(&*step.id).map_or(&[], |script| &script.0)
}

pub fn is_oversized(output: &NodeOutput) -> bool {
    output.text().len() > MAX_TEXT_BYTES || output.code().len() > MAX_CODE_BYTES
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeStatus {
    Success,
    Failed,
    BudgetAbort,
}

impl NodeStatus {
    pub fn name(self) -> &'static str {
        match self {
            NodeStatus::Success => "success",
            NodeStatus::Failed => "failed",
            NodeStatus::BudgetAbort => "budget_abort",
        }
    }
}

#[derive(Clone)]
pub struct NodeResult<'v> {
    pub status: NodeStatus,
    pub attempts: Vec<Attempt<'v>>,
    pub spent_before: f64,
}

impl<'v> NodeResult<'v> {
    pub fn success(&self) -> Option<&Attempt<'v>> {
        self.attempts.last().filter(|_| self.status == NodeStatus::Success)
    }
}

pub struct Run<'r, 'v> {
    pub reply: &'r WorkflowReply<'r>,
    pub ceiling: f64,
    /// Steps by tier, each tier in id order.
    pub tiers: Vec<Vec<usize>>,
    /// By step.
    pub outcomes: Vec<NodeResult<'v>>,
}

impl<'r, 'v> Run<'r, 'v> {
    pub fn new(reply: &'r WorkflowReply<'r>, limits: &Limits, node_results: &'v NodeResults) -> Self {
        let (steps, tier_of) = (&reply.plan.steps, &reply.plan.graph.tier_of);
        let mut order: Vec<usize> = (0..steps.len()).collect();
        order.sort_by_key(|&at| (tier_of[at], &steps[at].id));
        let mut run = Run {
            reply,
            ceiling: (1.5 * reply.total_estimated_cost).min(limits.max_budget_tao.unwrap_or(f64::INFINITY)),
            tiers: order.chunk_by(|&a, &b| tier_of[a] == tier_of[b]).map(<[usize]>::to_vec).collect(),
            outcomes: vec![
                NodeResult {
                    status: NodeStatus::BudgetAbort,
                    attempts: Vec::new(),
                    spent_before: 0.0
                };
                steps.len()
            ],
        };
        let mut spent = 0.0;
        for at in order {
            run.outcomes[at].spent_before = spent;
            if spent < run.ceiling {
                run.try_step(at, node_results);
                spent += run.outcomes[at].success().map_or(0.0, |attempt| attempt.cost);
            }
        }
        run
    }

    fn try_step(&mut self, at: usize, node_results: &'v NodeResults) {
        let step = &self.reply.plan.steps[at];
        let mut resolves = true;
        if let Some(params) = step.params {
            dataref::each_string(params, &mut |text| {
                resolves &= dataref::find_all(text).all(|found| self.value_of(at, &found).is_some())
            });
        }
        let script = script(step, node_results);
        let outcome = &mut self.outcomes[at];
        outcome.status = NodeStatus::Failed;
        for number in (0..=step.retry_count).filter(|_| resolves) {
            if outcome.attempts.push_mut(script[number.min(script.len() - 1)]).succeeded() {
                outcome.status = NodeStatus::Success;
                break;
            }
        }
    }

    pub fn step_named(&self, id: &str) -> Option<usize> {
        self.reply.plan.steps.iter().position(|step| step.id == id)
    }

    /// What a DataRef in step `at` stands for.
    pub fn value_of(&self, at: usize, found: &DataRef) -> Option<&'v Value> {
        let tier_of = &self.reply.plan.graph.tier_of;
        let source = self.step_named(found.node).filter(|&source| tier_of[source] < tier_of[at])?;
        found.look_up(&self.outcomes[source].success()?.output.json)
    }

    pub fn in_order(&self) -> impl Iterator<Item = (&PlanStep<'r>, &NodeResult<'v>)> {
        self.tiers.iter().flatten().map(|&at| (&self.reply.plan.steps[at], &self.outcomes[at]))
    }

    pub fn count(&self, status: NodeStatus) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    pub fn timeouts(&self) -> usize {
        self.outcomes.iter().flat_map(|outcome| &outcome.attempts).filter(|attempt| attempt.timed_out).count()
    }

    pub fn cost(&self, summing: Summing) -> f64 {
        summing.sum(self.in_order().filter_map(|(_, outcome)| Some(outcome.success()?.cost)))
    }

    pub fn completion(&self) -> f64 {
        self.count(NodeStatus::Success) as f64 / self.outcomes.len() as f64
    }

    pub fn latency(&self, summing: Summing) -> f64 {
        let slowest =
            |tier: &Vec<usize>| tier.iter().map(|&at| self.step_latency(at, summing)).fold(0.0, f64::max);
        summing.sum(self.tiers.iter().map(slowest))
    }

    pub fn step_latency(&self, at: usize, summing: Summing) -> f64 {
        let limit = self.reply.plan.steps[at].timeout.unwrap_or(f64::INFINITY);
        summing.sum(self.outcomes[at].attempts.iter().map(|attempt| attempt.latency.min(limit)))
    }

    /// Whether compensated summing gives another cost or latency.
    pub fn depends_on_summing(&self) -> bool {
        let totals = |summing| (self.cost(summing), self.latency(summing));
        Summing::COMPENSATED.into_iter().any(|summing| totals(summing) != totals(Summing::Plain))
    }

    pub fn final_output(&self) -> Option<&'v NodeOutput> {
        let last = self.tiers.iter().rev().flatten().find_map(|&at| self.outcomes[at].success());
        last.map(|attempt| attempt.output)
    }
}
