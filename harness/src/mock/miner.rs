//! A mock miner on its own: it serves every synapse over both transports, and refuses what an axon should.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::delivery::Answer;
use super::server::{Server, handler};
use crate::bittensor::auth::NonceStore;
use crate::bittensor::keys::Key;
use crate::bittensor::sdk10;
use crate::protocols::Catalog;
use crate::subnet::axon::{Answerer, AxonRefusal, AxonVerifier, PING};
use crate::subnet::behaviour::{Behaviour, Delivery, HONEST, shared};
use crate::subnet::request::{HttpRequest, HttpResponse};
use crate::subnet::scenario::MAX_TIMEOUT_SECONDS;
use crate::subnet::{MinerContext, axon};
use crate::text::suggestion;

const UID: u16 = 1;
/// The SDK's, for a request that states none.
const DEFAULT_TIMEOUT_SECONDS: f64 = 12.0;

/// Each behaviour once, with the protocols that have it. Towards the others such a miner is honest.
pub fn behaviours(catalog: &Catalog) -> Vec<(&'static Behaviour, Vec<&'static str>)> {
    let mut listed: Vec<(&Behaviour, Vec<&str>)> = Vec::new();
    for (subnet, behaviour) in
        catalog.subnets().flat_map(|subnet| subnet.all_behaviours().map(move |each| (subnet, each)))
    {
        match listed.iter_mut().find(|(known, _)| known.name == behaviour.name) {
            Some((_, protocols)) => protocols.push(subnet.protocol),
            None => listed.push((behaviour, vec![subnet.protocol])),
        }
    }
    listed
}

#[derive(Debug, thiserror::Error)]
#[error("there is no behaviour `{name}` (`mock miner --list` names them){hint}")]
pub struct UnknownBehaviour {
    name: String,
    hint: String,
}

pub struct MockMiner {
    catalog: &'static Catalog,
    pub key: Key,
    uid: u16,
    /// Chooses among the honest answers.
    variant: u16,
    behaviour: &'static Behaviour,
    uuid: String,
    nonces: Mutex<NonceStore>,
}

impl MockMiner {
    /// It has the development key //Bob.
    pub fn new(catalog: &'static Catalog, behaviour: &str) -> Result<MockMiner, UnknownBehaviour> {
        let known = || behaviours(catalog).into_iter().map(|(behaviour, _)| behaviour);
        let Some(behaviour) = known().find(|known| known.name == behaviour) else {
            let hint = suggestion(behaviour, known().map(|known| known.name));
            return Err(UnknownBehaviour { name: behaviour.into(), hint });
        };
        Ok(MockMiner {
            catalog,
            key: Key::bob(),
            uid: UID,
            variant: 0,
            behaviour,
            uuid: super::fresh_uuid(),
            nonces: Mutex::default(),
        })
    }

    /// One of several, whose answers differ in quality.
    pub fn registered_as(self, uid: u16, key: Key) -> MockMiner {
        MockMiner { key, uid, variant: uid, ..self }
    }

    pub fn listen(self, port: u16) -> io::Result<Server> {
        let listens = self.behaviour.delivery != Delivery::Absent;
        let handler =
            handler(move |request| std::future::ready(self.answer(&request, super::clock::unix_nanos())));
        Server::start((Ipv4Addr::LOCALHOST, port).into(), listens.then_some(handler))
    }

    pub fn answer(&self, request: &HttpRequest, now: i128) -> Answer {
        let (began, route, transport) = (Instant::now(), axon::route(request), axon::transport_of(request));
        let subnet = self.catalog.subnets().find(|subnet| subnet.synapse.name == route);
        let admitted = if subnet.is_none() && route != PING {
            let served: Vec<_> =
                [PING].into_iter().chain(self.catalog.subnets().map(|subnet| subnet.synapse.name)).collect();
            Err(AxonRefusal::new(
                404,
                format!("Synapse name '{route}' not found. Available synapses ['{}']", served.join("', '")),
            ))
        } else if super::delivery::was_redirected(request) && self.behaviour.delivery == Delivery::Redirect {
            // Its nonce was spent on the request that was redirected.
            Ok(())
        } else {
            let mut nonces = self.nonces.lock().expect("nothing panics while it holds the nonces");
            AxonVerifier { hotkey: &self.key.address, transport, now }.admit(subnet, request, &mut nonces)
        };
        if let Err(refusal) = admitted {
            return Answer::whole(self.signed(refusal.response(), request, now));
        }
        let shared = || shared().find(|shared| shared.name == self.behaviour.name);
        let behaviour =
            subnet.map_or_else(shared, |subnet| subnet.behaviour(self.behaviour.name)).unwrap_or(&HONEST);
        let context = MinerContext { task: &Value::Null, uid: self.uid, variant: self.variant };
        let answerer = Answerer {
            hotkey: &self.key.address,
            behaviour,
            context,
            process_time: began.elapsed().as_secs_f64(),
        };
        let response =
            answerer.response(transport, &request.headers, answerer.body(subnet, &request.body).compact());
        let stated = request.headers.get(sdk10::TIMEOUT).and_then(|text| text.parse().ok());
        let seconds = stated.filter(|seconds| (0.001..=MAX_TIMEOUT_SECONDS).contains(seconds));
        Answer::to(
            request,
            response,
            behaviour.delivery,
            Duration::from_secs_f64(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
        )
    }

    /// An axon signs its refusals, though not its answers.
    fn signed(&self, mut refusal: HttpResponse, request: &HttpRequest, now: i128) -> HttpResponse {
        let named = |header| request.headers.get(header).unwrap_or("None");
        let text = format!("{now}.{}.{}.{}", named(sdk10::HOTKEY), named("bt_header_axon_hotkey"), self.uuid);
        refusal.headers.set("bt_header_axon_version", sdk10::SDK_VERSION);
        refusal.headers.set("bt_header_axon_nonce", now);
        refusal.headers.set("bt_header_axon_uuid", &self.uuid);
        refusal.headers.set("bt_header_axon_signature", self.key.sign(&text));
        refusal
    }
}
