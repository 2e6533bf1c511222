//! Puts probes to a running miner, each between two valid requests, and says only what it saw.

use std::time::Duration;

use serde_json::Value;

use super::running_miner::RunningMiner;
use crate::bittensor::auth::SECOND;
use crate::bittensor::rules;
use crate::judge::probe::{Exchange, Fate, Outcome, fate, refusal};
use crate::mock::client::{self, ClientFailure, Incomplete};
use crate::mock::clock;
use crate::model::Level;
use crate::subnet::dendrite::MAX_BODY_BYTES;
use crate::subnet::encoding::DecodeError;
use crate::subnet::probe::{ProbeCase, VALID, asks_for_answer, is_stale};
use crate::subnet::request::{HttpRequest, HttpResponse, RequestParts, Transport};
use crate::subnet::scenario::Recording;

const BLOCK: i64 = 10_000;
/// As a stock dendrite allows.
const MAX_REDIRECTS: usize = 10;
/// A forgery that is served late is still served, so it gets this much longer than a valid request.
const FORGERY_GRACE: Duration = Duration::from_secs(3);
/// A miner that has left this many bad requests unanswered is not waited for any more.
const MAX_SILENCES: usize = 2;
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// The wait for a miner that limits its callers starts here, and doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LAST_PAUSE: Duration = Duration::from_secs(16);
const LAST_VIRTUAL_PAUSE: Duration = Duration::from_hours(24);
const TOO_MANY_REQUESTS: u16 = 429;
/// A stock axon gives this for whatever its blacklist refuses, a caller that has asked too often included.
const FORBIDDEN: u16 = 403;

/// Why we have nothing to judge.
#[derive(Debug, thiserror::Error)]
pub enum Unjudged {
    #[error("not run, because the miner is not serving")]
    Down,
    #[error("we saw no refusal of a forged request: {0}")]
    NoRefusal(String),
    #[error("the reply is above our limit of {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
    #[error("the miner redirects to another address, where we do not follow")]
    Redirected,
    #[error("the miner limits our requests with HTTP {0}")]
    Limited(u16),
    /// It holds what the probe showed, for whoever can tell the two apart.
    #[error("the miner refuses us with HTTP 403 from this probe on, which may be a limit on its callers")]
    ShutOut(Box<Exchange>),
    #[error("the nonce grew stale before the miner answered")]
    Stale,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Unknown,
    Serving,
    Down,
}

/// What came of one request.
struct Seen {
    outcome: Outcome,
    redirected: bool,
    timed_out: bool,
    /// Why the outcome says nothing against the miner, if the request was owed an answer.
    excuse: Option<Unjudged>,
}

pub struct Prober {
    miner: RunningMiner,
    timeout: Duration,
    health: Health,
    silences: usize,
    /// How long we have waited for its limit, in all.
    pause: Duration,
    pause_that_helped: Duration,
    has_served: bool,
}

impl Prober {
    pub fn new(miner: &RunningMiner, timeout: Duration) -> Prober {
        Prober {
            miner: miner.clone(),
            timeout,
            health: Health::Unknown,
            silences: 0,
            pause: Duration::ZERO,
            pause_that_helped: Duration::ZERO,
            has_served: false,
        }
    }

    /// For a miner that is known to have served this caller, so that a 403 may be a limit.
    pub fn expecting_service(self, has_served: bool) -> Prober {
        Prober { has_served, ..self }
    }

    /// What `stranger` gets while the miner is serving us, and why it no longer does afterwards.
    pub async fn between_valid_requests(
        &mut self,
        stranger: &Prober,
    ) -> Result<(Result<HttpResponse, ClientFailure>, Option<String>), Unjudged> {
        if self.afterwards().await?.is_some() {
            // The next probe finds this out afresh, and reports it under the right rule.
            self.reset();
            return Err(Unjudged::Down);
        }
        loop {
            let (pause, response) =
                (self.pause, client::post(&self.miner.address, stranger.valid_request(), self.timeout).await);
            let afterwards = self.afterwards().await?;
            // A limit that was in force may have refused the stranger too.
            if self.pause == pause {
                return Ok((response, afterwards));
            }
        }
    }

    /// Forgets whether the miner was serving.
    pub fn reset(&mut self) {
        self.health = Health::Unknown;
    }

    /// A valid request, as a stock dendrite would send it now.
    pub fn valid_request(&self) -> HttpRequest {
        self.requests(&ProbeCase::valid(self.miner.subnet), Duration::ZERO).1.remove(0)
    }

