//! How a mock miner answers a request, and what it records of it.

use std::net::SocketAddr;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::conduct::{Identity, respond};
use super::{AddressKey, Miners, Pace, lock};
use crate::bittensor::auth::{NonceStore, SECOND};
use crate::bittensor::{btauth, rules, sdk10};
use crate::judge::observed::MAX_HEADER_BYTES;
use crate::mock::clock;
use crate::mock::delivery::{Answer, Reaction, was_redirected};
use crate::subnet::axon::{self, AxonRefusal, AxonVerifier};
use crate::subnet::behaviour::HOTKEY_HEADER;
use crate::subnet::delivery::Delivery;
use crate::subnet::relay;
use crate::subnet::request::{HttpRequest, HttpResponse, Transport};
use crate::subnet::scenario::MinerSpec;
use crate::subnet::trace::{Asked, Event, Given};
use crate::text::excerpt;

/// A busy machine may keep a program's request this long between its signing and our reading it.
const LONGEST_HOLD_UP: i128 = 60 * SECOND;

/// Work takes no virtual time, so a validator that never sleeps would get nowhere without this.
const LATENCY: Duration = Duration::from_millis(50);

/// Whom a request is for.
#[derive(Clone, Copy)]
pub struct Addressee {
    /// As the trace counts rounds.
    pub round: usize,
    /// The round's position in the scenario.
    pub at: usize,
    pub uid: u16,
}

