//! How a play came to an end before its time: a death, or something that is no verdict.

use std::time::Duration;

use super::play::Play;
use super::round::{PlayedRound, in_words};
use crate::judge::{Fault, FaultKind};
use crate::model::general;
use crate::subnet::chain_rules::{OUTLASTS, OWN_CONNECTION};
use crate::subnet::trace::LastWords;

/// A validator that waits this long for a reply lets one silent miner keep it from setting weights.
const ENDLESS_DEADLINE: Duration = Duration::from_secs(3600);

pub enum Ending {
    /// With whether its process exited or it printed a traceback, which leaves no doubt.
    Death(Fault, bool),
    NoVerdict(String),
}

/// When a validator that asks no more miners counts as dead. Its loop may have ended while another thread goes on.
pub fn silence_ends(play: &Play) -> Option<Duration> {
    let round = play.latest().filter(|round| round.has_a_good_miner())?;
    let before = round.previous().filter(|it| !it.has_a_good_miner()).map(|_| round.seen.start);
    let since = play.last_request.max(before).unwrap_or_default().max(play.started);
    let since = since.max(round.seen.failure.as_ref().map_or(since, |failure| failure.last));
    // It may ask its stalling miners one after another, and those that it does not reach are not seen.
    let deadline = Some(play.baseline.deadline).filter(|it| *it < ENDLESS_DEADLINE).unwrap_or_default();
    Some(since + 2 * deadline + play.never())
}

pub fn of(play: &Play) -> Option<Ending> {
    if let Some(reason) = &play.given_up {
        return Some(Ending::NoVerdict(reason.clone()));
    } else if let Some(fault) = exit_over_the_chain(play) {
        return Some(Ending::Death(fault, true));
    } else if play.has_quit_over_a_jump {
        let reason =
            "the validator exited when its clock jumped ahead, as a watchdog would make it; try --real-time";
        return Some(Ending::NoVerdict(reason.into()));
    }
    let round = play.last_heard_round()?;
    let last_request = play.last_request.unwrap_or_default().max(play.started);
    let traceback = play.last_words();
    let (what, words) = match (&play.exit, traceback) {
        (Some((how, words)), _) => (format!("the validator {how}"), Some(traceback.unwrap_or(words))),
        _ if play.now < silence_ends(play)? => return None,
        (None, Some(words)) => ("the validator's loop ended, though not its process,".into(), Some(words)),
        (None, None) => {
            (format!("the validator asked no miner for {}", in_words(play.now - last_request)), None)
        }
    };
    let obstacle = words.map_or(round.seen.lacking.as_ref(), |words| words.obstacle.as_ref());
    // In real time a silence proves nothing, unless it has raised and then left the chain alone too.
    let has_plainly_ended =
        words.is_some() && play.last_chain_read < last_request + (play.now - last_request) / 2;
    Some(match obstacle {
        Some(obstacle) => Ending::NoVerdict(format!("the validator stopped because {obstacle}")),
        None if traceback.is_some() && play.has_timed_out_over_a_jump => Ending::NoVerdict(
            "a time limit of the validator's ran out when its clock jumped ahead; try --real-time".into(),
        ),
        None if play.exit.is_none() && play.conditions.is_real_time && !has_plainly_ended => {
            Ending::NoVerdict(format!(
                "the validator did not ask any miner in {}; raise --program-timeout if it needs longer",
                in_words(play.now - last_request)
            ))
        }
        // One that logs a failure of the chain and then waits looks the same.
        None => Ending::Death(
            death(&what, words, &round),
            play.exit.is_some() || (words.is_some() && round.recent_failure().is_none()),
        ),
    })
}

/// A supervisor would start it again, and the chain would by then be well.
fn exit_over_the_chain(play: &Play) -> Option<Fault> {
    let ((how, _), round) = play.exit.as_ref().zip(play.latest())?;
    let words = play.last_traceback.as_ref().map(|(_, words)| words);
    let error = words.and_then(|words| words.error.as_ref());
    let rule = match round.recent_failure() {
        _ if words.is_some_and(|words| words.obstacle.is_some()) => return None,
        Some(_) => OUTLASTS,
        None if round.seen.has_collided && error.is_some_and(|it| it.contains("ConcurrencyError")) => {
            OWN_CONNECTION
        }
        None => return None,
    };
    let error = error.map(|error| format!(": {error}")).unwrap_or_default();
    Some(Fault::new(
        FaultKind::Mismatch,
        rule,
        "$",
        format!("the validator {how} {}{error}", round.occasion()),
    ))
}

fn death(what: &str, words: Option<&LastWords>, round: &PlayedRound) -> Fault {
    let (kind, rule) = if words.is_some() {
        (FaultKind::Crash, general::NO_CRASH)
    } else {
        (FaultKind::Hang, general::NO_HANG)
    };
    let error = words.and_then(|it| it.error.as_ref()).map(|error| format!(": {error}")).unwrap_or_default();
    Fault {
        site: words.and_then(|it| it.site.clone()),
        ..Fault::new(kind, rule, "$", format!("{what} {}{error}", round.occasion()))
    }
}
