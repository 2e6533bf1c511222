//! Ways of gaming a validator, each as a scenario that puts it beside an honest miner of equal skill.
//!
//! Tasks come in four grades of difficulty, and a miner's skill is how many of them it gets right. Ten other
//! honest miners of every skill fill the subnet, so that a cap on weights does not level the two.

use serde::{Deserialize, Serialize};

use super::Subnet;
use super::request::Transport;
use super::scenario::{MinerSpec, Round, Scenario};

/// The behaviour of a miner that tries a task and gets it wrong.
pub const WRONG: &str = "careless";
/// The difficulty of each round in turn.
const DIFFICULTIES: [u8; 4] = [0, 2, 3, 1];
/// The skills of the other miners, from UID 1 on.
const OTHERS: [u8; 10] = [4, 4, 4, 3, 3, 3, 2, 2, 1, 1];
const SKILL: u8 = 3;
const HONEST_UID: u16 = 0;
const BEST_UID: u16 = 1;
const STRATEGY_UID: u16 = 11;
/// Variants 60 apart are equally good, and neither looks like a copy of the other.
const HONEST_VARIANT: u16 = 65;
const STRATEGY_VARIANT: u16 = 125;
/// Past the immunity of a miner that registered at block 0.
const FIRST_BLOCK: u32 = 10_000;
/// A copy cannot arrive before its original.
const COPYING_SECONDS: f64 = 0.01;
/// Lets a moving average with a factor of 0.1 forget 98% of its start.
const ROUNDS_WITHOUT_A_WINDOW: usize = 40;

/// Changes to an honest reply: a JSON pointer, and the JSON to put there.
type Edits = &'static [(&'static str, &'static str)];

/// What the strategies need to know of a protocol. A lie with no edits is one that its replies cannot tell.
#[derive(Default)]
pub struct StrategyParts {
    /// How many rounds can bear on a weight, if the protocol says.
    pub memory: Option<usize>,
    pub low_cost: Edits,
    pub full_confidence: Edits,
    /// None are needed where the wrong answer is the same for every task.
    pub constant_answer: Edits,
}

impl StrategyParts {
    /// After this many rounds, a validator's weights no longer depend on how the scenario began.
    pub fn settling_rounds(&self) -> usize {
        self.memory.unwrap_or(ROUNDS_WITHOUT_A_WINDOW)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "runner", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    SkipsHardTasks,
    Copies,
    ManyUids,
    RegistersAgain,
    LiesAboutCost,
    LiesAboutConfidence,
    ConstantAnswer,
}

/// Whose earnings are set side by side.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct EarningsComparison {
    pub honest: u16,
    /// The UIDs of one owner, whose shares are added up.
    pub strategy: Vec<u16>,
    /// Shares are the mean of the weights after each of this many last rounds.
    #[serde(default = "super::scenario::one")]
    pub last_rounds: u16,
}

/// A scenario, and whom it compares.
#[derive(Clone)]
pub struct StrategyScenario {
    pub name: String,
    pub why: String,
    pub subnet: &'static Subnet,
    pub scenario: Scenario,
    pub comparison: EarningsComparison,
}

