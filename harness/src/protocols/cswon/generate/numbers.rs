//! Inputs for the stages that take only numbers: the composite, the weights and the choice of task.

use serde_json::{Value, json};

use crate::bittensor::ss58;
use crate::json::value::{MAX_SAFE_INTEGER, object};
use crate::model::Level::{Open, Should};
use crate::model::choices::Choices;
use crate::model::samples::{fraction, integer_edge, neighbour};
use crate::protocols::cswon::constants::{GATE, WARM_UP_TASKS, WINDOW};
use crate::protocols::cswon::weights::FLOOR;

/// `powi` rounds differently from one platform to the next.
fn power(base: f64, exponent: usize) -> f64 {
    std::iter::repeat_n(base, exponent).product()
}

pub fn composite_input(choices: &mut Choices) -> Value {
    choices.unbias();
    let steps = choices.between("steps", 1, 10);
    let completion = if choices.one_in("complete", 2) {
        1.0
    } else {
        (steps - choices.size("steps left", 0, steps)) as f64 / steps as f64
    };
    let quality = match choices.below("quality", 6) {
        0 => fraction(choices),
        1 | 3 => neighbour(choices, GATE / completion.max(GATE)).min(1.0),
        2 => 1.0,
        _ => GATE + (1.0 - GATE) * fraction(choices),
    };
    let (shared, alike) =
        (choices.pick("shared limit", &[0.5, 2.0, 30.0]), choices.one_in("same limits", 12));
    let mut usage = |limits: &[f64]| {
        let limit = match choices.uniform(8) {
            _ if alike => shared,
            _ if choices.rare_at("zero limit", Should) && choices.word().is_multiple_of(4) => 0.0,
            0 => choices.unit() * 1e-10 * power(10.0, choices.below("limit magnitude", 16)) + 1e-15,
            roll => limits[roll % limits.len()],
        };
        let used = match choices.below("usage", 6) {
            0 => neighbour(choices, limit).max(0.0),
            1 => limit * choices.pick("overrun", &[1.5, 2.0, 1000.0]),
            _ => limit * fraction(choices),
        };
        (used, limit)
    };
    let ((cost, budget), (latency, limit)) =
        (usage(&[0.05, 0.017, 1.0, 1e-6, 1e-12, 250.0]), usage(&[30.0, 12.75, 0.5, 1.0, 3600.0]));
    let mut count = || {
        if choices.one_in("no mishaps", 2) {
            0
        } else {
            choices.pick("mishaps", &[1, 1, 1, 2, 2, 3, 4, 5, 9, 10, 11, 256])
        }
    };
    let mut input = json!({
        "output_quality": quality, "completion_ratio": completion, "actual_cost": cost, "max_budget": budget,
        "actual_latency": latency, "max_latency": limit, "unplanned_retries": count(), "timeouts": count(),
        "hard_failures": count(), "budget_aborted": choices.one_in("aborted", 6),
    });
    if choices.one_in("out of range", 20) {
        let strays = [
            ("output_quality", json!(1.5)),
            ("completion_ratio", json!(-0.5)),
            ("actual_cost", json!(-1.0)),
            ("timeouts", json!(-1)),
        ];
        let (key, value) = choices.pick("stray field", &strays);
        input[key] = value;
    }
    input
}

