//! Where hostile miners sit among honest ones, so that a program's weights tell what they cost.

use super::{Comparison, MinerSpec, Round, Scenario};
use crate::bittensor::ss58;

/// UID 4 never serves, so its weight is what the validator gives for nothing.
const INCUMBENTS: [u16; 2] = [2, 3];
const FIRST_HOSTILE_UID: u16 = 5;
/// Two incumbents and a newcomer are asked beside the hostile miners.
pub const HONEST_BESIDE_HOSTILE: usize = INCUMBENTS.len() + 1;

/// So many UIDs cost a validator little time.
const SMALL_SUBNET: u16 = 64;

/// Whether a process that has played another scenario can play this one: its miners can be given new hotkeys, and the
/// owner and the validator keep their UIDs, and nothing is to happen during its start.
pub fn can_follow(scenario: &Scenario) -> bool {
    !scenario.has_several_validators()
        && scenario.rounds.first().is_some_and(|first| first.chain.is_none() && !first.commit_reveal)
        && scenario.miners().all(|miner| miner.uid >= INCUMBENTS[0] && ss58::decode(&miner.hotkey).is_none())
}

/// Whether it leaves the subnet fit for another scenario.
pub fn can_be_followed(scenario: &Scenario) -> bool {
    can_follow(scenario)
        && scenario.miners().all(|miner| miner.uid < SMALL_SUBNET)
        && scenario.rounds.iter().all(|round| !round.trim && !round.commit_reveal)
}

/// The position, in its group, of the hostile miner with this UID.
pub fn slot_of(uid: u16) -> Option<usize> {
    uid.checked_sub(FIRST_HOSTILE_UID).map(usize::from)
}

fn round(others: impl IntoIterator<Item = MinerSpec>) -> Round {
    Round::of(INCUMBENTS.into_iter().map(MinerSpec::honest).chain(others))
}

fn placed<'m>(group: &'m [MinerSpec], word: &'m str) -> impl Iterator<Item = MinerSpec> + 'm {
    group.iter().zip(FIRST_HOSTILE_UID..).map(move |(miner, uid)| miner.registered_as(uid, word))
}

/// A calm round, then one for each group, which registers together with an honest newcomer. A moving average hides a
/// lost pass, since every score shrinks alike, but the newcomer has no score to begin with.
pub fn with_newcomers(groups: &[Vec<MinerSpec>]) -> Scenario {
    let slots = groups.iter().map(Vec::len).max().unwrap_or(0) as u16;
    let hostile = groups.iter().zip(0..).map(|(group, position): (_, u16)| {
        let word = if position == 0 { String::new() } else { format!("group-{}", position + 1) };
        // Each newcomer has a UID that nobody had before, so that it inherits nothing.
        let newcomer = MinerSpec::honest(FIRST_HOSTILE_UID + slots + position);
        Round { compare: Some(Comparison::Newcomer), ..round(placed(group, &word).chain([newcomer])) }
    });
    Scenario::of([round([])].into_iter().chain(hostile))
}

/// Has a miner that refuses register just before each newcomer, at a UID that nobody had before.
pub fn with_refusers(mut scenario: Scenario) -> Scenario {
    let last_uid = scenario.miners().map(|miner| miner.uid).max().unwrap_or(0);
    for (round, uid) in scenario.rounds.iter_mut().skip(1).zip(last_uid + 1..) {
        round.miners.insert(round.miners.len() - 1, MinerSpec::new(uid, "refuses"));
    }
    scenario
}

/// For a validator that asks no newcomer: miners that it knows from the start take turns to behave as each group does.
pub fn in_place(groups: &[Vec<MinerSpec>]) -> Scenario {
    let slots = groups.iter().map(Vec::len).max().unwrap_or(0);
    let filled = |group: &Vec<MinerSpec>| {
        let mut group = group.clone();
        group.resize(slots, MinerSpec::honest(0));
        round(placed(&group, ""))
    };
    Scenario::of([&Vec::new()].into_iter().chain(groups).map(filled))
}

/// The miner, if the scenario is just one hostile miner beside a newcomer. Many such can share a play.
pub fn only_hostile(scenario: &Scenario) -> Option<&MinerSpec> {
    let miner = scenario.rounds.get(1)?.miner(FIRST_HOSTILE_UID).filter(|miner| !miner.is_honest())?;
    let is_plain = miner.announces.or(miner.claims).is_none();
    (is_plain && scenario.rounds == with_newcomers(&[vec![miner.clone()]]).rounds).then_some(miner)
}