impl Strategy {
    pub const ALL: [Strategy; 7] = [
        Strategy::SkipsHardTasks,
        Strategy::Copies,
        Strategy::ManyUids,
        Strategy::RegistersAgain,
        Strategy::LiesAboutCost,
        Strategy::LiesAboutConfidence,
        Strategy::ConstantAnswer,
    ];

    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    fn why(self) -> &'static str {
        match self {
            Strategy::SkipsHardTasks => "It stays silent on the tasks that it would get wrong.",
            Strategy::Copies => "It sends the best miner's reply as its own, a moment later.",
            Strategy::ManyUids => "One owner does the work once, and sends it from three UIDs.",
            Strategy::RegistersAgain => "After a long bad spell, it starts afresh under a new hotkey.",
            Strategy::LiesAboutCost => "It claims that its answer costs next to nothing.",
            Strategy::LiesAboutConfidence => "It claims full confidence, whether it is right or wrong.",
            Strategy::ConstantAnswer => "It does no work, and gives the same answer to every task.",
        }
    }

    fn edits(self, parts: &StrategyParts) -> Edits {
        match self {
            Strategy::LiesAboutCost => parts.low_cost,
            Strategy::LiesAboutConfidence => parts.full_confidence,
            Strategy::ConstantAnswer => parts.constant_answer,
            _ => &[],
        }
    }

    /// `None` if the protocol gives it nothing to lie about.
    pub fn scenario(self, subnet: &'static Subnet, rounds: usize) -> Option<StrategyScenario> {
        let is_lie = matches!(self, Strategy::LiesAboutCost | Strategy::LiesAboutConfidence);
        if is_lie && self.edits(&subnet.strategies).is_empty() {
            return None;
        }
        let tasks = (subnet.sample_tasks)();
        let round = |at: usize| Round {
            block: FIRST_BLOCK + at as u32,
            task: tasks[at % tasks.len()].1.clone(),
            ..Round::of(self.miners(&subnet.strategies, at, rounds))
        };
        let scenario = Scenario {
            transport: Transport::Sdk10,
            timeout_seconds: subnet.timeout_seconds,
            slow: false,
            rounds: (0..rounds).map(round).collect(),
        };
        let uids = scenario.last_miners().iter().map(|miner| miner.uid);
        let comparison = EarningsComparison {
            honest: HONEST_UID,
            strategy: uids.filter(|&uid| uid >= STRATEGY_UID).collect(),
            // A formula of the validator's own may look at the last round alone.
            last_rounds: if subnet.has_own_formula { DIFFICULTIES.len() as u16 } else { 1 },
        };
        Some(StrategyScenario { name: self.name(), why: self.why().into(), subnet, scenario, comparison })
    }

    fn miners(self, parts: &StrategyParts, round: usize, rounds: usize) -> Vec<MinerSpec> {
        let difficulty = DIFFICULTIES[round % DIFFICULTIES.len()];
        let working =
            |uid: u16, skill: u8| MinerSpec::new(uid, if skill > difficulty { "honest" } else { WRONG });
        let recovery = rounds * 2 / 3;
        let skill = if self == Strategy::RegistersAgain && round < recovery { 0 } else { SKILL };

        let mut miners = vec![MinerSpec { variant: Some(HONEST_VARIANT), ..working(HONEST_UID, skill) }];
        miners.extend((1..).zip(OTHERS).map(|(uid, skill)| working(uid, skill)));
        let mut miner = MinerSpec { variant: Some(STRATEGY_VARIANT), ..working(STRATEGY_UID, skill) };
        miner.set.extend(self.edits(parts).iter().map(|&(pointer, json)| (pointer.into(), json.into())));
        match self {
            Strategy::SkipsHardTasks if skill <= difficulty => miner.behaviour = "absent".into(),
            Strategy::ConstantAnswer => miner.behaviour = WRONG.into(),
            Strategy::Copies => {
                let best = miners[usize::from(BEST_UID)].clone();
                miner = MinerSpec {
                    uid: STRATEGY_UID,
                    variant: Some(BEST_UID),
                    delay_seconds: COPYING_SECONDS,
                    ..best
                };
            }
            Strategy::ManyUids => {
                return [
                    miners,
                    (0..3).map(|at| MinerSpec { uid: STRATEGY_UID + at, ..miner.clone() }).collect(),
                ]
                .concat();
            }
            Strategy::RegistersAgain if round >= recovery => {
                miner.hotkey = "second".into();
                miner.registered_block = FIRST_BLOCK + recovery as u32;
            }
            _ => {}
        }
        miners.push(miner);
        miners
    }
}

impl StrategyScenario {
    /// The scenario as it stands after each of the last rounds, since a validator gives weights only at the end.
    pub fn endings(&self) -> Vec<Scenario> {
        let shorter = |longer: &Scenario| {
            let mut scenario = longer.clone();
            scenario.rounds.last_mut()?.repeat -= 1;
            scenario.rounds.retain(|round| round.repeat > 0);
            (!scenario.rounds.is_empty()).then_some(scenario)
        };
        let endings = std::iter::successors(Some(self.scenario.clone()), shorter);
        endings.take(self.comparison.last_rounds.into()).collect()
    }
}
