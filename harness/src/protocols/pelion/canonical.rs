//! `pelion.canonical`: a document in, its canonical bytes out.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::schema::{DocumentType, TYPE_NAMES, type_named};
use super::{generate, reader, rules, schema};
use crate::json::diff::{Difference, differences};
use crate::json::difference_kind::DifferenceKind;
use crate::json::value::{Object, decode, encode};
use crate::json::{Document, Tree, is_within};
use crate::model::choices::Choices;
use crate::model::rule::weakest;
use crate::model::schema::{Base64, OneDocument};
use crate::model::{Audit, Definition, Deviation, Effect, Level, Note, ProfileRole, Relation, Rule};

pub struct PelionCanonical;

#[derive(Deserialize, JsonSchema)]
pub struct PelionCanonicalInput {
    #[serde(rename = "type", deserialize_with = "known_type")]
    #[schemars(with = "String", extend("enum" = TYPE_NAMES))]
    ty: &'static DocumentType,
    bytes: Base64,
}

fn known_type<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static DocumentType, D::Error> {
    type_named(&String::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("no such type"))
}

impl Definition for PelionCanonical {
    type Input = PelionCanonicalInput;
    type Answer = OneDocument;
    const NAME: &str = "pelion.canonical";
    const SUMMARY: &str = "Parse a document as the named type and write its canonical form.";
    const ROLE: ProfileRole = ProfileRole::Core(&["pelion"]);
    const WEIGHT: usize = 24;

    fn audit(&self, input: &PelionCanonicalInput) -> Audit {
        audit(input)
    }

    fn review(&self, input: &PelionCanonicalInput, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        review(input.ty, audit, answer)
    }

    fn relations(&self, input: &PelionCanonicalInput, audit: &Audit, answer: &Object) -> Vec<Relation> {
        relations(input, audit, answer)
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::canonical_input(choices)
    }
}

static FORM_RULES: [&Rule; 8] = [
    rules::ENCODING,
    rules::COMPACT,
    rules::KEY_ORDER,
    rules::EVERY_FIELD,
    rules::NO_EXTRA_KEYS,
    rules::ESCAPES,
    rules::INTEGERS,
    rules::FIXED_POINT,
];

fn audit(&PelionCanonicalInput { ty, ref bytes }: &PelionCanonicalInput) -> Audit {
    let mut audit = Audit::new(rules::ACCEPT);
    let canonical = reader::read(ty, bytes, &mut audit);
    if let Some(canonical) = canonical.filter(|_| audit.worst_breach_since(0) < Level::Must) {
        let firm = if *ty == schema::SYNAPSE { rules::SYNAPSE_FORM } else { rules::VALUES };
        let rule = weakest(firm, audit.loosened_by());
        audit.expect("bytes", encode(&canonical), rule);
        if *ty != schema::SYNAPSE {
            audit.exercises.extend(FORM_RULES);
        }
    }
    audit
}

fn review(ty: &DocumentType, audit: &Audit, answer: &Object) -> Vec<Deviation> {
    let expected = audit.term("bytes").and_then(|term| decode(&term.value));
    let Some((expected, actual)) = expected.zip(decode(&answer["bytes"])) else { return Vec::new() };
    let deviation = |difference: Difference| {
        let (mut rule, mut level) = charge(&difference, audit);
        if *ty == schema::SYNAPSE && level == Level::Must {
            (rule, level) = (rules::SYNAPSE_FORM, Level::Should);
        }
        // A serialiser's habit is one cause, in whichever field it shows.
        let is_habit =
            difference.kind != DifferenceKind::Value && difference.kind != DifferenceKind::MissingKey;
        let path = if is_habit { "$".into() } else { difference.path.clone() };
        Deviation {
            key: "bytes",
            rule,
            level,
            path,
            message: difference.to_string(),
            likely_cause: difference.likely_cause(),
        }
    };
    let excused = |difference: &Difference| charge(difference, audit).1 < Level::Must;
    differences(&expected, &actual, &excused).into_iter().map(deviation).collect()
}

/// The rule that a difference breaks, and how firmly it binds for this input.
fn charge(difference: &Difference, audit: &Audit) -> (&'static Rule, Level) {
    let excuses = audit.notes.iter().filter_map(|note| Some((note.rule, leeway(note, difference)?)));
    excuses.min_by_key(|(_, level)| *level).unwrap_or((rule_for(difference.kind), Level::Must))
}

