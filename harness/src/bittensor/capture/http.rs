//! HTTP/1 messages, as tools print them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{CaptureError, CapturedMessage};
use crate::json::Document;
use crate::text::excerpt;

const MAX_MESSAGES: usize = 100;
const MAX_HEADERS: usize = 1000;

static START_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^(?:([A-Z]+) ([!-~]+) HTTP/[0-9.]+|HTTP/[0-9.]+ [0-9]{3}[ -~]*)[ \t]*\r?$")
        .expect("the pattern is valid")
});

static OBJECT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m-u)^[ \t]*\{\s*""#).expect("the pattern is valid"));

pub fn has_message(file: &[u8]) -> bool {
    START_LINE.is_match(file)
}

/// Notes and prompts may stand between messages, but JSON there is not to be passed over.
fn stray_json(file: &[u8], gap: Range<usize>) -> Option<CapturedMessage> {
    let at = gap.start + OBJECT.find(&file[gap])?.start();
    let title = format!("The JSON on line {}", memchr::memchr_iter(b'\n', &file[..at]).count() + 1);
    Some(CapturedMessage { title, problem: Some("is in no HTTP message"), ..CapturedMessage::default() })
}

/// The messages in the file from `from` on; none if no line starts one.
pub fn split(file: &[u8], from: usize) -> Result<Vec<CapturedMessage>, CaptureError> {
    let next_start = |from: usize| START_LINE.find(&file[from..]).map(|found| from + found.start());
    let Some(mut at) = next_start(from) else { return Ok(Vec::new()) };
    let mut messages = Vec::from_iter(stray_json(file, from..at));
    while messages.len() < MAX_MESSAGES {
        let mut message = head(file, &mut at)?;
        let end = next_start(at).unwrap_or(file.len());
        if message
            .headers
            .get("transfer-encoding")
            .is_some_and(|coding| coding.eq_ignore_ascii_case("chunked"))
        {
            chunks(file, &mut at, &mut message);
        }
        if message.pieces.is_empty() {
            // A capture is often indented or cut after the fact, so a length counts only where it fits.
            let rest = &file[at..end.max(at)];
            let ends_there = |&length: &usize| {
                rest.split_at_checked(length).is_some_and(|(body, after)| {
                    after.trim_ascii().is_empty()
                        || START_LINE.is_match(after)
                        || Document::parse(body).is_ok()
                })
            };
            let declared = message.headers.get("content-length").and_then(|length| length.parse().ok());
            at = message.push(file, at, declared.filter(ends_there).unwrap_or(rest.trim_ascii_end().len()));
        }
        messages.push(message);
        messages.extend(stray_json(file, at..next_start(at).unwrap_or(file.len())));
        match next_start(at) {
            Some(next) => at = next,
            None => return Ok(messages),
        }
    }
    Err(CaptureError::TooMany(MAX_MESSAGES, "HTTP messages"))
}

fn line(file: &[u8], at: &mut usize) -> String {
    let rest = &file[*at..];
    let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
    *at += length;
    String::from_utf8_lossy(rest[..length].trim_ascii()).into()
}

fn head(file: &[u8], at: &mut usize) -> Result<CapturedMessage, CaptureError> {
    let start_line = line(file, at);
    let mut message = CapturedMessage {
        title: format!("The body of {}", excerpt(&start_line, 200)),
        ..CapturedMessage::default()
    };
    if let [method, path, version] = start_line.split(' ').collect::<Vec<_>>()[..]
        && version.starts_with("HTTP/")
    {
        message.request_line = Some((method.into(), path.into()));
    }
    message.is_response = message.request_line.is_none();
    while file.get(*at) != Some(&b'{')
        && let Some((name, value)) = line(file, at).split_once(':')
    {
        if message.headers.0.len() == MAX_HEADERS {
            return Err(CaptureError::TooManyHeaders(MAX_HEADERS));
        }
        message.headers.0.push((name.to_ascii_lowercase(), value.trim().into()));
    }
    Ok(message)
}

/// Takes nothing if the body is not in chunks: most tools join them, and leave the header.
fn chunks(file: &[u8], at: &mut usize, message: &mut CapturedMessage) {
    let mut next = *at;
    while let Ok(size @ 1..) =
        usize::from_str_radix(line(file, &mut next).split(';').next().unwrap_or(""), 16)
    {
        next = message.push(file, next, size);
        line(file, &mut next);
        *at = next;
    }
}
