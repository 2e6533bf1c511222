//! What a stock axon makes of a request, and what a mock miner answers. Mock miners and rounds both go by it.
//! `tests/stock_peers` holds it to the real SDK, and `docs/miners.md` lists where it differs on purpose.

use std::fmt::Display;

use serde_json::{Value, json};

use super::behaviour::{Behaviour, HOTKEY_HEADER, STATUS_HEADER};
use super::request::{HttpRequest, HttpResponse, JSON, Transport};
use super::{MinerContext, Subnet, reply, request};
use crate::bittensor::auth::NonceStore;
use crate::bittensor::synapse::{AXON, DENDRITE, Invalid, TERMINAL};
use crate::bittensor::{Headers, body_hash, btauth, rules, sdk10, synapse};
use crate::json::value::decode;
use crate::json::{Document, Kind, Tree};
use crate::model::{Level, Rule};
use crate::text::excerpt;

/// The route of the SDK's base class, which every axon echoes.
pub const PING: &str = "Synapse";

/// Why a request is not served.
pub struct AxonRefusal {
    pub status: u16,
    pub message: String,
    /// What the sender broke.
    pub rule: &'static Rule,
}

impl AxonRefusal {
    pub fn new(status: u16, message: impl Into<String>) -> AxonRefusal {
        AxonRefusal { status, message: message.into(), rule: rules::REQUEST_FORM }
    }

    pub fn response(&self) -> HttpResponse {
        let message = excerpt(&self.message, 600);
        let headers = Headers::from([
            ("content-type", JSON.into()),
            (STATUS_HEADER, self.status.to_string()),
            ("bt_header_axon_status_message", message.replace(|c| !(' '..='~').contains(&c), "?")),
        ]);
        HttpResponse::new(self.status, headers, json!({"message": message}).to_string().into())
    }
}

pub fn transport_of(request: &HttpRequest) -> Transport {
    let is_btauth = |(name, _): &(String, String)| {
        name.get(..12).is_some_and(|it| it.eq_ignore_ascii_case("x-bittensor-"))
    };
    if request.headers.0.iter().any(is_btauth) { Transport::Btauth } else { Transport::Sdk10 }
}

/// The first segment of the path.
pub fn route(request: &HttpRequest) -> &str {
    request.path.split(['/', '?']).nth(1).unwrap_or_default()
}

pub struct AxonVerifier<'a> {
    pub hotkey: &'a str,
    pub transport: Transport,
    pub now: i128,
}

