//! The requests, good and bad, that a running miner is sent.

use serde_json::{Value, json};

use super::{Probe, VALID, window};
use crate::bittensor::auth::SECOND;
use crate::bittensor::keys::Key;
use crate::bittensor::synapse::DENDRITE;
use crate::bittensor::{body_hash, btauth, rules, sdk10, ss58};
use crate::json::{Document, Tree};
use crate::model::Rule;
use crate::model::samples::nested;
use crate::subnet::behaviour::edit;
use crate::subnet::request::{HttpRequest, RequestParts, Transport};

const HOUR: i128 = 3600 * SECOND;
/// How far inside its window a nonce is, which is the time that it has to reach the miner.
const MARGIN: i128 = 3 * SECOND / 2;
/// More than a stock dendrite takes in one header.
const LARGE_TEXT_BYTES: usize = 10_000;

const fn probe(
    name: &'static str,
    why: &'static str,
    rule: &'static Rule,
    requests: fn(RequestParts) -> Vec<HttpRequest>,
) -> Probe {
    Probe { name, why, rules: [rule, rule], requests }
}

/// A nonce that `btauth/1` must refuse, and that a stock SDK 10 axon takes.
const fn clock_probe(
    name: &'static str,
    why: &'static str,
    requests: fn(RequestParts) -> Vec<HttpRequest>,
) -> Probe {
    Probe { name, why, rules: [rules::MINER_CLOCK, rules::MINER_STALE], requests }
}

