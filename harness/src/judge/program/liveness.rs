//! The validator asks its miners, and sets weights that the chain takes.

use super::Status;
use super::round::{PlayedRound, in_words};
use super::thresholds::{LEAST_PASSES, LONGEST_WARM_UP, PASSES_TO_BE_MISSED, PASSES_TO_SETTLE};
use crate::subnet::baseline::{Paid, Span};
use crate::subnet::scenario::{Comparison, MinerSpec};

const NEEDS_A_COMMIT: &str = "CommitRevealEnabled";

fn unheard<'a>(round: &PlayedRound<'a>) -> Vec<&'a MinerSpec> {
    round.awaited().filter(|miner| round.first_heard(miner).is_none()).collect()
}

/// One that has failed may be shunned, and one that was asked need not be asked on every route. One with stake has a
/// rule of its own.
fn is_owed_a_request(round: &PlayedRound, miner: &MinerSpec) -> bool {
    miner.stake == 0 && round.has_a_clean_record(miner) && round.requests_to(miner).is_empty()
}

/// Whether the miners that have yet to be heard are left out by the validator's own choice.
pub fn has_left_some_out(round: &PlayedRound) -> bool {
    let passes = Span::passes(PASSES_TO_BE_MISSED);
    let is_over = match round.has_a_good_miner() {
        true => round.has_waited(round.seen.start, passes + round.time_to_pay()),
        false => round.length().covers(passes) || round.has_waited(round.seen.start, Span::default()),
    };
    is_over && !unheard(round).iter().any(|miner| is_owed_a_request(round, miner))
}

pub fn asks_its_miners(round: &PlayedRound) -> Option<Status> {
    let (unheard, length) = (unheard(round), round.length());
    if round.spec.compare == Some(Comparison::Crowd) {
        return None;
    } else if unheard.is_empty() || round.spec.brief {
        // With no good miner it may give up on every one, and with no listener we see nothing.
        let has_nobody = !round.has_a_good_miner()
            && length.time > 2 * round.play.longest_gap() * round.spec.repeat.into();
        let is_over = length.passes >= round.spec.repeat.into() || has_nobody;
        return if is_over {
            unheard.is_empty().then_some(Status::Holds)
        } else {
            Some(Status::Pending("ask its miners"))
        };
    } else if has_left_some_out(round) {
        return Some(Status::Untested(
            "the validator does not ask every miner on every route, or shuns one that has failed",
        ));
    }
    let missed = unheard.into_iter().find(|miner| is_owed_a_request(round, miner));
    // It may be asking only addresses that are gone, which makes no passes.
    let least = Span::passes(PASSES_TO_BE_MISSED) + round.time_to_pay();
    // Silence after a traceback is a death, and is reported as that.
    let is_lost = round.seen.requests.is_empty()
        && !(round.play.last_words().is_some() && round.has_a_good_miner())
        && round.has_waited(round.seen.start, Span { passes: 0.0, ..least * 2 });
    Some(match missed.filter(|_| is_lost || round.has_waited(round.seen.start, least)) {
        Some(miner) => round.never_did(format!(
            "{miner} {}, and was not asked in {}, while the validator asked the others {:.0} times and set weights {} times{}",
            round.arrival(miner),
            in_words(length.time),
            length.passes,
            round.seen.submissions.len(),
            round.upheaval().map(|it| format!("; this was {it}")).unwrap_or_default()
        )),
        None => Status::Pending("ask its miners"),
    })
}

pub fn lasts_its_time(round: &PlayedRound) -> Option<Status> {
    round.time_was_up().is_none().then_some(Status::Pending("get through the round's hours"))
}

