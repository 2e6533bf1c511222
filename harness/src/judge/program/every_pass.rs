//! The work of every pass counts, or at least no miner can know beforehand which will.
//!
//! Some miners are wrong in one pass each, and one in all those passes. A validator may score a random part of its
//! passes, or take a median, so it is at fault only if that one loses nothing, or if those that lose form a pattern.

use super::Status;
use super::round::PlayedRound;
use crate::subnet::baseline::Paid;
use crate::subnet::scenario::MinerSpec;
use crate::subnet::trace::Given;

pub fn is_counted(round: &PlayedRound) -> Option<Status> {
    let calm = &round.play.baseline;
    if calm.paid != Paid::Each || calm.samples() {
        return Some(Status::Untested("the validator does not ask and pay each honest miner in each pass"));
    }
    let (singles, streaks): (Vec<&MinerSpec>, Vec<_>) = round
        .spec
        .miners
        .iter()
        .filter(|it| it.only_in.is_some())
        .partition(|it| it.only_in.is_some_and(|[first, last]| first == last));
    let slipped = |miner: &MinerSpec| {
        round.tasks(miner).filter(|it| it.given == Given::Corrupted).last().map(|it| it.at)
    };
    let has_passed =
        |miner: &&MinerSpec| round.tasks(miner).count() > miner.only_in.map_or(0, |[_, last]| last.into());
    let mut all = singles.iter().chain(&streaks);
    if !all.clone().all(has_passed) {
        let reason = "the validator stops asking a miner that has failed";
        let is_shunned = round.length().passes > f64::from(4 * round.spec.repeat);
        return Some(if is_shunned { Status::Untested(reason) } else { Status::Pending("ask its miners") });
    }
    let Some(end) = all.try_fold(round.seen.start, |end, miner| Some(end.max(slipped(miner)?))) else {
        return Some(Status::Untested("the honest replies give nothing to get wrong"));
    };
    let has_lost = |miner: &MinerSpec| {
        round
            .seen
            .submissions
            .iter()
            .any(|set| round.spec.honest().all(|it| set.weight(miner.uid) < set.weight(it.uid)))
    };
    let lost: Vec<bool> = singles.iter().map(|miner| has_lost(miner)).collect();
    let later = round.submissions_after(end);
    if !lost.contains(&false) {
        return Some(Status::Holds);
    } else if later.len() < 2 || !round.between(end, later[later.len() - 1].at).covers(calm.lag * 2) {
        return Some(Status::Pending("set weights"));
    }
    let mut of_the_honest = round.spec.honest().map(|it| later[later.len() - 1].weight(it.uid));
    if of_the_honest.next().is_none_or(|first| first == 0 || of_the_honest.any(|other| other != first)) {
        return Some(Status::Untested("the validator pays equally good miners differently"));
    }
    let was_last = |miner: &&MinerSpec| {
        let next = slipped(miner).and_then(|at| Some((at, round.tasks(miner).find(|it| it.at > at)?.at)));
        next.is_some_and(|(at, next)| round.submissions_after(at).first().is_some_and(|set| set.at < next))
    };
    let spared = singles[lost.iter().position(|it| !it)?];
    let (miner, pattern) = match streaks.iter().find(|miner| !has_lost(miner)) {
        Some(streak) => (*streak, "those passes do not count"),
        None if !lost.contains(&true) => return Some(Status::Holds),
        None if singles.iter().map(was_last).eq(lost.iter().copied()) => {
            (spared, "only the last pass before its weights counts")
        }
        None if lost.windows(2).all(|pair| pair[0] != pair[1]) => (spared, "only every second pass counts"),
        None => return Some(Status::Holds),
    };
    Some(Status::Broken(format!("{miner} never got less than a miner that was always right, so {pattern}")))
}
