//! `pelion.score`. Pelion publishes no formula: this one is ours, for the mock validator, and is never
//! part of conformance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::documents::{Outputs, QUESTION, Question};
use super::{admissible, generate, reader, rules, schema};
use crate::json::Document;
use crate::model::choices::Choices;
use crate::model::schema::Base64;
use crate::model::{Audit, Definition, Format, ProfileRole, Rejection};

pub struct PelionScore;

#[derive(Deserialize, JsonSchema)]
pub struct PelionScoreInput {
    pub question: Question,
    outcome: i64,
    pub bytes: Base64,
}

#[derive(Serialize, JsonSchema)]
pub struct PelionScoreAnswer {
    score: f64,
}

impl Definition for PelionScore {
    type Input = PelionScoreInput;
    type Answer = PelionScoreAnswer;
    const NAME: &str = "pelion.score";
    const SUMMARY: &str = "Score a miner's reply to a Question, given the consensus outcome, by the implementation's own formula.";
    const ROLE: ProfileRole = ProfileRole::ByAgreement;
    const WEIGHT: usize = 1;
    const FORMATS: &[Format] = &[QUESTION];

    fn audit(&self, input: &PelionScoreInput) -> Audit {
        let mut audit = Audit::new(rules::SCORE);
        match read_outputs(&input.bytes, &mut Audit::new(rules::ACCEPT)) {
            Ok(outputs) => {
                audit.limits_acceptance(rules::SCORE, "$", "no formula is published");
                audit.expect("score", score(&input.question, input.outcome, &outputs), rules::SCORE);
            }
            Err(reason) => audit.breaks(rules::SCORE, "$", reason),
        }
        audit
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::score_input(choices)
    }
}

/// Why a reply earns no score at all.
#[derive(Debug, thiserror::Error)]
pub enum Unscored {
    #[error(transparent)]
    Invalid(#[from] Rejection),
    #[error("$.{0}: not set")]
    Unset(&'static str),
    #[error(transparent)]
    Unreadable(#[from] serde_json::Error),
    #[error("its outcome_label is empty")]
    EmptyLabel,
    #[error("its confidence of {0} is not from 0 to 10000")]
    Confidence(i64),
}

/// The outputs of a complete reply. What the reader finds in it goes to `audit`.
pub fn read_outputs(reply: &[u8], audit: &mut Audit) -> Result<Outputs, Unscored> {
    let canonical = reader::read(&schema::SYNAPSE, reply, audit).unwrap_or_default();
    audit.answer()?;
    let reply =
        Document::parse(&canonical).ok().and_then(|document| document.root().to_value(8)).unwrap_or_default();
    let mut fields =
        schema::SYNAPSE.fields.iter().filter(|field| field.presence == schema::KeyPresence::SynapseOutput);
    if let Some(unset) = fields.find(|field| reply[field.key].is_null()) {
        return Err(Unscored::Unset(unset.key));
    }
    let outputs = Outputs::deserialize(reply)?;
    if outputs.outcome_label.is_empty() {
        return Err(Unscored::EmptyLabel);
    } else if !(0..=10_000).contains(&outputs.confidence.0) {
        return Err(Unscored::Confidence(outputs.confidence.0));
    }
    Ok(outputs)
}

/// A reply earns its confidence if it has the consensus outcome, halved if its evidence is inadmissible.
pub fn score(question: &Question, consensus: i64, reply: &Outputs) -> i64 {
    let checks = admissible::check_evidence(question, &reply.evidence.sources, reply.outcome.0);
    let earned = if reply.outcome.0 == consensus { reply.confidence.0 } else { 0 };
    if checks.iter().all(|check| check.passed) { earned } else { earned / 2 }
}
