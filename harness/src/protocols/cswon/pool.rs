//! A team's task, as C-SWON's `benchmarks/v1.json` holds it: what is wrong with it, and how to test with it.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::quality::{self, Quality, TASK_TYPES, pattern};
use super::run::is_oversized;
use super::score::CswonScore;
use super::select::STATUSES;
use super::task::{Criterion, NodeOutput, Task};
use super::{Constants, mock, round, rules};
use crate::model::{Audit, Definition, Shape, ShapeError, Side};
use crate::subnet::MinerContext;
use crate::subnet::pool::{OwnTask, TaskCall};
use crate::text::{excerpt, suggestion};

static SHAPE: LazyLock<Shape> = LazyLock::new(Shape::of::<Task>);

pub fn read(written: Value) -> Result<OwnTask, ShapeError> {
    let mut task = json!({
        "description": "", "quality_criteria": {}, "constraints": {}, "available_tools": {}, "node_results": {},
    });
    for key in SHAPE.keys().filter(|key| !written[key].is_null()) {
        task[key] = written[key].clone();
    }
    SHAPE.check(&task, Side::Input)?;
    let typed = typed(&task);

    let mut warnings = limit_warnings(&typed);
    warnings.extend(reference_warnings(&typed, &best_output(&typed)));
    let status = written["status"].as_str().unwrap_or("active");
    if !STATUSES.contains(&status) {
        warnings.push(format!(
            "its status `{}` is unknown{}",
            excerpt(status, 40),
            suggestion(status, STATUSES)
        ));
    }
    Ok(OwnTask {
        protocol: "cswon",
        id: typed.task_id,
        sample: typed.task_type,
        is_playable: status == "active" && warnings.is_empty(),
        calls: &CALLS,
        with_answers: with_scripts,
        written,
        task,
        warnings,
    })
}

fn typed(task: &Value) -> Task {
    Task::deserialize(task).expect("it was checked against the shape that is derived from this type")
}

fn with_scripts(task: &Value) -> Value {
    let (limits, mut task) = (typed(task).constraints, task.clone());
    let limit = |given: Option<f64>, usual| given.filter(|limit| *limit > 0.0).unwrap_or(usual);
    let budget = limit(limits.max_budget_tao, mock::BUDGET);
    let latency_limit = limit(limits.max_latency_seconds, mock::LATENCY_LIMIT);
    task["node_results"] = mock::scripts(&mock_output(&task), budget, latency_limit);
    task
}

/// The best output, unless a node may not return so much.
fn mock_output(task: &Value) -> Value {
    let best = best_output(&typed(task));
    if NodeOutput::deserialize(&best).is_ok_and(|best| is_oversized(&best)) {
        json!({"text": ""})
    } else {
        best
    }
}

/// An output that should earn full marks: the task's own answer, or one made from what it looks for.
fn best_output(task: &Task) -> Value {
    let reference = &task.reference;
    let answer = reference.reference_answer.clone();
    match task.task_type.as_str() {
        "code" => {
            let code = answer.or_else(|| Some(reference.expected_patterns.as_ref()?.join("\n")));
            json!({"text": "", "artifacts": {"code": code.unwrap_or_default()}})
        }
        "agent" => json!({"text": answer.unwrap_or_else(|| text_that_meets(&reference.goal_checklist))}),
        "data_transform" => match &reference.expected_output {
            Value::String(text) => json!({"text": text}),
            value => json!({"text": value.to_string()}),
        },
        _ => json!({"text": answer.unwrap_or_default()}),
    }
}

fn text_that_meets(checklist: &[Criterion]) -> String {
    let of_kind = |kind| checklist.iter().filter(move |criterion: &&Criterion| criterion.kind() == kind);
    let words = of_kind("keyword").map(|criterion| criterion.word().to_owned());
    let text =
        Vec::from_iter(of_kind("regex").map(|it| pattern::example(&it.pattern)).chain(words)).join(" ");
    let object: Value = of_kind("json_key").map(|criterion| (criterion.word(), text.as_str())).collect();
    if object == json!({}) { text } else { object.to_string() }
}

/// Every plan calls at least one allowed subnet, at about the cost and time that the task itself gives for it.
fn limit_warnings(task: &Task) -> Vec<String> {
    let limits = &task.constraints;
    let allowed = limits.allowed_subnets.as_deref().unwrap_or_default();
    let names: Vec<&String> =
        if allowed.is_empty() { task.available_tools.keys().collect() } else { allowed.iter().collect() };
    let least = |hint: &str| {
        let each = names.iter().map(|name| task.available_tools.get(*name)?[hint].as_f64());
        each.collect::<Option<Vec<f64>>>()?.into_iter().reduce(f64::min)
    };
    let warning = |key: &str, limit: Option<f64>, hint: &str| match (limit?, least(hint)) {
        (limit, _) if limit <= 0.0 => Some(format!("no plan can meet its {key} of {limit}")),
        (limit, Some(least)) if least > limit => Some(format!(
            "no plan can meet its {key} of {limit}: the lowest {hint} of a subnet that it allows is {least}"
        )),
        _ => None,
    };
    let budget = warning("max_budget_tao", limits.max_budget_tao, "avg_cost");
    budget
        .into_iter()
        .chain(warning("max_latency_seconds", limits.max_latency_seconds, "avg_latency"))
        .collect()
}

