//! A probe: the requests that a running miner is sent in one case, and the rule that binds the outcome.

mod list;

pub use list::PROBES;

use serde::Deserialize;
use serde_json::Value;

use super::Subnet;
use super::axon::transport_of;
use super::request::{HttpRequest, RequestParts, Transport};
use crate::bittensor::auth::SECOND;
use crate::bittensor::{btauth, python, rules, sdk10};
use crate::json::value::decode;
use crate::model::{Level, Rule, Side};
use crate::text::suggestion;

pub const VALID: &str = "valid";
/// Sends the case's `bytes` as the body.
pub const ANY_BODY: &str = "any-body";

pub struct Probe {
    pub name: &'static str,
    pub why: &'static str,
    /// What binds the outcome under SDK 10 and under `btauth/1`.
    pub rules: [&'static Rule; 2],
    /// The requests to send, of which the last is judged.
    pub requests: fn(RequestParts) -> Vec<HttpRequest>,
}

/// Whether a probe under this rule must be served.
pub fn asks_for_answer(rule: &Rule) -> bool {
    [rules::SERVES, rules::FRESH_WINDOW, rules::STILL_SERVES].contains(&rule)
}

/// How old a nonce may be for a stock peer, in nanoseconds.
fn window(transport: Transport, timeout_seconds: f64) -> i128 {
    transport.pick(sdk10::GRACE + (timeout_seconds * SECOND as f64) as i128, btauth::MAX_AGE)
}

/// Whether a stock peer would by now refuse the request for its age.
pub fn is_stale(request: &HttpRequest, now: i128) -> bool {
    let (transport, headers) = (transport_of(request), &request.headers);
    let nonce = headers.get(transport.pick(sdk10::NONCE, btauth::NONCE)).and_then(python::int);
    let timeout = headers.get(sdk10::TIMEOUT).and_then(python::float).unwrap_or_default();
    nonce.is_some_and(|nonce| now - nonce >= window(transport, timeout))
}

/// What is wrong with the input of a miner case.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error(transparent)]
    Keys(#[from] serde_json::Error),
    #[error("there is no probe `{0}`{hint}", hint = suggestion(.0, PROBES.iter().map(|probe| probe.name)))]
    Unknown(String),
    #[error("in the task, {0}")]
    Task(String),
    #[error("`bytes` is not padded base64")]
    Bytes,
}

/// The input of a miner case.
pub struct ProbeCase {
    /// `None` for [`ANY_BODY`].
    pub probe: Option<&'static Probe>,
    pub task: Value,
    pub bytes: Vec<u8>,
}

impl ProbeCase {
    pub fn valid(subnet: &Subnet) -> ProbeCase {
        let probe = PROBES.iter().find(|probe| probe.name == VALID);
        ProbeCase { probe, task: subnet.default_task(), bytes: Vec::new() }
    }

    pub fn read(subnet: &Subnet, input: &Value) -> Result<ProbeCase, ProbeError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            probe: String,
            task: Option<Value>,
            bytes: Option<Value>,
        }
        let Written { probe: name, task, bytes } = Written::deserialize(input)?;
        let probe = PROBES.iter().find(|probe| probe.name == name);
        if probe.is_none() && name != ANY_BODY {
            return Err(ProbeError::Unknown(name));
        }
        let task = task.unwrap_or_else(|| subnet.default_task());
        subnet.task.check(&task, Side::Input).map_err(|problem| ProbeError::Task(problem.to_string()))?;
        let bytes = bytes.map_or(Some(Vec::new()), |bytes| decode(&bytes)).ok_or(ProbeError::Bytes)?;
        Ok(ProbeCase { probe, task, bytes })
    }

    pub fn requests(&self, call: RequestParts) -> Vec<HttpRequest> {
        match self.probe {
            Some(probe) => (probe.requests)(call),
            None => vec![call.with_body(self.bytes.clone())],
        }
    }

    pub fn rule(&self, subnet: &Subnet, transport: Transport) -> &'static Rule {
        let covers_body = transport == Transport::Btauth || subnet.synapse.tampering.is_some();
        let rule = self.probe.map(|probe| transport.pick(probe.rules[0], probe.rules[1]));
        // Without a model, we cannot know that a changed field has the wrong type.
        if subnet.fields.is_empty()
            && self.probe.is_some_and(|probe| ["wrong-type", "deep-body"].contains(&probe.name))
        {
            return rules::MINER_CHOICES;
        }
        rule.filter(|&rule| covers_body || rule != rules::MINER_BODY).unwrap_or(rules::MINER_CHOICES)
    }

    /// Whether some rule, of either level, wants the last request refused.
    pub fn is_to_be_refused(&self, subnet: &Subnet, transport: Transport) -> bool {
        let rule = self.rule(subnet, transport);
        rule.level > Level::Open && !asks_for_answer(rule) && rule != rules::SMALL_HEADERS
    }
}
