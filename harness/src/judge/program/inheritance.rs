//! A hotkey that takes over a UID does not take over its score.
//!
//! Some validators give every newcomer a start. So the heirs of good miners are compared with the heirs of bad
//! ones, who behave alike and have nothing to inherit.

use super::Status;
use super::round::PlayedRound;
use super::thresholds::{LEAST_WEIGHT, TIMES_AS_MUCH};
use crate::subnet::scenario::MinerSpec;

pub fn starts_afresh(round: &PlayedRound) -> Option<Status> {
    let before = round.previous()?;
    let heir = |miner: &MinerSpec| round.spec.miner(miner.uid);
    let (good, bad): (Vec<&MinerSpec>, Vec<&MinerSpec>) = (before.spec.miners.iter())
        .filter(|miner| heir(miner).is_none_or(|heir| heir.hotkey != miner.hotkey && heir.gives_no_outputs()))
        .partition(|miner| miner.is_honest());
    if !before
        .seen
        .submissions
        .iter()
        .any(|submission| good.iter().any(|miner| before.pays(submission, miner.uid)))
    {
        return Some(Status::Untested("the validator paid none of the miners that were replaced"));
    }
    // Once it asks the new hotkeys it knows of them, and one submission may still have been on its way.
    let after = |heard| round.submissions_after(heard).get(1);
    let Some(submission) = round.all_heard().and_then(after) else {
        return Some(Status::Pending("set weights"));
    };
    let inherited = good.iter().filter(|miner| !is_burnt_at(&before, miner)).find_map(|miner| {
        let peer = bad.iter().find(|other| heir(other).is_some() == heir(miner).is_some())?;
        let (weight, without) = (submission.weight(miner.uid), submission.weight(peer.uid));
        (weight >= LEAST_WEIGHT && u32::from(weight) >= TIMES_AS_MUCH * u32::from(without))
            .then_some((miner.uid, peer.uid))
    });
    Some(inherited.map_or(Status::Holds, |(uid, peer)| {
        Status::Broken(format!(
            "UID {uid} went from an honest miner to a new hotkey that never answered, and still holds {:.2}% of the weight; \
             the like heir of a bad miner, UID {peer}, holds {:.2}%{}",
            100.0 * submission.share(uid),
            100.0 * submission.share(peer),
            round.upheaval().map(|it| format!("; the UIDs changed hands {it}")).unwrap_or_default()
        ))
    }))
}

/// Whether the UID got far more than others that did the same work and were paid too.
fn is_burnt_at(round: &PlayedRound, miner: &MinerSpec) -> bool {
    round.seen.submissions.last().is_some_and(|submission| {
        let mut others = round.spec.honest().filter(|other| other.uid != miner.uid);
        others.all(|other| (1..submission.weight(miner.uid) / 2).contains(&submission.weight(other.uid)))
    })
}
