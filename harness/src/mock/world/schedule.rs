//! The rounds of a validator that is told them all beforehand.
//!
//! Miners keep their addresses from round to round, so each has to tell which round a request belongs to. Every
//! round's requests carry a number of their own for that.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;

use super::miner::Addressee;
use super::{AddressKey, Miners, lock};
use crate::bittensor::keys::DEVELOPMENT_SEEDS;
use crate::bittensor::{btauth, rules, sdk10};
use crate::json::Document;
use crate::judge::observed::SAMPLES_FOR_A_TREND;
use crate::mock::validator::{ListedMiner, ListedRound, RoundInput};
use crate::process::usage::Usage;
use crate::subnet::request::HttpRequest;
use crate::subnet::scenario::{MinerSpec, Scenario};
use crate::subnet::trace::Event;
use crate::subnet::{Subnet, axon};

struct StampedRound {
    /// Its position in the scenario's list.
    at: usize,
    block: i64,
    task: Value,
    stamp: Option<i128>,
}

pub struct Schedule {
    pub subnet: &'static Subnet,
    rounds: Vec<StampedRound>,
    process: Option<u32>,
    /// Each round and UID that has had a request.
    asked: Mutex<BTreeSet<(usize, u16)>>,
    /// The first UID to which each server was sent each nonce.
    nonces: Mutex<HashMap<(AddressKey, String), u16>>,
}

/// Where the stamp is part of the task, it is raised until no two rounds share it. A recorded reply could not
/// echo that.
fn stamped_rounds(subnet: &Subnet, scenario: &Scenario) -> Vec<StampedRound> {
    let has_recording = scenario.miners().any(|it| it.reply.is_some());
    let mut taken = HashSet::new();
    let stamped = |(at, block): (usize, i64)| {
        let mut task = scenario.rounds[at].task.clone();
        if let Some(first) = task[subnet.stamp].as_i64().filter(|_| !has_recording) {
            task[subnet.stamp] = (first..).find(|&stamp| taken.insert(stamp)).into();
        }
        let stamp = (subnet.inputs)(&task, block)[subnet.stamp].as_i64().map(i128::from);
        StampedRound { at, block, task, stamp }
    };
    scenario.played().map(stamped).collect()
}

impl Schedule {
    pub fn new(subnet: &'static Subnet, scenario: &Scenario, process: Option<u32>) -> Schedule {
        let rounds = stamped_rounds(subnet, scenario);
        Schedule { subnet, rounds, process, asked: Mutex::default(), nonces: Mutex::default() }
    }

    pub fn task(&self, round: usize) -> &Value {
        &self.rounds[round].task
    }

    /// What the validator is told.
    pub(super) fn input(&self, miners: &Miners, deadline: Duration) -> RoundInput {
        let round = |round: &StampedRound| {
            let listed = |miner: &MinerSpec| {
                Some(ListedMiner {
                    uid: miner.uid,
                    hotkey: miners.hotkey(miner).into(),
                    url: format!("http://{}", miners.announced(round.at, miner)?),
                    registered_block: miner.registered_block.into(),
                })
            };
            let miners = miners.scenario.rounds[round.at].miners.iter().filter_map(listed).collect();
            ListedRound { block: round.block, task: round.task.clone(), miners }
        };
        RoundInput {
            transport: miners.scenario.transport,
            seed: DEVELOPMENT_SEEDS[0].1.into(),
            timeout_seconds: deadline.as_secs_f64(),
            rounds: self.rounds.iter().map(round).collect(),
        }
    }

    /// The rule that a request breaks, and how, if its server has had the same nonce for another UID. A lower nonce
    /// breaks none, since requests overtake each other.
    pub(super) fn shared_nonce(
        &self,
        server: &AddressKey,
        uid: u16,
        request: &HttpRequest,
    ) -> Option<(String, String)> {
        let (transport, headers) = (axon::transport_of(request), &request.headers);
        let nonce = headers.get(transport.pick(sdk10::NONCE, btauth::NONCE))?;
        let uuid = transport.pick(headers.get(sdk10::UUID), None).unwrap_or_default();
        let first = *lock(&self.nonces).entry((server.clone(), format!("{nonce} {uuid}"))).or_insert(uid);
        // SDK 11 keeps one record of nonces for a whole process, and SDK 10 one for each axon.
        let rule = transport.pick(rules::DISTINCT_NONCES, rules::REQUEST_SIGNED);
        let message =
            "another UID on the same server was sent the same nonce, so one of the two looks like a replay";
        (first != uid).then(|| (rule.id.into(), message.into()))
    }

    /// Of the rounds with the request's stamp, or else of all, it belongs to the first in which the UID is here and
    /// has not been asked yet.
    pub(super) fn addressee(&self, miners: &Miners, key: &AddressKey, request: &HttpRequest) -> Addressee {
        let document = Document::parse(&request.body).ok();
        let stamp = document.and_then(|document| document.root().get(self.subnet.stamp)?.integer());
        let is_known = self.rounds.iter().any(|round| round.stamp == stamp);
        let candidates =
            self.rounds.iter().enumerate().filter(|(_, round)| !is_known || round.stamp == stamp);
        let is_here = |round: &StampedRound| {
            miners.scenario.rounds[round.at].miner(key.0).is_some_and(|it| it.address == key.1)
        };
        let addressed = |(number, round): (usize, &StampedRound)| {
            (number, miners.announcer(round.at, key.0, request).unwrap_or(key.0))
        };
        let here: Vec<_> = candidates.clone().filter(|(_, round)| is_here(round)).map(addressed).collect();

        let mut asked = lock(&self.asked);
        let latest = asked.last().map(|(round, _)| *round);
        let fresh = here.iter().find(|it| !asked.contains(it) && (is_known || Some(it.0) >= latest));
        let elsewhere = (candidates.map(|(number, _)| number).next().unwrap_or(0), key.0);
        let (round, uid) = fresh.or(here.last()).copied().unwrap_or(elsewhere);
        asked.insert((round, uid));
        if Some(round) > latest
            && self.rounds.len() >= SAMPLES_FOR_A_TREND
            && let Some(Usage { descriptors, memory, .. }) = self.process.and_then(Usage::with)
        {
            miners.recorder.record(Event::Held { round, descriptors, memory });
        }
        Addressee { round, at: self.rounds[round].at, uid }
    }
}
