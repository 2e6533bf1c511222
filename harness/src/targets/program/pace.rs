//! Moves the chain ahead in leaps, so that a validator is always due to sync and to set weights.

use std::time::Duration;

use crate::judge::program::{Play, survey};
use crate::mock::world::Metagraph;

/// A validator may note the block only after the leap that followed its weights, and then needs another.
const LONGEST_STANDSTILL: Duration = Duration::from_millis(700);
/// More than a tempo and the rate limit.
const SHORTEST_LEAP: u64 = 367;
/// A multiple of the usual epoch lengths, for a validator that acts when the block is one.
const ROUND_NUMBER: u64 = 1800;

pub struct Pace {
    pause: Option<Duration>,
    last_leap: Duration,
    leaps: u64,
    submissions: usize,
}

impl Pace {
    pub fn new(play: &Play) -> Pace {
        let pause = play.conditions.baseline.as_ref().map(|calm| calm.pause);
        Pace { pause, last_leap: Duration::ZERO, leaps: 0, submissions: 0 }
    }

    /// How long the validator rests between passes.
    pub fn pause(&self) -> Duration {
        self.pause.unwrap_or_default()
    }

    /// Leaps if it is time to, and says when to call it again at the latest.
    pub fn keep(&mut self, play: &Play, metagraph: &Metagraph) -> Duration {
        self.pause = self.pause.or_else(|| survey::pause(play));
        let submissions = play.seen.iter().map(|seen| seen.submissions.len()).sum();
        if submissions > self.submissions || play.now >= self.last_leap + LONGEST_STANDSTILL {
            (self.last_leap, self.leaps, self.submissions) = (play.now, self.leaps + 1, submissions);
            // The others land all over an epoch, for a validator that acts near its end.
            metagraph.server.leap(|block| match self.leaps % 4 {
                0 => (block + SHORTEST_LEAP).next_multiple_of(ROUND_NUMBER) - block,
                _ => SHORTEST_LEAP + self.leaps * 53 % 360,
            });
        }
        self.last_leap + LONGEST_STANDSTILL
    }
}
