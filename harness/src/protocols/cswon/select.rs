//! `cswon.select_task`: which task a validator owes at a block.

use std::collections::HashSet;

use ruint::aliases::U256;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{CORE, generate, rules};
use crate::model::choices::Choices;
use crate::model::rule::weakest;
use crate::model::schema::Nullable;
use crate::model::{Audit, Definition, ProfileRole};

pub const STATUSES: [&str; 3] = ["active", "quarantined", "deprecated"];

pub struct SelectTask;

#[derive(Deserialize, JsonSchema)]
pub struct SelectTaskInput {
    validator_hotkey: String,
    block: i64,
    tasks: Vec<Listed>,
}

#[derive(Deserialize, JsonSchema)]
struct Listed {
    task_id: String,
    status: Option<String>,
    #[serde(default, rename = "type")]
    kind: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SelectTaskAnswer {
    #[schemars(with = "Nullable<String>")]
    task_id: Option<String>,
}

impl Definition for SelectTask {
    type Input = SelectTaskInput;
    type Answer = SelectTaskAnswer;
    const NAME: &str = "cswon.select_task";
    const SUMMARY: &str = "Pick the task for a validator and a block; `null` for an empty pool.";
    const ROLE: ProfileRole = CORE;
    const WEIGHT: usize = 4;

    fn audit(&self, input: &SelectTaskInput) -> Audit {
        let SelectTaskInput { validator_hotkey: hotkey, block, tasks } = input;
        let mut audit = Audit::new(rules::SELECT);
        let is_hotkey =
            (40..=50).contains(&hotkey.len()) && hotkey.bytes().all(|it| it.is_ascii_alphanumeric());
        if *block < 0 || !is_hotkey {
            audit.limits_acceptance(rules::UNUSUAL_INPUT, "$", "not a hotkey and a block");
            audit.unreachable = true;
        }
        let mut ids = HashSet::new();
        let is_known = |task: &Listed| task.status.as_deref().is_none_or(|status| STATUSES.contains(&status));
        if tasks.iter().any(|task| !is_known(task) || !ids.insert(&task.task_id)) {
            audit.limits_both(rules::UNUSUAL_INPUT, "$.tasks", "an unknown status or a repeated id");
        }
        if tasks
            .iter()
            .any(|task| task.status.is_none() || task.kind.trim().eq_ignore_ascii_case("synthetic"))
        {
            audit.limits_both(rules::POOL, "$.tasks", "a task with no status, or a synthetic one");
        }
        let chosen = select(input);
        if chosen.is_none() {
            audit.limits_acceptance(rules::UNUSUAL_INPUT, "$.tasks", "an empty pool");
        }
        let rule = weakest(rules::SELECT, audit.loosened_by());
        audit.expect("task_id", chosen, rule);
        audit
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::selection_input(choices)
    }
}

fn select(SelectTaskInput { validator_hotkey, block, tasks }: &SelectTaskInput) -> Option<&str> {
    let in_pool = |task: &&Listed| {
        task.status.as_deref().is_none_or(|status| status == "active") && task.kind != "synthetic"
    };
    let pool: Vec<&Listed> = tasks.iter().filter(in_pool).collect();
    let digest = U256::from_be_slice(&Sha256::digest(format!("{validator_hotkey}:{block}")));
    let index = digest.checked_rem(U256::from(pool.len()))?;
    Some(&pool[index.to::<usize>()].task_id)
}
