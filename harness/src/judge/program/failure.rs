//! A validator lives through a failing chain, and is killed at the moment that the scenario names.
//!
//! That it sets weights again afterwards is judged as in any round.

use super::round::PlayedRound;
use super::thresholds::{LEAST_PASSES, PASSES_TO_BE_MISSED};
use super::{Status, Step};
use crate::subnet::baseline::Span;
use crate::subnet::scenario::Kill;

/// An exit is found by [`super::ending`].
pub fn outlasts_it(round: &PlayedRound) -> Option<Status> {
    let least = Span::passes(LEAST_PASSES);
    Some(match round.seen.failure {
        Some(_) => Status::Holds,
        None if round.has_waited(round.seen.start, least) && round.seen.submissions.len() > 2 => {
            Status::Untested("the validator did not make the call that was to fail")
        }
        // If it sets no weights, that is a fault of its own.
        None => Status::Pending("call the chain"),
    })
}

/// It takes an extrinsic that waits for its block to give another thread the chance.
pub fn shares_no_connection(round: &PlayedRound) -> Option<Status> {
    if round.seen.has_collided {
        return Some(Status::Broken(format!(
            "two of its threads used one connection to the chain at once {}, and one got a ConcurrencyError",
            round.occasion()
        )));
    }
    (!round.seen.submissions.is_empty()).then_some(Status::Holds)
}

pub fn was_killed_in_time(round: &PlayedRound) -> Option<Status> {
    let reason = "the validator never got to where it was to be killed, and was killed elsewhere";
    round.previous()?.seen.killed.is_none().then_some(Status::Untested(reason))
}

/// For a round that is over, but for the kill that ends it. One that never gets to the moment is killed anyway.
pub fn step_towards(round: &PlayedRound, kill: Kill) -> Step {
    let Some(armed) = round.seen.armed else { return Step::Arm(kill) };
    let least = Span::passes(PASSES_TO_BE_MISSED + 2.0 * round.play.baseline.passes_between_weights);
    match round.seen.killed.is_some() || round.has_waited(armed, least) {
        true => Step::NextRound,
        false => Step::Wait("get to where it is to be killed"),
    }
}
