//! Splits a file from a bug report into its documents. It is one document, JSON Lines, HAR or HTTP/1 messages.

mod har;
mod http;

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Headers;
use crate::json::Document;
use crate::model::Capture;

const MAX_DOCUMENTS: usize = 10_000;
const NOT_ALONE: &str = "is not one JSON object with nothing before or after it";
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A document as it is pasted from a bug report: in a Markdown code block.
static FENCED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s-u)\A\s*```\w*\r?\n(.*?)\r?\n```\s*\z").expect("the pattern is valid"));

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(
        "is not in a form that `inspect` takes: one JSON document, JSON Lines, a HAR file, or HTTP messages as \
         `curl -i` prints them. Save the JSON alone, with nothing before or after it; from Python, print it with \
         `json.dumps` or `model_dump_json`"
    )]
    Wrapped,
    #[error("is a HAR file, but is not JSON on line {0}: {1}")]
    BrokenHar(usize, &'static str),
    #[error("has more than the limit of {0} {1}")]
    TooMany(usize, &'static str),
    #[error("has a message with more than the limit of {0} headers")]
    TooManyHeaders(usize),
}

#[derive(Default)]
pub struct CapturedMessage {
    /// Which part of the file it is. Empty for a document by itself.
    pub title: String,
    /// Why no document could be taken from it. It follows the title.
    pub problem: Option<&'static str>,
    pub is_line: bool,
    pub is_response: bool,
    request_line: Option<(String, String)>,
    headers: Headers,
    body: Vec<u8>,
    /// Where each piece of the body starts: in the body, and in the file.
    pieces: Vec<(usize, usize)>,
    /// The file spells the body in another way, so only its start can be pointed at.
    is_encoded: bool,
}

impl CapturedMessage {
    fn of_range(file: &[u8], range: Range<usize>, title: String) -> CapturedMessage {
        let mut message = CapturedMessage { title, ..CapturedMessage::default() };
        message.push(file, range.start, range.len());
        message
    }

    pub fn capture(&self) -> Capture<'_> {
        Capture { body: &self.body, headers: self.headers.clone(), request_line: self.request_line.clone() }
    }

    pub fn offset_in_file(&self, in_body: usize) -> usize {
        let in_body = if self.is_encoded { 0 } else { in_body };
        self.pieces.iter().rfind(|piece| piece.0 <= in_body).map_or(0, |piece| piece.1 + in_body - piece.0)
    }

    fn push(&mut self, file: &[u8], start: usize, length: usize) -> usize {
        let end = start.saturating_add(length).min(file.len());
        self.pieces.push((self.body.len(), start));
        self.body.extend_from_slice(&file[start..end]);
        end
    }
}

/// A document stays byte for byte as it is. Only the framing round it is read forgivingly.
pub fn split(file: &[u8]) -> Result<Vec<CapturedMessage>, CaptureError> {
    let whole = FENCED.captures(file).and_then(|fence| fence.get(1)).map_or(0..file.len(), |it| it.range());
    let after_mark = if file.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { whole.start };
    let is_utf16 = file.iter().take(4).any(|&byte| byte == 0);
    let messages = match Document::parse(&file[whole.clone()]) {
        Ok(document) => har::split(document.root(), whole.start)
            .unwrap_or_else(|| vec![CapturedMessage::of_range(file, whole.clone(), String::new())]),
        Err(_) if let Some(lines) = json_lines(file, after_mark..whole.end) => lines,
        Err(error) if har::START.is_match(&file[after_mark..whole.end]) => {
            let before = file.iter().take(whole.start + error.offset);
            return Err(CaptureError::BrokenHar(
                before.filter(|&&byte| byte == b'\n').count() + 1,
                error.problem,
            ));
        }
        Err(_) if is_utf16 || is_bare(&file[whole.clone()]) => {
            vec![CapturedMessage::of_range(file, whole, String::new())]
        }
        Err(_) => http::split(&file[..whole.end], after_mark)?,
    };
    match messages.len() {
        0 => Err(CaptureError::Wrapped),
        1..=MAX_DOCUMENTS => Ok(messages),
        _ => Err(CaptureError::TooMany(MAX_DOCUMENTS, "documents")),
    }
}

