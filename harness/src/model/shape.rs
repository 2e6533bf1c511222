//! A JSON Schema in a form that is quick to walk. It checks inputs and answers, and guides the fuzzer's changes.

use schemars::JsonSchema;
use serde_json::Value;

use super::schema::schema_of;
use crate::json::Path;
use crate::json::value::{MAX_SAFE_INTEGER, Object, as_float};
use crate::text::{excerpt, suggestion};

/// Of free-form values in an input: far above real use, and inside every language's own limit.
const MAX_DEPTH: usize = 48;
/// Of a document: real ones have a few kilobytes.
const MAX_DOCUMENT_MIB: usize = 8;

#[derive(Clone, Debug)]
pub enum Shape {
    /// A document in base64.
    Bytes,
    Text,
    Formatted(Format),
    OneOf(Vec<String>),
    Integer,
    Number,
    Bool,
    Any,
    Nullable(Box<Shape>),
    List(Box<Shape>),
    NonEmptyList(Box<Shape>),
    /// An object whose keys are data.
    Map(Box<Shape>),
    /// An object with these keys. Other keys are ignored.
    Record(Vec<ShapeField>),
}

#[derive(Clone, Debug)]
pub struct ShapeField {
    pub key: String,
    pub is_optional: bool,
    pub shape: Shape,
}

/// A syntax that only its protocol can check, and that the fuzzer leaves alone. A type or a field takes it by
/// having its description: `#[schemars(description = ADDRESS.description)]`.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub description: &'static str,
    pub test: fn(&Value) -> bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ShapeError {
    #[error("{path} is {found}, not {expected}")]
    Mismatch { path: String, found: String, expected: String },
    #[error("{path} has no `{key}`{hint}")]
    Missing { path: String, key: String, hint: String },
    #[error("{path}: {problem}")]
    Invalid { path: String, problem: String },
    #[error("{0} nests more than {MAX_DEPTH} deep")]
    TooDeep(String),
    #[error("{0} holds more than the limit of {MAX_DOCUMENT_MIB} MiB")]
    TooLarge(String),
}

/// An answer may spell non-finite floats as strings and whole numbers as floats; an input may not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Input,
    Answer,
}

impl Shape {
    pub fn of<T: JsonSchema>() -> Shape {
        Shape::from_schema(&schema_of::<T>(), &[])
    }

    /// Takes what [`schema_of`] gives.
    pub fn from_schema(schema: &Value, formats: &[Format]) -> Shape {
        let inner = |schema: &Value| Box::new(Shape::from_schema(schema, formats));
        if let Some(format) = formats.iter().find(|format| schema["description"] == format.description) {
            return Shape::Formatted(*format);
        } else if let Some(words) = schema["enum"].as_array() {
            return Shape::OneOf(words.iter().filter_map(Value::as_str).map(str::to_owned).collect());
        } else if let Some(choices) = schema.get("anyOf") {
            return Shape::Nullable(inner(&choices[0]));
        } else if let Some(values) = schema.get("additionalProperties") {
            return Shape::Map(inner(values));
        }
        let field = |(key, property): (&String, &Value)| ShapeField {
            key: key.clone(),
            is_optional: !schema["required"].as_array().into_iter().flatten().any(|required| required == key),
            shape: Shape::from_schema(property, formats),
        };
        match schema["type"].as_str() {
            Some("string") if schema["contentEncoding"] == "base64" => Shape::Bytes,
            Some("string") => Shape::Text,
            Some("integer") => Shape::Integer,
            Some("number") => Shape::Number,
            Some("boolean") => Shape::Bool,
            Some("array") if schema["minItems"] == 1 => Shape::NonEmptyList(inner(&schema["items"])),
            Some("array") => Shape::List(inner(&schema["items"])),
            Some("object") => {
                Shape::Record(schema["properties"].as_object().into_iter().flatten().map(field).collect())
            }
            _ => Shape::Any,
        }
    }

