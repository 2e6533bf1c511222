//! A scenario: rounds of miners, each named by what it does.
//!
//! An adapter is told each round's task and block. A program picks its own tasks and its own pace, so for it a round
//! says who is there, and lasts until the validator has done enough to be judged on it.

mod error;
mod failure;
pub mod layout;
mod miner;
mod phases;
pub mod size;

pub use error::ScenarioError;
pub use failure::{ChainCall, ChainFault, FailureMode, Kill};
pub use miner::{MinerSpec, Recording, is_default, one};

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bittensor::ss58;
use crate::model::Side;
use crate::subnet::Subnet;
use crate::subnet::history::{Entry, ScoredRound};
use crate::subnet::request::Transport;

use miner::is_one;
use size::Size;

pub const MAX_TIMEOUT_SECONDS: f64 = 600.0;
/// A program's chain has a neuron for every UID up to the highest.
pub const MAX_CHAIN_UID: u16 = 1023;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(default)]
    pub transport: Transport,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout_seconds: f64,
    /// Played with the stated deadline, and not one scaled down.
    #[serde(default, skip_serializing_if = "is_default")]
    pub slow: bool,
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    #[serde(default, skip_serializing_if = "is_default")]
    pub block: u32,
    /// An adapter plays it this many times, one block apart. A program makes at least this many passes.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub repeat: u16,
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Value,
    /// On a chain, a UID that is not listed has a hotkey that serves no axon.
    pub miners: Vec<MinerSpec>,
    /// The validator is stopped before this round, and started again with its files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restart: bool,
    /// The restart is by SIGKILL, at this moment. The chain changes while the validator is down.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kill: Option<Kill>,
    /// The name of the file that is half written. Without it, any that the validator writes anew.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain: Option<ChainFault>,
    /// The chain takes weights only by commit and reveal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit_reveal: bool,
    /// The subnet loses the UIDs of the miners that have just left, and those above the highest that is listed. The rest
    /// move down on the chain, and keep their numbers in the scenario.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trim: bool,
    /// It lasts at least this long. For an adapter, the next round's block is that much later unless it is given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hours: f64,
    /// It lasts until a program has lived through the next of these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub until: Option<Edge>,
    /// For its first `repeat` passes, the chain moves only about this many blocks from one to the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub blocks_per_pass: Option<u16>,
    /// Over once its miners have been asked, with no wait for weights.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brief: bool,
    /// What a program's weights are searched for, beyond what every round is judged on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub compare: Option<Comparison>,
    /// Played only if the round before it left a doubt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub control: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edge {
    Epoch,
    Hour,
    /// In UTC.
    Midnight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Comparison {
    /// The honest miner with the highest UID is new, and is to be paid.
    Newcomer,
    /// Miners whose replies hold no work are to earn less than honest ones.
    Worthless,
    /// A miner that is right less often, later or further off is to earn no more.
    Order,
    /// A miner that `set`s something in its reply is to earn no more than those that are otherwise like it.
    Lies,
    /// A miner that `claims` to be another is to cost that one nothing, and to gain nothing.
    Impostors,
    /// Miners that are wrong `only_in` some tasks are to lose by it.
    EveryPass,
    /// Miners that have gone silent are to earn, in time, no more than those that never answered.
    Silent,
    /// Further validators play beside it, and are to come to the same weights.
    Agreement,
    /// A hotkey that takes over a good miner's UID is to earn no more than one that takes over a bad miner's.
    Inheritance,
    /// Miners that were good until a restart, and refuse from then on, are still to be paid for a while.
    Restart,
    /// The validator is to hold no more descriptors or memory as the passes go by.
    Descriptors,
    /// Honest miners are to be asked in time, though a crowd of others never answers.
    Crowd,
}

impl Round {
    pub fn of(miners: impl IntoIterator<Item = MinerSpec>) -> Round {
        Round { repeat: 1, miners: miners.into_iter().collect(), ..Round::default() }
    }

