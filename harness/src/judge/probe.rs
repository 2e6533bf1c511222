//! The verdict on what a running miner did with a probe.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::bittensor::{rules, synapse};
use crate::json::value::Object;
use crate::json::{Document, Kind, Node};
use crate::model::{Audit, Deviation, Level, Note, Rule, Shape};
use crate::subnet::dendrite::{MAX_BODY_BYTES, ResponseFailure};
use crate::subnet::probe::{ProbeCase, asks_for_answer};
use crate::subnet::reply::MAX_REPLY_BYTES;
use crate::subnet::request::{HttpResponse, Transport};
use crate::subnet::scenario::Recording;
use crate::subnet::stream::is_stream;
use crate::subnet::{Subnet, dendrite, reply};

pub static ANSWER: LazyLock<Shape> = LazyLock::new(Shape::of::<Answer>);

#[derive(Serialize, JsonSchema)]
struct Answer {
    exchange: Value,
}

/// What came of one request.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Response(Recording),
    /// A response that began with this status, and that we did not get whole.
    Partial {
        status: u16,
        problem: String,
    },
    /// The miner closed the connection without a word.
    Closed,
    /// Why nothing came.
    Failure(String),
}

impl Outcome {
    pub fn status(&self) -> Option<u16> {
        match self {
            Outcome::Response(Recording { status, .. }) | Outcome::Partial { status, .. } => Some(*status),
            Outcome::Closed | Outcome::Failure(_) => None,
        }
    }

    fn response(&self) -> Option<HttpResponse> {
        if let Outcome::Response(recording) = self { Some(recording.response()) } else { None }
    }
}

/// The harness's own account of a probe, which stands where an adapter's answer would.
#[derive(Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub transport: Transport,
    /// False if the miner was not serving even before the probe; `outcome` is then that of a valid request.
    pub probed: bool,
    /// The task as it was sent, with its times moved to the present.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Value>,
    pub outcome: Outcome,
    /// The outcome came at the end of a redirect.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redirected: bool,
    /// The miner wants each hotkey's nonces to rise, whatever the uuid. It may, so it owes an old one nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub orders_nonces: bool,
    /// The request is a ping or a notice, so its reply may have nothing to say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_no_output: bool,
    /// What became of a valid request afterwards, if it was not served.
    pub afterwards: Option<String>,
}

/// Why a validator would get no answer from this outcome.
pub fn refusal(subnet: &Subnet, transport: Transport, outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Failure(problem) | Outcome::Partial { problem, .. } => Some(problem.clone()),
        Outcome::Closed => Some("the connection was closed with no response".into()),
        Outcome::Response(recording) => {
            match dendrite::read(subnet.fields, transport, &recording.response()).err()? {
                failure if failure.claims_no_success() => Some(failure.to_string()),
                failure => Some(format!("a stock dendrite cannot read the reply, because {failure}")),
            }
        }
    }
}

/// What we saw a miner do with a request that it ought to refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Served,
    Refused,
    NotSeen,
}

/// An answer in the body is service under any status. So is HTTP 200, unless it carries a whole refusal.
pub fn fate(subnet: &Subnet, task: &Value, exchange: &Exchange) -> Fate {
    let response = match &exchange.outcome {
        Outcome::Response(recording) => recording.response(),
        Outcome::Partial { status: 200, .. } => return Fate::Served,
        Outcome::Partial { status: 400.., .. } | Outcome::Closed => return Fate::Refused,
        Outcome::Partial { .. } | Outcome::Failure(_) => return Fate::NotSeen,
    };
    let body = response.decoded(MAX_BODY_BYTES).map(|it| it.into_owned().body).unwrap_or_default();
    let is_served = match dendrite::read(subnet.fields, exchange.transport, &response) {
        Err(ResponseFailure::Status { .. }) => (subnet.assess)(task, &body).score.is_some(),
        Err(ResponseFailure::AxonStatus(status)) if status.parse().is_ok_and(|status: u16| status >= 400) => {
            Document::parse(&body)
                .is_ok_and(|body| unset_outputs(subnet, body.root()).len() < subnet.outputs.len())
        }
        _ => true,
    };
    if is_served { Fate::Served } else { Fate::Refused }
}

pub fn audit(subnet: &Subnet, case: &ProbeCase) -> Audit {
    let mut audit = Audit::new(rules::STILL_SERVES);
    let rule = case.rule(subnet, Transport::Sdk10);
    let due = match rule.level {
        _ if asks_for_answer(rule) => "served",
        _ if rule == rules::SMALL_HEADERS => "refused, or served with small headers",
        Level::Open => "served or refused",
        _ => "refused",
    };
    audit.expect("exchange", json!({"outcome": due, "afterwards": null}), rules::MINER_CHOICES).varies = true;
    let also: &[_] =
        if asks_for_answer(rule) { &[rules::ECHOES, rules::OUTPUTS] } else { &[rules::MINER_STATUS] };
    audit.exercises.extend([rule].iter().chain(also));
    audit
}

