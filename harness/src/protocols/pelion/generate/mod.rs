//! Pelion inputs for the fuzzer.

mod breaks;
mod build;

use serde_json::{Value, json};

use super::schema;
use super::schema::{DocumentType, FieldKind};
use crate::json::Tree;
use crate::json::value::{MAX_SAFE_INTEGER, encode};
use crate::model::choices::Choices;
use crate::model::near_misses::{bytes_with_more, other_last_digit};
use crate::model::samples::{special_character, spell};

pub fn canonical_input(choices: &mut Choices) -> Value {
    let whole = [&schema::QUESTION, &schema::QUESTION, &schema::VERDICT, &schema::VERDICT, &schema::SYNAPSE];
    let ty = if choices.one_in("any document type", 4) {
        choices.pick("document type", &schema::TYPES)
    } else {
        choices.pick("whole document", &whole)
    };
    json!({"type": ty.name, "bytes": encode(&document(choices, ty, 40))})
}

pub fn commit_input(choices: &mut Choices) -> Value {
    json!({"bytes": encode(&document(choices, &schema::VERDICT, 15))})
}

pub fn request(choices: &mut Choices) -> Vec<u8> {
    let mut body = build::valid(choices, &schema::SYNAPSE);
    // Lists are hashed as Python prints them, which has escapes of its own.
    if let Some(Tree::List(categories)) =
        body.get_mut("evidence_policy").and_then(|policy| policy.children_mut().next())
    {
        categories.push(format!("a{}{}z", special_character(choices), special_character(choices)).into());
    }
    spell(choices, body)
}

/// A document that has a fault in about `faulty_percent` of cases.
pub fn document(choices: &mut Choices, ty: &'static DocumentType, faulty_percent: usize) -> Vec<u8> {
    let breaks = choices.breaks_a_rule(faulty_percent);
    let mut tree = build::valid(choices, ty);
    if breaks {
        choices.unbias();
        if choices.one_in("document with more", 40) {
            let valid = spell(choices, tree);
            return bytes_with_more(choices, &valid);
        }
        let whole = FieldKind::Object(ty);
        if breaks::strings_with_syntax(whole) > 0 && choices.one_in("string with more", 5) {
            breaks::add_more(choices, whole, &mut tree);
        } else {
            breaks::break_object(choices, ty, &mut tree);
        }
    }
    spell(choices, tree)
}

/// A valid document as ordinary JSON, with every integer one that a double holds.
pub fn valid_value(choices: &mut Choices, ty: &'static DocumentType) -> Value {
    let tree = build::ordinary(choices, ty);
    serde_json::from_slice(&tree.compact()).expect("a document without faults is JSON")
}

pub fn admissible_input(choices: &mut Choices) -> Value {
    let mut question = valid_value(choices, &schema::QUESTION);
    let mut verdict = valid_value(choices, &schema::VERDICT);
    if !choices.one_in("other question", 4) {
        let id = question["questionId"].as_str().unwrap_or_default();
        verdict["questionId"] = match choices.below("id spelling", 6) {
            0 | 1 => id.to_uppercase().replace('X', "x"),
            2 => other_last_digit(id),
            _ => id.into(),
        }
        .into();
    }
    fit_evidence(choices, &mut question, &mut verdict["evidence"]);
    json!({"question": question, "verdict": verdict})
}

pub fn score_input(choices: &mut Choices) -> Value {
    let mut question = valid_value(choices, &schema::QUESTION);
    let mut reply = valid_value(choices, &schema::SYNAPSE);
    if reply["evidence"].is_object() {
        fit_evidence(choices, &mut question, &mut reply["evidence"]);
    }
    let outcome = reply["outcome"].as_i64().filter(|_| !choices.one_in("other outcome", 4)).unwrap_or(1);
    json!({"question": question, "outcome": outcome, "bytes": encode(&spell(choices, Tree::from(&reply)))})
}

/// Moves evidence to the edges of the policy, where its checks can go either way.
fn fit_evidence(choices: &mut Choices, question: &mut Value, evidence: &mut Value) {
    let resolution = question["resolutionTime"].as_i64().unwrap_or_default();
    let policy = &mut question["evidencePolicy"];
    let oldest =
        resolution.saturating_sub(policy["maxAgeHours"].as_i64().unwrap_or_default().saturating_mul(3600));
    let Some(sources) = evidence["sources"].as_array_mut() else { return };
    policy["minSourceCount"] =
        (sources.len() + choices.pick("source count", &[0, 1, 1, 2])).saturating_sub(1).max(1).into();
    let domains: Vec<_> =
        policy["allowedDomains"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    for (at, source) in sources.iter_mut().enumerate().filter(|_| !domains.is_empty()) {
        let domain = choices.pick("source domain", &domains);
        let host = match choices.below("source host", 16) {
            0 => format!("not{domain}"),
            1 => format!("{domain}.other.example"),
            2 => format!("{domain}@other.example"),
            3 => format!("other.example/{domain}"),
            4 => format!("{domain}:8443"),
            5 => domain.to_ascii_uppercase(),
            6 => format!("sub.{domain}"),
            7 => format!("other.example/?to=https://{domain}"),
            _ => domain.to_owned(),
        };
        source["url"] = format!("https://{host}/{at}").into();
        let time = choices.pick(
            "retrieval time",
            &[oldest.saturating_sub(1), oldest, oldest, oldest.saturating_add(1), resolution, resolution],
        );
        source["retrievedAt"] = time.clamp(0, MAX_SAFE_INTEGER).into();
    }
}
