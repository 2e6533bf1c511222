//! Reads the files that users write, as they really save them, and says where a mistake is.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Location, Result};
use crate::text::{excerpt, suggestion};

/// Of any one file that we read.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// The version of every format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// serde_json reads 128 levels. No input comes near this, but a target's answer may.
const MAX_WRITTEN_DEPTH: usize = 120;

/// In characters, on each side.
const SHOWN_AROUND_A_MISTAKE: usize = 50;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    match read.map_err(|error| Error::file(path, error))? as u64 {
        ..=MAX_FILE_BYTES => Ok(bytes),
        _ => Err(Error::file(path, format_args!("is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))),
    }
}

/// UTF-8, or the UTF-16 with a byte order mark that PowerShell and Notepad write. Lines come back ended by LF.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        (text, encoding, true) => {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            Err(error_at(
                path,
                &text,
                offset,
                format_args!("not {}; save the file as UTF-8", encoding.name()),
            ))
        }
    }
}

/// Takes off a byte order mark, and turns UTF-16 that has one into UTF-8. Other bytes pass as they are.
pub fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Both count from 1.
pub fn line_and_column(text: &[u8], offset: usize) -> (usize, usize) {
    let before = &text[..offset.min(text.len())];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    (
        memchr::memchr_iter(b'\n', before).count() + 1,
        String::from_utf8_lossy(&before[line_start..]).chars().count() + 1,
    )
}

pub fn error_at(path: &Path, text: &str, offset: usize, cause: impl Display) -> Error {
    let (line, column) = line_and_column(text.as_bytes(), offset);
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let before = match before.char_indices().nth_back(SHOWN_AROUND_A_MISTAKE) {
        Some((start, _)) => format!("…{}", &before[start..]),
        None => before.into(),
    };
    let after = excerpt(after.lines().next().unwrap_or_default(), SHOWN_AROUND_A_MISTAKE);
    let place = Some(Location { line, column, before, after }.into());
    Error::File { path: path.into(), place, cause: excerpt(&cause.to_string(), 600) }
}

/// For an unknown key or value, serde lists every name that it knows. One of them was likely meant.
fn with_suggestion(cause: &str) -> String {
    let mut names = cause.split('`').skip(1).step_by(2);
    let (what, typed) = match (cause.split(" `").next(), names.next()) {
        (Some("unknown field"), Some(typed)) => ("key", typed),
        (Some("unknown variant"), Some(typed)) => ("value", typed),
        _ => return cause.into(),
    };
    match suggestion(typed, names.clone()) {
        hint if hint.is_empty() => {
            format!(
                "unknown {what} `{}`; choose from {}",
                excerpt(typed, 100),
                Vec::from_iter(names).join(", ")
            )
        }
        hint => format!("unknown {what} `{typed}`{hint}"),
    }
}

/// A newer format is named as such before any of its keys can be called unknown.
fn check_format(path: &Path, format: Option<u32>) -> Result<()> {
    match format {
        None | Some(FORMAT) => Ok(()),
        Some(other) => Err(Error::file(
            path,
            format_args!("has format {other}, and this synaptest reads format {FORMAT}; use a newer one"),
        )),
    }
}

#[derive(serde::Deserialize)]
struct Versioned {
    format: u32,
}

pub fn parse_json<'a, T: serde::Deserialize<'a>>(path: &Path, text: &'a str) -> Result<T> {
    check_format(path, serde_json::from_str::<Versioned>(text).ok().map(|file| file.format))?;
    parse_json_part(path, text, text)
}

/// Parses `part`, which is a slice of the file's `text`, and places any error in the whole file.
pub fn parse_json_part<'a, T: serde::Deserialize<'a>>(path: &Path, text: &str, part: &'a str) -> Result<T> {
    serde_json::from_str(part).map_err(|error| {
        let line_start: usize =
            part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        error_at(
            path,
            text,
            offset_in(text, part) + line_start + error.column().saturating_sub(1),
            with_suggestion(cause),
        )
    })
}

pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr() as usize - text.as_ptr() as usize
}

pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    check_format(path, toml::from_str::<Versioned>(text).ok().map(|file| file.format))?;
    toml::from_str(text).map_err(|error| {
        error_at(path, text, error.span().map_or(0, |span| span.start), with_suggestion(error.message()))
    })
}

/// The value with whatever nests too deep for [`parse_json`] cut off, so that it can be read again.
pub fn clipped(mut value: Value) -> Value {
    fn clip(value: &mut Value, depth: usize) {
        match value {
            Value::Array(_) | Value::Object(_) if depth == 0 => *value = "…".into(),
            Value::Array(items) => items.iter_mut().for_each(|item| clip(item, depth - 1)),
            Value::Object(map) => map.values_mut().for_each(|item| clip(item, depth - 1)),
            _ => {}
        }
    }
    clip(&mut value, MAX_WRITTEN_DEPTH);
    value
}

/// The paths named, with each folder replaced by its files of one extension, at any depth and in order.
pub fn expand(paths: &[PathBuf], extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = fs::read_dir(path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let wanted = |entry: &fs::DirEntry| {
            // Links to folders are not followed: one could lead back here.
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let fits = entry.path().extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
                && entry.path().is_file();
            (is_folder || fits) && !entry.file_name().to_string_lossy().starts_with('.')
        };
        let mut inside: Vec<_> = entries
            .map_err(|error| Error::file(path, error))?
            .into_iter()
            .filter(wanted)
            .map(|entry| entry.path())
            .collect();
        inside.sort();
        files.extend(expand(&inside, extension)?);
    }
    Ok(files)
}

/// Replaces the file all at once, so that a failure leaves the old one whole. A link, a pipe or a device
/// that stands at the path is written through, and stays what it is.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, contents);
        }
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mode = old.map_or(PermissionsExt::from_mode(0o666), |old| old.permissions());
        let mut draft = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
        draft.write_all(contents)?;
        draft.persist(&path)?;
        Ok(())
    };
    write().map_err(|error| Error::file(path, format_args!("cannot be written: {error}")))
}
