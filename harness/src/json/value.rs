//! Ordinary JSON as the adapter protocol uses it: documents in base64, and floats that may not be finite.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// The largest integer that every language reads exactly.
pub const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// It takes the values over, where `json!` would copy each.
pub fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    Value::from_iter(members)
}

/// A document as the `bytes` of an input or an answer: standard padded base64.
pub fn encode(bytes: &[u8]) -> Value {
    STANDARD.encode(bytes).into()
}

/// The document in a `bytes` value; `None` if that is not base64.
pub fn decode(value: &Value) -> Option<Vec<u8>> {
    STANDARD.decode(value.as_str()?).ok()
}

pub fn non_finite_name(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

/// A JSON number, or the name of a float that JSON cannot hold.
pub fn float_value(value: f64) -> Value {
    if value.is_finite() { value.into() } else { non_finite_name(value).into() }
}

/// The reverse of [`float_value`].
pub fn as_float(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some(name @ ("NaN" | "Infinity" | "-Infinity")) => name.parse().ok(),
        _ => value.as_f64(),
    }
}

/// Equality that ignores key order and holds `1` and `1.0` to be the same number.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if !a.is_f64() && !b.is_f64() => a == b,
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// About how many bytes a value takes as JSON.
pub fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => 2 + text.len(),
        Value::Array(items) => 2 + items.iter().map(size).sum::<usize>(),
        Value::Object(map) => 2 + map.iter().map(|(key, value)| key.len() + size(value)).sum::<usize>(),
        _ => 4,
    }
}

/// Compact JSON in which everything beyond ASCII is escaped.
pub fn write_ascii(out: &mut Vec<u8>, value: &impl serde::Serialize) {
    struct Ascii;
    impl serde_json::ser::Formatter for Ascii {
        fn write_string_fragment<W: ?Sized + Write>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> std::io::Result<()> {
            if text.is_ascii() {
                return out.write_all(text.as_bytes());
            }
            let mut escaped = Vec::with_capacity(text.len() * 3);
            for unit in text.encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte) if byte.is_ascii() => escaped.push(byte),
                    _ => crate::json::write_unit(&mut escaped, unit, b"0123456789abcdef"),
                }
            }
            out.write_all(&escaped)
        }
    }
    value
        .serialize(&mut serde_json::Serializer::with_formatter(out, Ascii))
        .expect("our own values are JSON");
}
