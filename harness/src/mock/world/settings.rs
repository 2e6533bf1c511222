//! A team's own parameters for the mock subnet.

use std::collections::BTreeMap;

use super::FIRST_EXTRA_MINER;
use crate::subnet::chain::{AccountId, Hyperparameters};
use crate::subnet::scenario::{MinerSpec, Round, Scenario};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubnetSettings {
    /// At least this many honest miners serve at all times.
    pub miners: u16,
    /// At least this many announce an address. Those that are added only for this refuse every connection.
    pub listed_miners: u16,
    /// UIDs that hold these hotkeys, and never serve.
    pub hotkeys: BTreeMap<u16, AccountId>,
    pub hyperparameters: Hyperparameters,
    /// `None` leaves it to each scenario.
    pub commit_reveal: Option<bool>,
}

impl SubnetSettings {
    /// A validator may pay only miners that work, and needs enough of them for the chain to take its weights.
    fn least_honest_miners(&self) -> u16 {
        self.miners
            .max(Some(self.hyperparameters.min_allowed_weights).filter(|least| *least > 1).unwrap_or(0))
    }

    /// The miners that each round gets beside its own, to make the subnet as large as the team says.
    pub(super) fn extra_miners(&self, scenario: &Scenario) -> Vec<MinerSpec> {
        let fewest = |count: fn(&Round) -> usize| scenario.rounds.iter().map(count).min().unwrap_or(0) as u16;
        let honest = self.least_honest_miners().saturating_sub(fewest(|round| round.honest().count()));
        let all = self.listed_miners.saturating_sub(fewest(|round| round.miners.len())).max(honest);
        let miner = |at| match at < honest {
            true => MinerSpec::honest(FIRST_EXTRA_MINER + at),
            false => MinerSpec::new(FIRST_EXTRA_MINER + at, "absent"),
        };
        (0..all).map(miner).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extra_miners_answer_only_as_far_as_honest_ones_are_asked_for() {
        let scenario = Scenario::of([Round::of([MinerSpec::honest(2), MinerSpec::new(3, "refuses")])]);
        let added = |miners, listed_miners| {
            let extra =
                SubnetSettings { miners, listed_miners, ..Default::default() }.extra_miners(&scenario);
            let honest = extra.iter().filter(|it| it.is_honest()).count();
            (honest, extra.iter().filter(|it| !it.listens()).count())
        };
        assert_eq!(
            [added(0, 0), added(5, 0), added(0, 30), added(5, 30), added(5, 3)],
            [(0, 0), (4, 0), (0, 28), (4, 24), (4, 0)]
        );
    }
}
