//! A team's miner as a target. It gets every probe on every route, and is started again when one stops it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::miner::MinerProgram;
use super::miner_chain::{Habits, Watch};
use super::neuron::Role;
use super::sandbox::{EventLoop, Launcher};
use crate::bittensor::keys::Key;
use crate::error::Result;
use crate::json::value::Object;
use crate::judge::chain_probe::{Aftermath, ChainExchange};
use crate::judge::probe::Outcome;
use crate::judge::{CaseInput, CaseKind};
use crate::mock::client::Address;
use crate::mock::validator::Caller;
use crate::mock::{client, clock};
use crate::model::Reply;
use crate::process::clock::VirtualClock;
use crate::protocols::any;
use crate::subnet::chain_probe::ChainProbe;
use crate::subnet::probe::ProbeCase;
use crate::subnet::request::{HttpResponse, Transport};
use crate::subnet::scenario::Recording;
use crate::subnet::{Subnet, chain_probe};
use crate::targets::prober::{Prober, Unjudged};
use crate::targets::running_miner::RunningMiner;

/// A miner may listen before it has read the metagraph, and refuse everyone until then.
const WARM_UP: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(250);
/// A dying process closes its port before it has exited.
const TIME_TO_DIE: Duration = Duration::from_secs(3);
/// A miner that has let the whole wait pass once is not waited for as long again.
const SECOND_WAIT: Duration = Duration::from_secs(5);
const LONGEST_NEGLECT: Duration = Duration::from_secs(10);
const MAX_HISTORY: usize = 64;
const NO_ROUTE: &str = "no request of the miner's synapse is known; give one with --example";
const NOT_FOUND: u16 = 404;
/// More than any probe sends, with the valid requests around it.
const REQUESTS_IN_A_PROBE: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It has had no probe since it started.
    Fresh,
    Used,
    /// It has to be started again before the next probe.
    Spent,
}

pub struct MinerTarget {
    probed: Probed,
    events: EventLoop,
}

struct Probed {
    program: MinerProgram,
    /// One for each route, with the subnet that its probes are built from.
    routes: Vec<(&'static Subnet, Prober)>,
    transport: Transport,
    timeout: Duration,
    state: State,
    was_lost: bool,
    /// The latest probes that this process has had.
    answered: VecDeque<Arc<CaseInput>>,
    /// How long it gets to serve its axon.
    time_to_serve: Duration,
    last_probed: Duration,
    habits: Habits,
}

impl MinerTarget {
    /// Returns once it listens. It cannot be probed until it has [routes](MinerTarget::probe_on).
    pub fn start(launcher: &Launcher, command: &str, timeout: Duration) -> Result<MinerTarget> {
        let events = EventLoop::new(launcher)?;
        let program = MinerProgram::start(launcher, &events, command, false)?;
        if let Some(outsider) = events.clock.as_ref().and_then(VirtualClock::outsider) {
            drop((program, events));
            return MinerTarget::start(&launcher.in_real_time(&outsider), command, timeout);
        }
        let (routes, transport, was_lost, answered) = Default::default();
        let time_to_serve = program.patience();
        let probed = Probed {
            program,
            routes,
            transport,
            timeout,
            state: State::Fresh,
            was_lost,
            answered,
            time_to_serve,
            last_probed: clock::now(),
            habits: Habits::default(),
        };
        Ok(MinerTarget { probed, events })
    }