impl Miners {
    /// A miner answers a faulty request too, so that the fault is reported as itself. Only what `validator` 0 does is
    /// recorded.
    pub(super) async fn answer(&self, validator: usize, key: &AddressKey, request: &HttpRequest) -> Answer {
        let recorder = Some(self.recorder.clone()).filter(|_| validator == 0);
        let record = move |event| {
            match (&recorder, &event) {
                (None, _) => {}
                // It may come after its play is over.
                (Some(recorder), Event::Misdirected { .. }) => recorder.lasting().record(event),
                (Some(recorder), _) => recorder.record(event),
            }
        };
        let Addressee { round, at, uid } = match &self.pace {
            Pace::Told(schedule) => schedule.addressee(self, key, request),
            Pace::Own { rounds_begun, .. } => {
                let at = rounds_begun.load(Ordering::Relaxed).saturating_sub(1);
                Addressee { round: at, at, uid: self.announcer(at, key.0, request).unwrap_or(key.0) }
            }
        };
        let is_here = |miner: &&MinerSpec| miner.address == key.1 && miner.announces.is_none();
        let miner =
            self.scenario.rounds[at].miner(key.0).filter(is_here).filter(|_| !self.recorder.is_over());
        let Some(miner) = miner.filter(|miner| !self.is_for_a_former_holder(miner, request)) else {
            record(Event::Misdirected { round, uid });
            return Answer {
                delivery: Delivery::Reset,
                ..Answer::whole(AxonRefusal::new(503, "gone").response())
            };
        };
        let mut asked = self.describe(request, round, uid);
        let miner = self.scenario.rounds[at].miner(uid).filter(|it| it.shares_server).unwrap_or(miner);
        if uid != miner.uid {
            record(Event::Asked(Asked { given: Given::Corrupted, ..asked }));
            return Answer::whole(
                AxonRefusal::new(401, "Not Verified with error: Signature mismatch").response(),
            );
        }
        asked.unfit =
            self.verify(validator, miner, round, request).err().map(|it| (it.rule.id.into(), it.message));
        let (hotkey, mut spec) = (self.hotkey(miner), self.on_route(miner, &asked.route));
        if spec.needs_a_program() {
            let mut tasks = lock(&self.tasks);
            let task = tasks
                .entry((validator, at, uid, asked.route.clone()))
                .and_modify(|count| *count += 1)
                .or_insert(1);
            spec = if spec.misbehaves_in(*task) {
                spec
            } else {
                MinerSpec { late: spec.late, ..MinerSpec::honest(uid) }
            };
        }
        let victim = spec.claims.and_then(|uid| self.scenario.rounds[at].miner(uid));
        let victim = victim.and_then(|it| Some((self.hotkey(it), self.announced(at, it)?)));
        if let Some((_, address)) = victim {
            spec.set.insert("/axon/ip".into(), format!("\"{}\"", address.ip()));
            spec.set.insert("/axon/port".into(), address.port().to_string());
        }
        let mut response;
        match &self.pace {
            Pace::Told(schedule) => {
                let (subnet, task) = (schedule.subnet, schedule.task(round));
                asked.unfit = asked.unfit.or(schedule.shared_nonce(key, uid, request));
                asked.leaked = axon::leaked_secret(subnet, request, task).map(|part| excerpt(&part, 80));
                asked.given = if spec.is_honest() { Given::Modelled } else { Given::Corrupted };
                response = spec.respond(
                    (subnet, self.scenario.transport),
                    task,
                    hotkey,
                    (&request.headers, &request.body),
                );
            }
            Pace::Own { source, .. } => {
                let named = Identity(
                    victim.map_or(hotkey, |it| it.0),
                    self.uid_on_the_chain(spec.claims.unwrap_or(uid)),
                );
                if let Some((other, _)) = victim.filter(|_| spec.behaviour_forges_a_hotkey()) {
                    spec.set.insert("/axon/hotkey".into(), format!("\"{other}\""));
                }
                (response, asked.given) =
                    respond(source, &spec, (hotkey, named), request, asked.deadline).await
            }
        }
        if let Some((other, address)) = victim.filter(|_| axon::transport_of(request) == Transport::Sdk10) {
            claim(&mut response, hotkey, other, address);
        }
        // A port that serves in other rounds cannot refuse connections in this one.
        let delivery =
            Some(spec.delivery()).filter(|it| *it != Delivery::Absent && asked.given != Given::Failed);
        let delivery =
            delivery.unwrap_or(if asked.given == Given::Failed { Delivery::Whole } else { Delivery::Reset });
        let answer = Answer::to(request, response, delivery, asked.deadline);
        record(Event::Asked(asked));
        let delay = Duration::from_secs_f64(spec.delay_seconds).max(if clock::is_virtual() {
            LATENCY
        } else {
            Duration::ZERO
        });
        if !delay.is_zero() {
            clock::sleep(delay).await;
        }
        let on_reaction = move |reaction| {
            record(match reaction {
                Reaction::ReadFlood => Event::ReadFlood { round, uid },
                Reaction::RefusedFlood => Event::RefusedFlood { round },
                Reaction::HungUpOnSilence => Event::HungUp { round },
            });
        };
        Answer { on_reaction: Box::new(on_reaction), ..answer }
    }

    fn describe(&self, request: &HttpRequest, round: usize, uid: u16) -> Asked {
        let lines = request.headers.0.iter().map(|(name, value)| (name, name.len() + 2 + value.len()));
        let long = lines.max_by_key(|(_, bytes)| *bytes).filter(|(_, bytes)| *bytes > MAX_HEADER_BYTES);
        let (deadline, long_header) = match self.pace {
            Pace::Told(_) => (
                self.recorder.read(|trace| trace.deadline),
                long.map(|(name, bytes)| (excerpt(name, 80), bytes)),
            ),
            Pace::Own { .. } => (relay::deadline(request), None),
        };
        Asked {
            round,
            uid,
            route: excerpt(axon::route(request), 80),
            deadline,
            long_header,
            ..Asked::default()
        }
    }

    /// What the miner does on one route. On any other than its own it answers well.
    fn on_route(&self, miner: &MinerSpec, route: &str) -> MinerSpec {
        let misbehaves = match (&miner.route, &self.pace) {
            (Some(own), _) => own == route,
            (None, Pace::Own { source, .. }) => !miner.listens() || source.is_task(route),
            (None, Pace::Told(_)) => true,
        };
        if misbehaves { miner.clone() } else { MinerSpec::honest(miner.uid) }
    }

