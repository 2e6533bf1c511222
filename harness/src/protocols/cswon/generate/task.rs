//! Outputs and references that nearly match, for each type of task.

use serde_json::{Value, json};

use super::rag::rag;
use super::transform::transform;
use crate::json::value::object;
use crate::model::Level::{Open, Should};
use crate::model::choices::Choices;
use crate::model::near_misses::with_more;

pub const TASK_TYPES: &[&str] =
    &["rag", "rag", "rag", "agent", "agent", "data_transform", "data_transform", "code"];

const SNIPPETS: &[&str] = &[
    "def area",
    "return",
    "RETURN",
    "range(",
    "w * h",
    "import os",
    "a.b",
    "[0]",
    "é",
    "\n",
    "class Stack",
    "x",
];
const KEYWORDS: &[&str] =
    &["fare", "Pier", "45 minutes", "7.50", "NORTH", "sunday", "ÉTÉ", "a+b", "no ", "Straße", "ΟΔΟΣ", "İ"];
const PATTERNS: &[&str] = &[
    r"\d+ minutes",
    r"7\.50?",
    "^no ",
    "sunday|monday",
    "north$",
    "[a-f]are",
    r"a\+b",
    r"\s",
    "^(pier|fare)",
    "[^a-z ]",
    "n.rth",
    r"\d{2}",
    "été",
    "^$",
    "(",
    "[a",
    "*a",
    "a)",
    "",
];

pub fn quality_input(choices: &mut Choices) -> Value {
    let task_type = choices.pick("task type", TASK_TYPES);
    let mut code = String::new();
    let (text, mut reference) = match task_type {
        "rag" => rag(choices),
        "agent" => agent(choices),
        "data_transform" => transform(choices),
        _ => {
            code = (0..choices.size("snippets", 0, 10))
                .map(|_| choices.pick("snippet", SNIPPETS))
                .collect::<Vec<_>>()
                .join(" ");
            let patterns: Vec<_> = (0..choices.size("patterns", 0, 12))
                .map(|_| {
                    if choices.one_in("empty pattern", 30) {
                        ""
                    } else {
                        choices.pick("expected pattern", SNIPPETS)
                    }
                })
                .collect();
            (choices.pick("code text", SNIPPETS).into(), json!({"expected_patterns": patterns}))
        }
    };
    if choices.rare_at("empty reference", Open) {
        reference = json!({});
    }
    let output = match () {
        () if choices.rarely_at("null output", Should, 8) => Value::Null,
        () if choices.rarely_at("no text", Should, 8) => json!({"artifacts": {"code": code}}),
        () if choices.word().is_multiple_of(24) => json!({"text": text, "artifacts": null}),
        () if choices.one_in("text only", 8) => json!({"text": text}),
        () => json!({"text": text, "artifacts": {"code": code, "metadata": {}}}),
    };
    let task_type = if choices.rare_at("unknown type", Open) { "summary" } else { task_type };
    object([("task_type", task_type.into()), ("output", output), ("reference", reference)])
}

fn agent(choices: &mut Choices) -> (String, Value) {
    let words = &KEYWORDS[..if choices.rarely("foreign keywords", 2) { KEYWORDS.len() } else { 9 }];
    let recased =
        |choices: &mut Choices| match (choices.pick("keyword", words), choices.below("keyword case", 4)) {
            (word, 0) => word.to_uppercase(),
            (word, 1) => word.to_lowercase(),
            (word, _) => word.to_owned(),
        };
    let mentioned: Vec<String> = (0..choices.size("mentions", 0, 8)).map(|_| recased(choices)).collect();
    let text = match choices.below("agent output", 6) {
        0 | 1 => Value::Object(
            mentioned
                .into_iter()
                .map(|key| (key, choices.pick("key value", &[json!(0), json!(null), json!({"fare": 1})])))
                .collect(),
        )
        .to_string(),
        2 => json!(mentioned).to_string(),
        _ => mentioned.join(choices.pick("mention separator", &[" ", " ", "\n", ""])),
    };
    let text = if choices.rarely("agent output with more", 3) { with_more(choices, &text) } else { text };
    let count = if choices.rare_at("no criteria", Open) { 0 } else { choices.count("criteria", 5, 24) };
    let criterion = |_| {
        let word = if choices.one_in("empty keyword", 20) { String::new() } else { recased(choices) };
        let key = choices.pick("criterion key", &["text", "text", "text", "value"]);
        match choices.below("criterion type", 12) {
            0 => json!({key: word}),
            1 => json!({"type": choices.pick("unknown criterion", &["vote", "Keyword"]), key: word}),
            2 => json!({"type": "keyword", "text": word, "value": recased(choices)}),
            3..=5 => json!({"type": "keyword", key: word}),
            6..=8 => json!({"type": "json_key", key: word}),
            _ if choices.rare_at("unportable regex", Open) => {
                json!({"type": "regex", "pattern": choices.pick("unportable pattern", &[r"\bfare\b", "(?=a)", r"(a)\1"])})
            }
            _ => json!({"type": "regex", "pattern": choices.pick("regex", PATTERNS)}),
        }
    };
    (text, object([("goal_checklist", (0..count).map(criterion).collect())]))
}
