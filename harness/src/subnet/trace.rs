//! Everything that was observed while a validator played a scenario, in order. The judge needs nothing else, and
//! each finding keeps its own.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::control::Control;
use super::scenario::{ChainCall, FailureMode, is_default};
use crate::model::{Level, Reply, Rule};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// How long the validator was told to wait for a reply.
    #[serde(with = "seconds")]
    pub deadline: Duration,
    /// Of a validator that ran as a program.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditions: Option<Conditions>,
    pub events: Vec<Timed>,
}

/// What was known when the play began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// `None` for the play that measures it.
    pub baseline: Option<Baseline>,
    /// The longest that we wait for any one thing, if the times are real ones.
    #[serde(with = "seconds")]
    pub real_patience: Duration,
    pub is_real_time: bool,
    /// It exited after a long jump of the clock, so it gets only short ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_a_watchdog: bool,
    /// For a slow validator: the clock jumps after each pass, so that the next begins this much later.
    #[serde(default, with = "seconds", skip_serializing_if = "is_default")]
    pub stride: Duration,
    /// The process had played another scenario, whose miners lost their UIDs as this one began.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_reused: bool,
    /// In blocks. Older traces lack it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tempo: u16,
    /// The team says that its subnet takes weights only by commit and reveal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_commits: bool,
    /// If several play at once. The first is the one under test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub validators: Vec<Seat>,
}

/// One of several validators in a play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    /// Copies have the same number.
    pub program: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    /// Since the play began.
    #[serde(with = "seconds")]
    pub at: Duration,
    #[serde(flatten)]
    pub event: Event,
}

/// Rounds count from 0. For an adapter each repeat is a round, and for a program it is a pass within one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Asked(Asked),
    /// A request went to an address that the miner had left.
    Misdirected {
        round: usize,
        uid: u16,
    },
    /// The validator read all 64 MiB of a flood.
    ReadFlood {
        round: usize,
        uid: u16,
    },
    /// It hung up on a flood well before its deadline.
    RefusedFlood {
        round: usize,
    },
    /// It closed its connection to a silent miner.
    HungUp {
        round: usize,
    },
    /// What its processes held. Memory is in bytes.
    Held {
        round: usize,
        descriptors: usize,
        memory: u64,
    },

    /// An adapter's answer, or what became of it.
    Reported {
        reply: Reply,
    },
    /// Its answer to a variation of the scenario that the judge asked for.
    Replayed {
        control: Control,
        reply: Reply,
    },

    /// A program's next round began, with a fresh process if it is the first or a restart.
    RoundBegan,
    /// The clock has just jumped ahead.
    Jumped,
    /// The edge that the round is to last until has been passed.
    Crossed,
    /// It reads the chain a great deal, so only the first read after any other event is kept.
    ReadChain,
    ReadMetagraph,
    /// It asked the chain for something that the mock lacks.
    Unsupported {
        item: String,
    },
    Submitted(Weights),
    /// By one of the other validators, counted as in the conditions.
    OtherSubmitted {
        validator: usize,
        weights: Weights,
    },
    /// Each validator's trust, from 0 to 1, in the epoch after the play.
    Trusted {
        trust: Vec<f64>,
    },
    /// In the calm play: it has made this call to the chain twice since it first asked a miner.
    Called(ChainCall),
    /// Without a call, a connection was turned away, or is still mute.
    ChainFailed {
        how: FailureMode,
        call: Option<String>,
    },
    /// Its log says that two threads used one connection to the chain.
    Collided,
    /// The last of the miners that serve has passed the activity cutoff.
    TurnedInactive,
    /// It is to be killed at the next moment that the coming round names.
    Armed,
    /// It was killed with this file half written.
    Torn {
        file: String,
    },
    /// It printed a traceback.
    Raised(LastWords),
    /// `how` is as in "exited with status 1".
    Exited {
        how: String,
        last_words: LastWords,
    },
    /// We ended the play before the judge had seen enough.
    GaveUp {
        reason: String,
        /// A limit in real time ran out.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_out_of_time: bool,
    },
    /// The last event of a program's trace.
    Closed,
}

