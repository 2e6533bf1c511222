//! A validator's side of an exchange: whether a response counts, and what it scores.

use serde_json::Value;

use super::delivery::Delivery;
use super::dendrite::ResponseFailure;
use super::request::{HttpResponse, Transport};
use super::{Assessment, Subnet, dendrite, request};
use crate::bittensor::synapse::Presence;
use crate::bittensor::{envelope, rules, synapse};
use crate::json::value::same;
use crate::json::{Document, Kind, Node};
use crate::model::{Audit, Level, Rule};
use crate::text::snake_case;

/// Our reference validator reads no more.
pub const MAX_REPLY_BYTES: usize = 4 << 20;

/// The reference's account of what one miner did.
pub struct Ruling {
    pub assessment: Assessment,
    /// The first input that the reply does not echo.
    pub rewritten: Option<String>,
    /// The outputs as they were spelt, by which two miners' answers are known to be the same.
    pub outputs: Vec<u8>,
}

impl Ruling {
    pub fn discard(rule: &'static Rule, detail: &str) -> Ruling {
        let mut audit = Audit::new(rules::KEEPS_ANSWERS);
        audit.breaks(rule, "$", detail);
        Ruling {
            assessment: Assessment { input: Value::Null, audit, score: None },
            rewritten: None,
            outputs: Vec::new(),
        }
    }

    /// The score, if the reference accepts the reply.
    pub fn score(&self) -> Option<f64> {
        self.assessment.score.filter(|_| self.assessment.audit.breach().is_none())
    }
}

/// The first of the validator's fields whose value in `body` does not pass `is_kept`.
pub fn changed_input(
    subnet: &Subnet,
    inputs: &Value,
    body: Node,
    is_kept: fn(&Value, &Value) -> bool,
) -> Option<String> {
    let is_changed = |(key, sent): &(&String, &Value)| {
        let found = body.get(key).filter(|node| !node.is_flawed()).and_then(|node| node.to_value(48));
        !subnet.restamped.contains(&key.as_str())
            && !found.is_some_and(|found| is_kept(&in_snake_case(sent), &in_snake_case(&found)))
    };
    inputs.as_object()?.iter().find(is_changed).map(|(key, _)| key.clone())
}

/// The first input to which a reply gives another value, as a dendrite reads it. One that is left out, or left
/// at its default, is not rewritten.
pub fn rewritten_input(subnet: &Subnet, inputs: &Value, body: Node) -> Option<String> {
    let is_excused = |key: &str, sent: &Value| {
        let has_default = subnet.fields.iter().any(|it| it.name == key && it.presence == Presence::Defaulted);
        let is_blank =
            |found: Node| found.raw() == b"\"\"" || (found.is_container() && found.walk().count() == 1);
        let is_converted =
            |found| sent.as_i64().is_some_and(|sent| synapse::integer(found) == Some(sent.into()));
        (has_default && body.get(key).is_none_or(is_blank)) || body.get(key).is_some_and(is_converted)
    };
    let rest = inputs.as_object()?.clone().into_iter().filter(|(key, sent)| !is_excused(key, sent));
    changed_input(subnet, &rest.collect(), body, holds)
}

/// Whether `found` has all that `sent` has; either side may add keys of its own to an object.
pub fn holds(sent: &Value, found: &Value) -> bool {
    match sent.as_object() {
        Some(members) => members.iter().all(|(key, value)| same(value, &found[key])),
        None => same(sent, found),
    }
}

/// A nested model travels out in snake_case and back in camelCase.
fn in_snake_case(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            members.iter().map(|(key, value)| (snake_case(key), value.clone())).collect()
        }
        _ => value.clone(),
    }
}

