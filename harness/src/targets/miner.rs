//! A running miner as a target.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::identity::TargetIdentity;
use super::prober::Prober;
use super::running_miner::RunningMiner;
use crate::bittensor::keys::Key;
use crate::error::{Error, Result};
use crate::json::value::Object;
use crate::judge::probe::{Outcome, refusal};
use crate::judge::{CaseInput, CaseKind};
use crate::mock;
use crate::mock::client;
use crate::mock::client::{Address, ClientFailure};
use crate::mock::miner::MockMiner;
use crate::mock::validator::Caller;
use crate::model::Reply;
use crate::protocols::Catalog;
use crate::subnet::Subnet;
use crate::subnet::behaviour::HONEST;
use crate::subnet::request::Transport;
use crate::subnet::scenario::Recording;

pub struct ProbedMiner {
    spec: RunningMiner,
    timeout: Duration,
    prober: Prober,
    pub unanswered: VecDeque<Arc<CaseInput>>,
}

impl ProbedMiner {
    pub fn new(spec: &RunningMiner, timeout: Duration) -> ProbedMiner {
        ProbedMiner {
            spec: spec.clone(),
            timeout,
            prober: Prober::new(spec, timeout),
            unanswered: VecDeque::new(),
        }
    }

    /// A miner that cannot be reached, or refuses a valid request, would pass every probe that it should refuse.
    pub fn start(&mut self) -> Result<TargetIdentity> {
        let RunningMiner { address, hotkey, subnet, caller, .. } = &self.spec;
        let (protocol, transport) = (subnet.protocol, caller.transport);
        let problem = match mock::run(client::post(address, self.prober.valid_request(), self.timeout)) {
            Some(Err(ClientFailure::Unreachable(error))) => format!("cannot be reached: {error}"),
            Some(Ok(response)) if response.status >= 400 => format!(
                "refuses a valid request ({}). Check that it is a {protocol} miner on {transport}, that its hotkey is {hotkey}, and that it \
                 admits the validator {}; --key and --transport change ours",
                refusal(subnet, transport, &Outcome::Response(Recording::of(&response))).unwrap_or_default(),
                caller.key.address
            ),
            _ => {
                let (name, version) = (format!("{protocol} miner at {address}"), transport.to_string());
                return Ok(TargetIdentity { name, version, ops: vec![subnet.miner_op.into()] });
            }
        };
        Err(Error::Target { target: format!("the miner at {address}"), problem, log: String::new() })
    }

    pub fn restart(&mut self) {
        self.unanswered.clear();
        self.prober.reset();
    }

    pub fn receive(&mut self) -> Reply {
        let input = self.unanswered.pop_front();
        let Some(CaseKind::Probe(_, case)) = input.as_ref().map(|input| &input.kind) else {
            return Reply::Unjudged("not a probe".into());
        };
        match mock::run(self.prober.probe(case)) {
            Some(Ok(exchange)) => Reply::Ok(Object::from_iter([("exchange".into(), json!(exchange))])),
            Some(Err(unjudged)) => Reply::Unjudged(unjudged.to_string()),
            None => Reply::Unjudged("interrupted".into()),
        }
    }
}

/// Puts a probe to an honest mock miner of its own, which is the reference's miner.
pub fn probe_reference(
    catalog: &'static Catalog,
    subnet: &'static Subnet,
    request: &Arc<CaseInput>,
    timeout: Duration,
) -> Reply {
    let honest = MockMiner::new(catalog, HONEST.name).expect("every subnet has honest miners");
    let hotkey = honest.key.address.clone();
    let Some(Ok(server)) = mock::run(async { honest.listen(0) }) else {
        return Reply::Unjudged("the mock miner cannot start".into());
    };
    let (address, caller) = (
        Address::loopback(server.address.port()),
        Caller { key: Key::alice(), transport: Transport::default() },
    );
    let mut miner =
        ProbedMiner::new(&RunningMiner { address, hotkey, subnet, caller, key_source: None }, timeout);
    miner.unanswered.push_back(Arc::clone(request));
    miner.receive()
}
