//! The honest replies for a validator that picks its own tasks: the user's own miner's, or a protocol's model's.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::OnceCell;

use super::conduct::Identity;
use super::{OWN_MINER_UID, ReplyCache, lock};
use crate::bittensor::keys::Key;
use crate::mock::client::ClientFailure;
use crate::mock::{fresh_uuid, next_nonce};
use crate::subnet::axon::{self, Answerer, AxonRefusal, PING};
use crate::subnet::behaviour::{self, Behaviour, HONEST};
use crate::subnet::outputs::{Route, fields, task_routes};
use crate::subnet::relay;
use crate::subnet::request::{HttpRequest, HttpResponse};
use crate::subnet::scenario::MinerSpec;
use crate::subnet::stream::Stream;
use crate::subnet::{MinerContext, Subnet};
use crate::text::excerpt;

/// A validator may send each miner a task of its own, so this is more than a pass needs.
const REQUESTS_SHARED: usize = 32;
const MAX_ROUTES: usize = 16;
/// With which a miner turns away a caller that has asked too often.
const LIMITING: [u16; 2] = [403, 429];

pub type Sent = Pin<Box<dyn Future<Output = Result<HttpResponse, ClientFailure>> + Send>>;

/// The user's own miner.
#[derive(Clone)]
pub struct Relay {
    pub send: Arc<dyn Fn(HttpRequest, Duration) -> Sent + Send + Sync>,
    pub hotkey: String,
    /// The validator's key, then further keys with a permit. Each real miner would count the validator's requests
    /// apart, so a miner that limits its callers is asked by a different one for each UID.
    pub callers: Arc<[Key]>,
    pub cache: Option<Arc<ReplyCache>>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum NoReply {
    #[error("the miner answers {0} with HTTP {status} ({said})", status = .1.status, said = reason_in(.1))]
    Refused(String, HttpResponse),
    #[error("the miner gives {1} for {0}")]
    Failed(String, String),
    #[error("it asks for {0}, of which we have no model")]
    UnknownRoute(String),
}

/// A stock axon gives it under one of two keys, beside the whole synapse.
fn reason_in(refusal: &HttpResponse) -> String {
    let body: Value = serde_json::from_slice(&refusal.body).unwrap_or_default();
    let said =
        ["/message", "/axon/status_message"].into_iter().find_map(|pointer| body.pointer(pointer)?.as_str());
    excerpt(said.unwrap_or(&String::from_utf8_lossy(&refusal.body)), 300)
}

/// One request to the user's miner, whose reply serves every mock miner that is sent the same.
struct Shared {
    request: (String, Option<Value>),
    takers: BTreeSet<u16>,
    reply: Arc<OnceCell<Result<HttpResponse, NoReply>>>,
}

#[derive(Clone, Default)]
pub struct Learnt {
    pub routes: BTreeMap<String, Route>,
    /// The first on each route but the SDK's own ping.
    pub first_requests: Vec<HttpRequest>,
    pub last_failure: Option<NoReply>,
    /// Once the calm play has settled them.
    pub task_routes: Option<Vec<String>>,
}

pub struct HonestSource {
    relay: Option<Relay>,
    /// Those whose models answer, if there is no relay.
    models: Vec<&'static Subnet>,
    shared: Mutex<VecDeque<Shared>>,
    learnt: Mutex<Learnt>,
}

impl HonestSource {
    /// `learnt` is what earlier plays have shown.
    pub fn new(relay: Option<Relay>, models: Vec<&'static Subnet>, learnt: Learnt) -> HonestSource {
        HonestSource { relay, models, shared: Mutex::default(), learnt: learnt.into() }
    }

    pub fn is_task(&self, route: &str) -> bool {
        let learnt = lock(&self.learnt);
        let tasks = learnt.task_routes.clone().unwrap_or_else(|| task_routes(&learnt.routes));
        tasks.is_empty() || tasks.iter().any(|task| task == route)
    }

    /// `None` for one of another protocol than this request's.
    pub fn behaviour(&self, request: &HttpRequest, name: &str) -> Option<&'static Behaviour> {
        let spoken = self.models.iter().filter(|subnet| subnet.synapse.name == axon::route(request));
        behaviour::shared().chain(spoken.flat_map(|subnet| subnet.behaviours)).find(|it| it.name == name)
    }