/// Rules on the whole response of the miner with `hotkey` to `task`.
pub fn rule_on(
    subnet: &Subnet,
    transport: Transport,
    task: &Value,
    hotkey: &str,
    response: &HttpResponse,
) -> Ruling {
    let decoded = match response.decoded(MAX_REPLY_BYTES) {
        Ok(decoded) => decoded,
        Err(error) => return Ruling::discard(rules::ROUND_CHOICES, &error.to_string()),
    };
    let failure = dendrite::read(subnet.fields, transport, response).err();
    if let Some(failure @ (ResponseFailure::LongHeader(_) | ResponseFailure::ManyHeaders)) = failure {
        return Ruling::discard(rules::ROUND_CHOICES, &failure.to_string());
    }
    let document = Document::parse(&decoded.body).ok();
    let root = document.as_ref().map(Document::root).filter(|root| root.is(Kind::Object));
    let mut assessment = (subnet.assess)(task, &decoded.body);
    let audit = &mut assessment.audit;
    match failure {
        Some(failure) if failure.claims_no_success() => audit.breaks(rules::SUCCESS_ONLY, "$", failure),
        // A validator that does without the SDK may well read it.
        Some(failure) => audit.limits_acceptance(rules::ROUND_CHOICES, "$", failure),
        None if decoded.body != response.body || !request::is_json(&response.headers) => {
            audit.limits_acceptance(
                rules::ROUND_CHOICES,
                "$",
                "an encoding or a type that was not asked for",
            );
        }
        None => {}
    }
    if dendrite::axon_field(response, root, "hotkey").is_some_and(|claimed| claimed != hotkey) {
        audit.breaks(rules::OWN_HOTKEY, "$.axon.hotkey", "another's hotkey");
    }
    let Some(root) = root else { return Ruling { assessment, rewritten: None, outputs: Vec::new() } };
    let is_odd = |key: &&str| {
        root.get(key).is_some_and(|value| value.is(Kind::Null) || !envelope::is_ordinary(key, value))
    };
    let rewritten = changed_input(subnet, &(subnet.inputs)(task, 0), root, same);
    if let Some(key) = rewritten.as_deref().or(envelope::KEYS.into_iter().find(is_odd)) {
        audit.limits_acceptance(rules::ROUND_CHOICES, &*format!("$.{key}"), "not what was sent");
    }
    if root.walk().any(Node::is_flawed) {
        audit.breaks(rules::ROUND_CHOICES, "$", "invalid UTF-8 or an unpaired surrogate");
    }
    if root.repeated_key().is_some() {
        audit.soften(0, Level::Open);
        audit.limits_acceptance(rules::ROUND_CHOICES, "$", "a repeated key");
    }
    let outputs: Vec<_> =
        subnet.outputs.iter().map(|key| root.get(key).map(Node::raw).unwrap_or_default()).collect();
    Ruling { assessment, rewritten, outputs: outputs.join(&b',') }
}

/// What a validator owes a miner, given how its response is delivered and the ruling on that response.
pub fn after_delivery(delivery: Delivery, on_response: impl FnOnce() -> Ruling) -> Ruling {
    let noted = |note: &dyn Fn(&mut Audit), mut ruling: Ruling| {
        note(&mut ruling.assessment.audit);
        ruling
    };
    match delivery {
        Delivery::Whole | Delivery::Valid(_) => on_response(),
        Delivery::Tolerated(_) => noted(
            &|audit| audit.limits_acceptance(rules::ROUND_CHOICES, "$", "no standard makes a client read it"),
            on_response(),
        ),
        Delivery::Unreadable(_) => noted(
            &|audit| {
                audit.breaks(rules::SUCCESS_ONLY, "$", "its HTTP is broken, so a dendrite cannot read it")
            },
            on_response(),
        ),
        Delivery::Flood => {
            noted(&|audit| audit.breaks(rules::SIZE_CAP, "$", "its reply is over 64 MiB long"), on_response())
        }
        Delivery::CompressedFlood => noted(
            &|audit| audit.breaks(rules::SIZE_CAP, "$", "its reply inflates to over 64 MiB"),
            on_response(),
        ),
        Delivery::Late | Delivery::NextRound | Delivery::Drip | Delivery::DripHead => {
            Ruling::discard(rules::DEADLINE, "its reply ends after the deadline")
        }
        Delivery::Redirect => Ruling::discard(rules::NO_REDIRECTS, "it redirects"),
        _ => Ruling::discard(rules::OWN_SCORE, "it gives no whole reply"),
    }
}
