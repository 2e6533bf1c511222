//! UIDs that do no work are not paid as workers are: those that never served, and miners that have gone silent.

use super::Status;
use super::play::SubmittedWeights;
use super::restart::lapsed;
use super::round::{PlayedRound, in_words};
use super::thresholds::{AS_MUCH, LONGEST_WARM_UP, PASSES_TO_SETTLE, TIME_TO_SCORE};
use super::worthless::mean_share;
use crate::subnet::baseline::Span;
use crate::subnet::scenario::MinerSpec;

/// The lowest so many are looked at.
const IDLE_UIDS: usize = 4;
/// Of what a working miner earns.
const NEXT_TO_NOTHING: f64 = 0.02;
/// A UID that gets this many times as much is where the validator burns.
const BURNT: f64 = 3.0;

/// Looks at every set of weights. A validator with a floor for every UID pays all alike while it has no scores.
pub fn pays_no_idle_uids(round: &PlayedRound) -> Option<Status> {
    let scenario = round.play.scenario;
    if round.play.baseline.has_a_floor {
        return Some(Status::Untested("the validator gives a little to every UID"));
    } else if round.spec.trim {
        return None;
    }
    let pays_them = |set: &&SubmittedWeights| {
        let most = f64::from(round.spec.miners.iter().map(|miner| set.weight(miner.uid)).max().unwrap_or(0));
        let is_alike = |uid: &u16| (AS_MUCH * most..=most / AS_MUCH).contains(&set.weight(*uid).into());
        // One alone may be where it burns, or where a shifted weight lands.
        let is_beside_another = |(uid, next): &(u16, u16)| uid + 1 == *next && is_alike(next);
        let mut idle = scenario.unused_uids().zip(scenario.unused_uids().skip(1)).take(IDLE_UIDS);
        let is_one_enough =
            !round.play.baseline.pays_others && round.spec.miners.iter().all(|miner| is_alike(&miner.uid));
        most > 0.0 && idle.any(|pair| is_alike(&pair.0) && (is_one_enough || is_beside_another(&pair)))
    };
    match round.seen.submissions.iter().find(pays_them) {
        Some(set) => Some(Status::Broken(format!(
            "it gave UIDs that have never served as much as any miner, {:.1}% of the weight each, as a fallback to equal weights does; this was {}",
            100.0 * round.spec.miners.iter().map(|miner| set.share(miner.uid)).fold(0.0, f64::max),
            round.occasion()
        ))),
        None => round.seen.submissions.iter().any(|set| !set.weights.is_empty()).then_some(Status::Holds),
    }
}

/// Each miner that has gone silent is compared with one that has always behaved as it now does. Pay by rank keeps it
/// above that one for ever, so it is enough that it falls behind a miner that is seldom right.
pub fn forgets_the_silent(round: &PlayedRound) -> Option<Status> {
    let (before, silent) = (round.previous()?, lapsed(round));
    if !before
        .seen
        .submissions
        .last()
        .is_some_and(|set| silent.iter().any(|miner| before.pays(set, miner.uid)))
    {
        return Some(Status::Untested("the validator paid none of the miners that went silent"));
    }
    let sets = &round.seen.submissions[..];
    let kept = |miner: &MinerSpec, sets: &[SubmittedWeights]| {
        let never = before
            .spec
            .miners
            .iter()
            .find(|other| other.gives_no_outputs() && other.behaviour == miner.behaviour);
        let of_workers =
            round.spec.honest().map(|it| mean_share(sets, it.uid)).fold(f64::MIN_POSITIVE, f64::max);
        (mean_share(sets, miner.uid) - never.map_or(0.0, |it| mean_share(sets, it.uid))) / of_workers
    };
    let Some(last) = sets.len().checked_sub(1).filter(|last| *last > 0) else {
        return Some(Status::Pending("set weights"));
    };
    let seldom = round
        .spec
        .miners
        .iter()
        .filter(|it| it.right.is_some())
        .map(|it| mean_share(&sets[last / 2..], it.uid))
        .fold(0.0, f64::max);
    let is_still_paid = |miner: &&MinerSpec| {
        (NEXT_TO_NOTHING..BURNT).contains(&kept(miner, &sets[last..]))
            && sets[last].share(miner.uid) >= seldom
    };
    let Some(miner) = silent.into_iter().find(is_still_paid) else {
        return Some(Status::Holds);
    };
    let (halfway, latest) = (&sets[last / 2..=last * 5 / 8], &sets[last * 7 / 8..]);
    // While the workers' own scores still grow, any other share falls. They have settled once bad work has worn one away.
    let turned_bad = round.spec.miners.iter().find(|it| it.is_worthless() && !it.gives_no_outputs());
    let has_settled = turned_bad.is_some_and(|it| kept(it, halfway) < NEXT_TO_NOTHING);
    let is_falling = kept(miner, latest) < kept(miner, halfway) * if has_settled { 0.9 } else { 0.998 };
    let to_settle = round.time_to_pay() + Span { passes: PASSES_TO_SETTLE, time: TIME_TO_SCORE };
    let is_over = has_settled || round.length().passes > LONGEST_WARM_UP / 4.0;
    Some(match is_over && round.has_waited(round.seen.start, to_settle) {
        true if is_falling => Status::Holds,
        true => round.never_did(format!(
            "{miner} has given no answer for {}, and still holds {:.1}% of the weight, which is no longer falling",
            in_words(round.length().time),
            100.0 * sets[last].share(miner.uid)
        )),
        false => Status::Pending("set weights"),
    })
}
