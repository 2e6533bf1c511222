//! What a line of a log says beside its reply.

use serde_json::{Map, Value};

use super::bad_entry::BadEntry;
use crate::json::Node;
use crate::text::excerpt;

/// No input nests deeper.
const MAX_DEPTH: usize = 64;
/// The keys that no reply has itself.
const OF_THE_LOG: [&str; 5] = ["reply", "node_results", "uid", "immune", "synthetic"];
const ALSO_OF_REPLIES: [&str; 4] = ["task_id", "question_id", "miner_uid", "outcome"];

fn known() -> impl Iterator<Item = &'static str> {
    OF_THE_LOG.into_iter().chain(ALSO_OF_REPLIES)
}

/// The keys that we read, checked. A null counts as left out.
pub fn read(entry: Node) -> Result<Value, BadEntry> {
    let mut values = Map::new();
    for (key, node) in entry.members() {
        if !known().any(|it| it == key) {
            match known().find(|it| is_misspelling(&key, it) && entry.get(it).is_none()) {
                Some(meant) => return Err(BadEntry::Misspelt { key: key.into(), meant }),
                None => continue,
            }
        } else if entry.all(&key).count() > 1 {
            return Err(BadEntry::Repeated(key.into()));
        } else if key == "reply" {
            continue;
        }
        let value = node.to_value(MAX_DEPTH).ok_or_else(|| BadEntry::TooDeep(key.to_string()))?;
        let expected = match &*key {
            _ if value.is_null() => continue,
            "uid" | "miner_uid" if uid(&value).is_none() => "a whole number from 0 to 65535",
            "immune" | "synthetic" if !value.is_boolean() => "true or false, without quotes",
            "task_id" | "question_id" if !value.is_string() => "a string",
            _ => {
                values.insert(key.into(), value);
                continue;
            }
        };
        return Err(BadEntry::WrongType { key: key.into(), found: node.excerpt(), expected });
    }
    Ok(values.into())
}

/// A log may hold more than we read, such as the time of each line.
pub fn other_keys(entry: Node) -> Vec<String> {
    let others = entry.members().filter(|(key, _)| !known().any(|it| it == key));
    others.map(|(key, _)| excerpt(&key, 40)).collect()
}

/// A line without `reply` is a reply's body, unless it has keys that would then go unread.
pub fn check_bare(entry: Node) -> Result<(), BadEntry> {
    let is_of_log = |key: &str| {
        ["response", "body"].contains(&key) || OF_THE_LOG.iter().any(|known| is_misspelling(key, known))
    };
    entry
        .members()
        .find(|(key, _)| is_of_log(key))
        .map_or(Ok(()), |(key, _)| Err(BadEntry::NoReply(key.into())))
}

/// Data frames write 7 as 7.0, and loggers as "7".
pub fn uid(value: &Value) -> Option<u16> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    Some(number as u16).filter(|&uid| f64::from(uid) == number)
}

/// Stricter than a suggestion, since `task_type` and `uuid` are keys in their own right.
fn is_misspelling(key: &str, known: &str) -> bool {
    let letters = |word: &str| excerpt(word, 40).to_lowercase().replace(['_', '-', ' '], "");
    let (key, known) = (letters(key), letters(known));
    // As in `is_immune`, or `results` alone.
    let is_part = key.len().min(known.len()) > 5 && (key.ends_with(&known) || known.ends_with(&key));
    is_part || strsim::osa_distance(&key, &known) <= known.len() / 4
}