/// A request, and what the miner made of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Asked {
    pub round: usize,
    pub uid: u16,
    pub route: String,
    /// How long the sender says that it waits.
    #[serde(with = "seconds")]
    pub deadline: Duration,
    pub given: Given,
    /// The name and the bytes of its longest header line, if that is long.
    #[serde(skip_serializing_if = "is_default")]
    pub long_header: Option<(String, usize)>,
    /// Why a stock axon would not have served it: the id of a rule, and the axon's words.
    #[serde(skip_serializing_if = "is_default")]
    pub unfit: Option<(String, String)>,
    /// The part of the task's secret that it holds.
    #[serde(skip_serializing_if = "is_default")]
    pub leaked: Option<String>,
}

/// What a reply holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Given {
    /// The answer of the user's own miner.
    Honest,
    /// The answer of our model, which may not suit a program's tasks.
    #[default]
    Modelled,
    #[serde(rename = "spoilt")]
    Corrupted,
    /// A corruption found nothing to change.
    Unchanged,
    /// There was no honest answer in time to start from.
    Failed,
}

/// One attempt to set weights.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pub uids: Vec<u16>,
    pub weights: Vec<u16>,
    /// The chain's name for why it did not take them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refusal: Option<String>,
    /// They were committed, and we cannot open the commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unreadable: bool,
}

/// What a program's log says of an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastWords {
    /// The last line of a traceback.
    pub error: Option<String>,
    pub site: Option<String>,
    /// What of ours stood in its way, if that is what the error is about.
    #[serde(skip_serializing_if = "is_default")]
    pub obstacle: Option<String>,
}

/// A rule that a validator broke, and where in the scenario. Only the judge makes one.
#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: &'static Rule,
    /// The rule's level, or lower if the protocol leaves room.
    pub level: Level,
    pub round: Option<usize>,
    pub uid: Option<u16>,
    pub message: String,
    pub likely_cause: Option<String>,
}

impl Violation {
    pub fn new(rule: &'static Rule, message: String) -> Violation {
        Violation { rule, level: rule.level, round: None, uid: None, message, likely_cause: None }
    }

    pub fn at(self, round: usize, uid: u16) -> Violation {
        Violation { round: Some(round), uid: Some(uid), ..self }
    }

    pub fn at_most(self, level: Level) -> Violation {
        Violation { level: self.level.min(level), ..self }
    }

    /// Charges it to a rule that explains it better.
    pub fn blame(self, rule: &'static Rule) -> Violation {
        Violation { rule, level: rule.level, ..self }
    }
}

impl Event {
    /// For any reason but a limit in real time.
    pub fn gave_up(reason: impl Into<String>) -> Event {
        Event::GaveUp { reason: reason.into(), is_out_of_time: false }
    }
}

impl Trace {
    /// Of a play in which nothing was seen but this.
    pub fn of(reply: Reply) -> Trace {
        let mut trace = Trace::default();
        trace.append(Event::Reported { reply });
        trace
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Event> + Clone {
        self.events.iter().map(|timed| &timed.event)
    }

    pub fn end(&self) -> Duration {
        self.events.last().map_or(Duration::ZERO, |last| last.at)
    }

    /// Adds an event that has no time of its own.
    pub fn append(&mut self, event: Event) {
        self.events.push(Timed { at: self.end(), event });
    }

    pub fn reported(&self) -> Option<&Reply> {
        self.iter()
            .rev()
            .find_map(|event| if let Event::Reported { reply } = event { Some(reply) } else { None })
    }

    pub fn replayed(&self, wanted: &Control) -> Option<&Reply> {
        self.iter().rev().find_map(|event| match event {
            Event::Replayed { control, reply } if control == wanted => Some(reply),
            _ => None,
        })
    }

    /// The time, the round and the UID of each request.
    pub fn requests(&self) -> impl Iterator<Item = (Duration, usize, u16)> {
        self.events.iter().filter_map(|timed| match &timed.event {
            Event::Asked(asked) => Some((timed.at, asked.round, asked.uid)),
            _ => None,
        })
    }

    pub fn last_round_asked(&self) -> Option<usize> {
        self.requests().map(|(_, round, _)| round).max()
    }
}

/// Stores a duration as a number of seconds.
pub mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(duration.as_secs_f64())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}
