//! What the nodes of a plan do when they are called.

use serde_json::{Value, json};

use super::plan::{Sketch, StepSketch};
use crate::json::value::Object;
use crate::model::Level::{Open, Should};
use crate::model::choices::Choices;
use crate::model::samples::{neighbour, prose};
use crate::protocols::cswon::run::{MAX_CODE_BYTES, MAX_TEXT_BYTES};

/// `node_results` for a plan. If `final_output` is given, most or all nodes return it.
pub fn scripts(
    choices: &mut Choices,
    sketch: &Sketch,
    constraints: &Value,
    final_output: Option<&Value>,
) -> Value {
    let ceiling =
        (1.5 * sketch.total_cost()).min(constraints["max_budget_tao"].as_f64().unwrap_or(f64::INFINITY));
    // The last step's spending stops nothing, so the one that meets the ceiling is an earlier one.
    let overspender = choices
        .one_in("overspend", 4)
        .then(|| sketch.order()[choices.position("overspender", sketch.steps.len().max(2) - 1)]);
    let drift: &[f64] = if overspender.is_some() {
        &[1.0, 1.0, 0.5, 0.75]
    } else {
        &[1.0, 1.0, 1.0, 0.5, 0.75, 0.0, 1.125, 0.93]
    };
    let (calm, all_alike) = (
        choices.one_in("no failures", if final_output.is_some() { 2 } else { 4 }),
        !choices.rare_at("outputs differ", Should),
    );
    let (mut scripts, mut spent) = (Object::new(), 0.0);
    for at in sketch.order() {
        let step = &sketch.steps[at];
        if final_output.is_none() && choices.one_in("unscripted step", 8) {
            spent += step.cost;
            continue;
        }
        let cost = match overspender == Some(at) {
            true if choices.one_in("far over ceiling", 4) => ceiling * 2.0,
            true if choices.one_in("on ceiling", 2) => (ceiling - spent).max(0.0),
            true => neighbour(choices, ceiling - spent).max(0.0),
            false => step.cost * choices.pick("cost drift", drift),
        };
        let output = match final_output {
            Some(output) if all_alike || choices.one_in("final output", 2) => {
                with_every_field(output.clone())
            }
            _ => output(choices, step),
        };
        let mut script = if calm { Vec::new() } else { failures(choices, step, &output) };
        if script.len() <= step.retries.unwrap_or(0) || choices.rare_at("spare attempt", Should) {
            let latency = step
                .timeout
                .filter(|&limit| limit < 3.0 && choices.one_in("latency at timeout", 2))
                .unwrap_or(step.latency);
            if script.is_empty() || !choices.one_in("never succeeds", 4) {
                script.push(attempt(cost, latency, Some(output)));
                spent += cost;
            }
        }
        scripts.insert(step.id.into(), script.into());
    }
    scripts.into()
}

fn attempt(cost: f64, latency: f64, output: Option<Value>) -> Value {
    let mut attempt = json!({"status": if output.is_some() { "success" } else { "failed" }, "cost": cost, "latency_seconds": latency});
    if let Some(output) = output {
        attempt["output"] = output;
    }
    attempt
}

/// The attempts that come to nothing, before any that succeeds.
fn failures(choices: &mut Choices, step: &StepSketch, output: &Value) -> Vec<Value> {
    let retries = step.retries.unwrap_or(0);
    let count = match step.retries {
        Some(_) if !choices.one_in("usual failures", 3) => {
            choices.pick("failure count", &[1, retries, retries, retries + 1])
        }
        _ => usize::from(
            choices.rare("fails") && (step.timeout.is_some() || choices.one_in("fails without timeout", 3)),
        ),
    };
    let failure = |_| {
        let cost = if choices.rare_at("paid failure", Open) { step.cost } else { 0.0 };
        match step.timeout {
            Some(limit) if limit < 3.0 && choices.one_in("times out", 2) => attempt(
                cost,
                choices.pick("over timeout", &[limit.next_up(), limit + 0.001, limit * 2.0]),
                (!choices.one_in("late without output", 4)).then(|| output.clone()),
            ),
            _ if choices.rarely_at("oversized attempt", Should, 12) => {
                attempt(cost, step.latency, Some(sized_output(choices, 1)))
            }
            _ => attempt(cost, step.latency / 4.0, None),
        }
    };
    (0..count).map(failure).collect()
}

fn output(choices: &mut Choices, step: &StepSketch) -> Value {
    let text = match () {
        () if choices.rarely_at("output at limit", Should, 24) => return sized_output(choices, 0),
        () if choices.rarely_at("DataRef in output", Should, 4) => {
            format!("${{{}.output.artifacts.code}}", step.id)
        }
        () if choices.rarely("empty output", 4) => String::new(),
        () if choices.rare("prose output") => prose(choices),
        () => format!("result of {}", step.id),
    };
    match () {
        () if choices.rare_at("null artifacts", Open) => json!({"text": text, "artifacts": null}),
        () if choices.rarely_at("no artifacts", Should, 4) => json!({"text": text}),
        () => with_every_field(
            json!({"text": text, "artifacts": {"code": if choices.one_in("empty code", 4) { "" } else { "x = 1" }}}),
        ),
    }
}

/// Adds the metadata that generated DataRefs name.
fn with_every_field(mut output: Value) -> Value {
    if let Some(artifacts) = output.get_mut("artifacts").and_then(Value::as_object_mut) {
        artifacts
            .insert("metadata".into(), json!({"rank": 0, "name": "n", "tags": ["t"], "a": {"b": "deep"}}));
    }
    output
}

/// An output that is `over` bytes past one of its limits, in characters of any width.
fn sized_output(choices: &mut Choices, over: usize) -> Value {
    let unit = choices.pick("character width", &["a", "é", "😀"]);
    let filled = |limit: usize| unit.repeat(limit / unit.len()) + &"a".repeat(over);
    match choices.one_in("large code", 4) {
        true => json!({"text": "", "artifacts": {"code": filled(MAX_CODE_BYTES)}}),
        false => json!({"text": filled(MAX_TEXT_BYTES), "artifacts": {"code": ""}}),
    }
}
