//! What a found document may be, in Pelion's terms.

use serde_json::json;

use super::schema::{DocumentType, TYPES};
use super::{canonical, commit, reader, request, rules, schema};
use crate::json::Document;
use crate::json::value::encode;
use crate::model::{Audit, Capture, DetectedType};
use crate::protocols::Catalog;
use crate::protocols::wire::body_hash::BodyHash;

pub fn readings(catalog: &Catalog, capture: &Capture) -> Vec<DetectedType> {
    TYPES.iter().map(|ty| read_as(catalog, ty, capture)).collect()
}

fn read_as(catalog: &Catalog, ty: &'static DocumentType, capture: &Capture) -> DetectedType {
    let bytes = encode(capture.body);
    let mut requests =
        vec![(catalog.get::<canonical::PelionCanonical>(), json!({"type": ty.name, "bytes": bytes}))];
    if *ty == schema::VERDICT {
        requests.push((catalog.get::<commit::Commit>(), json!({"bytes": bytes})));
    } else if *ty == schema::SYNAPSE {
        requests.push((catalog.get::<BodyHash>(), json!({"synapse": ty.name, "bytes": bytes})));
    }
    let keys = capture.count_keys(ty.fields.iter().map(|field| [field.key, field.alias]));
    let mut facts = addresses(ty, capture.body).unwrap_or_default();
    if *ty == schema::SYNAPSE {
        let hashed = request::hashed_texts(capture.body, &mut Audit::new(rules::ACCEPT));
        let texts = request::inputs().zip(hashed.into_iter().flat_map(|hashed| hashed.0));
        facts.extend(texts.map(|(field, text)| (format!("Hashed for {}", field.key), text)));
    }
    DetectedType { kind: ty.name, keys, requests, facts }
}

/// The digest of the canonical form, and the true CIDs of the parts that are published.
fn addresses(ty: &'static DocumentType, body: &[u8]) -> Option<Vec<(String, String)>> {
    let mut audit = Audit::new(rules::ACCEPT);
    let canonical = reader::read(ty, body, &mut audit).filter(|_| audit.breach().is_none())?;
    let document = Document::parse(&canonical).ok()?;
    let published = ["evidence", "reasoning"].map(|key| Some((key, document.root().get(key)?.raw())));
    let mut facts = vec![("SHA-256 of the canonical form".into(), commit::digest(&canonical))];
    for (part, content) in
        [("the canonical form", &canonical[..])].into_iter().chain(published.into_iter().flatten())
    {
        if let Some((v1, v0)) = commit::cids(content) {
            facts.extend([(format!("CIDv1 of {part}"), v1), (format!("CIDv0 of {part}"), v0)]);
        }
    }
    Some(facts)
}
