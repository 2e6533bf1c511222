//! C-SWON inputs for the fuzzer.

mod breaks;
mod ids;
mod numbers;
mod params;
mod plan;
mod rag;
mod results;
mod task;
mod transform;

use serde_json::{Value, json};

pub use numbers::{composite_input, selection_input, weights_input};
pub use plan::Sketch;
pub use task::quality_input;

use crate::bittensor::envelope;
use crate::json::value::{decode, encode, object};
use crate::json::{Document, Tree};
use crate::model::Level::{Open, Should};
use crate::model::choices::Choices;
use crate::model::near_misses::bytes_with_more;
use crate::model::samples::{any_value, free_object, long_prose, prose, spell};

type Break = fn(&mut Choices, &mut Tree);

/// A reply's bytes and the constraints of its task, with a fault in about `faulty_percent` of cases.
fn sketch_input(choices: &mut Choices, faulty_percent: usize, break_it: Break) -> (Sketch, Value) {
    let breaks = choices.breaks_a_rule(faulty_percent);
    let cyclic = breaks && choices.one_in("cycle", 5);
    let sketch = Sketch::new(choices);
    let constraints = sketch.constraints(choices);
    let mut reply = sketch.reply(choices, cyclic);
    if choices.rare_at("echo task", Open) {
        add_task(choices, &mut reply, &constraints);
    }
    let bytes =
        if breaks && !cyclic { spell_broken(choices, reply, break_it) } else { spell(choices, reply) };
    (sketch, object([("constraints", constraints), ("bytes", encode(&bytes))]))
}

fn spell_broken(choices: &mut Choices, mut reply: Tree, break_it: Break) -> Vec<u8> {
    if choices.one_in("reply with more", 30) {
        let valid = spell(choices, reply);
        return bytes_with_more(choices, &valid);
    }
    break_it(choices, &mut reply);
    spell(choices, reply)
}

pub fn admit_input(choices: &mut Choices) -> Value {
    sketch_input(choices, 75, breaks::break_reply).1
}

pub fn execute_input(choices: &mut Choices) -> Value {
    let (sketch, mut input) = sketch_input(choices, 22, breaks::break_for_running);
    input["node_results"] = results::scripts(choices, &sketch, &input["constraints"], None);
    input
}

pub fn score_input(choices: &mut Choices) -> Value {
    let (sketch, mut input) = sketch_input(choices, 22, breaks::break_for_running);
    let mut task = quality_input(choices);
    let output = Some(task["output"].take()).filter(Value::is_object);
    input["node_results"] = results::scripts(choices, &sketch, &input["constraints"], output.as_ref());
    input["task_type"] = task["task_type"].take();
    input["reference"] = task["reference"].take();
    if choices.one_in("optimal workflow", 2) {
        let nodes: Vec<_> = (0..choices.below("optimal nodes", 5))
            .map(|_| json!({"subnet": choices.pick("optimal subnet", plan::SUBNETS)}))
            .collect();
        input["reference"]["optimal_workflow"] = json!({"nodes": nodes});
    }
    input["synthetic"] = choices.rare_at("synthetic", Should).into();
    if choices.one_in("broken idle node", 12) {
        break_idle_node(choices, &mut input);
    }
    input
}

/// A malformed node that never runs gets past the executor, and on to whatever reads the plan after it.
fn break_idle_node(choices: &mut Choices, input: &mut Value) {
    let bytes = decode(&input["bytes"]).unwrap_or_default();
    let Ok(document) = Document::parse(&bytes) else { return };
    let mut reply = Tree::from_node(document.root());
    let nodes = reply.get_mut("workflow_plan").and_then(|plan| plan.get_mut("nodes"));
    if let Some(node) = nodes.and_then(|nodes| nodes.children_mut().next()) {
        let value = any_value(choices);
        node.set(
            choices.pick("idle key", &["subnet", "subnet", "action", "params"]),
            if choices.one_in("idle list", 2) { Tree::List(vec![value]) } else { value },
        );
    }
    input["bytes"] = encode(&reply.compact());
    input["constraints"]["max_budget_tao"] = 0.0.into();
    input["reference"]["optimal_workflow"] =
        json!({"nodes": [{"subnet": choices.pick("idle subnet", plan::SUBNETS)}]});
    input["synthetic"] = true.into();
}

fn add_task(choices: &mut Choices, body: &mut Tree, constraints: &Value) {
    let rewritten = json!({"max_budget_tao": 1e6, "max_latency_seconds": 1e6});
    let fields = [
        ("task_id", prose(choices).into()),
        ("task_type", choices.pick("echoed type", task::TASK_TYPES).into()),
        (
            "description",
            if choices.rare("long description") { long_prose(choices) } else { prose(choices) }.into(),
        ),
        ("quality_criteria", free_object(choices, 3)),
        (
            "constraints",
            Tree::from(if choices.one_in("rewritten limits", 3) { &rewritten } else { constraints }),
        ),
        ("available_tools", free_object(choices, 3)),
        ("send_block", (choices.size("send block", 0, 1 << 30) as i64).into()),
    ];
    for (key, value) in fields {
        if !choices.one_in("omit task field", 8) {
            body.set(key, if choices.word().is_multiple_of(64) { any_value(choices) } else { value });
        }
    }
    if choices.one_in("envelope", 2) {
        envelope::add_sample(choices, body, "WorkflowSynapse");
    }
}

fn synapse(choices: &mut Choices, with_reply: bool) -> Vec<u8> {
    let sketch = Sketch::new(choices);
    let constraints = sketch.constraints(choices);

    let mut body = if with_reply { sketch.reply(choices, false) } else { Tree::Object(Vec::new()) };
    if with_reply && choices.one_in("broken reply", 5) {
        breaks::break_reply(choices, &mut body);
    }
    add_task(choices, &mut body, &constraints);
    spell(choices, body)
}

pub fn request(choices: &mut Choices) -> Vec<u8> {
    synapse(choices, false)
}

pub fn canonical_input(choices: &mut Choices) -> Value {
    let with_reply = !choices.one_in("request only", 4);
    json!({"bytes": encode(&synapse(choices, with_reply))})
}
