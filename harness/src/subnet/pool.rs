//! A team's own tasks, and what a protocol does with them and with logged replies to them.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Subnet;
use crate::model::{Request, ShapeError};

pub struct Pool {
    /// As the user named it.
    pub file: String,
    /// In the file's order. No two have one id.
    pub tasks: Vec<OwnTask>,
    /// `None` if every entry of the file is sound.
    pub faulty: Option<FaultyTasks>,
}

/// The entries of a file that a run could not use, or not in full.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultyTasks {
    /// In the file, sound or not.
    pub entries: usize,
    pub left_out: usize,
    /// These are scored, but are in no probe or scenario.
    pub not_played: usize,
    /// The first faults, each with its line. They hold outside text.
    pub reasons: Vec<String>,
}

impl Display for FaultyTasks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [(self.left_out, "left out"), (self.not_played, "left out of probes and scenarios")];
        let parts = parts.iter().filter(|part| part.0 > 0);
        let parts =
            Vec::from_iter(parts.map(|(number, fate)| format!("{number} of {} {fate}", self.entries)));
        write!(f, "{} as faulty", parts.join(" and "))
    }
}

pub struct OwnTask {
    pub protocol: &'static str,
    pub id: String,
    /// As the file has it.
    pub written: Value,
    /// As a miner is asked it, and as a reply is scored against it.
    pub task: Value,
    /// Adds what mock miners need. That is many times the task's size, so it is not kept.
    pub with_answers: fn(&Value) -> Value,
    /// The name of the sample task that it can stand in for.
    pub sample: String,
    /// What is wrong with the task itself.
    pub warnings: Vec<String>,
    /// Whether mock miners are given it: it is in use, and an honest one can answer it.
    pub is_playable: bool,
    pub calls: &'static [TaskCall],
}

impl OwnTask {
    pub fn for_scenario(&self) -> Value {
        (self.with_answers)(&self.task)
    }
}

/// A call that puts a task to the test.
pub struct TaskCall {
    pub name: &'static str,
    pub op: &'static str,
    /// Makes its input from [`OwnTask::task`], for the published constants.
    pub input: fn(&Value) -> Value,
}

/// One reply from a log, with what the log says beside it.
pub struct LoggedReply<'a> {
    pub task: &'a OwnTask,
    pub body: &'a [u8],
    /// The other keys of `{"reply": …}`; null for a reply that stands alone.
    pub beside: &'a Value,
}

/// One line of an explanation.
pub struct Remark {
    pub label: String,
    pub text: String,
}

impl Remark {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Remark {
        Remark { label: label.into(), text: text.into() }
    }
}

/// A protocol's part in `--tasks` and `synaptest score`.
pub trait Scorer: Send + Sync {
    /// The key by which a reply names its task.
    fn id_key(&self) -> &'static str;

    /// Whether an entry in a file of tasks is meant for this protocol.
    fn claims(&self, written: &Value) -> bool;

    /// `position` counts the entries before this one.
    fn read_task(&self, written: Value, position: usize) -> Result<OwnTask, ShapeError>;

    /// The call that admits and scores a reply. Its input has yet to be checked.
    fn score_call(&self, reply: &LoggedReply) -> Request;

    /// The key of that call's answer that holds the score.
    fn score_key(&self) -> &'static str;

    /// The stages that lead up to that call, given its input, each as a call of its own.
    fn stages(&self, input: &Value) -> Vec<(&'static str, Request)>;

    /// How an admitted reply came by its score, given that call's input.
    fn explain(&self, input: &Value) -> Vec<Remark>;

    /// How many of a miner's last scores can bear on its weight.
    fn memory(&self) -> usize;
}

impl Pool {
    pub fn playable(&self, protocol: &'static str) -> impl Iterator<Item = &OwnTask> {
        self.tasks.iter().filter(move |task| task.protocol == protocol && task.is_playable)
    }
}

impl Subnet {
    /// Puts the team's tasks in place of the samples, under the samples' names, and hands them to the fuzzer.
    pub fn use_tasks(&mut self, pool: &'static Pool) {
        let tasks: Vec<&OwnTask> = pool.playable(self.protocol).collect();
        if tasks.is_empty() {
            return;
        }
        let stand_in = |(at, (name, _)): (usize, (&'static str, Value))| {
            let alike = tasks.iter().find(|task| task.sample == name);
            (name, alike.unwrap_or(&tasks[at % tasks.len()]).for_scenario())
        };
        let samples: Vec<_> = (self.sample_tasks)().into_iter().enumerate().map(stand_in).collect();
        self.sample_tasks = Box::new(move || samples.clone());
        self.vary_task = Box::new(move |choices, _| choices.pick("own task", &tasks).for_scenario());
    }
}