    /// Who the user's miner takes itself for.
    pub(super) fn own_identity(&self) -> Option<Identity<'_>> {
        self.relay.as_ref().map(|relay| Identity(&relay.hotkey, OWN_MINER_UID))
    }

    pub fn is_modelled(&self) -> bool {
        self.relay.is_none()
    }

    /// The protocol whose model answers this request.
    pub fn model_for(&self, request: &HttpRequest) -> Option<&'static Subnet> {
        let mut models = self.models.iter().copied().filter(|_| self.is_modelled());
        models.find(|subnet| subnet.synapse.name == axon::route(request))
    }

    pub fn learnt(&self) -> Learnt {
        lock(&self.learnt).clone()
    }

    pub fn with_route<T>(&self, request: &HttpRequest, read: impl FnOnce(&Route) -> T) -> T {
        read(lock(&self.learnt).routes.get(axon::route(request)).unwrap_or(&Route::default()))
    }

    /// What an honest miner with this UID and hotkey replies. A refusal of the user's miner is passed on as it is.
    pub async fn reply(
        &self,
        miner: &MinerSpec,
        hotkey: &str,
        request: &HttpRequest,
        deadline: Duration,
    ) -> Result<HttpResponse, HttpResponse> {
        self.note(request);
        let reply = match &self.relay {
            Some(relay) => {
                // One that starts late works on the task for itself.
                let shared = if miner.late > 0.0 { Arc::default() } else { self.share(miner.uid, request) };
                let reply =
                    shared.get_or_init(|| self.ask_the_miner(relay, miner.uid, request, deadline)).await;
                reply.clone().map(|reply| relay::as_reply_of(hotkey, request, reply))
            }
            None => self.ask_the_model(miner, hotkey, request),
        };
        reply.map_err(|failure| {
            lock(&self.learnt).last_failure = Some(failure.clone());
            match failure {
                NoReply::Refused(_, refusal) => relay::as_reply_of(hotkey, request, refusal),
                other => AxonRefusal::new(503, other.to_string()).response(),
            }
        })
    }

    fn note(&self, request: &HttpRequest) {
        let (route, first) = (axon::route(request), &mut lock(&self.learnt).first_requests);
        if route != PING && first.len() < MAX_ROUTES && first.iter().all(|known| axon::route(known) != route)
        {
            first.push(request.clone());
        }
    }

    /// Real miners are slow, and answers of equal worth make weights easy to compare. A miner that is sent the
    /// same again is in a new pass, and the answer may have changed.
    fn share(&self, uid: u16, request: &HttpRequest) -> Arc<OnceCell<Result<HttpResponse, NoReply>>> {
        let (asked, mut shared) = ((request.path.clone(), fields(&request.body)), lock(&self.shared));
        let same = shared.iter_mut().find(|earlier| earlier.request == asked && asked.1.is_some());
        if let Some(earlier) = same.filter(|earlier| !earlier.takers.contains(&uid)) {
            earlier.takers.insert(uid);
            return Arc::clone(&earlier.reply);
        }
        shared.truncate(REQUESTS_SHARED);
        shared.push_front(Shared { request: asked, takers: [uid].into(), reply: Arc::default() });
        Arc::clone(&shared[0].reply)
    }

    async fn ask_the_miner(
        &self,
        relay: &Relay,
        uid: u16,
        request: &HttpRequest,
        deadline: Duration,
    ) -> Result<HttpResponse, NoReply> {
        let cache = relay.cache.as_ref().filter(|_| self.is_task(axon::route(request)));
        if let Some(reply) = cache.and_then(|cache| cache.get(request)) {
            self.learn(request, &reply);
            return Ok(reply);
        }
        let (path, began) = (excerpt(&request.path, 80), Instant::now());
        let ask_as = async |caller: &Key| {
            let signed =
                relay::signed_anew(request, caller, &relay.hotkey, (next_nonce(), &fresh_uuid()), deadline);
            (relay.send)(signed, deadline)
                .await
                .map_err(|failure| NoReply::Failed(path.clone(), failure.to_string()))
        };
        let mut reply = ask_as(&relay.callers[0]).await?;
        if LIMITING.contains(&reply.status) {
            let other = ask_as(&relay.callers[1 + usize::from(uid) % (relay.callers.len() - 1)]).await?;
            reply = if other.status == 200 { other } else { reply };
        }
        if reply.status != 200 {
            return Err(NoReply::Refused(path, reply));
        }
        cache.iter().for_each(|cache| cache.put(request, &reply, began.elapsed()));
        self.learn(request, &reply);
        Ok(reply)
    }

    fn ask_the_model(
        &self,
        miner: &MinerSpec,
        hotkey: &str,
        request: &HttpRequest,
    ) -> Result<HttpResponse, NoReply> {
        let subnet = self.model_for(request);
        if subnet.is_none() && axon::route(request) != PING {
            return Err(NoReply::UnknownRoute(excerpt(&request.path, 80)));
        }
        let reply = modelled_reply(subnet, miner, hotkey, request);
        self.learn(request, &reply);
        Ok(reply)
    }

    fn learn(&self, request: &HttpRequest, reply: &HttpResponse) {
        let stream = Stream::of(reply);
        let answered =
            stream.as_ref().map_or_else(|| fields(&reply.body), |it| fields(&it.fields().compact()));
        let Some((asked, answered)) = fields(&request.body).zip(answered) else { return };
        let routes = &mut lock(&self.learnt).routes;
        if routes.len() >= MAX_ROUTES && !routes.contains_key(axon::route(request)) {
            return;
        }
        let route = routes.entry(axon::route(request).into()).or_default();
        route.stream = stream.map(|stream| stream.content());
        route.learn(asked, answered);
    }
}

/// Without a subnet it is the envelope alone.
pub fn modelled_reply(
    subnet: Option<&Subnet>,
    miner: &MinerSpec,
    hotkey: &str,
    request: &HttpRequest,
) -> HttpResponse {
    let context = MinerContext {
        task: &Value::Null,
        uid: miner.claims.unwrap_or(miner.uid),
        variant: miner.variant.unwrap_or(0),
    };
    let answerer = Answerer { hotkey, behaviour: &HONEST, context, process_time: 0.001 };
    answerer.response(
        axon::transport_of(request),
        &request.headers,
        answerer.body(subnet, &request.body).compact(),
    )
}
