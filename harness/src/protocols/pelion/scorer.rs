//! Pelion's part in `--tasks` and `synaptest score`. It publishes no formula, so only admissibility is explained.

use serde::Deserialize;
use serde_json::{Value, json};

use super::canonical::PelionCanonical;
use super::documents::Question;
use super::score::{self, PelionScore};
use super::{admissible, mock, reader, round, rules, schema};
use crate::json::Document;
use crate::json::value::encode;
use crate::model::{Audit, Definition, Level, Request, Shape, ShapeError, Side};
use crate::subnet::MinerContext;
use crate::subnet::pool::{LoggedReply, OwnTask, Remark, Scorer, TaskCall};

/// A Question does not say how it resolves, so scenarios take these in turn. The names are the samples'.
const OUTCOMES: [(&str, i64); 3] = [("yes", 1), ("no", 0), ("unresolvable", -1)];
const SECONDS_TO_ANSWER: i64 = 3600;

const CALLS: [TaskCall; 2] = [
    TaskCall {
        name: "canonical",
        op: PelionCanonical::NAME,
        input: |task| json!({"type": "Question", "bytes": encode(task["question"].to_string().as_bytes())}),
    },
    TaskCall { name: "right-reply", op: PelionScore::NAME, input: right_reply },
];

fn right_reply(task: &Value) -> Value {
    let mut reply = round::inputs(task, 0);
    let answer = mock::answer(&reply, &MinerContext { task, uid: 1, variant: 0 });
    answer.as_object().into_iter().flatten().for_each(|(key, value)| reply[key] = value.clone());
    let bytes = encode(reply.to_string().as_bytes());
    json!({"question": task["question"], "outcome": task["outcome"], "bytes": bytes})
}

pub struct PelionScoring;

impl Scorer for PelionScoring {
    fn id_key(&self) -> &'static str {
        "question_id"
    }

    fn claims(&self, written: &Value) -> bool {
        ["questionId", "question_id"].iter().any(|key| written.get(key).is_some())
    }

    fn read_task(&self, written: Value, position: usize) -> Result<OwnTask, ShapeError> {
        let question = canonical_question(&written)?;
        let typed = Question::deserialize(&question).expect("a valid Question has these fields");
        let (sample, outcome) = OUTCOMES[position % OUTCOMES.len()];
        let deadline = typed.resolution_time.0 + SECONDS_TO_ANSWER;
        let task = json!({"question": question, "deadline": deadline, "outcome": outcome});

        let mut warnings = Vec::new();
        if typed.evidence_policy.allowed_domains.is_empty() {
            warnings.push(
                "its policy lists no domain, and Pelion does not say whether that allows all or none".into(),
            );
        }
        let (id, is_playable) = (typed.question_id, warnings.is_empty());
        Ok(OwnTask {
            protocol: "pelion",
            id,
            written,
            task,
            sample: sample.into(),
            warnings,
            is_playable,
            calls: &CALLS,
            with_answers: Value::clone,
        })
    }

    /// The consensus is the reply's own outcome, unless the log gives one.
    fn score_call(&self, reply: &LoggedReply) -> Request {
        let own = || Document::parse(reply.body).ok()?.root().get("outcome")?.to_value(0)?.as_i64();
        let outcome = reply.beside.get("outcome").cloned().unwrap_or_else(|| own().unwrap_or(1).into());
        let question = &reply.task.task["question"];
        Request::new(
            PelionScore::NAME,
            json!({"question": question, "outcome": outcome, "bytes": encode(reply.body)}),
        )
    }

    fn score_key(&self) -> &'static str {
        "score"
    }

    fn stages(&self, input: &Value) -> Vec<(&'static str, Request)> {
        vec![(
            "parsing",
            Request::new(
                PelionCanonical::NAME,
                json!({"type": schema::SYNAPSE.name, "bytes": input["bytes"]}),
            ),
        )]
    }

    fn explain(&self, input: &Value) -> Vec<Remark> {
        let Ok(input) = score::PelionScoreInput::deserialize(input) else { return Vec::new() };
        let Ok(reply) = score::read_outputs(&input.bytes, &mut Audit::new(rules::ACCEPT)) else {
            return Vec::new();
        };
        let (policy, sources) = (&input.question.evidence_policy, &reply.evidence.sources);
        let demands = [
            format!("it cites {}, and the policy asks for {}", sources.len(), policy.min_source_count.0),
            format!("each source has to be on one of: {}", policy.allowed_domains.join(", ")),
            format!("each has to be fetched at most {} hours before the resolution", policy.max_age_hours.0),
        ];
        let answer = format!(
            "{} ({}), with a confidence of {}",
            reply.outcome.0, reply.outcome_label, reply.confidence.0
        );
        let mut remarks = vec![Remark::new("outcome", answer)];
        for (check, demand) in
            admissible::check_evidence(&input.question, sources, reply.outcome.0).iter().zip(demands)
        {
            let doubt = if check.rule.level == Level::Open { "; validators may differ here" } else { "" };
            remarks.push(Remark::new(
                check.key,
                format!("{}: {demand}{doubt}", if check.passed { "yes" } else { "no" }),
            ));
        }
        remarks
    }

    fn memory(&self) -> usize {
        0
    }
}

/// The Question with its keys in camelCase, whichever way the file spells them.
fn canonical_question(written: &Value) -> Result<Value, ShapeError> {
    let mut audit = Audit::new(rules::ACCEPT);
    let canonical = reader::read(&schema::QUESTION, written.to_string().as_bytes(), &mut audit);
    if let Some(note) = audit.breach() {
        return Err(ShapeError::Invalid { path: note.path.clone(), problem: note.detail.clone() });
    }
    let question = serde_json::from_slice(&canonical.unwrap_or_default()).unwrap_or_default();
    Shape::Formatted(super::documents::QUESTION).check(&question, Side::Input)?;
    Ok(question)
}
