//! HTTP messages, and the request that a validator sends.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Subnet;
use crate::bittensor::keys::Key;
use crate::bittensor::synapse::TERMINAL;
use crate::bittensor::{Headers, SynapseClass, body_hash, btauth, rules, sdk10};
use crate::json::value::encode;
use crate::json::{Escapes, Layout, Style, Tree};
use crate::model::{Audit, Rule};

pub const JSON: &str = "application/json";
/// What a stock dendrite's HTTP client adds to each request.
const CLIENT_HEADERS: [(&str, &str); 4] = [
    ("Accept", "*/*"),
    ("Accept-Encoding", "gzip, deflate"),
    ("User-Agent", "Python/3.11 aiohttp/3.14.5"),
    ("Content-Type", JSON),
];
const OWN_IP: &str = "127.0.0.1";
/// A dendrite reports the memory that its headers and its synapse take in Python. These are typical.
const HEADER_SIZE: i64 = 464;
const TOTAL_SIZE: i64 = 5032;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    #[default]
    Sdk10,
    Btauth,
}

impl Transport {
    /// Whichever of the two belongs to this transport.
    pub fn pick<T>(self, for_sdk10: T, for_btauth: T) -> T {
        if self == Transport::Sdk10 { for_sdk10 } else { for_btauth }
    }

    pub fn named(name: &str) -> Result<Transport, UnknownTransport> {
        Transport::deserialize(json!(name)).map_err(|_| UnknownTransport)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected sdk10 or btauth")]
pub struct UnknownTransport;

impl Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.pick("sdk10", "btauth"))
    }
}

#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub method: String,
    pub path: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HttpResponse {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
    /// Of a streamed body, whose chunks have to arrive one by one. Empty for any other.
    pub chunk_sizes: Vec<usize>,
}

impl HttpResponse {
    pub fn new(status: u16, headers: Headers, body: Vec<u8>) -> HttpResponse {
        HttpResponse { status, headers, body, chunk_sizes: Vec::new() }
    }

    /// All of the body. What lies beyond the sizes is one more chunk.
    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.body[..];
        let sizes = self.chunk_sizes.iter().chain(&[usize::MAX]);
        sizes
            .filter_map(move |&size| rest.split_off(..size.min(rest.len())))
            .filter(|chunk| !chunk.is_empty())
    }
}

pub fn is_json(headers: &Headers) -> bool {
    let kind = headers.get("content-type").and_then(|text| text.split(';').next()).unwrap_or_default();
    let kind = kind.trim().to_ascii_lowercase();
    kind == JSON || (kind.starts_with("application/") && kind.ends_with("+json"))
}

/// A body that has no hash.
#[derive(Debug, thiserror::Error)]
pub enum HashError {
    #[error("{path}: {detail} ({rule})")]
    Breach { path: String, detail: String, rule: &'static str },
    #[error("it is not a valid synapse")]
    NoSynapse,
}

/// The hash that a body is due, and the rule that binds it.
pub fn hash_of(class: &SynapseClass, body: &[u8]) -> Result<(String, &'static Rule), HashError> {
    let mut audit = Audit::new(rules::BODY_HASH);
    let hashed = (class.hashed_texts)(body, &mut audit);
    if let Some(note) = audit.breach() {
        return Err(HashError::Breach {
            path: note.path.clone(),
            detail: note.detail.clone(),
            rule: note.rule.id,
        });
    }
    let (texts, rule) = hashed.ok_or(HashError::NoSynapse)?;
    Ok((body_hash::of_texts(&texts), rule))
}

/// One side's fields in a body, as the SDK lists them.
pub fn terminal(known: &Value) -> Tree {
    Tree::Object(TERMINAL.iter().map(|field| (field.name.into(), Tree::from(&known[field.name]))).collect())
}

/// The fields of the SDK's base class.
pub fn envelope(class: &'static str, timeout: f64, [dendrite, axon]: [Value; 2]) -> Tree {
    Tree::object([
        ("name", class.into()),
        ("timeout", timeout.into()),
        ("total_size", 0.into()),
        ("header_size", 0.into()),
        ("dendrite", terminal(&dendrite)),
        ("axon", terminal(&axon)),
        ("computed_body_hash", "".into()),
    ])
}

/// The validator's fields with every output unset, inside an envelope.
pub fn synapse(subnet: &Subnet, inputs: &Value, timeout: f64, terminals: [Value; 2]) -> Tree {
    let mut body = envelope(subnet.synapse.name, timeout, terminals);
    inputs.as_object().into_iter().flatten().for_each(|(key, value)| body.set(key.clone(), value));
    subnet.outputs.iter().for_each(|&key| body.set(key, Tree::Null));
    body
}

/// Everything that goes into one signed request.
#[derive(Clone)]
pub struct RequestParts<'a> {
    pub subnet: &'static Subnet,
    pub transport: Transport,
    pub key: &'a Key,
    pub receiver: &'a str,
    pub host: &'a str,
    pub port: u16,
    pub nonce: i128,
    pub uuid: String,
    pub timeout_seconds: f64,
    pub inputs: &'a Value,
}

