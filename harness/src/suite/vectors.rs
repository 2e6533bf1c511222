//! Vector files: one JSON object, with one vector a line.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Case;
use crate::error::Result;
use crate::files;
use crate::json::value::{Object, write_ascii};
use crate::judge::{CaseInput, InputError, judge};
use crate::model::{Level, Reply, Request, Shape};
use crate::protocols::Catalog;
use crate::text::{closest, excerpt};

/// Each built-in file's name and compressed text, from `build.rs`.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/vectors.rs"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VectorFile<'a> {
    /// Editors look for it.
    #[serde(default, rename = "$schema")]
    _schema: String,
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    about: String,
    #[serde(borrow)]
    vectors: Vec<&'a RawValue>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vector {
    pub id: String,
    pub op: String,
    #[serde(default)]
    pub why: String,
    #[serde(default)]
    pub source: String,
    /// For those who use the files without our runner; the judge takes levels from the audit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub levels: BTreeMap<String, Level>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prelude: Vec<Request>,
    pub input: Value,
    pub expect: Reply,
}

impl Vector {
    pub fn into_case(self, catalog: &Catalog) -> std::result::Result<Case, InputError> {
        let read = |request| CaseInput::read(catalog, request);
        Ok(Case {
            id: self.id,
            prelude: self.prelude.into_iter().map(read).collect::<std::result::Result<_, _>>()?,
            input: read(Request { op: self.op, input: self.input })?.into(),
            why: self.why,
            pinned: self.pinned.then_some(self.expect),
        })
    }
}

/// Each embedded file's name and text, in order.
pub fn embedded_files() -> impl Iterator<Item = (String, String)> {
    EMBEDDED.iter().map(|&(name, compressed)| {
        let text = io::read_to_string(DeflateDecoder::new(compressed)).expect("a built-in file is UTF-8");
        (name.to_owned(), text)
    })
}

/// Our own vectors are checked against the reference by the tests, not on every run.
/// A file is not parsed if all its operations are `unneeded`.
pub fn embedded(catalog: &Catalog, unneeded: &[&str]) -> Result<Vec<Case>> {
    let needed = catalog.operations().map(|operation| operation.name).filter(|op| !unneeded.contains(op));
    let is_needed =
        |text: &str| needed.clone().any(|op| memmem::find(text.as_bytes(), op.as_bytes()).is_some());
    let mut cases = Vec::new();
    for (name, text) in embedded_files().filter(|(_, text)| is_needed(text)) {
        let as_case = |mut vector: Vector| {
            catalog.operation(&vector.op).inspect(|operation| (operation.adapt)(&mut vector.input));
            Ok(vector.into_case(catalog)?)
        };
        cases.extend(read(Path::new(&name), &text, as_case)?.1);
    }
    Ok(cases)
}

pub fn parse(catalog: &Catalog, path: &Path, text: &str) -> Result<Vec<Case>> {
    Ok(read(path, text, |vector| validate(catalog, &vector))?.1)
}

#[derive(Debug, thiserror::Error)]
pub enum VectorError {
    #[error("an id has 1 to 300 bytes")]
    Id,
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("unknown key `{key}`; did you mean `{meant}`?")]
    Key { key: String, meant: String },
    #[error("its `expect` breaks {rule} ({message}); set \"pinned\":true to hold targets to it all the same")]
    Expectation { rule: &'static str, message: String },
}

/// What a file says about itself, and what `convert` makes of each vector in it.
pub fn read<T>(
    path: &Path,
    text: &str,
    convert: impl Fn(Vector) -> std::result::Result<T, VectorError>,
) -> Result<(String, Vec<T>)> {
    let read_one = |raw: &RawValue| {
        let vector: Vector = files::parse_json_part(path, text, raw.get())?;
        let id = excerpt(&vector.id, 300);
        convert(vector).map_err(|problem| {
            files::error_at(
                path,
                text,
                files::offset_in(text, raw.get()),
                format!("vector `{id}`: {problem}"),
            )
        })
    };
    let VectorFile { about, vectors, .. } = files::parse_json(path, text)?;
    Ok((about, vectors.into_iter().map(read_one).collect::<Result<_>>()?))
}

/// A vector that is not pinned is judged by the rules, so its own expectation has to keep them.
pub fn validate(catalog: &Catalog, vector: &Vector) -> std::result::Result<Case, VectorError> {
    if vector.id.is_empty() || vector.id.len() > 300 {
        return Err(VectorError::Id);
    }
    let case = vector.clone().into_case(catalog)?;
    // The answer to a scenario or a probe depends on live peers.
    let Some(operation) = case.input.as_call().filter(|_| !vector.pinned) else { return Ok(case) };
    vector.input.as_object().map_or(Ok(()), |input| check_spelling(&operation.input, input))?;
    let audit = (operation.audit)(&vector.input);
    let mut expected = vector.expect.clone();
    if let Reply::Ok(answer) = &mut expected {
        check_spelling(&operation.answer, answer)?;
        // A vector may leave out what it does not speak of, such as a randomised signature.
        audit.terms.iter().for_each(|term| _ = answer.entry(term.key).or_insert_with(|| term.value.clone()));
    }
    match judge(operation, &vector.input, &audit, &expected).faults.first() {
        None => Ok(case),
        Some(fault) => Err(VectorError::Expectation { rule: fault.rule.id, message: fault.message.clone() }),
    }
}

/// Unknown keys are ignored, so one that was meant as an optional key would silently test less.
fn check_spelling(shape: &Shape, given: &Object) -> std::result::Result<(), VectorError> {
    let known = || shape.keys();
    let mut unknown = given.keys().filter(|key| known().all(|known| known != *key));
    let absent = || known().filter(|key| !given.contains_key(*key));
    match unknown.find_map(|key| Some((key, closest(key, absent())?))) {
        Some((key, meant)) => Err(VectorError::Key { key: excerpt(key, 100), meant: meant.into() }),
        None => Ok(()),
    }
}

pub fn render(about: &str, vectors: &[Vector]) -> Vec<u8> {
    let mut out = format!("{{\"format\":{},\"about\":", files::FORMAT).into_bytes();
    write_ascii(&mut out, &about);
    out.extend_from_slice(b",\"vectors\":[");
    for (at, vector) in vectors.iter().enumerate() {
        out.extend_from_slice(if at == 0 { b"\n" } else { b",\n" });
        write_ascii(&mut out, vector);
    }
    out.extend_from_slice(b"\n]}\n");
    out
}