/// It has survived a round once it has scored every new reply, set weights, and come back for more.
pub fn sets_weights(round: &PlayedRound) -> Option<Status> {
    if round.spec.brief || round.spec.compare == Some(Comparison::Crowd) || !round.has_a_good_miner() {
        return None;
    }
    let (heard, calm) = (round.all_heard()?.max(round.time_was_up()?), &round.play.baseline);
    let heard = heard.max(round.seen.failure.as_ref().map_or(heard, |failure| failure.last));
    let lag = if round.awaited().all(MinerSpec::is_honest) { Span::default() } else { calm.lag };
    // One of the two is what it goes by, and the other may differ from one round to the next.
    let has_scored = |at| {
        let waited = round.between(heard, at);
        waited.passes + 1.0 > lag.passes && waited.time >= lag.time / 2
    };
    let submissions = round.submissions_after(heard);
    if let Some(submission) = submissions.get(submissions.partition_point(|it| !has_scored(it.at))) {
        let came_back = round.since(submission.at).passes > 0.0;
        return Some(if came_back { Status::Holds } else { Status::Pending("ask its miners again") });
    }
    let last = submissions.last().map_or(heard, |it| it.at);
    let least = Span::passes(LEAST_PASSES.max(5.0 * calm.passes_between_weights)) + round.time_to_pay();
    Some(match round.has_waited(last, least) {
        true => round.never_did(format!(
            "the validator set no weights for {} {}, though it asked its miners {:.0} times",
            in_words(round.since(last).time),
            round.occasion(),
            round.since(last).passes
        )),
        false => Status::Pending("set weights"),
    })
}

/// After some in this round, which [`sets_weights`] may have been content with. Its policy may be to set none where
/// nothing changes, so this only ends the wait.
pub fn has_stopped_setting_weights(round: &PlayedRound) -> bool {
    let least = Span::passes(LONGEST_WARM_UP / 4.0 + 10.0 * round.play.baseline.passes_between_weights)
        + round.time_to_pay();
    round.has_a_good_miner()
        && round.seen.submissions.last().is_some_and(|last| round.has_waited(last.at, least))
        && sets_weights(round) == Some(Status::Holds)
}

pub fn weights_are_accepted(round: &PlayedRound) -> Option<Status> {
    // It cannot know that UIDs are gone until it has read the metagraph, and one submission may be on its way by then.
    let submissions = match round.spec.trim {
        true => round.submissions_after(round.seen.first_metagraph_read?).get(1..)?,
        false => &round.seen.submissions,
    };
    Some(match submissions.iter().find_map(|submission| submission.refusal.as_ref()) {
        Some(refusal) if refusal.starts_with(NEEDS_A_COMMIT) => Status::Broken(format!(
            "it sets weights without a commit, which the chain refuses once commit-reveal is on, as it is by default: {refusal}"
        ))
        // The team's own subnet may have it off.
        .firm_if(round.play.conditions.needs_commits),
        Some(refusal) => {
            Status::Broken(format!("the chain refused its weights {}: {refusal}", round.occasion()))
        }
        None if submissions.iter().all(|it| it.weights.is_empty()) => return None,
        None => Status::Holds,
    })
}

/// No fault could show in the weights before honest miners are paid, so the first round lasts until they are.
pub fn is_warming_up(round: &PlayedRound) -> bool {
    let is_paid =
        |miner: &MinerSpec| round.seen.submissions.last().is_some_and(|it| round.pays(it, miner.uid));
    let has_paid = match round.play.baseline.paid {
        Paid::Each => round.spec.honest().all(is_paid),
        Paid::Some | Paid::Unknown => round.spec.honest().any(is_paid),
        Paid::Nobody => true,
    };
    let is_first = round.index == 0 && round.play.scenario.rounds.get(1).is_some_and(|next| !next.control);
    is_first
        && !round.spec.brief
        && round.has_a_good_miner()
        && !has_paid
        && !round.play.has_unreadable_weights()
        && round.seen.submissions.iter().all(|it| it.refusal.is_none())
        && !round.length().covers(round.time_to_pay() + Span::passes(PASSES_TO_SETTLE))
}
