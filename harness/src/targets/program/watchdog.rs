//! The limits in real time on one round. Whatever reaches one gets no verdict.

use std::time::{Duration, Instant};

use crate::judge::program::{Play, in_words};

/// However busy the validator, we give up on a round after this many times `--program-timeout`.
const MOST_TIMEOUTS_IN_A_ROUND: u32 = 8;
/// A virtual clock that gains this many times the real time shows a validator that merely sleeps.
const LEAST_SPEED: u32 = 10;

pub struct Watchdog {
    timeout: Duration,
    began: Instant,
    /// When it last got anywhere, in real time and in its own.
    progress: (Instant, Option<Duration>),
}

impl Watchdog {
    pub fn new(timeout: Duration) -> Watchdog {
        Watchdog { timeout, began: Instant::now(), progress: (Instant::now(), None) }
    }

    /// When to check again at the latest, or else why we give up waiting for it to do what is `awaited`.
    pub fn check(&mut self, play: &Play, awaited: &str) -> Result<Instant, String> {
        let has_moved = |then| play.last_request > Some(then) || play.now > then + LEAST_SPEED * self.timeout;
        // In real time the judge has its own patience with a silence.
        if play.conditions.is_real_time || self.progress.1.is_none_or(has_moved) {
            self.progress = (Instant::now(), Some(play.now));
        }
        let limits = [(self.began, MOST_TIMEOUTS_IN_A_ROUND * self.timeout), (self.progress.0, self.timeout)];
        match limits.iter().find(|(since, limit)| since.elapsed() >= *limit) {
            Some((_, limit)) => {
                Err(format!("the validator did not {awaited} in {}{}", in_words(*limit), hint(play)))
            }
            None => Ok((limits[0].0 + limits[0].1).min(limits[1].0 + limits[1].1)),
        }
    }
}

/// More time is no help to one that has raised an error in this round.
fn hint(play: &Play) -> String {
    let began = play.seen.last().map(|seen| seen.start).unwrap_or_default();
    let raised = play.last_traceback.as_ref().filter(|(at, _)| *at >= began);
    raised
        .and_then(|(_, words)| words.error.as_ref())
        .map_or("; raise --program-timeout if it needs longer".into(), |error| format!("; it raised {error}"))
}
