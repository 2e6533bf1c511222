//! HAR, the format in which browsers and proxies save HTTP exchanges.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{CapturedMessage, MAX_DOCUMENTS, NOT_ALONE, is_bare};
use crate::bittensor::Headers;
use crate::json::value::decode;
use crate::json::{Kind, Node};
use crate::text::excerpt;

pub static START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)\A\s*\{\s*"log"\s*:\s*\{"#).expect("the pattern is valid"));

/// The requests and responses that hold a JSON object. `None` if the document, at `start` in its file, is no HAR.
pub fn split(root: Node, start: usize) -> Option<Vec<CapturedMessage>> {
    let entries = root.get("log")?.get("entries").filter(|entries| entries.is(Kind::Array))?;
    let messages = (1..).zip(entries.items()).flat_map(|(number, entry)| {
        let request = entry.get("request").and_then(|request| {
            let (method, url) = (text(request, "method"), text(request, "url"));
            let path = format!("/{}", url.splitn(4, '/').nth(3).unwrap_or_default());
            let title =
                format!("The request of entry {number} ({})", excerpt(&format!("{method} {path}"), 200));
            let message = message(request, request.get("postData")?, start)?;
            Some(CapturedMessage { title, request_line: Some((method, path)), ..message })
        });
        let response = entry.get("response").and_then(|response| {
            let title = format!("The response of entry {number}");
            Some(CapturedMessage {
                title,
                is_response: true,
                ..message(response, response.get("content")?, start)?
            })
        });
        request.into_iter().chain(response)
    });
    Some(messages.take(MAX_DOCUMENTS + 1).collect())
}

fn text(object: Node, key: &str) -> String {
    object.get(key).and_then(Node::string).unwrap_or_default().into()
}

fn message(head: Node, content: Node, start: usize) -> Option<CapturedMessage> {
    let unread = |problem| Some(CapturedMessage { problem: Some(problem), ..CapturedMessage::default() });
    let Some(written) = content.get("text").filter(|it| it.is(Kind::String)) else {
        let had_body = content.get("size").and_then(Node::number).is_some_and(|size| size > 0.0);
        return unread("was saved without its body")
            .filter(|_| had_body && text(content, "mimeType").contains("json"));
    };
    let mut body = text(content, "text");
    let body = if text(content, "encoding").eq_ignore_ascii_case("base64") {
        body.retain(|letter| !letter.is_ascii_whitespace());
        let Some(decoded) = decode(&body.into()) else { return unread("is marked as base64, and is not") };
        decoded
    } else {
        body.into_bytes()
    };
    if !is_bare(&body) {
        return unread(NOT_ALONE)
            .filter(|_| body.trim_ascii().starts_with(b"{") && body.trim_ascii() != b"{}");
    }
    let headers = head.get("headers").into_iter().flat_map(Node::items);
    let headers = headers.map(|header| (text(header, "name").to_ascii_lowercase(), text(header, "value")));
    let pieces = vec![(0, start + written.offset())];
    Some(CapturedMessage {
        headers: Headers(headers.collect()),
        body,
        pieces,
        is_encoded: true,
        ..CapturedMessage::default()
    })
}
