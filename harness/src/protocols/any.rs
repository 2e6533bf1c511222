//! Protocol `any`: a subnet of which we know only one request. Its miner can be probed; it has no rounds.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use crate::bittensor::{Headers, SynapseClass, body_hash, envelope, rules, sdk10};
use crate::json::value::{decode, same};
use crate::json::{Document, Tree};
use crate::model::choices::Choices;
use crate::model::samples::any_value;
use crate::model::{Audit, Shape};
use crate::subnet::{Assessment, Example, Subnet};

pub const PROTOCOL: &str = "any";
/// The SDK's, for a request that states none.
const DEFAULT_TIMEOUT_SECONDS: f64 = 12.0;
const MAX_CHANGED_PLACE: usize = 32;
const MAX_TIMEOUT_SECONDS: f64 = 600.0;

#[derive(Debug, thiserror::Error)]
pub enum ExampleError {
    #[error("the request's body is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("the request's body is not a JSON object")]
    NotAnObject,
    #[error("it does not name its synapse: give a whole HTTP request, or a body with a `name`")]
    NoName,
}

/// The subnet that cases are listed and judged under, whatever the example.
pub static SUBNET: LazyLock<Subnet> = LazyLock::new(without_example);

fn without_example() -> Subnet {
    Subnet {
        protocol: PROTOCOL,
        synapse: SynapseClass {
            name: "Synapse",
            hashed_texts: |_, _| None,
            tampering: None,
            generate_request: generate_changes,
        },
        round_op: "any.round",
        miner_op: "any.miner",
        has_own_formula: true,
        history_rules: Vec::new(),
        task: Shape::Any,
        timeout_seconds: DEFAULT_TIMEOUT_SECONDS,
        sample_tasks: Box::new(|| vec![("example", Value::Null)]),
        // A miner may fill in part of an input, so none has to be echoed.
        inputs: |_, _| Value::Object(Map::new()),
        task_at: |task, _| task.clone(),
        fields: &[],
        may_abstain: true,
        stamp: "",
        restamped: &[],
        secret: None,
        outputs: &[],
        uid_field: None,
        placeholders: &[],
        example: None,
        assess: Box::new(assess),
        // The rest is for rounds.
        answer: Box::new(|_, _| Value::Null),
        behaviours: &[],
        strategies: Default::default(),
        review_score: Box::new(|_, _| None),
        weights: Box::new(|_| Vec::new()),
        review_weights: Box::new(|_, _| Vec::new()),
        vary_task: Box::new(|_, _| Value::Null),
        generate: Box::new(|_| (Value::Null, Vec::new())),
    }
}

/// The subnet that probes are built from: each sends the example's own fields, under its own body hash.
/// `path` is `None` for a body that was captured without its headers.
pub fn from_example(
    path: Option<&str>,
    headers: &Headers,
    body: &[u8],
    is_a_task: bool,
) -> Result<&'static Subnet, ExampleError> {
    let Value::Object(mut fields) = serde_json::from_slice(body)? else {
        return Err(ExampleError::NotAnObject);
    };
    let stated = |key: &str| headers.get(key).or(fields.get(key)?.as_str()).filter(|text| !text.is_empty());
    let route =
        path.and_then(|path| path.rsplit('/').next()).or(stated("name")).ok_or(ExampleError::NoName)?;
    let route: &str = route.to_owned().leak();
    let body_hash = stated(sdk10::BODY_HASH).map_or_else(|| body_hash::of_texts(&[]), Into::into);
    let timeout = fields.get("timeout").and_then(Value::as_f64).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    fields.retain(|key, _| !envelope::KEYS.contains(&key.as_str()));
    let placeholders = if path.is_some() { sent_placeholders(headers) } else { likely_placeholders(&fields) };
    let leak = |(field, json): (String, String)| (&*field.leak(), &*json.leak(), true);
    let unknown = without_example();
    Ok(Box::leak(Box::new(Subnet {
        synapse: SynapseClass { name: route, ..unknown.synapse },
        timeout_seconds: timeout.clamp(1.0, MAX_TIMEOUT_SECONDS),
        inputs: |task, _| task.clone(),
        placeholders: Vec::from_iter(placeholders.into_iter().map(leak)).leak(),
        example: Some(Example { fields: fields.into(), body_hash, has_headers: path.is_some(), is_a_task }),
        ..unknown
    })))
}

fn sent_placeholders(headers: &Headers) -> Vec<(String, String)> {
    let placeholder = |(name, value): &(String, String)| {
        let json = String::from_utf8(decode(&value.as_str().into())?).ok()?;
        Some((name.strip_prefix(sdk10::PLACEHOLDER)?.to_owned(), json))
    };
    headers.0.iter().filter_map(placeholder).collect()
}

/// A dendrite sends each required field's empty value in a header. Any field that is set may be required.
fn likely_placeholders(fields: &Map<String, Value>) -> Vec<(String, String)> {
    let placeholder = |(field, value): (&String, &Value)| {
        let empty = match value {
            Value::Null => return None,
            Value::Bool(_) => "false",
            Value::Number(_) => "0",
            Value::String(_) => "\"\"",
            Value::Array(_) => "[]",
            Value::Object(_) => "{}",
        };
        Some((field.clone(), empty.to_owned()))
    };
    fields.iter().filter_map(placeholder).collect()
}

/// The generator does not know the example, so it writes changes to it: `{"#2": null}` sets its third field.
fn generate_changes(choices: &mut Choices) -> Vec<u8> {
    let mut changes = Tree::object([]);
    for _ in 0..=choices.below("changed fields", 3) {
        changes.set(format!("#{}", choices.below("changed field", MAX_CHANGED_PLACE)), any_value(choices));
    }
    changes.compact()
}

/// The example with these changes, if that is what the bytes are. Places past the last field wrap round.
pub fn changed_example(example: &Example, changes: &[u8]) -> Option<Vec<u8>> {
    let fields: Vec<&String> = example.fields.as_object()?.keys().collect();
    let (changes, mut body) = (Document::parse(changes).ok()?, Tree::from(&example.fields));
    let mut members = changes.root().members().peekable();
    members.peek()?;
    for (key, value) in members {
        let place: usize = key.strip_prefix('#')?.parse().ok()?;
        body.set(fields[place.checked_rem(fields.len())?].clone(), Tree::verbatim(value));
    }
    Some(body.compact())
}

/// Nothing marks a synapse's outputs, so a reply is an answer if it is the synapse with some field changed.
fn assess(task: &Value, body: &[u8]) -> Assessment {
    let mut audit = Audit::new(rules::OUTPUTS);
    let mut score = None;
    // A body that only Python can read, such as one with NaN, is left alone.
    if let (Value::Object(sent), Ok(Value::Object(reply))) = (task, serde_json::from_slice(body)) {
        let is_changed = |(key, value)| reply.get(key).is_some_and(|given| !same(given, value));
        if !sent.is_empty() && !sent.iter().any(is_changed) {
            audit.breaks(rules::OUTPUTS, "$", "it changes no field of the request");
        } else if reply.contains_key("axon") {
            score = Some(1.0);
        }
    }
    Assessment { input: Value::Null, audit, score }
}
