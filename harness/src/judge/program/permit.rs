//! A miner that holds a validator permit is still a miner. The chain gives one to any of its 64 largest stakes.

use super::Status;
use super::round::{PlayedRound, in_words};
use super::thresholds::PASSES_TO_BE_MISSED;
use crate::subnet::baseline::{Paid, Span};

pub fn is_asked_and_paid(round: &PlayedRound) -> Option<Status> {
    let holder = round.spec.honest().find(|miner| miner.stake > 0)?;
    let is_paid = |uid| round.seen.submissions.iter().any(|it| round.pays(it, uid));
    let others_are_paid =
        round.play.baseline.paid == Paid::Each && round.spec.honest().any(|it| is_paid(it.uid));
    let what = match round.first_heard(holder) {
        None => "was never asked",
        Some(_) if is_paid(holder.uid) || round.play.baseline.paid != Paid::Each => {
            return Some(Status::Holds);
        }
        Some(_) if others_are_paid => "was paid nothing",
        Some(_) => "",
    };
    Some(match round.has_waited(round.seen.start, round.time_to_pay() + Span::passes(PASSES_TO_BE_MISSED)) {
        false => Status::Pending("ask and pay its miners"),
        true if what.is_empty() => Status::Untested("the validator paid none of the miners beside the one with a permit"),
        true => round.never_did(format!(
            "{holder} has a validator permit by its stake of {} TAO, and {what} in {}, unlike the miners that have none",
            holder.stake,
            in_words(round.length().time)
        )),
    })
}
