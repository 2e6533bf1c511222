//! The reference validator: it asks miners over the network, scores their replies and sets weights.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::client;
use super::client::Address;
use crate::bittensor::keys::Key;
use crate::judge::trace;
use crate::model::{Reply, Side};
use crate::subnet::history::{Entry, ScoredRound};
use crate::subnet::request::{RequestParts, Transport};
use crate::subnet::scenario::{Scenario, ScenarioError};
use crate::subnet::{Subnet, reply};

/// The input of a round operation, as an adapter gets it.
#[derive(Serialize, Deserialize)]
pub struct RoundInput {
    pub transport: Transport,
    pub seed: String,
    pub timeout_seconds: f64,
    pub rounds: Vec<ListedRound>,
}

#[derive(Serialize, Deserialize)]
pub struct ListedRound {
    pub block: i64,
    pub task: Value,
    pub miners: Vec<ListedMiner>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ListedMiner {
    pub uid: u16,
    pub hotkey: String,
    pub url: String,
    pub registered_block: i64,
}

/// Who asks, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    pub key: Key,
    pub transport: Transport,
}

impl Caller {
    /// A call with a fresh nonce and uuid.
    pub fn call<'a>(
        &'a self,
        subnet: &'static Subnet,
        (address, receiver): (&'a Address, &'a str),
        inputs: &'a Value,
        deadline: Duration,
    ) -> RequestParts<'a> {
        let Caller { key, transport } = self;
        let (nonce, uuid, timeout_seconds) =
            (super::next_nonce(), super::fresh_uuid(), deadline.as_secs_f64());
        RequestParts {
            subnet,
            transport: *transport,
            key,
            receiver,
            host: &address.host,
            port: address.port,
            nonce,
            uuid,
            timeout_seconds,
            inputs,
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum BadRound {
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error("the seed is not 64 hex digits")]
    Seed,
    #[error("a miner's URL is not on loopback")]
    Url,
}

/// Answers a round operation.
pub fn answer(subnet: &'static Subnet, input: &Value) -> Reply {
    let played = RoundInput::deserialize(input)
        .map_err(|error| BadRound::Scenario(error.into()))
        .map(|input| super::run(play(subnet, input)));
    match played.and_then(Option::transpose) {
        Ok(reply) => reply.unwrap_or_else(|| Reply::Skip("interrupted".into())),
        Err(problem) => Reply::Reject(format!("not an input of {}: {problem}", subnet.round_op)),
    }
}

async fn play(subnet: &'static Subnet, input: RoundInput) -> Result<Reply, BadRound> {
    let caller =
        Caller { key: Key::from_hex(&input.seed).ok_or(BadRound::Seed)?, transport: input.transport };
    Scenario::check_timeout(input.timeout_seconds)?;
    let mut scored = Vec::new();
    for round in &input.rounds {
        subnet.task.check(&round.task, Side::Input).map_err(ScenarioError::Task)?;
        let given = poll(subnet, &caller, round, Duration::from_secs_f64(input.timeout_seconds)).await?;
        let entry = |miner: &ListedMiner| Entry {
            uid: miner.uid,
            hotkey: miner.hotkey.clone(),
            address: miner.url.clone(),
            age: round.block.saturating_sub(miner.registered_block),
            score: given.get(&miner.uid).copied(),
        };
        scored.push(ScoredRound { miners: round.miners.iter().map(entry).collect(), has_new_task: false });
    }
    let answer = trace::reference_answer(subnet, &scored);
    Ok(Reply::Ok(answer.into_iter().map(|(key, value)| (key.into(), value)).collect()))
}

/// Asks all the miners at once, and scores those whose replies count.
async fn poll(
    subnet: &'static Subnet,
    caller: &Caller,
    round: &ListedRound,
    deadline: Duration,
) -> Result<BTreeMap<u16, f64>, BadRound> {
    let inputs = (subnet.inputs)(&round.task, round.block);
    let mut exchanges = tokio::task::JoinSet::new();
    for (at, miner) in round.miners.iter().enumerate() {
        let address = Address::parse(&miner.url).ok().filter(Address::is_loopback).ok_or(BadRound::Url)?;
        let request = caller.call(subnet, (&address, &miner.hotkey), &inputs, deadline).request();
        exchanges.spawn(async move { (at, client::post(&address, request, deadline).await) });
    }
    // This is not a worker thread, so scoring one reply makes no other late.
    let mut scores = BTreeMap::new();
    while let Some(exchange) = exchanges.join_next().await {
        if let Ok((at, Ok(response))) = exchange {
            let miner = &round.miners[at];
            let ruling = reply::rule_on(subnet, caller.transport, &round.task, &miner.hotkey, &response);
            scores.extend(ruling.score().map(|score| (miner.uid, score)));
        }
    }
    Ok(scores)
}
