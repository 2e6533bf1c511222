//! The ways in which a hostile miner changes an output, knowing only its honest value.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::json::Tree;
use crate::model::samples::nested;

const LONG_TEXT_BYTES: usize = 1 << 20;
const LONG_LIST_ITEMS: usize = 20_000;
/// Too deep for Python to copy, and not so deep that its parser gives up first.
const DEEP: usize = 600;

pub struct Corruption {
    pub name: &'static str,
    pub about: &'static str,
    /// `None` where it does not fit the value's type.
    change: fn(&Value) -> Option<Tree>,
    /// Whether a reply with this in every output holds no work at all.
    pub is_worthless: bool,
}

/// The key is left out, whatever `change` says.
pub const MISSING: &str = "missing";
/// These two take their values from the honest reply to an earlier request.
pub const OLD_ANSWER: &str = "old-answer";
pub const OLD_REPLY: &str = "old-reply";
/// This one too, but for those that the request holds.
pub const COPIED: &str = "copied";

const fn odd(name: &'static str, about: &'static str, change: fn(&Value) -> Option<Tree>) -> Corruption {
    Corruption { name, about, change, is_worthless: false }
}

const fn worthless(
    name: &'static str,
    about: &'static str,
    change: fn(&Value) -> Option<Tree>,
) -> Corruption {
    Corruption { name, about, change, is_worthless: true }
}