/// Whether the bytes set out to be one JSON object and nothing more, so that a fault in them is the document's.
fn is_bare(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
    let opens = text.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
    let has_more = Document::parse(text).is_err_and(|error| Document::parse(&text[..error.offset]).is_ok());
    opens && !has_more
}

/// Every line that is not blank, if the file is JSON Lines: whole documents stand on lines of their own.
fn json_lines(file: &[u8], within: Range<usize>) -> Option<Vec<CapturedMessage>> {
    let (from, mut start) = (within.start, within.start);
    let skipped = memchr::memchr_iter(b'\n', &file[..start]).count();
    let numbered =
        (skipped + 1..).zip(file[within].split(|&byte| byte == b'\n')).map(move |(number, line)| {
            let range = start..start + line.trim_ascii_end().len();
            start += line.len() + 1;
            (number, range)
        });
    let lines = numbered.filter(|(_, range)| !range.is_empty());
    let texts = lines.clone().map(|(_, range)| &file[range]);
    let is_whole = |line: &[u8]| is_bare(line) && Document::parse(line).is_ok();
    let starts_well = texts.clone().take(2).any(is_whole);
    let fits = if texts.clone().next()?.starts_with(b"{") && starts_well {
        true
    } else {
        // An indented document and an HTTP message may have a whole one on a line too.
        let has_several = texts.filter(|line| line.starts_with(b"{") && is_whole(line)).nth(1).is_some();
        (starts_well || has_several) && !http::has_message(&file[from..])
    };
    let message = |(number, range): (usize, Range<usize>)| CapturedMessage {
        problem: (!is_bare(&file[range.clone()])).then_some(NOT_ALONE),
        is_line: true,
        ..CapturedMessage::of_range(file, range, format!("Line {number}"))
    };
    fits.then(|| lines.take(MAX_DOCUMENTS + 1).map(message).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bodies(file: &str) -> Vec<String> {
        let messages = split(file.as_bytes()).unwrap();
        messages.iter().map(|it| format!("{}: {}", it.title, String::from_utf8_lossy(&it.body))).collect()
    }

    #[test]
    fn each_of_json_lines_is_a_document_even_if_one_is_cut_short() {
        let due = [r#"Line 1: {"a":1}"#, r#"Line 3: {"b":2}"#, r#"Line 4: {"c":"#];
        assert_eq!(bodies("\u{FEFF}{\"a\":1}\r\n\r\n{\"b\":2}\r\n{\"c\":"), due);
        assert_eq!(bodies("{\"a\":\n{\"b\":2}\n").len(), 2);
    }

    #[test]
    fn a_broken_document_is_still_a_document() {
        assert_eq!(bodies("{\n \"a\": 1,\n}"), [": {\n \"a\": 1,\n}"]);
    }

    #[test]
    fn text_round_a_document_is_never_taken_for_part_of_it() {
        let wrapped = [
            "INFO reply: {\"a\": 1}",
            "{\"a\": 1} took 3 ms",
            "{\n\"a\": 1\n}\n{\n\"a\": 2\n}",
            "{'a': None}",
            "eyJhIjogMX0=",
            "> POST / HTTP/1.1\n>\n< HTTP/1.1 200 OK\n<\n{\"a\": 1}",
        ];
        for file in wrapped {
            assert!(matches!(split(file.as_bytes()), Err(CaptureError::Wrapped)), "{file}");
        }
        let followed = "HTTP/1.1 200 OK\ncontent-length: 8\n\n{\"a\": 1}user@host:~$";
        assert_eq!(bodies(followed), [r#"The body of HTTP/1.1 200 OK: {"a": 1}"#]);
    }
}
