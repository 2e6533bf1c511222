//! C-SWON over the network: how a round's replies are scored, and its weights set.

use serde::Deserialize;
use serde_json::{Value, json};

use super::composite::BLENDED;
use super::score::{self, CswonScore};
use super::synapse::VALIDATOR_FIELDS;
use super::task::Task;
use super::{Constants, generate, history, mock, rules, synapse};
use crate::bittensor::{SynapseClass, envelope, rules as wire};
use crate::json::value::{Object, decode, encode};
use crate::json::{Document, Tree};
use crate::model::choices::Choices;
use crate::model::compare::TOLERANCE;
use crate::model::operation::unreadable;
use crate::model::{Definition, Deviation, Level, Shape};
use crate::subnet::{Assessment, Subnet};

pub fn subnet(constants: &'static Constants) -> Subnet {
    Subnet {
        protocol: "cswon",
        synapse: SynapseClass {
            name: "WorkflowSynapse",
            hashed_texts: synapse::hashed_texts,
            tampering: None,
            generate_request: generate::request,
        },
        round_op: "cswon.round",
        miner_op: "cswon.miner",
        has_own_formula: false,
        history_rules: vec![rules::MISSED_ROUND],
        task: Shape::of::<Task>(),
        timeout_seconds: 9.0,
        sample_tasks: Box::new(mock::sample_tasks),
        inputs,
        task_at: |task, _| task.clone(),
        fields: super::synapse::FIELDS,
        may_abstain: false,
        stamp: "send_block",
        restamped: &["send_block"],
        secret: Some("reference"),
        outputs: &[
            "miner_uid",
            "scoring_version",
            "workflow_plan",
            "total_estimated_cost",
            "total_estimated_latency",
            "confidence",
            "reasoning",
        ],
        uid_field: Some("miner_uid"),
        placeholders: &[],
        example: None,
        answer: Box::new(|request, context| mock::answer(constants, request, context)),
        behaviours: super::behaviours::BEHAVIOURS,
        strategies: super::strategies::parts(constants),
        assess: Box::new(|task, body| assess(constants, task, body)),
        review_score: Box::new(|assessment, given| review_score(constants, assessment, given)),
        weights: Box::new(|histories| history::weights(constants, histories)),
        review_weights: Box::new(|rounds, given| history::review_weights(constants, rounds, given)),
        vary_task: Box::new(mock::vary_task),
        generate: Box::new(|choices| generated(constants, choices)),
    }
}

/// With no task, each field is at its default.
fn inputs(task: &Value, block: i64) -> Value {
    let mut inputs = json!({
        "task_id": "", "task_type": "", "description": "", "quality_criteria": {}, "constraints": {},
        "available_tools": {}, "send_block": block,
    });
    for (key, _) in VALIDATOR_FIELDS.into_iter().filter(|(key, _)| *key != "send_block") {
        if let Some(value) = task.get(key) {
            inputs[key] = value.clone();
        }
    }
    inputs
}

/// Every reply echoes the envelope and the task, and the round has its own rules for those.
fn miner_fields(body: &[u8]) -> Vec<u8> {
    let Some(document) = Document::parse(body).ok().filter(|document| !document.has_byte_order_mark) else {
        return body.into();
    };
    let mut reply = Tree::verbatim(document.root());
    envelope::KEYS.into_iter().chain(VALIDATOR_FIELDS.map(|field| field.0)).for_each(|key| reply.remove(key));
    reply.compact()
}

/// The input of `cswon.score` for a reply to a task.
pub fn score_input(task: &Value, body: &[u8]) -> Value {
    json!({
        "constraints": task["constraints"], "bytes": encode(&miner_fields(body)),
        "node_results": task["node_results"], "task_type": task["task_type"], "reference": task["reference"],
        "synthetic": false,
    })
}

fn assess(constants: &Constants, task: &Value, body: &[u8]) -> Assessment {
    let input = score_input(task, body);
    let audit = score::CswonScoreInput::deserialize(&input)
        .map_or_else(unreadable, |input| CswonScore(constants).audit(&input));
    Assessment { score: audit.term("composite").and_then(|term| term.value.as_f64()), input, audit }
}

fn review_score(
    constants: &Constants,
    Assessment { input, audit, score: due }: &Assessment,
    given: f64,
) -> Option<Deviation> {
    if !(0.0..=constants.blend.highest_score()).contains(&given) {
        return Some(Deviation::new("rounds", rules::RANGE, format!("scores {given:?}, outside [0, 1]")));
    }
    let due = due.filter(|&due| due != given)?;
    let mut answer: Object = audit.terms.iter().map(|term| (term.key.into(), term.value.clone())).collect();
    answer.insert("composite".into(), given.into());
    let input = score::CswonScoreInput::deserialize(input).ok()?;
    let mut deviation = CswonScore(constants).review(&input, audit, &answer).into_iter().next()?;
    (deviation.message, deviation.likely_cause) = (format!("scores {given:?}, expected {due:?}"), None);
    // Each term that no MUST fixes may be anything from 0 to 1.
    let firm = |key| audit.term(key).filter(|term| term.rule.level == Level::Must)?.value.as_f64();
    let bound = |loose: f64| constants.blend.of(BLENDED.map(|key| firm(key).unwrap_or(loose)));
    if !(bound(0.0) - TOLERANCE..=bound(1.0) + TOLERANCE).contains(&given) {
        deviation.blame(wire::OWN_SCORE);
    }
    Some(deviation)
}

fn generated(constants: &Constants, choices: &mut Choices) -> (Value, Vec<u8>) {
    let (mut input, mut task) = (generate::score_input(choices), mock::sample_tasks().swap_remove(0).1);
    CswonScore(constants).adapt(&mut input);
    for key in ["task_type", "constraints", "reference", "node_results"] {
        task[key] = input[key].clone();
    }
    (task, decode(&input["bytes"]).unwrap_or_default())
}
