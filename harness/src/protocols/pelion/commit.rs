//! `pelion.commit`: the two hashes that put a Verdict on chain, and the CIDs that really go with them.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{canonical, generate, reader, rules, schema};
use crate::json::difference_kind::DifferenceKind;
use crate::json::value::Object;
use crate::json::{Document, Node, Tree, is_within};
use crate::model::choices::Choices;
use crate::model::compare::compare_terms;
use crate::model::schema::OneDocument;
use crate::model::{Audit, Definition, Deviation, Effect, Level, Note, ProfileRole};
use crate::text::is_hex_32;

pub struct Commit;

#[derive(Serialize, JsonSchema)]
pub struct CommitAnswer {
    evidence_hash: String,
    reasoning_hash: String,
}

impl Definition for Commit {
    type Input = OneDocument;
    type Answer = CommitAnswer;
    const NAME: &str = "pelion.commit";
    const SUMMARY: &str = "Parse a Verdict and hash its evidence and its reasoning.";
    const ROLE: ProfileRole = ProfileRole::Core(&["pelion"]);
    const WEIGHT: usize = 8;

    fn audit(&self, input: &OneDocument) -> Audit {
        audit(&input.bytes)
    }

    fn review(&self, input: &OneDocument, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        review(&input.bytes, audit, answer)
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::commit_input(choices)
    }
}

const PARTS: [(&str, &str); 2] = [("evidence_hash", "evidence"), ("reasoning_hash", "reasoning")];
/// With more sources than this, trying every order would take too long.
const MAX_PERMUTED: usize = 6;

pub fn digest(canonical: &[u8]) -> String {
    format!("0x{}", hex::encode(Sha256::digest(canonical)))
}

fn audit(verdict: &[u8]) -> Audit {
    let mut audit = Audit::new(rules::ACCEPT);
    let canonical = reader::read(&schema::VERDICT, verdict, &mut audit).unwrap_or_default();
    let Ok(verdict) = Document::parse(&canonical) else { return audit };
    for (key, field) in PARTS {
        let Some(part) = verdict.root().get(field).filter(|_| audit.worst_breach_since(0) < Level::Must)
        else {
            break;
        };
        let rule =
            loosening(&audit, field).min_by_key(|note| note.level).map_or(rules::COMMIT, |note| note.rule);
        // Nothing says what becomes of a value that should have been refused.
        if loosening(&audit, field).all(|note| note.effect != Effect::Breaks) {
            audit.expect(key, digest(part.raw()), rule);
        }
    }
    audit
}

fn loosening<'a>(audit: &'a Audit, field: &str) -> impl Iterator<Item = &'a Note> + use<'a> {
    let part = format!("$.{field}");
    audit.notes.iter().filter(move |note| {
        !canonical::keeps_the_form(note) && (is_within(&note.path, &part) || note.path == "$")
    })
}

fn review(verdict: &[u8], audit: &Audit, answer: &Object) -> Vec<Deviation> {
    let mut deviations = compare_terms(audit, answer, None);
    let canonical =
        reader::read(&schema::VERDICT, verdict, &mut Audit::new(rules::ACCEPT)).unwrap_or_default();
    let Ok(verdict) = Document::parse(&canonical) else { return deviations };
    for deviation in &mut deviations {
        let field = deviation.key.trim_end_matches("_hash");
        let Some(part) = verdict.root().get(field) else { continue };
        let given = answer[deviation.key].as_str().unwrap_or_default();
        let other_part = PARTS
            .iter()
            .filter_map(|(_, other)| verdict.root().get(other))
            .find(|other| digest(other.raw()) == given);
        if let Some(kind) =
            DifferenceKind::REPRODUCIBLE.into_iter().find(|kind| digest(&kind.apply(part)) == given)
        {
            deviation.set_cause(kind.name());
            // What becomes of a value under an open point is open, but never how it is written.
            if kind.is_of_form() || deviation.level > Level::Open {
                deviation.blame(canonical::rule_for(kind));
            }
            deviation.path = "$".into();
        } else if other_part.is_some() {
            deviation.blame(rules::COMMIT);
            deviation.set_cause("the two hashes are swapped");
        } else if !given.strip_prefix("0x").is_some_and(is_hex_32) {
            deviation.blame(rules::COMMIT);
            deviation.set_cause("not 0x and 64 lower-case hex digits");
        } else if loosening(audit, field).all(|note| note.rule == rules::LIST_ORDER) {
            match is_some_order_of(part, given) {
                Some(true) => deviation.set_cause(DifferenceKind::ListOrder.name()),
                Some(false) => deviation.blame(rules::COMMIT),
                None => {}
            }
        }
    }
    deviations
}

/// Whether reordering the sources gives this hash; `None` if we cannot tell.
fn is_some_order_of(evidence: Node, hash: &str) -> Option<bool> {
    let sources: Vec<_> = evidence.get("sources")?.items().map(|source| Tree::raw(source.raw())).collect();
    let count =
        Some(sources.len()).filter(|&count| count <= MAX_PERMUTED && evidence.raw().len() < 1 << 16)?;
    let permutation = |mut number: usize| {
        let mut left = sources.clone();
        let take = |remaining| {
            let at = number % remaining;
            number /= remaining;
            left.remove(at)
        };
        Tree::object([("sources", (1..=count).rev().map(take).collect())])
    };
    Some((0..(1..=count).product()).any(|number| digest(&permutation(number).compact()) == hash))
}

/// IPFS's default chunk size: larger content becomes a tree of blocks, with other CIDs.
const ONE_BLOCK: usize = 256 * 1024;

/// The raw CIDv1, which holds the digest, and the CIDv0, which does not. `None` beyond one block.
pub fn cids(content: &[u8]) -> Option<(String, String)> {
    let varint = |mut value: usize| {
        let mut bytes = Vec::new();
        while value >= 0x80 {
            bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        [bytes, vec![value as u8]].concat()
    };
    let size = varint(Some(content.len()).filter(|length| (1..=ONE_BLOCK).contains(length))?);
    let file = [&[0x08, 0x02, 0x12], &size[..], content, &[0x18], &size[..]].concat();
    let node = [&[0x0a], &varint(file.len())[..], &file[..]].concat();
    let v0 = bs58::encode([&[0x12, 0x20], &Sha256::digest(node)[..]].concat()).into_string();
    let raw = [&[0x01, 0x55, 0x12, 0x20], &Sha256::digest(content)[..]].concat();
    Some((format!("b{}", data_encoding::BASE32_NOPAD.encode(&raw).to_lowercase()), v0))
}