impl RequestParts<'_> {
    /// The request as a dendrite spells it.
    pub fn request(&self) -> HttpRequest {
        let mut request = self.unsigned(Vec::new());
        let mut dendrite = json!({"hotkey": self.key.address});
        if self.transport == Transport::Sdk10 {
            self.sign_headers(&mut request, &Tree::from(self.inputs).compact());
            dendrite = json!({
                "ip": OWN_IP, "version": sdk10::SDK_VERSION, "nonce": self.nonce as i64, "uuid": self.uuid,
                "hotkey": self.key.address, "signature": request.headers.get(sdk10::SIGNATURE),
            });
        }
        let axon = json!({"ip": self.host, "port": self.port, "hotkey": self.receiver});
        let style = Style { layout: Layout::Spaced, escapes: Escapes::Ascii };
        let mut body = synapse(self.subnet, self.inputs, self.timeout_seconds, [dendrite, axon]);
        body.set("total_size", TOTAL_SIZE);
        let body = body.render(style);
        match self.transport {
            Transport::Sdk10 => HttpRequest { body, ..request },
            Transport::Btauth => self.with_body(body),
        }
    }

    /// A well-signed request with any bytes as its body.
    pub fn with_body(&self, body: Vec<u8>) -> HttpRequest {
        let mut request = self.unsigned(body.clone());
        match self.transport {
            Transport::Sdk10 => self.sign_headers(&mut request, &body),
            Transport::Btauth => {
                let message = btauth::Message { method: "POST", path: &request.path, body: &body };
                request.headers.0.extend(message.sign(self.key, self.nonce, Some(self.receiver)).0);
            }
        }
        request
    }

    fn unsigned(&self, body: Vec<u8>) -> HttpRequest {
        let headers = Headers::from(CLIENT_HEADERS.map(|(name, value)| (name, value.into())));
        HttpRequest { method: "POST".into(), path: format!("/{}", self.subnet.synapse.name), headers, body }
    }

    fn sign_headers(&self, request: &mut HttpRequest, hashed: &[u8]) {
        let hash = match &self.subnet.example {
            Some(example) => example.body_hash.clone(),
            None => {
                hash_of(&self.subnet.synapse, hashed).map_or_else(|_| body_hash::of_texts(&[]), |hash| hash.0)
            }
        };
        let claim =
            sdk10::Claim { nonce: self.nonce, receiver: self.receiver, uuid: &self.uuid, body_hash: &hash };
        let headers = &mut request.headers;
        headers.set("name", self.subnet.synapse.name);
        headers.set("bt_header_axon_ip", self.host);
        headers.set("bt_header_axon_port", self.port);
        headers.set("bt_header_axon_hotkey", self.receiver);
        headers.set("bt_header_dendrite_ip", OWN_IP);
        headers.set("header_size", HEADER_SIZE);
        headers.set("total_size", TOTAL_SIZE);
        headers.0.extend(claim.sign(self.key, self.timeout_seconds).0);
        for (field, placeholder, _) in self.subnet.placeholders {
            let name = format!("{}{field}", sdk10::PLACEHOLDER);
            headers.set(&name, encode(placeholder.as_bytes()).as_str().unwrap_or_default());
        }
    }
}
