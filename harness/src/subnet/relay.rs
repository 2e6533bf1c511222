//! How a mock miner passes a request on to the user's own miner, and makes the reply its own.
//!
//! The body and its hash go on as they came, so nothing here needs to know the synapse.

use std::time::Duration;

use crate::bittensor::keys::Key;
use crate::bittensor::{Headers, btauth, sdk10};
use crate::json::{Document, Kind, Tree};
use crate::subnet::axon::transport_of;
use crate::subnet::behaviour::{self, HOTKEY_HEADER};
use crate::subnet::request::{HttpRequest, HttpResponse, Transport};
use crate::subnet::stream::is_stream;

/// These concern one connection, and not the message.
const PER_CONNECTION: [&str; 6] =
    ["host", "connection", "content-length", "transfer-encoding", "accept-encoding", "expect"];
const SDK_DEFAULT_DEADLINE: Duration = Duration::from_secs(12);
const LONGEST_DEADLINE: Duration = Duration::from_secs(1_000_000);

/// How long the sender says that it waits.
pub fn deadline(request: &HttpRequest) -> Duration {
    let in_header = request.headers.get(sdk10::TIMEOUT).and_then(|text| text.parse::<f64>().ok());
    let in_body = || Document::parse(&request.body).ok()?.root().get("timeout")?.number();
    let seconds = in_header.or_else(in_body).filter(|&seconds| seconds > 0.0);
    seconds.map_or(SDK_DEFAULT_DEADLINE, |seconds| {
        Duration::from_secs_f64(seconds.min(LONGEST_DEADLINE.as_secs_f64()))
    })
}

fn of_the_message(headers: &Headers) -> Headers {
    let is_kept = |(name, _): &&(String, String)| !PER_CONNECTION.contains(&&*name.to_ascii_lowercase());
    Headers(headers.0.iter().filter(is_kept).cloned().collect())
}

/// The request, signed by `caller` for `receiver` with a nonce and a uuid of ours.
pub fn signed_anew(
    request: &HttpRequest,
    caller: &Key,
    receiver: &str,
    (nonce, uuid): (i128, &str),
    deadline: Duration,
) -> HttpRequest {
    let mut headers = of_the_message(&request.headers);
    let signed = match transport_of(request) {
        Transport::Sdk10 => {
            headers.set(HOTKEY_HEADER, receiver);
            let body_hash = request.headers.get(sdk10::BODY_HASH).unwrap_or_default();
            sdk10::Claim { nonce, receiver, uuid, body_hash }.sign(caller, deadline.as_secs_f64())
        }
        Transport::Btauth => {
            btauth::Message { method: &request.method, path: &request.path, body: &request.body }.sign(
                caller,
                nonce,
                Some(receiver),
            )
        }
    };
    for (name, value) in signed.0 {
        headers.remove(&name);
        headers.set(&name, value);
    }
    HttpRequest { headers, ..request.clone() }
}

/// The user's miner's `reply`, as the miner with `hotkey` would give it to `request`.
pub fn as_reply_of(hotkey: &str, request: &HttpRequest, reply: HttpResponse) -> HttpResponse {
    let mut headers = of_the_message(&reply.headers);
    let is_echoed = |name: &str| {
        name.starts_with("bt_header_dendrite_")
            || ["bt_header_axon_ip", "bt_header_axon_port"].contains(&name)
    };
    for (name, value) in request.headers.0.iter().filter(|(name, _)| is_echoed(name)) {
        headers.set(name, value);
    }
    if headers.get(HOTKEY_HEADER).is_some() {
        headers.set(HOTKEY_HEADER, hotkey);
    }
    // A stream's envelope is in its headers alone.
    let body =
        (!is_stream(&headers)).then(|| with_own_envelope(hotkey, &request.body, &reply.body)).flatten();
    HttpResponse { headers, body: body.unwrap_or(reply.body), ..reply }
}

fn with_own_envelope(hotkey: &str, request: &[u8], reply: &[u8]) -> Option<Vec<u8>> {
    let (request, reply) = (Document::parse(request).ok()?, Document::parse(reply).ok()?);
    reply.root().get("axon").filter(|axon| axon.is(Kind::Object))?;
    let mut body = Tree::verbatim(reply.root());
    behaviour::edit(&mut body, "/axon/hotkey", &format!("\"{hotkey}\""));
    for (side, key) in [
        ("axon", "ip"),
        ("axon", "port"),
        ("dendrite", "nonce"),
        ("dendrite", "uuid"),
        ("dendrite", "signature"),
    ] {
        if let Some(sent) = request.root().get(side).and_then(|terminal| terminal.get(key)) {
            behaviour::edit(&mut body, &format!("/{side}/{key}"), &sent.spelling());
        }
    }
    Some(body.compact())
}
