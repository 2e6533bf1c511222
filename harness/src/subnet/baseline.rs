//! How a validator that runs as a program goes about its work when all is calm. It is measured once, and is the
//! control for every later play.

use std::ops::{Add, Mul};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::scenario::ChainCall;
use super::trace::seconds;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// The longest that it says it waits for a reply.
    #[serde(with = "seconds")]
    pub deadline: Duration,
    /// The longest that it goes without a request, or without setting weights.
    #[serde(with = "seconds")]
    pub longest_gap: Duration,
    /// The most of that which may have been our own skipping of time.
    #[serde(default, with = "seconds")]
    pub longest_jump: Duration,
    /// How long it rests between passes.
    #[serde(with = "seconds")]
    pub pause: Duration,
    /// The routes on which it asks for work, as against pings and notices.
    pub task_routes: Vec<String>,
    pub miners_in_a_pass: usize,
    pub passes_between_weights: f64,
    pub asks_newcomers: bool,
    pub paid: Paid,
    /// Whether a newcomer that refuses is at first paid as much as one that works.
    #[serde(default)]
    pub pays_before_scoring: bool,
    /// Whether that one comes to earn less.
    #[serde(default)]
    pub scores_refusals: bool,
    /// Whether it was seen to forget a miner at once when its UID goes to a new hotkey.
    #[serde(default)]
    pub forgets_old_hotkeys: bool,
    /// Whether it gives a little to every UID, whether that serves or not.
    #[serde(default)]
    pub has_a_floor: bool,
    /// Whether it gives anything to a UID that is no miner's, as one that burns does.
    #[serde(default)]
    pub pays_others: bool,
    /// The outputs in which its miner tells of its own time or effort.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<String>,
    /// Each output that its request always held, and where.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub given_away: Vec<(String, String)>,
    /// The calls to the chain that it keeps making.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ChainCall>,
    /// From its start until honest miners are paid.
    pub warm_up: Span,
    /// From a miner's first reply until that shows in the weights.
    pub lag: Span,
}

impl Baseline {
    /// A validator that asks this many in one pass is taken to ask everyone.
    pub const EVERYONE: u16 = 16;

    /// Being paid then shows nothing, so a newcomer has to get ahead of one that refuses.
    pub fn needs_a_refuser(&self) -> bool {
        self.pays_before_scoring && self.scores_refusals && self.paid == Paid::Each && !self.samples()
    }

    pub fn samples(&self) -> bool {
        self.miners_in_a_pass < Baseline::EVERYONE.into()
    }
}

/// Which of many equally good miners it pays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Paid {
    Each,
    Some,
    Nobody,
    /// It could not be watched for long enough.
    #[default]
    Unknown,
}

/// A stretch of a play. Some validators go by their passes and some by the clock, so it has both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub passes: f64,
    #[serde(with = "seconds")]
    pub time: Duration,
}

impl Span {
    pub const fn passes(passes: f64) -> Span {
        Span { passes, time: Duration::ZERO }
    }

    pub fn covers(self, other: Span) -> bool {
        self.passes >= other.passes && self.time >= other.time
    }

    pub fn max(self, other: Span) -> Span {
        Span { passes: self.passes.max(other.passes), time: self.time.max(other.time) }
    }
}

impl Add for Span {
    type Output = Span;

    fn add(self, other: Span) -> Span {
        Span { passes: self.passes + other.passes, time: self.time + other.time }
    }
}

impl Mul<u32> for Span {
    type Output = Span;

    fn mul(self, times: u32) -> Span {
        Span { passes: self.passes * f64::from(times), time: self.time * times }
    }
}
