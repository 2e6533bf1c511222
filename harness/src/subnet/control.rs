//! Controls: a scenario played again with one thing changed, to learn what a validator's result depends on.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::Subnet;
use super::behaviour::HONEST;
use super::scenario::{MinerSpec, Round, Scenario};

/// A miner that is there and earns nothing, at no cost in time.
const REFUSES: &str = "refuses";

/// In [`Control::ResponseTime`], UID 1 answers at once in this many rounds, and then late in the rest.
pub const PROMPT_ROUNDS: u16 = 6;
const DELAYED_ROUNDS: u16 = 3;
const DELAY_SECONDS: f64 = 0.25;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Control {
    Repeated,
    /// Each round lists its miners the other way round.
    Reversed,
    /// These miners refuse every request.
    Refusing(BTreeSet<u16>),
    /// Nobody changes address.
    Unmoved,
    /// The earlier holders of each UID earn nothing.
    IdlePredecessors,
    /// Those who leave were never there.
    WithoutLeavers,
    /// One round, at this position in the scenario's list, with these miners alone.
    Only {
        round: usize,
        uids: Vec<u16>,
    },
    /// The same for every scenario: it shows whether a slower answer scores less.
    ResponseTime,
}

impl Control {
    pub fn apply(&self, subnet: &Subnet, scenario: &Scenario) -> Scenario {
        let last: HashMap<u16, &str> =
            scenario.last_miners().iter().map(|it| (it.uid, &*it.hotkey)).collect();
        let refusing = |miner: &MinerSpec| MinerSpec {
            hotkey: miner.hotkey.clone(),
            address: miner.address.clone(),
            registered_block: miner.registered_block,
            ..MinerSpec::new(miner.uid, REFUSES)
        };
        match self {
            Control::Repeated => scenario.clone(),
            Control::Reversed => {
                let mut reversed = scenario.clone();
                reversed.rounds.iter_mut().for_each(|round| round.miners.reverse());
                reversed
            }
            Control::Refusing(uids) => scenario.map_miners(|miner| {
                Some(if uids.contains(&miner.uid) { refusing(miner) } else { miner.clone() })
            }),
            Control::Unmoved => {
                scenario.map_miners(|miner| Some(MinerSpec { address: String::new(), ..miner.clone() }))
            }
            Control::IdlePredecessors => scenario.map_miners(|miner| {
                let is_replaced = last.get(&miner.uid).is_some_and(|hotkey| *hotkey != miner.hotkey);
                Some(if is_replaced { refusing(miner) } else { miner.clone() })
            }),
            Control::WithoutLeavers => {
                scenario.map_miners(|miner| last.contains_key(&miner.uid).then(|| miner.clone()))
            }
            Control::Only { round, uids } => {
                let rounds = vec![Round { repeat: 1, ..scenario.rounds[*round].clone() }];
                let one_round = Scenario { rounds, ..scenario.clone() };
                one_round.map_miners(|miner| uids.contains(&miner.uid).then(|| miner.clone()))
            }
            Control::ResponseTime => {
                // UID 2 is always prompt, for a validator that compares miners' times.
                let round = |block, repeat, delay_seconds| {
                    let timed = MinerSpec { delay_seconds, ..MinerSpec::new(1, HONEST.name) };
                    let miners = vec![timed, MinerSpec::new(2, HONEST.name)];
                    Round { block, repeat, task: subnet.default_task(), ..Round::of(miners) }
                };
                let rounds =
                    vec![round(10_000, PROMPT_ROUNDS, 0.0), round(10_100, DELAYED_ROUNDS, DELAY_SECONDS)];
                Scenario { rounds, slow: false, ..scenario.clone() }
            }
        }
    }
}
