//! The cases that most often find a fault in public subnets. They are played, and their faults confirmed, first.

use crate::subnet::scenario::{Comparison, MinerSpec, Scenario};

/// Each of these ends the loop of a validator that trusts the SDK, or its miners' outputs.
const BEHAVIOURS: [&str; 2] = ["null-envelope", "null-timeout"];
const CORRUPTIONS: [&str; 3] = ["deep", "lone-surrogate", "wrong-type"];

/// For one of those by itself. The harm may depend on the order in which a pass scores its miners.
pub(super) const PASSES: u16 = 4;

pub(super) fn is_a_likely_culprit(miner: &MinerSpec) -> bool {
    BEHAVIOURS.contains(&&*miner.behaviour)
        || miner.corruption.as_deref().is_some_and(|name| CORRUPTIONS.contains(&name))
}

/// A plain restart, and garbage beside honest work.
pub(super) fn is_likely(scenario: &Scenario) -> bool {
    scenario.rounds.iter().any(|round| match round.compare {
        Some(Comparison::Restart) => round.restart && round.kill.is_none(),
        Some(Comparison::Worthless) => {
            round.miners.iter().any(|it| it.corruption.as_deref() == Some("garbage"))
        }
        _ => false,
    })
}