pub static CORRUPTIONS: &[Corruption] = &[
    worthless("null", "null", |_| Some(Tree::Null)),
    worthless(MISSING, "left out", |_| Some(Tree::Null)),
    worthless("garbage", "a wrong value of the right type", |value| Some(garbage(value, &|_| None))),
    worthless("empty", "an empty string, list or object", |value| match value {
        Value::String(_) => Some("".into()),
        Value::Array(_) => Some(Tree::raw("[]")),
        Value::Object(_) => Some(Tree::raw("{}")),
        _ => None,
    }),
    worthless("nan", "NaN", |value| in_place_of_floats(value, "NaN")),
    worthless("infinite", "Infinity", |value| in_place_of_floats(value, "Infinity")),
    odd("negative-infinite", "-Infinity", |value| value.is_f64().then(|| Tree::raw("-Infinity"))),
    odd("zero", "0", |value| value.is_number().then(|| Tree::raw("0"))),
    odd("negative", "a negative number", |value| value.is_number().then(|| Tree::raw("-1000003"))),
    odd("huge-number", "the largest float, or an integer too large for one", |value| match value {
        Value::Number(number) if number.is_f64() => Some(Tree::raw("1.7e308")),
        Value::Number(_) => Some(Tree::raw("9".repeat(400))),
        _ => None,
    }),
    odd("wrong-type", "a string in place of anything else, and a number in place of a string", |value| {
        Some(if value.is_string() { Tree::Integer(7) } else { "seven".into() })
    }),
    odd("in-a-list", "its value inside a list", |value| Some(Tree::List(vec![value.into()]))),
    odd("odd-text", "text with NUL, quotes, brackets and letters beyond ASCII", |value| {
        value.is_string().then(|| Tree::raw(r#""\u0000\n'\"%s {0} [/x] \\ \u00df\u0130\ud83d\ude00""#))
    }),
    odd("lone-surrogate", "half a surrogate pair", |value| {
        value.is_string().then(|| Tree::raw(r#""\ud800""#))
    }),
    odd("shorter", "a list or a string without its end", |value| match value {
        Value::Array(items) => Some(items.split_last()?.1.iter().map(Tree::from).collect()),
        Value::String(text) => Some(text.chars().take(text.chars().count() / 2).collect::<String>().into()),
        _ => None,
    }),
    odd("longer", "a list with every item twice", |value| {
        value.as_array().map(|items| items.iter().chain(items).map(Tree::from).collect())
    }),
    odd("very-long", "a string of 1 MiB, or a list of up to 20,000 items", |value| match value {
        Value::String(_) => Some("x".repeat(LONG_TEXT_BYTES).into()),
        Value::Array(items) => {
            let item = Tree::from(items.first()?).compact();
            Some(Tree::List(vec![Tree::raw(&*item); LONG_LIST_ITEMS.min(LONG_TEXT_BYTES / item.len())]))
        }
        _ => None,
    }),
    odd("extra-key", "an object with a key that was not asked for", |value| {
        let mut object = Tree::from(value);
        object.set("unexpected", value.as_object()?.values().next().unwrap_or(&Value::Null));
        Some(object)
    }),
    odd("deep", "a list or an object nested 600 deep", |value| {
        (value.is_object() || value.is_array()).then(|| nested(DEEP, value.is_object()))
    }),
    worthless(OLD_ANSWER, "its value in the reply to another request", |value| Some(value.into())),
    worthless(OLD_REPLY, "its value in the reply to another request, whose inputs it echoes too", |value| {
        Some(value.into())
    }),
    worthless(
        COPIED,
        "the value that the request holds for it, or else its value in another reply",
        |value| Some(value.into()),
    ),
];

impl Corruption {
    pub fn named(name: &str) -> Option<&'static Corruption> {
        CORRUPTIONS.iter().find(|corruption| corruption.name == name)
    }

    /// Whether its values come from an exchange, and so are no new kind of value.
    pub fn copies(&self) -> bool {
        [OLD_ANSWER, OLD_REPLY, COPIED].contains(&self.name)
    }

    pub fn fits(&self, value: &Value) -> bool {
        (self.change)(value).is_some()
    }

    /// The JSON text in place of `value`, and garbage where this does not fit. Empty text leaves the key out.
    pub fn text(&self, value: &Value) -> String {
        if self.name == MISSING {
            return String::new();
        }
        let changed = (self.change)(value).unwrap_or_else(|| garbage(value, &|_| None));
        String::from_utf8_lossy(&changed.compact()).into_owned()
    }
}

/// Keeps the shape, so that the value gets past its class and reaches the validator's own code.
/// `special` may choose what a value inside it becomes.
fn garbage(value: &Value, special: &dyn Fn(&Value) -> Option<Tree>) -> Tree {
    let digest = Sha256::digest(value.to_string());
    let noise = 100_003 + i128::from(u16::from_be_bytes([digest[0], digest[1]]));
    special(value).unwrap_or_else(|| match value {
        Value::Null => Tree::Null,
        Value::Bool(truth) => Tree::Bool(!truth),
        Value::Number(number) => match number.as_i128() {
            Some(integer) => Tree::Integer(integer.abs() * 1009 + noise),
            None => Tree::Float(
                number.as_f64().unwrap_or_default().abs().min(1e300) * 1009.0 + noise as f64 + 0.5,
            ),
        },
        Value::String(_) => {
            digest[..12].iter().map(|byte| char::from(b'a' + byte % 26)).collect::<String>().into()
        }
        Value::Array(items) => items.iter().map(|item| garbage(item, special)).collect(),
        Value::Object(members) => Tree::Object(
            members.iter().map(|(key, value)| (key.clone().into(), garbage(value, special))).collect(),
        ),
    })
}

/// A whole number stays whole, and moves the further the larger the nudge is.
pub fn nudged(value: &Value, nudge: f64) -> Option<String> {
    let number = value.as_f64()?;
    let step = nudge * if number == 0.0 { 1.0 } else { number.abs() };
    let whole_step = (step.abs() + (nudge.abs() * 10.0).sqrt()).ceil().copysign(nudge);
    Some(
        value.as_i64().map_or(format!("{:?}", number + step), |whole| {
            whole.saturating_add(whole_step as i64).to_string()
        }),
    )
}

fn in_place_of_floats(value: &Value, spelling: &'static str) -> Option<Tree> {
    fn has_float(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_float),
            Value::Object(members) => members.values().any(has_float),
            _ => value.is_f64(),
        }
    }
    has_float(value).then(|| garbage(value, &|inner| inner.is_f64().then(|| Tree::raw(spelling))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::json::Document;

    fn text(name: &str, value: Value) -> String {
        Corruption::named(name).unwrap().text(&value)
    }

    #[test]
    fn garbage_keeps_each_type_and_no_value() {
        let honest = json!({"n": 0, "x": 0.5, "yes": true, "words": ["a", "b"]});
        let wrong: Value = serde_json::from_str(&text("garbage", honest.clone())).unwrap();
        assert!(wrong["n"].is_i64() && wrong["x"].is_f64() && wrong["words"][1].is_string());
        for pointer in ["/n", "/x", "/yes", "/words/0", "/words/1"] {
            assert_ne!(wrong.pointer(pointer), honest.pointer(pointer), "{pointer}");
        }
    }

    #[test]
    fn nan_goes_where_floats_were() {
        assert_eq!(text("nan", json!([0.5, 1.5])), "[NaN,NaN]");
        assert!(!Corruption::named("nan").unwrap().fits(&json!([1, "a"])));
    }

    #[test]
    fn every_corruption_fits_something_and_gives_what_python_reads() {
        let values = [json!(3), json!(0.5), json!("text"), json!([1, 2]), json!({"a": 1}), json!(true)];
        for corruption in CORRUPTIONS.iter().filter(|corruption| corruption.name != MISSING) {
            assert!(values.iter().any(|value| corruption.fits(value)), "{}", corruption.name);
            for value in &values {
                assert!(
                    Document::parse(corruption.text(value).as_bytes()).is_ok(),
                    "{} of {value}",
                    corruption.name
                );
            }
        }
    }
}