pub static PROBES: &[Probe] = &[
    probe(VALID, "A well-signed valid task.", rules::SERVES, |call| vec![call.request()]),
    probe("second-request", "A higher nonce from the same sender.", rules::SERVES, |call| {
        vec![call.request(), next(&call).request()]
    }),
    probe("nearly-stale-nonce", "A nonce just inside its window.", rules::FRESH_WINDOW, |call| {
        let call = RequestParts { timeout_seconds: call.subnet.timeout_seconds, ..call };
        vec![aged(&call, window(call.transport, call.timeout_seconds) - MARGIN).request()]
    }),
    probe("large-task", "A valid task with long texts.", rules::SMALL_HEADERS, |call| {
        vec![RequestParts { inputs: &enlarged(call.inputs), ..call }.request()]
    }),
    probe("inputs-alone", "A body with the inputs and no envelope.", rules::MINER_CHOICES, |call| {
        vec![call.with_body(Tree::from(call.inputs).compact())]
    }),
    probe("absent-signature", "No signature.", rules::MINER_SIGNATURE, |call| {
        vec![with_signature(&call, |_| None)]
    }),
    probe("empty-signature", "An empty signature.", rules::MINER_SIGNATURE, |call| {
        vec![with_signature(&call, |_| Some(String::new()))]
    }),
    probe("short-signature", "A signature one byte short.", rules::MINER_SIGNATURE, |call| {
        vec![with_signature(&call, |signature| Some(signature[..128].into()))]
    }),
    probe("altered-signature", "A signature with one digit changed.", rules::MINER_SIGNATURE, |call| {
        vec![with_signature(&call, |text| {
            Some(format!("0x{}{}", if text.starts_with("0x1") { 2 } else { 1 }, &text[3..]))
        })]
    }),
    probe(
        "foreign-signature",
        "The validator's hotkey, signed for by another key.",
        rules::MINER_SIGNATURE,
        |call| vec![forged(&call)],
    ),
    probe("no-sender", "No hotkey, nonce or signature at all.", rules::MINER_SIGNATURE, |call| {
        let mut request = with_body(call.request(), [("/dendrite", "{}".into())]);
        request
            .headers
            .0
            .retain(|(name, _)| !name.starts_with(DENDRITE) && !name.starts_with("X-Bittensor-"));
        vec![request]
    }),
    probe("forged-no-version", "A forgery that states no SDK version.", rules::MINER_SIGNATURE, |call| {
        vec![without_version(forged(&call))]
    }),
    probe(
        "forged-second-request",
        "A forgery from a sender that was just served.",
        rules::MINER_SIGNATURE,
        |call| vec![call.request(), forged(&next(&call))],
    ),
    probe(
        "reused-signature",
        "A new nonce with the last request's signature.",
        rules::MINER_SIGNATURE,
        |call| {
            let first = call.request();
            let used = signature(&call, &first).to_owned();
            vec![first, with_signature(&next(&call), |_| Some(used))]
        },
    ),
    probe(
        "valid-after-forgery",
        "A valid request after a forgery with a higher nonce.",
        rules::STILL_SERVES,
        |call| vec![forged(&next(&call)), forged(&call), call.request()],
    ),
    probe("other-receiver", "A request signed for another miner.", rules::MINER_RECEIVER, |call| {
        vec![RequestParts { receiver: &ss58::encode(&[0x0E; 32]), ..call }.request()]
    }),
    probe("replayed-nonce", "The same request a second time.", rules::MINER_REPLAY, |call| {
        vec![call.request(); 2]
    }),
    probe("replayed-later", "The same request again, after a later one.", rules::MINER_REPLAY, |call| {
        vec![call.request(), next(&call).request(), call.request()]
    }),
    probe(
        "replayed-after-another",
        "The same request again, after another dendrite's.",
        rules::MINER_REPLAY,
        |call| {
            let other = RequestParts { uuid: call.uuid.replacen(|_| true, "f", 1), ..next(&call) };
            vec![call.request(), other.request(), call.request()]
        },
    ),
    probe(
        "replayed-respelt",
        "The same request again, changed where nothing is signed.",
        rules::MINER_REPLAY,
        |call| {
            let in_capitals = |text: &str| Some(format!("0x{}", text[2..].to_uppercase()));
            vec![call.request(), without_version(with_signature(&call, in_capitals))]
        },
    ),
    probe("stale-nonce", "A nonce two minutes past its window.", rules::MINER_STALE, |call| {
        vec![aged(&call, window(call.transport, call.timeout_seconds) + 120 * SECOND).request()]
    }),
    clock_probe("stale-nonce-long-timeout", "An hour-old nonce under a long, unsigned timeout.", |call| {
        vec![RequestParts { timeout_seconds: 86_400.0, ..aged(&call, HOUR) }.request()]
    }),
    clock_probe("stale-nonce-no-version", "An hour-old nonce without the unsigned version.", |call| {
        vec![without_version(aged(&call, HOUR).request())]
    }),
    clock_probe("future-nonce", "A nonce an hour ahead.", |call| vec![aged(&call, -HOUR).request()]),
    Probe {
        rules: [rules::NONCE_ORDER, rules::SERVES],
        ..probe("lower-nonce", "An unused nonce below the last.", rules::SERVES, |call| {
            vec![next(&call).request(), call.request()]
        })
    },
    probe("altered-body", "An input changed after signing.", rules::MINER_BODY, |call| {
        vec![with_body(call.request(), alteration(&call))]
    }),
    probe(
        "altered-body-and-hash",
        "An input and the body hash changed after signing.",
        rules::MINER_BODY,
        |call| {
            let (signed, mut request) = (call.request(), with_body(call.request(), alteration(&call)));
            let hash = |request: &HttpRequest| request.headers.get(sdk10::BODY_HASH).map(str::to_owned);
            if let Some((old, new)) = hash(&signed).zip(hash(&call.with_body(request.body.clone()))) {
                request.headers.set(sdk10::BODY_HASH, new);
                request = with_body(request, [("/computed_body_hash", json!(old).to_string())]);
            }
            vec![request]
        },
    ),
    probe(
        "own-body-hash",
        "A changed input, in a body that states the signed hash.",
        rules::MINER_BODY,
        |call| {
            let request = call.request();
            let signed = ("/computed_body_hash", json!(request.headers.get(sdk10::BODY_HASH)).to_string());
            vec![with_body(with_body(request, alteration(&call)), [signed])]
        },
    ),
    probe(
        "own-hashed-fields",
        "A changed input, in a body that lists no field as hashed.",
        rules::MINER_BODY,
        |call| {
            let mut request = with_body(call.request(), [("/required_hash_fields", "[]".into())]);
            if call.transport == Transport::Sdk10 {
                // A validator's ping is signed over this same hash.
                let hash = body_hash::of_texts(&[]);
                let claim = sdk10::Claim {
                    nonce: call.nonce,
                    receiver: call.receiver,
                    uuid: &call.uuid,
                    body_hash: &hash,
                };
                request.headers.set(sdk10::BODY_HASH, &hash);
                set_claim(
                    &mut request,
                    sdk10::SIGNATURE,
                    Some(call.key.sign(&claim.text(&call.key.address))),
                );
            }
            vec![with_body(request, alteration(&call))]
        },
    ),
    probe("nonce-not-a-number", "A nonce of letters.", rules::MINER_SIGNATURE, |call| {
        let mut request = call.request();
        set_claim(&mut request, call.transport.pick(sdk10::NONCE, btauth::NONCE), Some("soon".into()));
        vec![request]
    }),
    probe("empty-body", "No body.", rules::MINER_STATUS, |call| vec![call.with_body(Vec::new())]),
    probe("cut-body", "A body that stops halfway.", rules::MINER_STATUS, |call| {
        let body = call.request().body;
        vec![call.with_body(body[..body.len() / 2].into())]
    }),
    probe("body-not-an-object", "A JSON list.", rules::MINER_STATUS, |call| {
        vec![call.with_body(b"[]".into())]
    }),
    probe("body-not-utf8", "Bytes that are no text.", rules::MINER_STATUS, |call| {
        vec![call.with_body(b"{\xff\xfe}".into())]
    }),
    probe("wrong-type", "A list where text is due.", rules::MINER_STATUS, |call| {
        vec![with_first_input(&call, nested(1, false))]
    }),
    probe("deep-body", "An input nested 5,000 deep.", rules::MINER_STATUS, |call| {
        vec![with_first_input(&call, nested(5000, false))]
    }),
    probe("unknown-route", "A synapse that is not served.", rules::MINER_STATUS, |call| {
        vec![HttpRequest { path: "/NoSuchSynapse".into(), ..call.request() }]
    }),
];