    /// Fails if the miner does not take the first subnet's synapse, since no probe would then mean anything.
    /// With no subnet, only what it tells the chain can be judged.
    pub fn probe_on(mut self, subnets: &[&'static Subnet]) -> Result<MinerTarget> {
        if subnets.is_empty() {
            return Ok(self);
        }
        let (sandbox, probed) = (Arc::clone(&self.probed.program.sandbox), &mut self.probed);
        // A miner is not late before its own validator would stop waiting.
        probed.timeout = subnets
            .iter()
            .map(|it| Duration::from_secs_f64(it.timeout_seconds))
            .fold(probed.timeout, Duration::max);
        self.events.run(&sandbox.network, async || {
            if probed.was_neglected() {
                probed.program.restart().await?;
            }
            if let Some(problem) =
                probed.warm_up(subnets).await.and_then(|response| misfit(subnets[0], &response))
            {
                return Err(probed.program.error(&problem));
            }
            // A validator may send a synapse that its miner does not serve.
            let mut served = vec![subnets[0]];
            for subnet in &subnets[1..] {
                let response = probed.ask_as(subnet, Role::Validator.key(), probed.transport).await;
                served.extend(response.is_ok_and(|it| misfit(subnet, &it).is_none()).then_some(subnet));
            }
            probed.last_probed = clock::now();
            probed.routes.retain(|(subnet, _)| served.iter().any(|it| std::ptr::eq(*it, *subnet)));
            Ok(())
        })?;
        Ok(self)
    }

    pub fn ops(&self) -> Vec<String> {
        let mut ops: Vec<String> =
            self.probed.routes.iter().map(|(subnet, _)| subnet.miner_op.into()).collect();
        ops.dedup();
        ops.extend(ops.is_empty().then(|| any::SUBNET.miner_op.into()));
        [ops, vec![chain_probe::OPERATION.into()]].concat()
    }

    /// A sentence for the account.
    pub fn routes_in_words(&self) -> String {
        let names = Vec::from_iter(self.probed.routes.iter().map(|it| format!("`{}`", it.0.synapse.name)));
        match &names[..] {
            [] => format!("only the miner's address on the chain can be judged, since {NO_ROUTE}"),
            names => format!("the miner is probed on {}", names.join(" and ")),
        }
    }

    pub fn transport(&self) -> Transport {
        self.probed.transport
    }

    pub fn log(&self) -> String {
        self.probed.program.log()
    }

    pub fn put(&mut self, input: Arc<CaseInput>) -> Reply {
        let (sandbox, probed) = (Arc::clone(&self.probed.program.sandbox), &mut self.probed);
        let reply = self.events.run(&sandbox.network, async || probed.put(input).await);
        reply.unwrap_or_else(|error| Reply::Unjudged(error.to_string()))
    }

    /// Makes the next probe the first of a fresh process.
    pub fn restart(&mut self) {
        if self.probed.state != State::Fresh {
            self.probed.state = State::Spent;
        }
    }

    /// Whether the last probe cost the process.
    pub fn was_lost(&self) -> bool {
        self.probed.was_lost
    }

    /// The probes before the last one. A miner may die of one of them only later.
    pub fn history(&self) -> Vec<Arc<CaseInput>> {
        let answered = &self.probed.answered;
        answered.iter().take(answered.len().saturating_sub(1)).cloned().collect()
    }
}

impl Probed {
    async fn put(&mut self, input: Arc<CaseInput>) -> Result<Reply> {
        self.was_lost = false;
        if self.routes.is_empty() && !matches!(input.kind, CaseKind::ChainProbe(ChainProbe::ServesAxon)) {
            return Ok(Reply::Unjudged(NO_ROUTE.into()));
        }
        if self.state == State::Spent || self.was_neglected() {
            self.start_again().await?;
        }
        let (reply, has_stopped) = match &input.kind {
            CaseKind::Probe(_, case) => self.probe_each_route(&input, case).await?,
            &CaseKind::ChainProbe(probe) if probe.takes_hours() => self.live_through(probe).await,
            CaseKind::ChainProbe(probe) => match probe.sender() {
                Some(key) => self.ask_as_stranger(&input, key).await,
                None => (self.served_axon().await, false),
            },
            _ => return Ok(Reply::Skip("not a probe".into())),
        };
        let death = self.program.death(if has_stopped { TIME_TO_DIE } else { Duration::ZERO }).await;
        // It has been told apart already whether such an end is a crash.
        let death = death.filter(
            |_| !matches!(input.kind, CaseKind::ChainProbe(probe) if probe.takes_hours() && has_stopped),
        );
        self.was_lost = has_stopped || death.is_some();
        self.state = if self.was_lost { State::Spent } else { State::Used };
        self.last_probed = clock::now();
        self.answered.push_back(input);
        if self.answered.len() > MAX_HISTORY {
            self.answered.pop_front();
        }
        Ok(death.unwrap_or(reply))
    }

    /// Its chain is served only while it is probed, and in real time it may not have outlived a long silence.
    fn was_neglected(&self) -> bool {
        !clock::is_virtual() && clock::now() - self.last_probed > LONGEST_NEGLECT
    }

