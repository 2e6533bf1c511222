//! A validator comes back from a restart with its scores.
//!
//! Some good miners refuse from the restart on, so only a remembered score can pay them. In the control, others
//! do the same with no restart, which shows whether the validator remembers anything at all.

use super::Status;
use super::play::SubmittedWeights;
use super::round::{PlayedRound, SOURCE_FAILS};
use super::thresholds::PASSES_TO_BE_MISSED;
use crate::subnet::baseline::Span;
use crate::subnet::scenario::MinerSpec;

pub fn keeps_scores(round: &PlayedRound) -> Option<Status> {
    if round.source_is_failing() {
        return Some(Status::Undecided(SOURCE_FAILS.into()));
    }
    if round.spec.restart { after_restart(round) } else { in_control(round) }
}

fn after_restart(round: &PlayedRound) -> Option<Status> {
    let (before, lapsed) = (round.previous()?, lapsed(round));
    // One that pays only its best would drop these for refusing, and the control has fewer rivals to drop them for.
    let pays_each = |submission| before.spec.honest().all(|miner| pays_any(round, submission, &[miner]));
    if !before.seen.submissions.last().is_some_and(pays_each) {
        return Some(Status::Untested("the validator does not pay each honest miner"));
    }
    Some(match first_informed(round) {
        Some(first) if pays_any(round, &round.seen.submissions[first], &lapsed) => Status::Holds,
        Some(_) => Status::Suspect,
        None if round
            .has_waited(round.seen.start, round.time_to_pay() + Span::passes(PASSES_TO_BE_MISSED)) =>
        {
            Status::Untested("the validator paid no honest miner after the restart")
        }
        None => Status::Pending("set weights"),
    })
}

fn in_control(round: &PlayedRound) -> Option<Status> {
    let restarted = round.previous().filter(|previous| after_restart(previous) == Some(Status::Suspect))?;
    let first = first_informed(&restarted)?;
    let refusals = |round: &PlayedRound, miner: &MinerSpec, submission: &SubmittedWeights| {
        round.tasks(miner).filter(|request| request.at < submission.at).count()
    };
    let forgotten = lapsed(&restarted);
    let most = forgotten
        .iter()
        .map(|miner| refusals(&restarted, miner, &restarted.seen.submissions[first]))
        .max()?;
    // These get a harder time: one refusal and one submission more.
    let lapsed = lapsed(round);
    let mut later = round.seen.submissions.iter().skip(first + 1);
    Some(
        match later.find(|submission| lapsed.iter().all(|miner| refusals(round, miner, submission) > most)) {
            None if round
                .has_waited(round.seen.start, restarted.length() * 2 + Span::passes(PASSES_TO_BE_MISSED)) =>
            {
                Status::Untested("the validator stops asking a miner that has failed")
            }
            None => Status::Pending("set weights"),
            Some(submission) if pays_any(round, submission, &lapsed) => Status::Broken(format!(
                "{}, {} had lost all that it had earned; with no restart, a miner that starts to refuse keeps a part",
                restarted.occasion(),
                forgotten[0]
            )),
            Some(_) => {
                Status::Untested("the validator forgets a miner's past as soon as it refuses, restart or not")
            }
        },
    )
}

/// The miners that were honest until this round, and now refuse.
pub fn lapsed<'a>(round: &PlayedRound<'a>) -> Vec<&'a MinerSpec> {
    let was_honest =
        |uid| round.previous().and_then(|before| before.spec.miner(uid)).is_some_and(MinerSpec::is_honest);
    round.spec.miners.iter().filter(|miner| miner.gives_no_outputs() && was_honest(miner.uid)).collect()
}

/// The position of the first submission that rests on scores. A validator that has none yet may pay all alike.
fn first_informed(round: &PlayedRound) -> Option<usize> {
    let worked: Vec<&MinerSpec> = round.spec.honest().chain(lapsed(round)).collect();
    round.seen.submissions.iter().position(|submission| pays_any(round, submission, &worked))
}

/// Whether it gives any of them more than a miner that has never answered.
fn pays_any(round: &PlayedRound, submission: &SubmittedWeights, miners: &[&MinerSpec]) -> bool {
    let first = round.so_far().next().into_iter().flat_map(|first| &first.spec.miners);
    let floor =
        first.filter(|miner| miner.gives_no_outputs()).map(|miner| submission.weight(miner.uid)).max();
    miners.iter().any(|miner| submission.weight(miner.uid) > floor.unwrap_or(0))
}
