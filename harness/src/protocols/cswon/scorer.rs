//! C-SWON's part in `--tasks` and `synaptest score`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::admit::Admit;
use super::composite::Composite;
use super::execute::{self, Execute};
use super::quality::Quality;
use super::score::{self, CswonScore};
use super::{Constants, explain, pool, round};
use crate::model::{Definition, Request, ShapeError};
use crate::subnet::pool::{LoggedReply, OwnTask, Remark, Scorer};

pub struct CswonScoring(pub &'static Constants);

impl Scorer for CswonScoring {
    fn id_key(&self) -> &'static str {
        "task_id"
    }

    fn claims(&self, written: &Value) -> bool {
        ["task_id", "task_type"].iter().any(|key| written.get(key).is_some())
    }

    fn read_task(&self, written: Value, _position: usize) -> Result<OwnTask, ShapeError> {
        pool::read(written)
    }

    fn score_call(&self, reply: &LoggedReply) -> Request {
        let written = &reply.task.written;
        let mut input = round::score_input(&reply.task.task, reply.body);
        let results =
            [&reply.beside["node_results"], &written["node_results"]].into_iter().find(|it| !it.is_null());
        input["node_results"] = results.cloned().unwrap_or_else(|| json!({}));
        input["synthetic"] =
            reply.beside["synthetic"].as_bool().unwrap_or(written["type"] == "synthetic").into();
        Request::new(CswonScore::NAME, input)
    }

    fn score_key(&self) -> &'static str {
        "composite"
    }

    fn stages(&self, input: &Value) -> Vec<(&'static str, Request)> {
        let part =
            |op, keys: &[&str]| Request::new(op, keys.iter().map(|&key| (key, input[key].clone())).collect());
        let mut stages = vec![("admission", part(Admit::NAME, &["constraints", "bytes"]))];
        let Ok(typed) = score::CswonScoreInput::deserialize(input) else { return stages };
        let Some(quality) = self.quality(&typed) else { return stages };
        stages.push(("execution", part(Execute::NAME, &["constraints", "bytes", "node_results"])));
        execute::with_run(self.0, &typed.run, |run, _, _| {
            let mut judged = part(Quality::NAME, &["task_type", "reference"]);
            judged.input["output"] = run.final_output().map(|output| output.json.clone()).into();
            let measures = json!(score::measures(run, &typed.run.constraints, quality));
            stages.extend([("quality", judged), ("blend", Request::new(Composite::NAME, measures))]);
        });
        stages
    }

    fn explain(&self, input: &Value) -> Vec<Remark> {
        let Ok(typed) = score::CswonScoreInput::deserialize(input) else { return Vec::new() };
        let mut remarks = Vec::new();
        if let Some(quality) = self.quality(&typed) {
            execute::with_run(self.0, &typed.run, |run, _, _| {
                remarks = explain::explain(self.0, &typed, run, quality);
                let (steps, results) = (&run.reply.plan.steps, &input["node_results"]);
                // A misspelt id leaves its step at its estimates.
                if steps.iter().any(|step| results.get(&*step.id).is_none()) {
                    let ids = results.as_object().into_iter().flat_map(|results| results.keys());
                    let unused = ids.filter(|id| steps.iter().all(|step| *step.id != **id));
                    let remark = |id| {
                        Remark::new(
                            "unused",
                            format!("node_results has `{id}`, which is no step of the plan"),
                        )
                    };
                    remarks.extend(unused.map(remark));
                }
            });
        }
        remarks
    }

    fn memory(&self) -> usize {
        self.0.window + self.0.warm_up
    }
}

impl CswonScoring {
    /// `None` if the reply is discarded.
    fn quality(&self, input: &score::CswonScoreInput) -> Option<f64> {
        CswonScore(self.0).audit(input).answer().ok()?.get("quality")?.as_f64()
    }
}
