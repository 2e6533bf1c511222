//! What a stock dendrite makes of a response. Probes and rounds both go by it.
//! `tests/stock_peers` holds it to the real SDK, and `docs/miners.md` lists where it differs on purpose.

use std::sync::LazyLock;

use regex::Regex;

use super::encoding::DecodeError;
use super::request::{HttpResponse, Transport};
use super::stream::is_stream;
use crate::bittensor::synapse::{AXON, Field, Invalid};
use crate::bittensor::{python, synapse};
use crate::json::{Document, Kind, Node};
use crate::text::excerpt;

/// These two limits are those of the SDK's HTTP client.
pub const MAX_HEADER_BYTES: usize = 8190;
pub const MAX_HEADERS: usize = 128;
/// A dendrite has no limit, but we need one.
pub const MAX_BODY_BYTES: usize = 16 << 20;

static JSON_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)^application/([\w.+-]+\+)?json").expect("the pattern is valid"));

/// Why a response is no success.
#[derive(Debug, thiserror::Error)]
pub enum ResponseFailure {
    #[error("HTTP {status}{}", .message.as_ref().map(|text| format!(": {text}")).unwrap_or_default())]
    Status { status: u16, message: Option<String> },
    #[error("the header {0} is over {MAX_HEADER_BYTES} bytes long")]
    LongHeader(String),
    #[error("there are over {MAX_HEADERS} headers")]
    ManyHeaders,
    #[error(transparent)]
    Encoding(#[from] DecodeError),
    #[error("the content type is not JSON")]
    ContentType,
    #[error("the axon status is {0}")]
    AxonStatus(String),
    #[error("neither the header {AXON}status_code, in lower case, nor axon.status_code gives a status")]
    NoAxonStatus,
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{0} is null")]
    Null(&'static str),
}

impl ResponseFailure {
    /// Whether the response does not even claim to be a synapse that was served.
    pub fn claims_no_success(&self) -> bool {
        use ResponseFailure::{AxonStatus, ContentType, NoAxonStatus, Status};
        matches!(self, Status { .. } | ContentType | AxonStatus(_) | NoAxonStatus)
    }
}

/// A response that a dendrite takes for a success.
pub struct Reading {
    /// Inflated, and in UTF-8.
    pub body: Vec<u8>,
}

/// Reads the response to a synapse with these fields. `btauth/1` has no envelope to check.
/// A synapse whose fields we do not know may be a streaming one.
pub fn read(
    class: &[Field],
    transport: Transport,
    response: &HttpResponse,
) -> Result<Reading, ResponseFailure> {
    let (headers, decoded) = (&response.headers, response.decoded(MAX_BODY_BYTES));
    if response.status != 200 {
        let message = decoded.ok().and_then(|decoded| message_in(&decoded.body));
        return Err(ResponseFailure::Status { status: response.status, message });
    } else if let Some((name, _)) = headers.0.iter().find(|it| it.0.len().max(it.1.len()) > MAX_HEADER_BYTES)
    {
        return Err(ResponseFailure::LongHeader(excerpt(name, 60)));
    } else if headers.0.len() > MAX_HEADERS {
        return Err(ResponseFailure::ManyHeaders);
    } else if class.is_empty() && is_stream(headers) {
        // Only the synapse's own class can read the body, and it may take the status from there.
        if synapse::terminal_header(headers, AXON, "status_code").is_some() {
            check_status(response, None)?;
        }
        synapse::check_headers(headers)?;
        return Ok(Reading { body: decoded?.into_owned().body });
    } else if !JSON_TYPE.is_match(headers.first("content-type").unwrap_or_default()) {
        return Err(ResponseFailure::ContentType);
    }
    let body = decoded?.into_owned().body;
    let document = synapse::parse(body.trim_ascii())?;
    let root = document.root();
    if transport == Transport::Sdk10 {
        check_status(response, Some(root))?;
        synapse::check_headers(headers)?;
        synapse::check_envelope(root)?;
        let is_null = |key: &&str| root.get(key).is_some_and(|value| value.is(Kind::Null));
        if let Some(key) = ["dendrite", "axon", "timeout"].into_iter().find(is_null) {
            return Err(ResponseFailure::Null(key));
        }
    }
    synapse::check_fields(class, root)?;
    Ok(Reading { body })
}

fn message_in(body: &[u8]) -> Option<String> {
    Some(excerpt(&Document::parse(body).ok()?.root().get("message")?.string()?, 160))
}

fn in_body<'d>(root: Node<'d>, field: &str) -> Option<Node<'d>> {
    root.get("axon")?.get(field).filter(|value| !value.is(Kind::Null))
}

/// One of the axon's fields, where a dendrite looks: in the header first, then in the body.
pub fn axon_field(response: &HttpResponse, root: Option<Node>, field: &str) -> Option<String> {
    let text = |value: Node| value.string().unwrap_or_else(|| value.spelling()).into_owned();
    match synapse::terminal_header(&response.headers, AXON, field) {
        Some(header) => Some(header.into()),
        None => in_body(root?, field).map(text),
    }
}

fn check_status(response: &HttpResponse, root: Option<Node>) -> Result<(), ResponseFailure> {
    let status = match synapse::terminal_header(&response.headers, AXON, "status_code") {
        Some(header) => python::int(header),
        None => root.and_then(|root| synapse::any_integer(in_body(root, "status_code")?)),
    };
    match axon_field(response, root, "status_code") {
        _ if status == Some(200) => Ok(()),
        Some(text) => Err(ResponseFailure::AxonStatus(excerpt(&text, 40))),
        None => Err(ResponseFailure::NoAxonStatus),
    }
}