pub fn weights_input(choices: &mut Choices) -> Value {
    let count = match choices.below("subnet size", 16) {
        0 | 1 => choices.between("few miners", 1, 6),
        2 if choices.rare("many miners") => {
            choices.pick("large subnet", &[64, 127, 128, 129, 130, 200, 255, 256])
        }
        3..=5 => choices.between("dozens of miners", 13, 40),
        _ => choices.pick("usual miners", &[7, 7, 7, 8, 8, 9, 10, 12]),
    };
    let (base, field) = (0.06 + 0.94 * fraction(choices), choices.below("field of scores", 8));
    let mut uid = choices.pick("first UID", &[0, 0, 1, 95, 250]);
    let miner = |at: usize| {
        let level = match field {
            0 => base,
            1 if choices.reaches(Should) => base - choices.pick("near tie", &[0.0, 1e-13, 1e-11]),
            // A few far ahead, or a steep ladder: both need the cap applied more than once.
            2 | 3 if at < count / 3 => 1.0 - 0.2 * fraction(choices),
            2 | 3 => 0.06 + 0.1 * fraction(choices),
            4 | 6 => 0.06 + 0.94 * power(0.3 + 0.4 * base, at),
            5 => choices.pick("tied level", &[base, 0.5, 0.25]),
            _ => 0.06 + 0.94 * fraction(choices),
        };
        let level = if choices.rarely_at("at floor", Should, 4) {
            choices.pick("floor level", &[0.0, FLOOR, FLOOR.next_up(), FLOOR / 2.0])
        } else {
            level
        };
        let length = match () {
            () if choices.rarely_at("no history", Should, 8) => 0,
            () if (count <= 12 || at == 0 || at == count - 1) && choices.rarely("long history", 3) => choices
                .pick(
                    "history edge",
                    &[
                        WARM_UP_TASKS,
                        WARM_UP_TASKS + 1,
                        50,
                        WINDOW - 1,
                        WINDOW,
                        WINDOW + 1,
                        WINDOW + WARM_UP_TASKS,
                        2 * WINDOW,
                        2 * WINDOW + 1,
                        260,
                    ],
                ),
            () => choices.size("short history", 1, if count > 16 { 2 } else { 6 }),
        };
        let varied = matches!(field, 2 | 3 | 6 | 7) && (length > 6 || choices.one_in("varied scores", 2));
        let scores: Vec<f64> =
            (0..length).map(|at| if varied && at > 0 { fraction(choices) } else { level }).collect();
        uid += if choices.rare("skip UIDs") { choices.size("UIDs skipped", 1, 200) } else { 1 };
        json!({"uid": uid - 1, "immune": choices.rarely_at("immune", Should, 2), "scores": scores})
    };
    let mut miners: Vec<Value> = (0..count).map(miner).collect();
    // Who leads, and who is new, must not depend on where their UID stands.
    let mut uids: Vec<Value> = miners.iter().map(|miner| miner["uid"].clone()).collect();
    choices.reorder("UID order", &mut uids);
    miners.iter_mut().zip(uids).for_each(|(miner, uid)| miner["uid"] = uid);
    if choices.rare_at("newcomer", Should) {
        let newcomer = &mut miners[choices.position("newcomer position", count)];
        (newcomer["immune"], newcomer["scores"]) =
            (true.into(), json!(vec![base; choices.pick("newcomer scores", &[0, 0, 1, 2])]));
    }
    choices.reorder("miner order", &mut miners);
    if choices.one_in("stray score", 40) {
        miners[0]["scores"] = json!([choices.pick("stray score value", &[-0.5, 1.5])]);
    }
    object([("miners", miners.into())])
}

pub fn selection_input(choices: &mut Choices) -> Value {
    let count = choices.count("tasks", 12, 200);
    let mut ids: Vec<usize> = (0..count).collect();
    if choices.one_in("shuffle tasks", 2) {
        choices.shuffle("task order", &mut ids);
    }
    // As numbers, the ids with the long prefix are all the same double.
    let prefix = if choices.rare("numeric task ids") { "4611686018427387000" } else { "t" };
    let task = |id: usize| {
        let mut task = json!({"task_id": format!("{prefix}{id}")});
        if !choices.rare_at("no status", Should) {
            task["status"] = if choices.rare("any status") {
                ["active", "quarantined", "deprecated"][choices.uniform(3)]
            } else {
                "active"
            }
            .into();
        }
        if choices.rare("typed task") {
            task["type"] = if choices.rare_at("synthetic task", Should) {
                "synthetic"
            } else {
                choices.pick("pool type", &["code", "rag", "agent"])
            }
            .into();
        }
        task
    };
    let tasks: Vec<Value> = ids.into_iter().map(task).collect();
    let block = match choices.below("block kind", 3) {
        0 if choices.one_in("edge block", 2) => (integer_edge(choices, 53) as i64).min(MAX_SAFE_INTEGER),
        0 => (choices.word() >> choices.between("block bits", 11, 33)) as i64,
        1 if choices.rare("round block") => {
            choices.pick("round block value", &[0, 1, 360, 1_000_000, 10i64.pow(15)])
        }
        _ if choices.rare_at("negative block", Open) => -1,
        _ => choices.below("usual block", 1 << 24) as i64,
    };
    let hotkey = ss58::encode(&choices.noise());
    object([("validator_hotkey", hotkey.into()), ("block", block.into()), ("tasks", tasks.into())])
}