    /// The miner that announces the address of `owner`, and that the request is signed for.
    pub(super) fn announcer(&self, at: usize, owner: u16, request: &HttpRequest) -> Option<u16> {
        let is_meant = |miner: &&MinerSpec| {
            let verifier = AxonVerifier {
                hotkey: self.hotkey(miner),
                transport: axon::transport_of(request),
                now: clock::unix_nanos(),
            };
            verifier.authenticate(request, &mut NonceStore::default()).is_ok()
        };
        self.scenario.rounds[at]
            .miners
            .iter()
            .filter(|it| it.announces == Some(owner))
            .find(is_meant)
            .map(|it| it.uid)
    }

    /// A program that has yet to read the metagraph still signs for the hotkey that was here before.
    fn is_for_a_former_holder(&self, miner: &MinerSpec, request: &HttpRequest) -> bool {
        let mut others =
            self.hotkeys.iter().filter(|((uid, word), _)| *uid == miner.uid && *word != miner.hotkey);
        matches!(self.pace, Pace::Own { .. })
            && others.any(|(_, hotkey)| request.headers.0.iter().any(|it| it.1 == *hotkey))
    }

    /// What a stock axon would hold against the request.
    fn verify(
        &self,
        validator: usize,
        miner: &MinerSpec,
        round: usize,
        request: &HttpRequest,
    ) -> Result<(), AxonRefusal> {
        if was_redirected(request) {
            return Err(AxonRefusal {
                rule: rules::NO_REDIRECTS,
                ..AxonRefusal::new(400, "it followed a redirect")
            });
        }
        let (hotkey, now, mut nonces) = (self.hotkey(miner), clock::unix_nanos(), lock(&self.nonces));
        let unfit = |problem: axon::FormError| AxonRefusal::new(400, problem.to_string());
        let source = match &self.pace {
            Pace::Told(schedule) => {
                let transport = self.scenario.transport;
                AxonVerifier { hotkey, transport, now }.admit(
                    Some(schedule.subnet),
                    request,
                    nonces.entry(hotkey.into()).or_default(),
                )?;
                return axon::check_form(schedule.subnet, transport, request, schedule.task(round))
                    .map_err(unfit);
            }
            Pace::Own { source, .. } => source,
        };
        let transport = axon::transport_of(request);
        let nonce = request.headers.get(transport.pick(sdk10::NONCE, btauth::NONCE)).unwrap_or_default();
        // A store for each nonce sees a replay, and not a stock dendrite's requests overtaking each other.
        let nonces = nonces.entry(format!("{validator} {hotkey} {nonce}")).or_default();
        let signed_at =
            nonce.parse::<i128>().ok().filter(|nonce| (now - LONGEST_HOLD_UP..now).contains(nonce));
        let verifier = AxonVerifier { hotkey, transport, now: signed_at.unwrap_or(now) };
        // The user's own miner knows its synapse better than we do, so with one we check only the signature.
        let Some(subnet) = source.model_for(request) else { return verifier.authenticate(request, nonces) };
        verifier.admit(Some(subnet), request, nonces)?;
        if transport == Transport::Sdk10 {
            axon::check_stock_form(subnet, request).map_err(unfit)
        } else {
            Ok(())
        }
    }
}

/// Names another miner's address in the headers, and its hotkey where the behaviour forges one.
fn claim(response: &mut HttpResponse, hotkey: &str, other: &str, address: SocketAddr) {
    response.headers.set("bt_header_axon_ip", address.ip());
    response.headers.set("bt_header_axon_port", address.port());
    if response.headers.get(HOTKEY_HEADER).is_some_and(|named| named != hotkey) {
        response.headers.set(HOTKEY_HEADER, other);
    }
}
