//! One miner of a scenario: who it is, what it answers, and what a validator owes it.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::ScenarioError;
use crate::bittensor::keys::Key;
use crate::bittensor::{Headers, rules, ss58};
use crate::json::value::{decode, encode};
use crate::json::{Document, Kind, Tree};
use crate::subnet::axon::Answerer;
use crate::subnet::behaviour::{Behaviour, Delivery, HONEST};
use crate::subnet::corruption::{CORRUPTIONS, Corruption};
use crate::subnet::outputs::{Route, fields};
use crate::subnet::reply::Ruling;
use crate::subnet::request::{HttpResponse, Transport};
use crate::subnet::spoil::{NotCorrupted, spoil};
use crate::subnet::{MinerContext, Subnet, behaviour, reply, request};
use crate::text::{excerpt, suggestion};

pub(super) const MAX_DELAY_SECONDS: f64 = 5.0;
/// The behaviours that give no outputs at all.
const UNANSWERING: [&str; 6] = ["refuses", "outputs-unset", "hangs-up", "reset", "absent", "silence"];

/// One miner in one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MinerSpec {
    pub uid: u16,
    /// This many alike, on consecutive UIDs.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub count: u16,
    #[serde(default = "honest")]
    pub behaviour: String,
    /// The UID, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variant: Option<u16>,
    /// An address, or any word from which one is made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hotkey: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub registered_block: u32,
    /// In TAO. On a chain, any stake earns a validator permit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stake: u32,
    /// Any word. A UID is at the same address for as long as this stays the same.
    #[serde(default, skip_serializing_if = "is_default")]
    pub address: String,
    /// It has no axon, and announces the address of the miner with this UID.
    #[serde(default, skip_serializing_if = "is_default")]
    pub announces: Option<u16>,
    /// The server whose address it announces answers for its hotkey too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shares_server: bool,
    /// Its reply names this UID, and that miner's address, as its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: Option<u16>,
    /// How long it takes over its answer. A scaled deadline grows by as much.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay_seconds: f64,
    /// It starts on a program's task after this part of the deadline, and says truly how long it took.
    #[serde(default, skip_serializing_if = "is_default")]
    pub late: f64,
    /// It answers this part of a program's tasks well, and misbehaves on the rest. One with a larger part is right
    /// whenever this one is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub right: Option<f64>,
    /// It misbehaves only from the first of these tasks of its round to the second, counted from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_in: Option<[u16; 2]>,
    /// It makes the number at `output` larger by this part of itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nudge: Option<f64>,
    /// Further edits to the body, by JSON pointer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub set: BTreeMap<String, String>,
    /// A way of changing an output, knowing only its honest value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub corruption: Option<String>,
    /// The JSON pointer of the one value that it corrupts. Without it, every output is corrupted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<String>,
    /// JSON text to put at `output`, in place of a corruption.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    /// The one synapse on which it misbehaves. Without it, that is each on which it is given a task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub route: Option<String>,
    /// A document that stands in for the outputs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outputs_base64: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply: Option<Recording>,
}

/// A whole response, given as it is whatever the request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: String,
    /// In place of a body that is not UTF-8.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body_base64: Option<String>,
}

pub fn one() -> u16 {
    1
}

fn honest() -> String {
    HONEST.name.into()
}

