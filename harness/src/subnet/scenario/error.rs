//! What can be wrong with a scenario.

use super::miner::MAX_DELAY_SECONDS;
use super::size::{MAX_BYTES, MAX_EXCHANGES, MAX_MINERS, MAX_ROUNDS, MAX_VALUES};
use super::{MAX_CHAIN_UID, MAX_TIMEOUT_SECONDS};
use crate::model::ShapeError;

#[derive(Debug, thiserror::Error)]
pub enum ScenarioError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("`timeout_seconds` is from 0.001 to {MAX_TIMEOUT_SECONDS}")]
    Timeout,
    #[error("a scenario has at least one round")]
    NoRound,
    #[error("`repeat` is at least 1")]
    Repeat,
    #[error("a scenario has at most {MAX_MINERS} miners, {MAX_ROUNDS} rounds and {MAX_EXCHANGES} exchanges")]
    TooLong,
    #[error("the tasks and replies of all its miners have at most {} MiB and {MAX_VALUES} values", MAX_BYTES >> 20)]
    TooLarge,

    #[error("in the task, {0}")]
    Task(#[from] ShapeError),
    #[error("a task is a sample's name or a table")]
    TaskForm,
    #[error("there is no sample task `{name}`; choose from {names}")]
    Sample { name: String, names: String },
    #[error("unknown key `{key}` in {place}{hint}")]
    TaskKey { key: String, place: String, hint: String },

    #[error("`hours` is a number from 0 to {}", super::size::MAX_HOURS)]
    Hours,
    #[error("the first round cannot be a restart, a kill or a control")]
    FirstRound,
    #[error("`file` goes with `kill = \"writing\"`")]
    File,
    #[error("`times` is at least 1")]
    Times,
    #[error("the chain of a program has UIDs up to {MAX_CHAIN_UID}")]
    ChainUid,

    #[error("{protocol} has no behaviour `{name}`{hint}")]
    Behaviour { protocol: &'static str, name: String, hint: String },
    #[error("there is no corruption `{name}`{hint}")]
    Corruption { name: String, hint: String },
    #[error(
        "`output` is a JSON pointer that starts with `/`, and goes with `corruption`, `value` or `nudge`"
    )]
    Output,
    #[error("`count` is at least 1, and UIDs end at 65535")]
    Count,
    #[error("UID {0} is in this round twice")]
    RepeatedUid(u16),
    #[error("`delay_seconds` is from 0 to {MAX_DELAY_SECONDS}")]
    Delay,
    #[error("`late` is from 0 to 0.9, `right` is from 0 to 1, and `nudge` is a finite number")]
    Grade,
    #[error("a `_base64` key holds text that is not padded base64")]
    Base64,
    #[error("a `reply` needs a status from 200 to 599, and headers that HTTP can carry")]
    Recording,
    #[error("in `set`, the JSON pointer `{pointer}` leads nowhere in the reply{hint}")]
    Pointer { pointer: String, hint: &'static str },
    #[error("UID {0} is not another miner of this round with an axon of its own")]
    OtherMiner(u16),
}