    pub async fn probe(&mut self, case: &ProbeCase) -> Result<Exchange, Unjudged> {
        let (subnet, transport) = (self.miner.subnet, self.miner.caller.transport);
        if self.health == Health::Down {
            return Err(Unjudged::Down);
        } else if self.health == Health::Unknown {
            let exchange = self.ask(&ProbeCase::valid(subnet)).await?;
            if self.refusal(&exchange.outcome).is_some() {
                self.health = Health::Down;
                return Ok(Exchange { probed: false, ..exchange });
            }
            (self.health, self.has_served) = (Health::Serving, true);
        }
        let exchange = self.ask(case).await;
        let rule = case.rule(subnet, transport);
        let lower =
            (rule == rules::FRESH_WINDOW && transport == Transport::Sdk10).then(|| self.valid_request());
        let (pause, afterwards) = (self.pause, self.afterwards().await);
        let mut exchange = match (exchange, afterwards) {
            // A limit that was in force may be what refused the probe.
            (Ok(exchange), Ok(None))
                if self.pause > pause && exchange.outcome.status() == Some(FORBIDDEN) =>
            {
                return Box::pin(self.probe(case)).await;
            }
            (Ok(exchange), Err(limited @ Unjudged::Limited(FORBIDDEN))) => {
                return Err(Unjudged::ShutOut(
                    Exchange { afterwards: Some(limited.to_string()), ..exchange }.into(),
                ));
            }
            (Ok(exchange), Ok(afterwards)) => Exchange { afterwards, ..exchange },
            (Ok(exchange), Err(_)) if fate(subnet, &case.task, &exchange) == Fate::Served => exchange,
            (Err(unjudged), _) | (_, Err(unjudged)) => return Err(unjudged),
        };
        if let Some(lower) = lower.filter(|_| self.refusal(&exchange.outcome).is_some()) {
            exchange.orders_nonces = self.refusal(&self.send(lower, self.timeout).await.outcome).is_some();
        }
        let must_refuse = rule.level == Level::Must && case.is_to_be_refused(subnet, transport);
        if exchange.afterwards.is_some() {
            self.health = Health::Down;
        } else if exchange.probed && must_refuse && fate(subnet, &case.task, &exchange) == Fate::NotSeen {
            return Err(Unjudged::NoRefusal(self.refusal(&exchange.outcome).unwrap_or_default()));
        }
        Ok(exchange)
    }

    fn refusal(&self, outcome: &Outcome) -> Option<String> {
        refusal(self.miner.subnet, self.miner.caller.transport, outcome)
    }

    /// Why the miner no longer serves a valid request, if it does not. It gets two.
    async fn afterwards(&mut self) -> Result<Option<String>, Unjudged> {
        let valid = ProbeCase::valid(self.miner.subnet);
        let mut why = None;
        for _ in 0..2 {
            let exchange = self.ask(&valid).await?;
            why = self.refusal(&exchange.outcome);
            if why.is_none() {
                break;
            }
        }
        Ok(why)
    }

    /// Sends a case's requests, and again if the machine or a rate limit may be to blame for the outcome.
    async fn ask(&mut self, case: &ProbeCase) -> Result<Exchange, Unjudged> {
        let (subnet, transport) = (self.miner.subnet, self.miner.caller.transport);
        let is_owed = asks_for_answer(case.rule(subnet, transport));
        // A miner that has never served gets no second chance.
        let mut has_second_chance = self.health == Health::Serving;
        let (mut delay, mut waited) = (Duration::ZERO, Duration::ZERO);
        loop {
            let (began, (task, requests)) = (clock::now(), self.requests(case, delay));
            let (seen, probed) = self.send_all(case, requests).await;
            let is_owed = is_owed || !probed;
            let may_be_timing = is_owed && (seen.timed_out || matches!(seen.excuse, Some(Unjudged::Stale)));
            // A miner that has never limited a valid request may use 429 as it would any other refusal.
            let limit = seen.outcome.status().filter(|status| match *status {
                TOO_MANY_REQUESTS => is_owed || !self.pause.is_zero(),
                FORBIDDEN => self.has_served && (!probed || case.probe.is_some_and(|it| it.name == VALID)),
                _ => false,
            });
            if limit.is_some() && waited < if clock::is_virtual() { LAST_VIRTUAL_PAUSE } else { LAST_PAUSE } {
                // What was long enough before is likely to be so again.
                waited = if waited.is_zero() { FIRST_PAUSE.max(self.pause_that_helped) } else { 2 * waited };
                (self.pause, self.pause_that_helped) = (self.pause + waited, waited);
                clock::skip(waited).await;
            } else if let Some(status) = limit.filter(|_| is_owed) {
                return Err(Unjudged::Limited(status));
            } else if may_be_timing && has_second_chance {
                has_second_chance = false;
                if case.rule(subnet, transport) == rules::FRESH_WINDOW {
                    delay = clock::now() - began;
                }
            } else if let Some(excuse) = seen.excuse.filter(|_| is_owed) {
                return Err(excuse);
            } else {
                let Seen { outcome, redirected, .. } = seen;
                return Ok(Exchange {
                    transport,
                    probed,
                    task: Some(task),
                    outcome,
                    redirected,
                    orders_nonces: false,
                    needs_no_output: subnet.example.as_ref().is_some_and(|it| !it.is_a_task),
                    afterwards: None,
                });
            }
        }
    }