pub fn rule_for(kind: DifferenceKind) -> &'static Rule {
    match kind {
        DifferenceKind::SortedKeys | DifferenceKind::KeyOrder => rules::KEY_ORDER,
        DifferenceKind::AsciiEscaping
        | DifferenceKind::HtmlEscaping
        | DifferenceKind::SlashEscaping
        | DifferenceKind::OtherEscaping => rules::ESCAPES,
        DifferenceKind::WhiteSpace => rules::COMPACT,
        DifferenceKind::SnakeCase | DifferenceKind::DroppedNull | DifferenceKind::MissingKey => {
            rules::EVERY_FIELD
        }
        DifferenceKind::ThroughDouble | DifferenceKind::NumberSpelling => rules::INTEGERS,
        DifferenceKind::ExtraKey => rules::NO_EXTRA_KEYS,
        DifferenceKind::Encoding => rules::ENCODING,
        DifferenceKind::Normalisation
        | DifferenceKind::ListOrder
        | DifferenceKind::Trimmed
        | DifferenceKind::LetterCase
        | DifferenceKind::Value => rules::VALUES,
    }
}

/// Whether whoever accepts the document owes the same bytes, note or no note.
pub fn keeps_the_form(note: &Note) -> bool {
    note.effect == Effect::LimitsAcceptance
        || note.rule == rules::UNKNOWN_KEY
        || note.rule == rules::BYTE_ORDER_MARK
}

/// The level at which a note permits a difference, if it speaks of it at all.
fn leeway(note: &Note, difference: &Difference) -> Option<Level> {
    let Difference { kind, path, .. } = difference;
    if keeps_the_form(note) {
        return None;
    }
    if note.rule == rules::UNICODE && *kind == DifferenceKind::Encoding {
        return Some(Level::Open);
    }
    // What is made of a broken item may change its list: it may be dropped, or be sorted to another place.
    let list = note.path.rfind('[').map(|at| &note.path[..at]);
    let concerns_list = list.is_some_and(|list| is_within(path, list));
    if !(is_within(path, &note.path) || (concerns_list && note.effect == Effect::Breaks)) {
        return None;
    }
    match kind {
        // Accepting it has been warned of already, and nothing says what becomes of it.
        _ if note.effect == Effect::Breaks => {
            (!kind.is_of_form() || *kind == DifferenceKind::NumberSpelling).then_some(Level::Open)
        }
        DifferenceKind::NumberSpelling => (note.rule == rules::EXTREME_NUMBER).then_some(note.level),
        _ if kind.is_of_form() => None,
        _ if note.rule == rules::LIST_ORDER => {
            (*kind == DifferenceKind::ListOrder && *path == note.path).then_some(note.level)
        }
        _ if note.rule == rules::HEX_CASE => (*kind == DifferenceKind::LetterCase).then_some(note.level),
        // Trimming may meet a change of case or a normalised address in one string.
        _ => Some(note.level),
    }
}

/// Whatever an implementation makes of open points, it must make the same of them every time.
fn relations(input: &PelionCanonicalInput, audit: &Audit, answer: &Object) -> Vec<Relation> {
    let with_bytes = |bytes: Value| serde_json::json!({"type": input.ty.name, "bytes": bytes});
    let mut relations = Vec::new();
    if audit.breach().is_none() {
        let (input, change) = (with_bytes(answer["bytes"].clone()), "that is its own answer".into());
        relations.push(Relation { rule: rules::FIXED_POINT, input, change, expects_same: true });
    }
    let order_may_matter = [rules::REPEATED_KEY, rules::SNAKE_CASE, rules::UNKNOWN_KEY, rules::UNICODE];
    if let Ok(document) = Document::parse(&input.bytes)
        && *input.ty != schema::SYNAPSE
        && audit.breach().is_none()
        && !audit.notes.iter().any(|note| order_may_matter.contains(&note.rule))
    {
        let mut tree = Tree::verbatim(document.root());
        tree.visit(&mut |tree| {
            if let Tree::Object(members) = tree {
                members.reverse();
            }
        });
        let (input, change) = (with_bytes(encode(&tree.compact())), "with its keys reversed".into());
        relations.push(Relation { rule: rules::KEY_ORDER, input, change, expects_same: true });
    }
    relations
}