    pub fn fields(&self) -> &[ShapeField] {
        match self {
            Shape::Record(fields) => fields,
            Shape::Nullable(inner) => inner.fields(),
            _ => &[],
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields().iter().map(|field| field.key.as_str())
    }

    /// The shape of what a container holds under `key`.
    pub fn child(&self, key: &str) -> &Shape {
        match self {
            Shape::Nullable(inner) => inner.child(key),
            Shape::List(inner) | Shape::NonEmptyList(inner) | Shape::Map(inner) => inner,
            _ => {
                self.fields().iter().find(|field| field.key == key).map_or(&Shape::Any, |field| &field.shape)
            }
        }
    }

    pub fn requires(&self, key: &str) -> bool {
        self.fields().iter().any(|field| field.key == key && !field.is_optional)
    }

    pub fn check(&self, value: &Value, side: Side) -> Result<(), ShapeError> {
        self.check_at(value, side, &Path::Root, MAX_DEPTH)
    }

    fn check_at(&self, value: &Value, side: Side, path: &Path, depth: usize) -> Result<(), ShapeError> {
        let safe = |n: f64| n.abs() <= MAX_SAFE_INTEGER as f64;
        let inner = |shape: &Shape, value: &Value, path: &Path| match depth.checked_sub(1) {
            Some(depth) => shape.check_at(value, side, path, depth),
            None => Err(ShapeError::TooDeep(path.to_string())),
        };
        let each = |shape: &Shape, items: &[Value]| {
            items.iter().enumerate().try_for_each(|(at, item)| inner(shape, item, &path.index(at)))
        };
        let fits = match (self, value) {
            (Shape::Any, _) if side == Side::Answer => true,
            (Shape::Bytes, Value::String(text))
                if side == Side::Input && text.len() > (MAX_DOCUMENT_MIB << 20).div_ceil(3) * 4 =>
            {
                return Err(ShapeError::TooLarge(path.to_string()));
            }
            (Shape::Bytes, Value::String(text)) => is_base64(text),
            (Shape::Formatted(format), _) => {
                Shape::Any.check_at(value, side, path, depth).is_ok() && (format.test)(value)
            }
            (Shape::OneOf(words), Value::String(text)) => words.contains(text),
            (Shape::Text | Shape::Any, Value::String(_)) | (Shape::Bool | Shape::Any, Value::Bool(_)) => true,
            (Shape::Nullable(_) | Shape::Any, Value::Null) => true,
            (Shape::Integer, _) if side == Side::Answer => value.as_f64().is_some_and(|n| n.fract() == 0.0),
            (Shape::Number, _) if side == Side::Answer => as_float(value).is_some(),
            (Shape::Integer, _) => value.as_i64().is_some_and(|n| safe(n as f64)),
            (Shape::Number | Shape::Any, Value::Number(n)) => n.is_f64() || n.as_f64().is_some_and(safe),
            (Shape::Nullable(shape), _) => return shape.check_at(value, side, path, depth),
            (Shape::NonEmptyList(_), Value::Array(items)) if items.is_empty() => false,
            (Shape::List(shape) | Shape::NonEmptyList(shape), Value::Array(items)) => {
                return each(shape, items);
            }
            (Shape::Any, Value::Array(items)) => return each(self, items),
            (Shape::Map(_) | Shape::Any, Value::Object(map)) => {
                return map.iter().try_for_each(|(key, value)| inner(self.child(key), value, &path.key(key)));
            }
            (Shape::Record(fields), Value::Object(map)) => {
                return fields.iter().try_for_each(|field| match map.get(&field.key) {
                    Some(value) => inner(&field.shape, value, &path.field(&field.key)),
                    None if field.is_optional => Ok(()),
                    None => Err(missing(&field.key, map, path)),
                });
            }
            _ => false,
        };
        if fits {
            return Ok(());
        }
        let found = excerpt(&value.to_string(), 60);
        Err(ShapeError::Mismatch { path: path.to_string(), found, expected: self.describe() })
    }

    fn describe(&self) -> String {
        match self {
            Shape::Bytes => "padded base64".into(),
            Shape::Text => "a string".into(),
            Shape::Formatted(format) => format.description.into(),
            Shape::OneOf(words) => format!("one of {}", words.join(", ")),
            Shape::Integer => "an integer within ±(2^53-1)".into(),
            Shape::Number => "a number".into(),
            Shape::Bool => "true or false".into(),
            Shape::Any => "JSON that every language reads exactly".into(),
            Shape::Nullable(inner) => format!("{} or null", inner.describe()),
            Shape::List(_) => "a list".into(),
            Shape::NonEmptyList(_) => "a list with at least one item".into(),
            Shape::Map(_) | Shape::Record(_) => "an object".into(),
        }
    }
}

fn missing(key: &str, map: &Object, path: &Path) -> ShapeError {
    let misspelt = map.keys().take(64).find(|given| !suggestion(given, [key]).is_empty());
    let hint = misspelt.map(|given| format!(" (it has `{}`)", excerpt(given, 40))).unwrap_or_default();
    ShapeError::Missing { path: path.to_string(), key: key.into(), hint }
}

fn is_base64(text: &str) -> bool {
    let data = text.trim_end_matches('=').as_bytes();
    let alphabet =
        data.iter().fold(true, |all, &b| all & (b.is_ascii_alphanumeric() | (b == b'+') | (b == b'/')));
    let last_group = || text.get(text.len().saturating_sub(4)..).unwrap_or("=").into();
    alphabet && text.len().is_multiple_of(4) && crate::json::value::decode(&last_group()).is_some()
}