    /// The task and the requests as of now. `delay` is how long they are expected to wait for the miner.
    fn requests(&self, case: &ProbeCase, delay: Duration) -> (Value, Vec<HttpRequest>) {
        let task = (self.miner.subnet.task_at)(&case.task, (clock::unix_nanos() / SECOND) as i64);
        let inputs = (self.miner.subnet.inputs)(&task, BLOCK);
        let call = self.miner.call(&inputs, self.timeout);
        (task, case.requests(RequestParts { nonce: call.nonce + delay.as_nanos() as i128, ..call }))
    }

    /// What came of the last request, and true; or false, and what came of a valid one before it that was not
    /// served. Refusing a replay proves nothing unless the original was taken.
    async fn send_all(&mut self, case: &ProbeCase, mut requests: Vec<HttpRequest>) -> (Seen, bool) {
        let is_bad = case.is_to_be_refused(self.miner.subnet, self.miner.caller.transport);
        let last = requests.pop().expect("a probe sends something");
        for earlier in requests {
            let seen = self.send(earlier, self.timeout).await;
            if is_bad && self.refusal(&seen.outcome).is_some() {
                return (seen, false);
            }
        }
        let wait = match is_bad {
            true if self.silences >= MAX_SILENCES => self.timeout.min(SHORT_WAIT),
            true => self.timeout + FORGERY_GRACE,
            false => self.timeout,
        };
        let seen = self.send(last, wait).await;
        self.silences += usize::from(is_bad && seen.timed_out);
        (seen, true)
    }

    async fn send(&self, mut request: HttpRequest, wait: Duration) -> Seen {
        let mut redirects = 0;
        let result = loop {
            let result = client::probe(&self.miner.address, request.clone(), wait).await;
            match result.as_ref().ok().and_then(|response| self.follow(&request, response)) {
                Some(next) if redirects < MAX_REDIRECTS => (request, redirects) = (next, redirects + 1),
                _ => break result,
            }
        };
        let timed_out = matches!(result, Err(Incomplete { failure: ClientFailure::TimedOut(_), .. }));
        let excuse = match &result {
            Ok(response) if location(response).is_some() && redirects < MAX_REDIRECTS => {
                Some(Unjudged::Redirected)
            }
            Ok(response) if response.status == TOO_MANY_REQUESTS => {
                Some(Unjudged::Limited(TOO_MANY_REQUESTS))
            }
            Ok(response) if response.status != 200 && is_stale(&request, clock::unix_nanos()) => {
                Some(Unjudged::Stale)
            }
            Ok(response) if matches!(response.decoded(MAX_BODY_BYTES), Err(DecodeError::TooLarge(_))) => {
                Some(Unjudged::TooLarge)
            }
            Err(Incomplete { failure: ClientFailure::TooLarge(_), .. }) => Some(Unjudged::TooLarge),
            _ => None,
        };
        let outcome = match result {
            Ok(_) if matches!(excuse, Some(Unjudged::Redirected)) => {
                Outcome::Failure(Unjudged::Redirected.to_string())
            }
            Ok(response) => Outcome::Response(Recording::of(&response)),
            Err(Incomplete { status: Some(status), failure }) => {
                Outcome::Partial { status, problem: failure.to_string() }
            }
            Err(Incomplete { failure: ClientFailure::Closed, .. }) => Outcome::Closed,
            Err(Incomplete { failure, .. }) => Outcome::Failure(failure.to_string()),
        };
        Seen { outcome, redirected: redirects > 0, timed_out, excuse }
    }

    /// The request that a stock dendrite sends next, if it is redirected within the miner's own address.
    fn follow(&self, request: &HttpRequest, response: &HttpResponse) -> Option<HttpRequest> {
        let target = location(response)?;
        let path = target.strip_prefix(&self.miner.address.to_string()).unwrap_or(target);
        let next = HttpRequest { path: path.into(), ..request.clone() };
        (path.starts_with('/') && !path.starts_with("//")).then(|| match response.status {
            307 | 308 => next,
            _ => HttpRequest { method: "GET".into(), body: Vec::new(), ..next },
        })
    }
}

fn location(response: &HttpResponse) -> Option<&str> {
    response.headers.first("location").filter(|_| matches!(response.status, 301..=303 | 307 | 308))
}