impl AxonVerifier<'_> {
    /// Checks a request in the SDK's order. `subnet` is `None` for the echo route.
    pub fn admit(
        &self,
        subnet: Option<&Subnet>,
        request: &HttpRequest,
        nonces: &mut NonceStore,
    ) -> Result<(), AxonRefusal> {
        self.authenticate(request, nonces)?;
        if request.path.split('?').next()
            != Some(&format!("/{}", subnet.map_or(PING, |subnet| subnet.synapse.name)))
        {
            return Err(AxonRefusal::new(404, format!("no synapse is served at {}", request.path)));
        } else if !["POST", "GET"].contains(&&*request.method) {
            return Err(AxonRefusal::new(405, format!("the method {} is not allowed", request.method)));
        } else if !request::is_json(&request.headers) {
            return Err(AxonRefusal::new(415, "the content type is not JSON"));
        }
        let unreadable =
            |problem: &dyn Display| AxonRefusal::new(400, format!("the request cannot be read: {problem}"));
        self.check_types(subnet, request).map_err(|problem| unreadable(&problem))?;
        let (due, rule) = match subnet {
            Some(subnet) => request::hash_of(&subnet.synapse, &request.body).map_err(|it| unreadable(&it))?,
            None => (body_hash::of_texts(&[]), rules::BODY_HASH),
        };
        match request.headers.get(sdk10::BODY_HASH).unwrap_or_default() {
            given if given != due && self.transport == Transport::Sdk10 => Err(AxonRefusal {
                rule,
                ..AxonRefusal::new(
                    400,
                    format!("Hash mismatch between header body hash {given} and body hash {due}"),
                )
            }),
            _ => Ok(()),
        }
    }

    fn check_types(&self, subnet: Option<&Subnet>, request: &HttpRequest) -> Result<(), Invalid> {
        let body = synapse::parse(&request.body)?;
        if self.transport == Transport::Sdk10 {
            synapse::check_headers(&request.headers)?;
            synapse::check_envelope(body.root())?;
        }
        synapse::check_fields(subnet.map_or(&[], |subnet| subnet.fields), body.root())
    }

    /// Checks the signature and the nonce alone, which needs no knowledge of the synapse.
    pub fn authenticate(&self, request: &HttpRequest, nonces: &mut NonceStore) -> Result<(), AxonRefusal> {
        // Only the transport's own headers matter, and HTTP ignores the case of their names.
        let own = request.headers.0.iter().filter_map(|(name, value)| {
            let name = name.to_ascii_lowercase();
            let matters = name.starts_with(self.transport.pick("bt_header_dendrite_", "x-bittensor-"))
                || [sdk10::TIMEOUT, sdk10::BODY_HASH].contains(&&*name);
            matters.then(|| (name, value.clone()))
        });
        let headers = Headers(own.collect());
        let audit = match self.transport {
            Transport::Sdk10 => sdk10::verify(&headers, self.hotkey, self.now, nonces),
            Transport::Btauth => {
                let message =
                    btauth::Message { method: &request.method, path: &request.path, body: &request.body };
                let verifier =
                    btauth::Verifier { hotkey: self.hotkey, requires_receiver: true, now: self.now };
                verifier.verify(message, &headers, nonces)
            }
        };
        audit.breach().map_or(Ok(()), |note| {
            let stock_refuses = note.level == Level::Must || note.rule == rules::NONCE_ORDER;
            let message = format!("Not Verified with error: {}", note.detail);
            Err(AxonRefusal {
                status: 401,
                message,
                rule: if stock_refuses { rules::REQUEST_SIGNED } else { note.rule },
            })
        })
    }
}

/// Why a stock axon would not answer the task, though ours admits the request.
#[derive(Debug, thiserror::Error)]
pub enum FormError {
    #[error("it has no readable header {prefix}{0}", prefix = sdk10::PLACEHOLDER)]
    NoPlaceholder(&'static str),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("its body sets axon.status_code, which an axon takes for the status of its response")]
    PresetStatus,
    #[error("its {0} is not the task's")]
    OtherTask(String),
}

/// What a stock axon needs beyond what ours does.
pub fn check_stock_form(subnet: &Subnet, request: &HttpRequest) -> Result<(), FormError> {
    for field in subnet.fields {
        let header = format!("{}{}", sdk10::PLACEHOLDER, field.name);
        let json = request.headers.get(&header).and_then(|text| decode(&text.into()));
        let listed = subnet.placeholders.iter().find(|placeholder| placeholder.0 == field.name);
        match (json.as_deref().and_then(|json| Document::parse(json).ok()), listed) {
            (_, Some((_, _, false))) | (None, None) => {}
            (None, Some(_)) => return Err(FormError::NoPlaceholder(field.name)),
            (Some(value), _) => field.check(&format!("the header {header}"), value.root())?,
        }
    }
    let body = synapse::parse(&request.body)?;
    match body.root().get("axon").and_then(|axon| synapse::any_integer(axon.get("status_code")?)) {
        None | Some(200) => Ok(()),
        Some(_) => Err(FormError::PresetStatus),
    }
}

/// As [`check_stock_form`] under SDK 10, and that the task's inputs are unchanged.
pub fn check_form(
    subnet: &Subnet,
    transport: Transport,
    request: &HttpRequest,
    task: &Value,
) -> Result<(), FormError> {
    if transport == Transport::Sdk10 {
        check_stock_form(subnet, request)?;
    }
    let body = synapse::parse(&request.body)?;
    let changed = reply::changed_input(subnet, &(subnet.inputs)(task, 0), body.root(), reply::holds);
    changed.map_or(Ok(()), |key| Err(FormError::OtherTask(key)))
}

/// The first part of the task's secret that a request holds, and that the task's own inputs do not.
pub fn leaked_secret(subnet: &Subnet, request: &HttpRequest, task: &Value) -> Option<String> {
    let has = |body: &[u8], key: &str, value: &Value| {
        Document::parse(body).is_ok_and(|body| {
            let mut members = body.root().walk().filter(|it| it.is(Kind::Object)).flat_map(|it| it.all(key));
            members.any(|member| member.to_value(16).as_ref() == Some(value))
        })
    };
    let secret = subnet.secret?;
    let is_leaked = |(key, value): &(&String, &Value)| {
        memchr::memmem::find(&request.body, key.as_bytes()).is_some()
            && has(&request.body, key, value)
            && !has((subnet.inputs)(task, 0).to_string().as_bytes(), key, value)
    };
    task[secret].as_object()?.iter().find(is_leaked).map(|(key, _)| format!("{secret}.{key}"))
}

/// A miner that has a request in hand.
pub struct Answerer<'a> {
    pub hotkey: &'a str,
    pub behaviour: &'a Behaviour,
    pub context: MinerContext<'a>,
    pub process_time: f64,
}