    async fn start_again(&mut self) -> Result<()> {
        self.answered.clear();
        self.program.restart().await?;
        self.warm_up(&Vec::from_iter(self.routes.iter().map(|route| route.0))).await;
        self.state = State::Fresh;
        Ok(())
    }

    /// Sends valid requests until one is served, over either transport, and gives the last response.
    async fn warm_up(&mut self, subnets: &[&'static Subnet]) -> Option<HttpResponse> {
        subnets.first()?;
        let (key, deadline) = (Role::Validator.key(), clock::now() + WARM_UP);
        let response = loop {
            let response = self.ask_as(subnets[0], key.clone(), self.transport).await.ok();
            let is_refused = response.as_ref().is_some_and(|it| it.status >= 400 && it.status != NOT_FOUND);
            if !is_refused || clock::now() > deadline {
                break response;
            }
            let other = self.transport.pick(Transport::Btauth, Transport::Sdk10);
            if let Ok(served @ HttpResponse { status: 200, .. }) =
                self.ask_as(subnets[0], key.clone(), other).await
            {
                self.transport = other;
                break Some(served);
            }
            clock::sleep(PAUSE).await;
        };
        let has_served = response.as_ref().is_some_and(|it| it.status == 200);
        let prober = |subnet| self.prober(subnet, key.clone(), self.transport).expecting_service(has_served);
        self.routes = subnets.iter().map(|&subnet| (subnet, prober(subnet))).collect();
        response
    }

    fn prober(&self, subnet: &'static Subnet, key: Key, transport: Transport) -> Prober {
        prober(&self.program.address, subnet, Caller { key, transport }, self.timeout)
    }

    async fn ask_as(
        &self,
        subnet: &'static Subnet,
        key: Key,
        transport: Transport,
    ) -> std::result::Result<HttpResponse, client::ClientFailure> {
        client::post(&self.program.address, self.prober(subnet, key, transport).valid_request(), self.timeout)
            .await
    }

    /// The reply of the route that does worst, and whether the probe stopped the miner from serving.
    async fn probe_each_route(&mut self, input: &CaseInput, case: &ProbeCase) -> Result<(Reply, bool)> {
        let mut replies = Vec::new();
        for route in 0..self.routes.len() {
            let subnet = self.routes[route].0;
            if subnet.miner_op != input.op {
                continue;
            }
            // A case of protocol `any` has no task of its own: the example is the task.
            let task = if case.task.is_null() { subnet.default_task() } else { case.task.clone() };
            let changed =
                subnet.example.as_ref().and_then(|example| any::changed_example(example, &case.bytes));
            let case =
                ProbeCase { task, probe: case.probe, bytes: changed.unwrap_or_else(|| case.bytes.clone()) };
            let (reply, has_stopped) = match self.probe(route, &case).await? {
                Ok(exchange) => (self.answer(route, &exchange), exchange.afterwards.is_some()),
                Err(unjudged) => (Reply::Unjudged(unjudged.to_string()), false),
            };
            if has_stopped {
                return Ok((reply, true));
            }
            replies.push(reply);
        }
        Ok((worst(input, replies), false))
    }

    /// A miner that goes on refusing may have a quota, or the probe may have shut the validator out. So it gets the
    /// probe afresh, and if it refuses again, as many valid requests afresh.
    async fn probe(
        &mut self,
        route: usize,
        case: &ProbeCase,
    ) -> Result<std::result::Result<crate::judge::probe::Exchange, Unjudged>> {
        let mut seen = self.routes[route].1.probe(case).await;
        if matches!(seen, Err(Unjudged::Limited(_) | Unjudged::ShutOut(_))) {
            self.start_again().await?;
            seen = self.routes[route].1.probe(case).await;
        }
        let Err(Unjudged::ShutOut(exchange)) = seen else { return Ok(seen) };
        self.start_again().await?;
        for _ in 0..REQUESTS_IN_A_PROBE {
            let response = self.ask_as(self.routes[route].0, Role::Validator.key(), self.transport).await;
            if !response.is_ok_and(|it| it.status == 200) {
                return Ok(Err(Unjudged::ShutOut(exchange)));
            }
        }
        Ok(Ok(*exchange))
    }

    /// Refusing a stranger proves nothing unless the validator is served just before and after.
    async fn ask_as_stranger(&mut self, input: &CaseInput, key: Key) -> (Reply, bool) {
        let mut replies = Vec::new();
        for route in 0..self.routes.len() {
            let request = self.prober(self.routes[route].0, key.clone(), self.transport);
            let (response, afterwards) = match self.routes[route].1.between_valid_requests(&request).await {
                Ok(seen) => seen,
                Err(unjudged) => return (Reply::Unjudged(unjudged.to_string()), false),
            };
            let outcome = response.map_or_else(
                |failure| Outcome::Failure(failure.to_string()),
                |it| Outcome::Response(Recording::of(&it)),
            );
            let has_stopped = afterwards.is_some();
            let reply = self.answer(route, &ChainExchange::Asked { outcome, afterwards });
            if has_stopped {
                return (reply, true);
            }
            replies.push(reply);
        }
        (worst(input, replies), false)
    }

    async fn live_through(&mut self, probe: ChainProbe) -> (Reply, bool) {
        let (address, subnet, transport, timeout) =
            (self.program.address.clone(), self.routes[0].0, self.transport, self.timeout);
        let prober = |key| prober(&address, subnet, Caller { key, transport }, timeout);
        let mut watch =
            Watch { program: &mut self.program, habits: &mut self.habits, prober: &prober, timeout };
        let lived = watch.live_through(probe).await;
        // A miner that never follows the metagraph is none the worse for a change to it.
        let is_sound = match &lived {
            Ok(ChainExchange::Lived { aftermath: Aftermath::Fine | Aftermath::ServesTheFormer, .. })
            | Err(Reply::Skip(_)) => true,
            Ok(ChainExchange::Lived { aftermath: Aftermath::RefusesTheNew, .. }) => {
                probe == ChainProbe::NewValidator
            }
            _ => false,
        };
        (
            lived.map_or_else(
                |reply| reply,
                |it| Reply::Ok(Object::from_iter([("exchange".into(), json!(it))])),
            ),
            !is_sound,
        )
    }

    async fn served_axon(&mut self) -> Reply {
        let exchange = match self.program.wait_for(self.time_to_serve, MinerProgram::served).await {
            None => {
                let waited = self.time_to_serve;
                self.time_to_serve = waited.min(SECOND_WAIT);
                ChainExchange::NotServed { seconds: waited.as_secs_f64() }
            }
            Some((axon, Some(refusal))) => {
                ChainExchange::Refused { address: axon.address(), error: refusal.to_string() }
            }
            Some((axon, None)) => ChainExchange::Served {
                address: axon.address(),
                listens_on: self.program.listening_port().unwrap_or(self.program.address.port),
                has_proxy: self.program.has_proxy,
            },
        };
        Reply::Ok(Object::from_iter([("exchange".into(), json!(exchange))]))
    }

    /// It names the route if there are several.
    fn answer(&self, route: usize, exchange: &impl Serialize) -> Reply {
        let named =
            (self.routes.len() > 1).then(|| ("route".into(), self.routes[route].0.synapse.name.into()));
        Reply::Ok([("exchange".into(), json!(exchange))].into_iter().chain(named).collect())
    }
}

fn prober(address: &Address, subnet: &'static Subnet, caller: Caller, timeout: Duration) -> Prober {
    let (address, hotkey) = (address.clone(), Role::Miner.key().address);
    Prober::new(&RunningMiner { address, hotkey, subnet, caller, key_source: None }, timeout)
}

/// The first with the firmest fault, or else one that is no verdict.
fn worst(input: &CaseInput, replies: Vec<Reply>) -> Reply {
    let audit = input.audit();
    let rank = |reply: &Reply| (input.judge(&audit, reply).worst(), !reply.is_decision());
    replies.into_iter().rev().max_by_key(rank).unwrap_or(Reply::Skip("it serves no such synapse".into()))
}

/// Why the response to a valid request shows that we were told the wrong thing, rather than a fault.
fn misfit(subnet: &Subnet, response: &HttpResponse) -> Option<String> {
    let route = subnet.synapse.name;
    Some(match (response.status, &subnet.example) {
        (NOT_FOUND, _) => format!("does not serve /{route}. Check --protocol and --example"),
        (status @ (400 | 422), Some(_)) => format!("cannot read the example (HTTP {status})"),
        (status @ 500.., Some(example)) if !example.has_headers => format!(
            "answers the example with HTTP {status}. If its synapse has required_hash_fields, the example \
             needs its headers too"
        ),
        _ => return None,
    })
}