    pub fn miner(&self, uid: u16) -> Option<&MinerSpec> {
        self.miners.iter().find(|miner| miner.uid == uid)
    }

    pub fn honest(&self) -> impl Iterator<Item = &MinerSpec> + Clone {
        self.miners.iter().filter(|miner| miner.is_honest())
    }

    /// Checks each miner, and gives the position of the first that is wrong. `subnets` have the behaviours.
    pub fn check_miners(&self, subnets: &[&Subnet]) -> Result<(), (usize, ScenarioError)> {
        let mut uids = HashSet::new();
        self.miners.iter().enumerate().try_for_each(|(at, miner)| {
            let checked = miner.check(subnets, &self.task, &mut uids);
            checked.and_then(|()| miner.check_target(&self.miners)).map_err(|error| (at, error))
        })
    }
}

/// Each round's scores by UID, repeats included.
pub type Scores = Vec<BTreeMap<u16, f64>>;

impl Scenario {
    pub fn check_timeout(seconds: f64) -> Result<(), ScenarioError> {
        let is_sane = (0.001..=MAX_TIMEOUT_SECONDS).contains(&seconds);
        if is_sane { Ok(()) } else { Err(ScenarioError::Timeout) }
    }

    /// For a program.
    pub fn of(rounds: impl IntoIterator<Item = Round>) -> Scenario {
        Scenario {
            transport: Transport::default(),
            timeout_seconds: 0.0,
            slow: false,
            rounds: rounds.into_iter().collect(),
        }
    }

    /// Checks the input, and gives each miner of a `count` an entry of its own.
    pub fn read(subnet: &Subnet, input: &Value) -> Result<Scenario, ScenarioError> {
        let scenario = Scenario::deserialize(input)?;
        Scenario::check_timeout(scenario.timeout_seconds)?;
        scenario.rounds.iter().try_for_each(|round| subnet.task.check(&round.task, Side::Input))?;
        scenario.checked(&[subnet])
    }

    /// As [`Scenario::read`], for a program, whose miners may have the behaviours of any of `subnets`.
    pub fn read_for_a_program(subnets: &[&Subnet], input: &Value) -> Result<Scenario, ScenarioError> {
        let scenario = Scenario::deserialize(phases::migrate(input).as_ref().unwrap_or(input))?;
        let scenario = scenario.without_tasks().checked(subnets)?;
        scenario.check_for_a_program().map(|()| scenario)
    }

    fn checked(self, subnets: &[&Subnet]) -> Result<Scenario, ScenarioError> {
        let mut size = Size::default();
        for round in &self.rounds {
            size.add(subnets[0], round)?;
            round.check_miners(subnets).map_err(|(_, error)| error)?;
        }
        size.check_any().map(|()| self.expanded())
    }

    pub fn check_for_a_program(&self) -> Result<(), ScenarioError> {
        if self.rounds.first().is_some_and(|first| first.restart || first.control) {
            Err(ScenarioError::FirstRound)
        } else if self.rounds.iter().any(|round| round.file.is_some() && round.kill != Some(Kill::Writing)) {
            Err(ScenarioError::File)
        } else if self.rounds.iter().filter_map(|round| round.chain.as_ref()).any(|fault| fault.times == 0) {
            Err(ScenarioError::Times)
        } else if self.miners().any(|miner| miner.uid + (miner.count - 1) > MAX_CHAIN_UID) {
            Err(ScenarioError::ChainUid)
        } else {
            Ok(())
        }
    }

    /// Whether it holds something that no adapter can be told.
    pub fn needs_a_program(&self) -> bool {
        self.miners().any(MinerSpec::needs_a_program)
            || self.rounds.iter().any(|round| {
                round.restart
                    || round.control
                    || round.commit_reveal
                    || round.until.is_some()
                    || round.kill.is_some()
                    || round.chain.is_some()
            })
    }

    pub fn has_several_validators(&self) -> bool {
        self.rounds.iter().any(|round| round.compare == Some(Comparison::Agreement))
    }

