//! `cswon.canonical`: a `WorkflowSynapse` as pydantic writes it.

use std::collections::HashMap;

use serde_json::Value;

use super::synapse::{MAX_DEPTH, MINER_FIELDS, VALIDATOR_FIELDS, has_type, non_finite, oddity, type_name};
use super::{generate, rules};
use crate::bittensor::envelope;
use crate::json::diff::{Difference, differences};
use crate::json::value::{Object, decode, encode};
use crate::json::{Document, Kind, Node, Path, Tree};
use crate::model::choices::Choices;
use crate::model::rule::weakest;
use crate::model::schema::OneDocument;
use crate::model::{Audit, Definition, Deviation, Level, ProfileRole};

pub struct CswonCanonical;

impl Definition for CswonCanonical {
    type Input = OneDocument;
    type Answer = OneDocument;
    const NAME: &str = "cswon.canonical";
    const SUMMARY: &str = "Parse a WorkflowSynapse and write its fourteen fields as pydantic does.";
    const ROLE: ProfileRole = ProfileRole::Extra;
    const WEIGHT: usize = 4;

    fn audit(&self, input: &OneDocument) -> Audit {
        let mut audit = Audit::new(rules::CANONICAL);
        match Document::parse(&input.bytes) {
            Ok(document) if document.root().is(Kind::Object) => read(&document, &mut audit),
            Ok(_) => audit.breaks(rules::CANONICAL, "$", "not an object"),
            Err(error) => audit.breaks(rules::CANONICAL, ("$", error.offset), error.problem),
        }
        audit
    }

    fn review(&self, _: &OneDocument, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        let Some(term) = audit.term("bytes") else { return Vec::new() };
        let [expected, actual] = [&term.value, &answer["bytes"]].map(|it| decode(it).unwrap_or_default());
        let deviation = |difference: &Difference| Deviation {
            likely_cause: difference.likely_cause(),
            ..Deviation::new("bytes", term.rule, difference.to_string())
        };
        differences(&expected, &actual, &|_| false).iter().map(deviation).collect()
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::canonical_input(choices)
    }
}

fn read(document: &Document, audit: &mut Audit) {
    let root = document.root();
    let mut synapse = Vec::new();
    let defaults = VALIDATOR_FIELDS
        .map(|field| (field, false))
        .into_iter()
        .chain(MINER_FIELDS.map(|field| (field, true)));
    for ((key, kind), nullable) in defaults {
        let value = match root.get(key).filter(|value| !(nullable && value.is(Kind::Null))) {
            None if nullable => Tree::Null,
            None if kind == Kind::String => "".into(),
            None if kind == Kind::Object => Tree::Object(Vec::new()),
            None => 0.into(),
            Some(value) => field(value, kind, &Path::Root.field(key), audit),
        };
        synapse.push((key.into(), value));
    }
    let large = || {
        root.walk().find(|node| {
            node.number()
                .is_some_and(|number| number.abs() >= 1e16 || number.to_bits() == (-0.0f64).to_bits())
        })
    };
    let unusual =
        || root.members().find(|(key, value)| !envelope::is_ordinary(key, *value)).map(|member| member.1);
    if !document.is_strict() {
        audit.breaks(rules::CANONICAL_EDGES, "$", "not strictly JSON in UTF-8");
    } else if let Some(node) =
        oddity(root).map(|odd| odd.0).or_else(|| non_finite(root)).or_else(large).or_else(unusual)
    {
        audit.limits_both(rules::CANONICAL_EDGES, ("$", node), node.excerpt());
    }
    if root.repeated_key().is_some() {
        audit.soften(0, Level::Open);
    }
    if audit.breach().is_none() {
        let rule = weakest(rules::CANONICAL, audit.loosened_by());
        audit.expect("bytes", encode(&Tree::Object(synapse).compact()), rule);
    }
}

fn field(value: Node, kind: Kind, path: &Path, audit: &mut Audit) -> Tree {
    match value.number() {
        Some(number) if kind == Kind::Float => return float(number),
        Some(number) if kind == Kind::Integer && !value.is(kind) && number.fract() == 0.0 => {
            audit.breaks(rules::CANONICAL_EDGES, (path, value), "an integer written as a float");
        }
        _ if !has_type(value, kind) => {
            audit.breaks(
                rules::CANONICAL,
                (path, value),
                format_args!("{} is not {}", value.excerpt(), type_name(kind)),
            );
        }
        _ if value.depth() > MAX_DEPTH + 1 => {
            audit.breaks(rules::CANONICAL_EDGES, (path, value), "nests too deep")
        }
        _ => return respell(value),
    }
    Tree::Null
}

fn float(number: f64) -> Tree {
    if number.is_finite() { Tree::Float(number) } else { Tree::Null }
}

fn respell(value: Node) -> Tree {
    match value.kind() {
        Kind::Float | Kind::NonFinite => float(value.number().unwrap_or_default()),
        Kind::Integer if value.raw() == b"-0" => 0.into(),
        Kind::Array => value.items().map(respell).collect(),
        Kind::Object => {
            // As in a Python dict, a repeated key keeps its first place and its last value.
            let (mut members, mut places) = (Vec::new(), HashMap::new());
            for (key, value) in value.members() {
                let at = *places.entry(key.clone()).or_insert(members.len());
                members.resize(members.len().max(at + 1), (Tree::Null, Tree::Null));
                members[at] = (key.into_owned().into(), respell(value));
            }
            Tree::Object(members)
        }
        _ => Tree::from_node(value),
    }
}