impl Answerer<'_> {
    /// The request's body, echoed and answered as the behaviour says.
    pub fn body(&self, subnet: Option<&Subnet>, request: &[u8]) -> Tree {
        let document = Document::parse(request).ok().filter(|document| document.root().is(Kind::Object));
        let root = document.as_ref().map(Document::root);
        let fields = root.and_then(|root| root.to_value(16)).unwrap_or_default();
        let mut axon =
            json!({"status_code": 200, "status_message": "Success", "process_time": self.process_time});
        (axon["ip"], axon["port"]) = (fields["axon"]["ip"].clone(), fields["axon"]["port"].clone());
        axon["hotkey"] = self.hotkey.into();
        let mut body = match subnet {
            Some(subnet) => {
                request::synapse(subnet, &(subnet.inputs)(&Value::Null, 0), 12.0, [Value::Null, Value::Null])
            }
            None => request::envelope(PING, 12.0, [Value::Null, Value::Null]),
        };
        for (key, value) in root.iter().flat_map(|root| root.members()) {
            body.get_mut(&key).into_iter().for_each(|known| *known = Tree::verbatim(value));
        }
        body.set("axon", request::terminal(&axon));
        if let Some(subnet) = subnet.filter(|_| self.behaviour.sets_outputs) {
            let answer = (subnet.answer)(&fields, &self.context);
            answer.as_object().into_iter().flatten().for_each(|(key, value)| body.set(key.clone(), value));
        }
        self.behaviour.edit_body(&mut body);
        body
    }

    /// `asked` are the request's headers. An axon echoes those of the envelope.
    pub fn response(&self, transport: Transport, asked: &Headers, body: Vec<u8>) -> HttpResponse {
        let mut headers = Headers::from([("content-type", JSON.into())]);
        if transport == Transport::Sdk10 {
            let is_echoed = |(name, _): &&(String, String)| {
                let field = name.strip_prefix(AXON).or(name.strip_prefix(DENDRITE));
                TERMINAL.iter().any(|known| Some(known.name) == field)
                    || ["name", sdk10::TIMEOUT, sdk10::BODY_HASH].contains(&&**name)
            };
            headers.0.extend(asked.0.iter().filter(is_echoed).cloned());
            headers.set(STATUS_HEADER, 200);
            headers.set("bt_header_axon_status_message", "Success");
            headers.set("bt_header_axon_process_time", self.process_time);
            headers.set(HOTKEY_HEADER, self.hotkey);
        }
        self.behaviour.finish(headers, body)
    }
}