fn reference_warnings(task: &Task, best: &Value) -> Vec<String> {
    let (kind, reference) = (task.task_type.as_str(), &task.reference);
    let missing = match kind {
        "rag" if reference.reference_answer.is_none() => Some("reference_answer"),
        "code" if reference.expected_patterns.as_ref().is_none_or(Vec::is_empty) => Some("expected_patterns"),
        "agent" if reference.goal_checklist.is_empty() => Some("goal_checklist"),
        "data_transform" if reference.expected_output.is_null() => Some("expected_output"),
        _ => None,
    };
    if !TASK_TYPES.contains(&kind) {
        let hint = suggestion(kind, TASK_TYPES);
        return vec![format!(
            "its task_type `{}` is unknown, so every output has quality 0{hint}",
            excerpt(kind, 40)
        )];
    } else if let Some(key) = missing {
        return vec![format!("its reference has no {key}, so every output has the same quality")];
    }
    let checklist = reference.goal_checklist.iter().filter(|_| kind == "agent");
    let warnings: Vec<String> = checklist.filter_map(criterion_warning).collect();
    // If the text that we made up for a checklist falls short, the task is not to blame.
    if !warnings.is_empty() || (kind == "agent" && reference.reference_answer.is_none()) {
        return warnings;
    }
    let best = NodeOutput::deserialize(best).expect("we made it an output");
    let (quality, _) = quality::assess(kind, Some(&best), reference, &mut Audit::new(rules::RANGE));
    if is_oversized(&best) {
        vec!["its reference answer does not earn full marks: it is larger than a node may return".into()]
    } else if quality < 1.0 {
        let why = if kind == "rag" { ", since it has no word of a-z or 0-9" } else { "" };
        vec![format!("its reference answer does not earn full marks: its quality is {quality}{why}")]
    } else {
        Vec::new()
    }
}

fn criterion_warning(criterion: &Criterion) -> Option<String> {
    let problem = match criterion.kind() {
        "regex" => {
            format!("pattern `{}` {}", excerpt(&criterion.pattern, 80), pattern::problem(&criterion.pattern)?)
        }
        kind @ ("keyword" | "json_key") if criterion.word().is_empty() => format!("{kind} is empty"),
        "keyword" | "json_key" => return None,
        other => format!("criterion of the type `{}` is unknown", excerpt(other, 40)),
    };
    Some(format!("its {problem}, so no output earns full marks"))
}

/// The best output and half of it are judged, and a right and a wrong reply are scored.
const CALLS: [TaskCall; 4] = [
    TaskCall { name: "best-output", op: Quality::NAME, input: |task| judged(task, mock_output(task)) },
    TaskCall {
        name: "half-an-output",
        op: Quality::NAME,
        input: |task| judged(task, half(mock_output(task))),
    },
    TaskCall { name: "right-reply", op: CswonScore::NAME, input: |task| scored(task, None) },
    TaskCall { name: "wrong-reply", op: CswonScore::NAME, input: |task| scored(task, Some("wrong")) },
];

fn judged(task: &Value, output: Value) -> Value {
    json!({"task_type": task["task_type"], "output": output, "reference": task["reference"]})
}

fn half(mut output: Value) -> Value {
    for pointer in ["/text", "/artifacts/code"] {
        if let Some(Value::String(text)) = output.pointer_mut(pointer) {
            text.truncate(text.floor_char_boundary(text.len() / 2));
        }
    }
    output
}

/// The input that scores an honest reply, or one that plans `other_node` instead.
fn scored(task: &Value, other_node: Option<&str>) -> Value {
    let task = &with_scripts(task);
    let mut reply = mock::answer(&Constants::default(), task, &MinerContext { task, uid: 1, variant: 2 });
    if let Some(id) = other_node {
        reply["workflow_plan"]["nodes"][0]["id"] = id.into();
    }
    let mut input = round::score_input(task, reply.to_string().as_bytes());
    let node = &reply["workflow_plan"]["nodes"][0]["id"];
    if let Some(scripts) = input["node_results"].as_object_mut() {
        scripts.retain(|id, _| node == id);
    }
    input
}