pub fn is_one(count: &u16) -> bool {
    *count == 1
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn bytes(base64: &str) -> Option<Vec<u8>> {
    decode(&base64.into())
}

impl Recording {
    pub fn of(response: &HttpResponse) -> Recording {
        let text = String::from_utf8(response.body.clone()).ok();
        Recording {
            status: response.status,
            headers: response.headers.merged(),
            body_base64: text.is_none().then(|| encode(&response.body).as_str().unwrap_or_default().into()),
            body: text.unwrap_or_default(),
        }
    }

    pub fn response(&self) -> HttpResponse {
        // The mock frames the body itself.
        let is_kept = |(name, _): &(String, String)| {
            !["content-length", "transfer-encoding", "connection"].contains(&&*name.to_lowercase())
        };
        HttpResponse {
            status: self.status,
            headers: Headers(self.headers.clone().into_iter().filter(is_kept).collect()),
            body: self.body_base64.as_deref().and_then(bytes).unwrap_or_else(|| self.body.clone().into()),
            chunk_sizes: Vec::new(),
        }
    }
}

impl MinerSpec {
    pub fn new(uid: u16, behaviour: &str) -> MinerSpec {
        MinerSpec::deserialize(json!({"uid": uid, "behaviour": behaviour}))
            .expect("every other key has a default")
    }

    pub fn honest(uid: u16) -> MinerSpec {
        MinerSpec::new(uid, HONEST.name)
    }

    pub fn corrupting(uid: u16, corruption: &str) -> MinerSpec {
        MinerSpec { corruption: Some(corruption.into()), ..MinerSpec::honest(uid) }
    }

    /// Another registration that behaves alike, with a hotkey and an address made from `word`.
    pub fn registered_as(&self, uid: u16, word: &str) -> MinerSpec {
        MinerSpec { uid, hotkey: word.into(), address: word.into(), ..self.clone() }
    }

    /// Whether it gives the honest reply as it is, and at once.
    pub fn is_honest(&self) -> bool {
        self.behaviour == HONEST.name
            && !self.edits_its_reply()
            && self.reply.is_none()
            && self.announces.or(self.claims).is_none()
            && self.delay_seconds == 0.0
            && self.late == 0.0
    }

    /// Whether it misbehaves on this task of its round, counted from 1.
    pub fn misbehaves_in(&self, task: usize) -> bool {
        // Multiples of the golden ratio fall evenly, and keep in step with no validator's period.
        let is_right = self.right.is_some_and(|right| (task as f64 * 0.618_033_988_749_895).fract() < right);
        !is_right && self.only_in.is_none_or(|[first, last]| (first.into()..=last.into()).contains(&task))
    }

    /// Whether it does something that an adapter's rounds have no place for.
    pub fn needs_a_program(&self) -> bool {
        self.late > 0.0 || self.right.or(self.nudge).is_some() || self.only_in.is_some()
    }

    pub fn edits_its_reply(&self) -> bool {
        self.corrupts() || !self.set.is_empty() || self.outputs_base64.is_some()
    }

    pub fn corrupts(&self) -> bool {
        self.corruption.is_some() || self.value.is_some() || self.nudge.is_some()
    }

    pub fn corruption(&self) -> Option<&'static Corruption> {
        Corruption::named(self.corruption.as_ref()?)
    }

    pub fn gives_no_outputs(&self) -> bool {
        UNANSWERING.contains(&&*self.behaviour)
    }

    /// Whether its replies hold no work: it is silent, or every output is garbage or answers another request.
    pub fn is_worthless(&self) -> bool {
        let is_always = self.right.is_none() && self.only_in.is_none();
        is_always
            && (self.gives_no_outputs()
                || (self.output.is_none() && self.corruption().is_some_and(|it| it.is_worthless)))
    }

    /// A protocol's own behaviours change only the body.
    pub fn delivery(&self) -> Delivery {
        behaviour::shared().find(|it| it.name == self.behaviour).map_or(Delivery::Whole, |it| it.delivery)
    }

    pub fn behaviour_forges_a_hotkey(&self) -> bool {
        let forges = |it: &Behaviour| it.headers.iter().any(|(name, _)| *name == behaviour::HOTKEY_HEADER);
        behaviour::shared().any(|it| it.name == self.behaviour && forges(it))
    }

    pub fn listens(&self) -> bool {
        self.delivery() != Delivery::Absent && self.announces.is_none()
    }

    /// What it does, in a few words: its behaviour, and what the scenario changes besides.
    pub fn conduct(&self) -> String {
        if self.reply.is_some() {
            return "a recorded reply".into();
        }
        let edits =
            self.set.iter().map(|(pointer, value)| format!("sets {pointer} to {}", excerpt(value, 20)));
        let outputs = self.outputs_base64.iter().map(|_| "given outputs".into());
        let corruption = self.value.as_ref().map(|text| excerpt(text, 40)).or(self.corruption.clone());
        let corruption = corruption.or(self.nudge.map(|nudge| format!("{:+}%", 100.0 * nudge)));
        let corruption =
            corruption.map(|it| format!("{it} in {}", self.output.as_deref().unwrap_or("every output")));
        let mut parts: Vec<String> = outputs.chain(corruption).chain(edits).collect();
        if parts.is_empty() || self.behaviour != honest() {
            parts.insert(0, self.behaviour.clone());
        }
        parts.extend(self.right.map(|right| format!("but right {}% of the time", 100.0 * right)));
        parts.extend(self.only_in.map(|[first, last]| match first == last {
            true => format!("only in task {first}"),
            false => format!("only in tasks {first} to {last}"),
        }));
        parts.extend((self.late > 0.0).then(|| format!("late by {}% of the deadline", 100.0 * self.late)));
        parts.extend((self.delay_seconds > 0.0).then(|| format!("{} s late", self.delay_seconds)));
        parts.extend((self.stake > 0).then(|| "with stake".into()));
        parts.extend(self.announces.map(|uid| format!("announces the address of UID {uid}")));
        parts.extend(self.claims.map(|uid| format!("names UID {uid} as itself")));
        excerpt(
            &(parts.join(", ")
                + &self.route.as_ref().map(|route| format!(" on /{route}")).unwrap_or_default()),
            200,
        )
    }

    /// `uids` are those taken in its round, and gain its own. A null task is a program's, whose replies we cannot know.
    pub fn check(
        &self,
        subnets: &[&Subnet],
        task: &Value,
        uids: &mut HashSet<u16>,
    ) -> Result<(), ScenarioError> {
        let (subnet, behaviours) = (subnets[0], subnets.iter().flat_map(|subnet| subnet.all_behaviours()));
        let is_pointer = |pointer: &String| pointer.starts_with('/') && self.corrupts();
        if behaviours.clone().all(|behaviour| behaviour.name != self.behaviour) {
            let hint = suggestion(&self.behaviour, behaviours.map(|behaviour| behaviour.name));
            let protocol = if subnets.len() == 1 { subnet.protocol } else { "synaptest" };
            return Err(ScenarioError::Behaviour { protocol, name: self.behaviour.clone(), hint });
        } else if let Some(name) = self.corruption.clone().filter(|_| self.corruption().is_none()) {
            let hint = suggestion(&name, CORRUPTIONS.iter().map(|corruption| corruption.name));
            return Err(ScenarioError::Corruption { name, hint });
        } else if !self.output.as_ref().map_or(self.value.is_none() && self.nudge.is_none(), is_pointer) {
            return Err(ScenarioError::Output);
        } else if self.count == 0 || self.uid.checked_add(self.count - 1).is_none() {
            return Err(ScenarioError::Count);
        } else if let Some(uid) = (0..self.count).map(|at| self.uid + at).find(|&uid| !uids.insert(uid)) {
            return Err(ScenarioError::RepeatedUid(uid));
        } else if !(0.0..=MAX_DELAY_SECONDS).contains(&self.delay_seconds) {
            return Err(ScenarioError::Delay);
        } else if !(0.0..=0.9).contains(&self.late)
            || self.right.is_some_and(|it| !(0.0..=1.0).contains(&it))
            || self.nudge.is_some_and(|it| !it.is_finite())
        {
            return Err(ScenarioError::Grade);
        }
        let mut encoded =
            self.outputs_base64.iter().chain(self.reply.iter().flat_map(|reply| &reply.body_base64));
        if encoded.any(|text| bytes(text).is_none()) {
            return Err(ScenarioError::Base64);
        }
        let is_sendable = |(name, value): (&String, &String)| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
                && !value.contains(|c: char| c.is_control() && c != '\t')
        };
        if self.reply.as_ref().is_some_and(|reply| {
            !(200..600).contains(&reply.status) || !reply.headers.iter().all(is_sendable)
        }) {
            return Err(ScenarioError::Recording);
        }
        if self.set.is_empty() || task.is_null() {
            return Ok(());
        }
        let mut body = self.answerer(subnet, task, "").body(Some(subnet), &plain_request(subnet, task));
        match self.set.iter().find(|(pointer, text)| behaviour::edit(&mut body, pointer, text).is_none()) {
            Some((pointer, _)) => {
                let hint = if pointer.starts_with('/') { "" } else { "; it starts with `/`" };
                Err(ScenarioError::Pointer { pointer: pointer.clone(), hint })
            }
            None => Ok(()),
        }
    }

    /// Its hotkey as the chain knows it.
    pub fn ss58(&self) -> String {
        if ss58::decode(&self.hotkey).is_some() {
            return self.hotkey.clone();
        }
        Key::from_seed(&Sha256::digest(format!("miner {} {}", self.uid, self.hotkey)).into()).address
    }

    pub fn behaviour_in(&self, subnet: &Subnet) -> &'static Behaviour {
        subnet.behaviour(&self.behaviour).unwrap_or(&HONEST)
    }

    fn answerer<'a>(&self, subnet: &Subnet, task: &'a Value, hotkey: &'a str) -> Answerer<'a> {
        let context = MinerContext {
            task,
            uid: self.claims.unwrap_or(self.uid),
            variant: self.variant.unwrap_or(self.uid),
        };
        Answerer { hotkey, behaviour: self.behaviour_in(subnet), context, process_time: 0.001 }
    }

    /// What this miner, whose address is `hotkey`, answers to a request's headers and body.
    pub fn respond(
        &self,
        (subnet, transport): (&Subnet, Transport),
        task: &Value,
        hotkey: &str,
        asked: (&Headers, &[u8]),
    ) -> HttpResponse {
        if let Some(recording) = &self.reply {
            return recording.response();
        }
        let answerer = self.answerer(subnet, task, hotkey);
        let mut body = answerer.body(Some(subnet), asked.1);
        let known = if self.corrupts() { self.modelled_route(subnet, task) } else { Route::default() };
        // A corruption that finds no place leaves an honest reply, and is judged as one.
        let _ = self.edit(&mut body, asked.1, &known, subnet.outputs);
        answerer.response(transport, asked.0, body.compact())
    }

    /// Makes its own changes to a reply's body. `known` is what honest replies on the route have held.
    pub fn edit(
        &self,
        body: &mut Tree,
        request: &[u8],
        known: &Route,
        outputs: &[&str],
    ) -> Result<(), NotCorrupted> {
        let spoilt = if self.corrupts() { spoil(self, known, request, body) } else { Ok(()) };
        for (pointer, text) in &self.set {
            behaviour::edit(body, pointer, text);
        }
        if let Some(given) = self.outputs_base64.as_deref().and_then(bytes) {
            *body = with_outputs(outputs, std::mem::replace(body, Tree::Null), given);
        }
        spoilt
    }

    /// What the protocol's model answers to the sample tasks, and then to this one.
    fn modelled_route(&self, subnet: &Subnet, task: &Value) -> Route {
        let (samples, honest, mut route) =
            ((subnet.sample_tasks)(), MinerSpec::honest(self.uid), Route::default());
        for task in samples.iter().map(|sample| &sample.1).chain([task]) {
            let request = plain_request(subnet, task);
            let reply = honest.answerer(subnet, task, "").body(Some(subnet), &request).compact();
            if let Some((request, reply)) = fields(&request).zip(fields(&reply)) {
                route.learn(request, reply);
            }
        }
        route
    }

    /// Whether the miner that it points at is another of its round, and has an axon.
    pub fn check_target(&self, round: &[MinerSpec]) -> Result<(), ScenarioError> {
        let has_axon = |uid: u16, miner: &MinerSpec| {
            uid.checked_sub(miner.uid).is_some_and(|at| at < miner.count)
                && miner != self
                && miner.announces.is_none()
        };
        match [self.announces, self.claims]
            .into_iter()
            .flatten()
            .find(|&uid| !round.iter().any(|it| has_axon(uid, it)))
        {
            Some(uid) => Err(ScenarioError::OtherMiner(uid)),
            None => Ok(()),
        }
    }

    /// What a validator owes this miner.
    pub fn ruling(&self, subnet: &Subnet, transport: Transport, task: &Value) -> Ruling {
        if self.announces.is_some() && !self.shares_server {
            return Ruling::discard(rules::OWN_SCORE, "it has no axon, and only announces another's address");
        }
        let behaviour = self.behaviour_in(subnet);
        reply::after_delivery(behaviour.delivery, || {
            let (hotkey, asked) = (self.ss58(), (&Headers::default(), &*plain_request(subnet, task)));
            let response = self.respond((subnet, transport), task, &hotkey, asked);
            let mut ruling = reply::rule_on(subnet, transport, task, &hotkey, &response);
            if self.claims.is_some()
                || subnet.uid_field.is_some_and(|key| !names_uid(&response.body, key, self.uid))
            {
                ruling.assessment.audit.limits_acceptance(
                    rules::ROUND_CHOICES,
                    "$",
                    "it claims another's UID",
                );
            }
            ruling
        })
    }
}

impl Display for MinerSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "UID {} ({})", self.uid, self.conduct())
    }
}

fn names_uid(body: &[u8], key: &str, uid: u16) -> bool {
    Document::parse(body)
        .is_ok_and(|body| body.root().get(key).and_then(|node| node.integer()) == Some(uid.into()))
}

fn plain_request(subnet: &Subnet, task: &Value) -> Vec<u8> {
    request::synapse(subnet, &(subnet.inputs)(task, 0), subnet.timeout_seconds, [Value::Null, Value::Null])
        .compact()
}

/// The members of `outputs` after the echoed request; or `outputs` alone, if it is no object.
fn with_outputs(names: &[&str], mut echo: Tree, outputs: Vec<u8>) -> Tree {
    let document = Document::parse(&outputs).ok().filter(|document| document.root().is(Kind::Object));
    let Some(root) = document.as_ref().map(Document::root) else { return Tree::Raw(outputs.clone()) };
    names.iter().for_each(|key| echo.remove(key));
    root.members().for_each(|(key, _)| echo.remove(&key));
    if let (Tree::Object(members), Tree::Object(more)) = (&mut echo, Tree::verbatim(root)) {
        members.extend(more);
    }
    echo
}