fn broken(rule: &'static Rule, message: String) -> Deviation {
    Deviation::new("exchange", rule, message)
}

pub fn review(subnet: &Subnet, case: &ProbeCase, answer: &Object) -> Vec<Deviation> {
    let Ok(exchange) = Exchange::deserialize(&answer["exchange"]) else { return Vec::new() };
    let rule = if exchange.probed { case.rule(subnet, exchange.transport) } else { rules::SERVES };
    let task = exchange.task.as_ref().unwrap_or(&case.task);
    let sent = case.probe.map_or("A generated body", |probe| probe.why.trim_end_matches('.'));
    let sent = sent[..1].to_lowercase() + &sent[1..];
    let own = if asks_for_answer(rule) {
        match refusal(subnet, exchange.transport, &exchange.outcome) {
            Some(_) if exchange.orders_nonces => None,
            Some(why) if rule == rules::SERVES => {
                Some(broken(rule, format!("did not serve a valid request: {why}")))
            }
            Some(why) => Some(broken(rule, format!("did not serve {sent}: {why}"))),
            None => review_reply(subnet, task, &exchange),
        }
    } else if rule == rules::SMALL_HEADERS {
        review_headers(subnet, &exchange)
    } else {
        review_refusal(rule, fate(subnet, task, &exchange), &exchange.outcome, &sent)
    };
    let stopped = |failure| {
        broken(rules::STILL_SERVES, format!("stopped serving ({failure}) after this request: {sent}"))
    };
    own.into_iter().chain(exchange.afterwards.map(stopped)).collect()
}

fn review_refusal(rule: &'static Rule, fate: Fate, outcome: &Outcome, sent: &str) -> Option<Deviation> {
    let problem = match (fate, outcome.status()) {
        (Fate::Served, _) if rule.level > Level::Open => {
            return Some(broken(rule, format!("served what it should refuse: {sent}")));
        }
        (_, Some(status @ 500..)) => format!("answered HTTP {status} to"),
        (Fate::NotSeen, _) if rule.level > Level::Open => "was not seen to refuse".into(),
        _ => return None,
    };
    Some(broken(rules::MINER_STATUS, format!("{problem} a bad request: {sent}")))
}

fn review_headers(subnet: &Subnet, exchange: &Exchange) -> Option<Deviation> {
    match dendrite::read(subnet.fields, exchange.transport, &exchange.outcome.response()?) {
        Err(failure @ (ResponseFailure::LongHeader(_) | ResponseFailure::ManyHeaders)) => Some(broken(
            rules::SMALL_HEADERS,
            format!("a stock dendrite cannot read its reply to a large task, because {failure}"),
        )),
        _ => None,
    }
}

fn unset_outputs(subnet: &Subnet, body: Node) -> Vec<&'static str> {
    let is_unset = |key: &&str| body.get(key).is_none_or(|value| value.is(Kind::Null));
    subnet.outputs.iter().copied().filter(is_unset).collect()
}

/// Judges what a reply says, once a dendrite has read it.
fn review_reply(subnet: &Subnet, task: &Value, exchange: &Exchange) -> Option<Deviation> {
    let response = exchange.outcome.response()?;
    let body = dendrite::read(subnet.fields, exchange.transport, &response).ok()?.body;
    if is_stream(&response.headers) {
        let is_empty = body.trim_ascii().is_empty() && !exchange.needs_no_output;
        return is_empty.then(|| broken(rules::OUTPUTS, "answered with a stream that holds nothing".into()));
    }
    let document = synapse::parse(body.trim_ascii()).ok()?;
    let unset = unset_outputs(subnet, document.root());
    let discarded = |why: &str| format!("gave a reply that a validator discards: {why}");
    if let Some(key) = unset.first().filter(|_| !subnet.may_abstain) {
        return Some(broken(rules::SERVES, format!("answered a valid request without setting {key}")));
    } else if let Some(key) = reply::rewritten_input(subnet, &(subnet.inputs)(task, 0), document.root()) {
        return Some(broken(rules::ECHOES, format!("did not echo {key} as it was sent")));
    } else if !unset.is_empty() && unset.len() == subnet.outputs.len() {
        return Some(broken(rules::OUTPUTS, discarded("it sets no output at all")));
    }
    let audit = (subnet.assess)(task, &body).audit;
    let noted = |note: &Note| discarded(&format!("{}: {}", note.path, note.detail));
    if let Some(note) = audit.senders_failure().filter(|_| unset.is_empty()) {
        Some(Deviation { level: Level::Must, ..broken(note.rule, noted(note)) })
    } else if let Some(note) = audit.breach().filter(|_| unset.is_empty() && !exchange.needs_no_output) {
        Some(broken(rules::OUTPUTS, noted(note)))
    } else if exchange.redirected {
        Some(broken(rules::OUTPUTS, discarded("it comes after a redirect")))
    } else if body.len() > MAX_REPLY_BYTES {
        Some(broken(rules::OUTPUTS, discarded(&format!("it is over {} MiB", MAX_REPLY_BYTES >> 20))))
    } else {
        None
    }
}