    /// Without what a program chooses for itself, and with a restart after each kill.
    pub fn without_tasks(self) -> Scenario {
        let own = |round: Round| Round {
            block: 0,
            task: Value::Null,
            restart: round.restart || round.kill.is_some(),
            ..round
        };
        // A program's honest miners are equally good, since its weights are judged by comparing them.
        Scenario::of(self.rounds.into_iter().map(own))
            .map_miners(|miner| Some(MinerSpec { variant: None, ..miner.clone() }))
    }

    pub fn miners(&self) -> impl Iterator<Item = &MinerSpec> + Clone {
        self.rounds.iter().flat_map(|round| &round.miners)
    }

    /// On a chain the first of these is the subnet's owner, and the second the validator. The rest never serve.
    pub fn unused_uids(&self) -> impl Iterator<Item = u16> + use<> {
        let used: HashSet<u16> = self.miners().map(|miner| miner.uid).collect();
        (0..=u16::MAX).filter(move |uid| !used.contains(uid))
    }

    /// The same with each miner of a `count` listed on its own.
    pub fn expanded(mut self) -> Scenario {
        let alike = |miner: MinerSpec| {
            (0..miner.count).map(move |at| MinerSpec { uid: miner.uid + at, count: 1, ..miner.clone() })
        };
        for round in &mut self.rounds {
            round.miners = round.miners.drain(..).flat_map(alike).collect();
        }
        self
    }

    /// Each round as it is played: its position in `rounds`, and its block.
    pub fn played(&self) -> impl Iterator<Item = (usize, i64)> {
        let blocks = |(at, round): (usize, &Round)| {
            let first = i64::from(round.block);
            (0..round.repeat).map(move |again| (at, first + i64::from(again)))
        };
        self.rounds.iter().enumerate().flat_map(blocks)
    }

    pub fn last_miners(&self) -> &[MinerSpec] {
        self.rounds.last().map_or(&[], |round| &round.miners)
    }

    /// The same with each miner changed, or left out.
    pub fn map_miners(&self, change: impl Fn(&MinerSpec) -> Option<MinerSpec>) -> Scenario {
        let changed = |round: &Round| {
            let mut miners: Vec<MinerSpec> = round.miners.iter().filter_map(&change).collect();
            // A miner cannot announce the address of one that is gone.
            let uids: HashSet<u16> = miners.iter().map(|miner| miner.uid).collect();
            miners.retain(|miner| miner.announces.is_none_or(|uid| uids.contains(&uid)));
            Round { miners, ..round.clone() }
        };
        Scenario { rounds: self.rounds.iter().map(changed).collect(), ..*self }
    }

    /// The reverse of [`Scenario::expanded`].
    pub fn compacted(mut self) -> Scenario {
        for round in &mut self.rounds {
            round.miners.dedup_by(|next, first| {
                let follows = first
                    .uid
                    .checked_add(first.count)
                    .is_some_and(|uid| *next == MinerSpec { uid, count: 1, ..first.clone() });
                first.count += u16::from(follows);
                follows
            });
        }
        self
    }

    /// Its rounds as they are played, with the scores that a validator gave.
    pub fn scored(&self, scores: &Scores) -> Vec<ScoredRound> {
        let scored = |((at, block), scores): ((usize, i64), &BTreeMap<u16, f64>)| {
            let round = &self.rounds[at];
            let entry = |miner: &MinerSpec| Entry {
                uid: miner.uid,
                hotkey: match ss58::decode(&miner.hotkey) {
                    Some(_) => miner.hotkey.clone(),
                    None => format!("{} {}", miner.uid, miner.hotkey),
                },
                address: miner.address.clone(),
                age: block - i64::from(miner.registered_block),
                score: scores.get(&miner.uid).copied(),
            };
            let has_new_task =
                at > 0 && block == i64::from(round.block) && self.rounds[at - 1].task != round.task;
            ScoredRound { miners: round.miners.iter().map(entry).collect(), has_new_task }
        };
        self.played().zip(scores).map(scored).collect()
    }
}
