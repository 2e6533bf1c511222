//! The parts of Pelion's documents that checks and scores use, once [`super::reader`] has found them valid.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{reader, rules, schema};
use crate::json::value::{Object, as_float};
use crate::model::{Audit, Format};

pub const QUESTION: Format =
    Format { description: "a valid Question", test: |value| is_valid(&schema::QUESTION, value) };
pub const VERDICT: Format =
    Format { description: "a valid Verdict", test: |value| is_valid(&schema::VERDICT, value) };

fn is_valid(ty: &'static schema::DocumentType, value: &Value) -> bool {
    let mut audit = Audit::new(rules::ACCEPT);
    reader::read(ty, value.to_string().as_bytes(), &mut audit);
    audit.breach().is_none() && audit.notes.iter().all(|note| note.rule != rules::SNAKE_CASE)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(with = "Object", description = QUESTION.description)]
pub struct Question {
    pub question_id: String,
    pub resolution_time: Integer,
    pub evidence_policy: Policy,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    pub allowed_domains: Vec<String>,
    pub max_age_hours: Integer,
    pub min_source_count: Integer,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(with = "Object", description = VERDICT.description)]
pub struct VerdictDocument {
    pub question_id: String,
    pub outcome: Integer,
    pub evidence: Evidence,
}

#[derive(Deserialize)]
pub struct Evidence {
    pub sources: Vec<Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub url: String,
    pub content_hash: String,
    pub retrieved_at: Integer,
}

/// The outputs of a `PelionSynapse` that has them all.
#[derive(Deserialize)]
pub struct Outputs {
    pub outcome: Integer,
    pub outcome_label: String,
    pub confidence: Integer,
    pub evidence: Evidence,
}

/// Pelion's integers have any size. One beyond 64 bits stands at the nearest bound.
#[derive(Clone, Copy)]
pub struct Integer(pub i64);

impl<'de> Deserialize<'de> for Integer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = as_float(&Value::deserialize(deserializer)?);
        number.map(|number| Integer(number as i64)).ok_or_else(|| D::Error::custom("not an integer"))
    }
}