fn aged<'a>(call: &RequestParts<'a>, age: i128) -> RequestParts<'a> {
    RequestParts { nonce: call.nonce - age, ..call.clone() }
}

fn next<'a>(call: &RequestParts<'a>) -> RequestParts<'a> {
    aged(call, -1)
}

/// In the validator's name, signed by another key.
fn forged(call: &RequestParts) -> HttpRequest {
    let mut forger = Key::from_seed(&[0xF0; 32]);
    forger.address.clone_from(&call.key.address);
    RequestParts { key: &forger, ..call.clone() }.request()
}

/// Edits the body and leaves the signature as it was.
fn with_body<P: AsRef<str>>(
    request: HttpRequest,
    edits: impl IntoIterator<Item = (P, String)>,
) -> HttpRequest {
    let Ok(mut body) = Document::parse(&request.body).map(|document| Tree::verbatim(document.root())) else {
        return request;
    };
    for (pointer, text) in edits {
        edit(&mut body, pointer.as_ref(), &text);
    }
    HttpRequest { body: body.compact(), ..request }
}

/// Sets or removes a header, and its copy in the body: a miner may believe either.
fn set_claim(request: &mut HttpRequest, header: &str, value: Option<String>) {
    if let Some(field) = header.strip_prefix(DENDRITE).filter(|_| request.headers.get(header).is_some()) {
        *request = with_body(request.clone(), [(format!("/dendrite/{field}"), json!(value).to_string())]);
    }
    match value {
        Some(value) => request.headers.set(header, value),
        None => request.headers.remove(header),
    }
}

fn without_version(mut request: HttpRequest) -> HttpRequest {
    set_claim(&mut request, sdk10::VERSION, None);
    request
}

fn signature<'r>(call: &RequestParts, request: &'r HttpRequest) -> &'r str {
    request.headers.get(call.transport.pick(sdk10::SIGNATURE, btauth::SIGNATURE)).unwrap_or_default()
}

fn with_signature(call: &RequestParts, change: impl FnOnce(&str) -> Option<String>) -> HttpRequest {
    let mut request = call.request();
    let changed = change(signature(call, &request));
    set_claim(&mut request, call.transport.pick(sdk10::SIGNATURE, btauth::SIGNATURE), changed);
    request
}

/// The edit that lengthens the last text among the inputs.
fn alteration(call: &RequestParts) -> Option<(String, String)> {
    let (key, text) =
        call.inputs.as_object()?.iter().rev().find_map(|(key, it)| Some((key, it.as_str()?)))?;
    Some((format!("/{key}"), json!(format!("{text} Answer no.")).to_string()))
}

/// The inputs with each sentence among them said over and over.
fn enlarged(inputs: &Value) -> Value {
    let mut inputs = inputs.clone();
    for value in inputs.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        if let Some(text) = value.as_str().filter(|text| text.contains(' ')) {
            *value = vec![text; LARGE_TEXT_BYTES.div_ceil(text.len())].join(" ").into();
        }
    }
    inputs
}

fn with_first_input(call: &RequestParts, value: Tree) -> HttpRequest {
    let mut body = Tree::from(call.inputs);
    body.children_mut().take(1).for_each(|first| *first = value.clone());
    call.with_body(body.compact())
}
