//! `PelionSynapse` as a request: its fields, its times, and what its hash covers.

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::schema::{FieldKind, KeyPresence};
use super::{reader, rules, schema};
use crate::bittensor::synapse::{Field, Type, optional, required};
use crate::bittensor::{python, rules as wire};
use crate::json::value::encode;
use crate::json::{Document, Kind, Node, Tree};
use crate::model::rule::weakest;
use crate::model::{Audit, Effect, Level, Rule};
use crate::text::snake_case;

/// The class as the SDK validates it. Pelion's own is not published, so `evidence` is held only to be an object.
pub const FIELDS: &[Field] = &[
    required("question_id", Type::HashedText),
    required("text", Type::HashedText),
    required("resolution_criteria", Type::HashedText),
    required("resolution_time", Type::Integer),
    required("evidence_policy", Type::Model(is_policy)),
    required("deadline", Type::Integer),
    optional("outcome", Type::Integer),
    optional("outcome_label", Type::Text),
    optional("confidence", Type::Integer),
    optional("evidence", Type::Object),
    optional("reasoning_text", Type::Text),
];

/// How long a miner still has when a task is moved to the present.
const SECONDS_LEFT: i64 = 1800;

/// A nested model converts nothing, and takes each key in either spelling.
fn is_policy(policy: Node) -> bool {
    let get = |key: &str| policy.get(key).or_else(|| policy.get(&snake_case(key)));
    let is_texts = |list: Node| list.is(Kind::Array) && list.items().all(|item| item.is(Kind::String));
    ["allowedSourceCategories", "allowedDomains"].into_iter().all(|key| get(key).is_some_and(is_texts))
        && get("maxAgeHours").and_then(Node::integer) >= Some(0)
        && get("minSourceCount").and_then(Node::integer) >= Some(1)
}

/// Moves all of a task's times together, if its deadline is near or past.
pub fn task_at(task: &Value, now: i64) -> Value {
    let mut task = task.clone();
    let shift =
        task["deadline"].as_i64().map_or(0, |deadline| (now + SECONDS_LEFT).saturating_sub(deadline).max(0));
    for pointer in
        ["/deadline", "/question/resolutionTime", "/question/expirationTime", "/question/submittedAt"]
    {
        if let Some(time) = task.pointer_mut(pointer)
            && let Some(seconds) = time.as_i64()
        {
            *time = seconds.saturating_add(shift).into();
        }
    }
    task
}

pub fn inputs() -> impl Iterator<Item = &'static schema::DocumentField> {
    schema::SYNAPSE.fields.iter().filter(|field| field.presence == KeyPresence::SynapseInput)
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
                .for_each(|note| note.effect = Effect::LimitsBoth);
            reading.limits_acceptance(wire::UNUSUAL_BODY, "$", "the SDK converts a top-level value");
        }
    }
    // The SDK sets no bounds on an output, and hashes none.
    reading.notes.iter_mut().filter(|note| note.rule == rules::OUTCOME).for_each(|note| {
        (note.rule, note.level, note.effect) = (rules::SYNAPSE_LIMITS, Level::Open, Effect::LimitsAcceptance);
    });
    // Refusing is the parser's expectation; a hash function may be handed anything.
    reading.soften(0, Level::Open);
    audit.notes.append(&mut reading.notes);
    let canonical = canonical.filter(|_| audit.breach().is_none())?;
    let document = Document::parse(&canonical).ok()?;
    let texts: Vec<_> = inputs().filter_map(|field| document.root().get(field.key)).map(python_str).collect();
    let policy = document.root().get("evidence_policy")?;
    if policy.walk().filter_map(Node::string).any(|text| text.chars().any(python::is_newer_than_unicode_13)) {
        audit.limits_both(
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

/// The body with each part of each input changed in turn, in ways that a careless hash would miss.
pub fn with_each_input_changed(body: &[u8]) -> Vec<(String, Value)> {
    let canonical = reader::read(&schema::SYNAPSE, body, &mut Audit::new(rules::ACCEPT)).unwrap_or_default();
    let Ok(document) = Document::parse(&canonical) else { return Vec::new() };
    let mut original = Tree::from_node(document.root());
    // A careless hash may obey the body's other keys, so they stay.
    if let Ok(sent) = Document::parse(body) {
        let others = sent.root().members().filter(|(key, _)| document.root().get(key).is_none());
        others.for_each(|(key, value)| original.set(key.into_owned(), Tree::verbatim(value)));
    }
    let policy = schema::POLICY.fields.iter().map(|field| vec!["evidence_policy", field.key]);
    let mut changed = Vec::new();
    for path in inputs().map(|field| vec![field.key]).chain(policy) {
        let leaf = path.iter().try_fold(document.root(), |node, key| node.get(key));
        for value in leaf.map(|node| near_values(path[0], &Tree::from_node(node))).unwrap_or_default() {
            let mut tree = original.clone();
            if let Some(slot) =
                path.iter().try_fold(&mut tree, |tree, key| tree.get_mut(key)).filter(|slot| **slot != value)
            {
                *slot = value;
                changed.push((format!("with another {}", path.join(".")), encode(&tree.compact())));
            }
        }
    }
    changed
}

/// Valid values that differ from this one under every permitted reading.
fn near_values(key: &str, value: &Tree) -> Vec<Tree> {
    match value {
        Tree::Integer(number) => [1, 1 << 32].map(|step| Tree::Integer(number.saturating_add(step))).into(),
        Tree::List(items) => vec![items.iter().cloned().chain(["added.example".into()]).collect()],
        Tree::Text(id) if key == "question_id" && id.is_ascii() && !id.is_empty() => {
            vec![format!("{}{}", &id[..id.len() - 1], if id.ends_with('1') { '2' } else { '1' }).into()]
        }
        // Longer text may be cut, which is a lesser fault.
        Tree::Text(text) if text.len() < 900 && key != "question_id" => {
            let flipped = text.chars().map(|c| {
                if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() }
            });
            vec![
                format!("{text}x").into(),
                flipped.collect::<String>().into(),
                text.nfd().collect::<String>().into(),
            ]
        }
        _ => Vec::new(),
    }
}
