//! The verdict on how a miner that we run uses the chain.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::probe::Outcome;
use crate::bittensor::rules;
use crate::json::value::Object;
use crate::model::{Audit, Deviation, Rule};
use crate::subnet::chain_probe::ChainProbe;

/// The harness's own account of a probe, which stands where an adapter's answer would.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChainExchange {
    /// The miner made no `serve_axon` call in this many seconds.
    NotServed { seconds: f64 },
    /// The chain refused its call with this error.
    Refused { address: Option<SocketAddr>, error: String },
    Served {
        /// `None` for 0.0.0.0.
        address: Option<SocketAddr>,
        listens_on: u16,
        /// Its command names an external port, so a proxy may stand between the two.
        has_proxy: bool,
    },
    /// What came of a stranger's request, and why the validator's next one was not served, if it was not.
    Asked { outcome: Outcome, afterwards: Option<String> },
    /// `event` is as in "a validator registered".
    Lived { event: String, aftermath: Aftermath },
}

/// What a miner did in the half day after something happened on its chain.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aftermath {
    Fine,
    Exited(String),
    ServesNobody,
    RefusesTheNew,
    ServesTheFormer,
}

fn rule(probe: ChainProbe) -> &'static Rule {
    match probe {
        ChainProbe::ServesAxon => rules::MINER_AXON,
        ChainProbe::UnregisteredKey => rules::MINER_UNREGISTERED,
        ChainProbe::NoPermit => rules::MINER_PERMIT,
        ChainProbe::NoStake => rules::MINER_STAKE,
        _ if probe.failure().is_some() => rules::MINER_OUTLASTS,
        _ => rules::MINER_FOLLOWS,
    }
}

pub fn audit(probe: ChainProbe) -> Audit {
    let mut audit = Audit::new(rule(probe));
    let due = match probe {
        ChainProbe::ServesAxon => "the chain has the port on which it listens",
        _ if probe.takes_hours() => "it goes on serving, and follows the metagraph",
        _ => "refused with a status from 400 to 499",
    };
    audit.expect("exchange", json!({"outcome": due}), rule(probe)).varies = true;
    audit
}

pub fn review(probe: ChainProbe, answer: &Object) -> Vec<Deviation> {
    let Ok(exchange) = ChainExchange::deserialize(&answer["exchange"]) else { return Vec::new() };
    let stranger = match probe {
        ChainProbe::UnregisteredKey => "a key that is not registered",
        ChainProbe::NoStake => "a key that has a validator permit and a stake of 0.001 TAO",
        _ => "a key that has no validator permit",
    };
    // Few subnets are ever trimmed.
    let has_stopped = matches!(exchange, ChainExchange::Lived { aftermath: Aftermath::ServesNobody, .. });
    let broken =
        if has_stopped && probe != ChainProbe::Renumbered { rules::STILL_SERVES } else { rule(probe) };
    let own = problem(&exchange, stranger).map(|message| Deviation::new("exchange", broken, message));
    let ChainExchange::Asked { afterwards: Some(failure), .. } = exchange else { return Vec::from_iter(own) };
    let stopped = format!("stopped serving ({failure}) after a request from {stranger}");
    own.into_iter().chain([Deviation::new("exchange", rules::STILL_SERVES, stopped)]).collect()
}

fn problem(exchange: &ChainExchange, stranger: &str) -> Option<String> {
    Some(match exchange {
        ChainExchange::NotServed { seconds } => {
            format!("listens, but did not serve its axon on the chain in {seconds} s")
        }
        ChainExchange::Refused { address, error } => {
            let address = address.map_or("no address".into(), |address| address.to_string());
            format!("served its axon at {address}, which the chain refused with {error}")
        }
        ChainExchange::Served { address: None, .. } => {
            "served its axon at 0.0.0.0, which validators read as not serving".into()
        }
        ChainExchange::Served { address: Some(address), listens_on, has_proxy } => {
            if address.port() == *listens_on || *has_proxy {
                return None;
            }
            format!("served port {} on the chain, but listens on port {listens_on}", address.port())
        }
        ChainExchange::Lived { event, aftermath } => match aftermath {
            Aftermath::Fine => return None,
            Aftermath::Exited(how) => format!("after {event}, it {how}"),
            Aftermath::ServesNobody => {
                format!("after {event}, it lived on and served no validator for a day")
            }
            Aftermath::RefusesTheNew => {
                format!(
                    "after {event}, it refused a new validator for 12 hours, as if it no longer read the metagraph"
                )
            }
            Aftermath::ServesTheFormer => {
                format!("after {event}, it went on serving that hotkey for 12 hours")
            }
        },
        ChainExchange::Asked { outcome, .. } => match outcome.status() {
            Some(400..500) => return None,
            Some(status @ 500..) => {
                format!("answered HTTP {status} to {stranger}, not a status from 400 to 499")
            }
            Some(status) => format!("answered {stranger} with HTTP {status}"),
            None => format!("gave {stranger} no status at all"),
        },
    })
}
