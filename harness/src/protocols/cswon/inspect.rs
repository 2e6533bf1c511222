//! What a found document may be, in C-SWON's terms.

use serde_json::{Value, json};

use super::admit::Admit;
use super::canonical::CswonCanonical;
use super::synapse::{MAX_DEPTH, MINER_FIELDS, VALIDATOR_FIELDS};
use super::task::Constraints;
use crate::json::value::encode;
use crate::json::{Document, Kind};
use crate::model::{Capture, DetectedType, Shape, Side};
use crate::protocols::Catalog;
use crate::protocols::wire::body_hash::BodyHash;

const KIND: &str = "WorkflowSynapse";

pub fn readings(catalog: &Catalog, capture: &Capture) -> Vec<DetectedType> {
    let bytes = encode(capture.body);
    let document = Document::parse(capture.body).ok();
    let mut requests = vec![(catalog.get::<CswonCanonical>(), json!({"bytes": bytes}))];
    let mut facts = Vec::new();
    let is_unanswered = |document: &Document| {
        MINER_FIELDS.iter().all(|field| document.root().get(field.0).is_none_or(|value| value.is(Kind::Null)))
    };
    if capture.request_line.is_some() || document.as_ref().is_some_and(is_unanswered) {
        requests.push((catalog.get::<BodyHash>(), json!({"synapse": KIND, "bytes": bytes})));
    } else {
        let constraints = document.as_ref().and_then(echoed_constraints).unwrap_or_else(|| json!({}));
        facts.push(("Admission is judged under the reply's own constraints".into(), constraints.to_string()));
        requests.insert(0, (catalog.get::<Admit>(), json!({"constraints": constraints, "bytes": bytes})));
    }
    let keys = capture.count_keys(VALIDATOR_FIELDS.iter().chain(&MINER_FIELDS).map(|field| [field.0]));
    vec![DetectedType { kind: KIND, keys, requests, facts }]
}

fn echoed_constraints(document: &Document) -> Option<Value> {
    let constraints = document.root().get("constraints")?.to_value(MAX_DEPTH)?;
    Shape::of::<Constraints>().check(&constraints, Side::Input).is_ok().then_some(constraints)
}
