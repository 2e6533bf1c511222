//! What the request hash of a `PelionSynapse` covers.

use serde_json::Value;

use super::schema::{self, FieldKind, Presence};
use super::{reader, rules};
use crate::protocol::json::{Document, Kind, Node, Tree};
use crate::protocol::rule::weakest;
use crate::protocol::text::snake_case;
use crate::protocol::value::encode;
use crate::protocol::wire::python;
use crate::protocol::wire::rules as wire;
use crate::protocol::{Audit, Effect, Level, Rule};

fn inputs() -> impl Iterator<Item = &'static schema::Field> {
    schema::SYNAPSE.fields.iter().filter(|field| field.presence == Presence::SynapseInput)
}

/// The six inputs as Python prints them, and the rule that binds the hash. `None` if the SDK would refuse.
pub fn hashed_texts(body: &[u8], audit: &mut Audit) -> Option<(Vec<String>, &'static Rule)> {
    let mut reading = Audit::new(rules::ACCEPT);
    let mut canonical = reader::read(&schema::SYNAPSE, body, &mut reading);
    if reading.breach().is_some_and(|breach| breach.rule == rules::COERCION) {
        let mut again = Audit::new(rules::ACCEPT);
        canonical = reader::read(&schema::SYNAPSE, &coerced(body)?, &mut again);
        if again.breach().is_none() {
            reading
                .notes
                .iter_mut()
                .filter(|note| note.effect == Effect::Breaks)
                .for_each(|note| note.effect = Effect::Unsettles);
            reading.admits(wire::UNUSUAL_BODY, "$", "the SDK converts a top-level value");
        }
    }
    // Refusing is the parser's duty; a hash function may be handed anything.
    reading.soften(0, Level::Open);
    audit.notes.append(&mut reading.notes);
    let canonical = canonical.filter(|_| audit.breach().is_none())?;
    let document = Document::parse(&canonical).ok()?;
    let texts: Vec<_> = inputs().filter_map(|field| document.root().get(field.key)).map(python_str).collect();
    let policy = document.root().get("evidence_policy")?;
    if policy.walk().filter_map(Node::string).any(|text| text.chars().any(python::is_newer_than_unicode_13)) {
        audit.shapes(
            wire::NEW_CHARACTER,
            "$.evidence_policy",
            "a character that Python versions print differently",
        );
    }
    Some((texts, weakest(rules::HASH_RECIPE, audit.loosened_by())))
}

/// The SDK's own fields are not strict: `"5"` and `5.0` become 5.
fn coerced(body: &[u8]) -> Option<Vec<u8>> {
    let document = Document::parse(body).ok()?;
    let mut tree = Tree::verbatim(document.root());
    for field in schema::SYNAPSE.fields.iter().filter(|field| matches!(field.kind, FieldKind::Integer(_))) {
        let integer = document.root().get(field.key).and_then(|node| match node.kind() {
            Kind::Bool => Some(i64::from(node.raw() == b"true")),
            Kind::Float => node.number().filter(|n| n.fract() == 0.0 && n.abs() < 9e15).map(|n| n as i64),
            _ => node.string()?.trim().parse().ok(),
        });
        integer.into_iter().for_each(|integer| tree.set(field.key, integer));
    }
    Some(tree.compact())
}

fn python_str(node: Node) -> String {
    node.string().map_or_else(|| python_repr(node), |text| text.into_owned())
}

fn python_repr(node: Node) -> String {
    match node.kind() {
        Kind::String => python::repr(&node.string().unwrap_or_default()),
        Kind::Array => format!("[{}]", node.items().map(python_repr).collect::<Vec<_>>().join(", ")),
        Kind::Object => {
            let members =
                node.members().map(|(key, value)| format!("'{}': {}", snake_case(&key), python_repr(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        _ => node.spelling().into_owned(),
    }
}

/// The body with each input changed in turn, by as little as keeps it valid.
pub fn with_each_input_changed(body: &[u8]) -> Vec<(String, Value)> {
    let canonical = reader::read(&schema::SYNAPSE, body, &mut Audit::new(rules::ACCEPT)).unwrap_or_default();
    let (Ok(original), Ok(canonical)) = (Document::parse(body), Document::parse(&canonical)) else {
        return Vec::new();
    };
    let changed = |field: &schema::Field| {
        let mut value = Tree::from_node(canonical.root().get(field.key)?);
        let leaf = if let Some(age) = value.get_mut("maxAgeHours") { age } else { &mut value };
        match leaf {
            Tree::Integer(number) => *number = if *number == 1 { 2 } else { 1 },
            Tree::Text(text) if field.key == "question_id" => {
                *text = format!("0x{}", if text.ends_with('1') { "2" } else { "1" }.repeat(64)).into();
            }
            Tree::Text(text) => *text = if text.trim() == "x" { "y" } else { "x" }.into(),
            _ => return None,
        }
        let mut tree = Tree::verbatim(original.root());
        tree.set(field.key, value);
        Some((format!("with another {}", field.key), encode(&tree.compact())))
    };
    inputs().filter_map(changed).collect()
}
