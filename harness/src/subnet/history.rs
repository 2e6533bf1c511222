//! What a validator remembers of each miner from round to round, and the usual ways of getting that wrong.

use std::collections::HashMap;

use crate::bittensor::rules;
use crate::model::Rule;

/// One miner in one round.
#[derive(Clone)]
pub struct Entry {
    pub uid: u16,
    pub hotkey: String,
    pub address: String,
    /// The number of blocks since it registered.
    pub age: i64,
    pub score: Option<f64>,
}

pub struct ScoredRound {
    /// In the order in which they were listed.
    pub miners: Vec<Entry>,
    pub has_new_task: bool,
}

/// One UID's scores since its hotkey last changed.
#[derive(Clone, Default, PartialEq)]
pub struct History {
    pub uid: u16,
    /// Each with the miner's age when it was earned.
    pub scores: Vec<(f64, i64)>,
    /// The miner's age and its score in the last round.
    pub age: i64,
    pub in_last_round: Option<f64>,
}

/// A way of remembering. Each after the first departs from it in one respect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Right,
    FollowsHotkeys,
    ForgetsOnReturn,
    Inherits,
    ForgetsOnMove,
    ForgetsOnMiss,
    ForgetsOnResize,
    ForgetsOnAnyChange,
    ForgetsOnNewTask,
    DropsZeros,
    ByListPosition,
    ByRankOfUid,
    ShiftsPastDiscarded,
}

impl Memory {
    /// Nothing settles whether a miner that left and came back is the same miner.
    pub const PERMITTED: [Memory; 3] = [Memory::Right, Memory::FollowsHotkeys, Memory::ForgetsOnReturn];

    /// Each with the rule that it breaks, and what it does to a miner.
    pub fn mistakes() -> [(Memory, &'static Rule, &'static str); 10] {
        use Memory::*;
        let (forgotten, misplaced) = (rules::KEEPS_HISTORY, rules::OWN_HISTORY);
        [
            (Inherits, rules::FRESH_START, "inherits the scores of the hotkey that had its UID before"),
            (ForgetsOnMove, forgotten, "loses its scores when it moves to another address"),
            (ForgetsOnMiss, forgotten, "loses its scores when it misses a round"),
            (DropsZeros, forgotten, "scores exactly zero, and that is left out of its history"),
            (ForgetsOnResize, forgotten, "loses its scores when the number of miners changes"),
            (
                ForgetsOnAnyChange,
                forgotten,
                "loses its scores when any miner joins, leaves, moves or is replaced",
            ),
            (ForgetsOnNewTask, forgotten, "loses its scores when the task changes"),
            (ByListPosition, misplaced, "gets the scores of whoever had its place in the list of miners"),
            (ByRankOfUid, misplaced, "gets another's scores when a lower UID joins or leaves"),
            (
                ShiftsPastDiscarded,
                misplaced,
                "gets another's score when an earlier miner's reply is discarded",
            ),
        ]
    }

    /// The histories of the last round's miners, by ascending UID.
    pub fn histories(self, rounds: &[ScoredRound]) -> Vec<History> {
        let mut store = Store { memory: self, records: HashMap::new() };
        (0..rounds.len()).for_each(|number| store.enter(rounds, number));
        rounds.last().map(|last| store.histories(last)).unwrap_or_default()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Number(usize),
    Hotkey(&'a str),
}

struct Record<'a> {
    last_seen: (usize, &'a Entry),
    scores: Vec<(f64, i64)>,
}

struct Store<'a> {
    memory: Memory,
    records: HashMap<Key<'a>, Record<'a>>,
}

impl<'a> Store<'a> {
    fn key(&self, round: &'a ScoredRound, position: usize) -> Key<'a> {
        let miner = &round.miners[position];
        match self.memory {
            Memory::FollowsHotkeys => Key::Hotkey(&miner.hotkey),
            Memory::ByListPosition => Key::Number(position),
            Memory::ByRankOfUid => Key::Number(round.miners.iter().filter(|it| it.uid < miner.uid).count()),
            _ => Key::Number(miner.uid.into()),
        }
    }

    fn forgets_everyone(&self, before: &ScoredRound, round: &ScoredRound) -> bool {
        let metagraph = |round: &ScoredRound| {
            let mut all: Vec<_> =
                round.miners.iter().map(|it| (it.uid, it.hotkey.clone(), it.address.clone())).collect();
            all.sort();
            all
        };
        match self.memory {
            Memory::ForgetsOnResize => before.miners.len() != round.miners.len(),
            Memory::ForgetsOnAnyChange => metagraph(before) != metagraph(round),
            Memory::ForgetsOnNewTask => round.has_new_task,
            _ => false,
        }
    }

    fn enter(&mut self, rounds: &'a [ScoredRound], number: usize) {
        let (round, memory) = (&rounds[number], self.memory);
        if number > 0 && self.forgets_everyone(&rounds[number - 1], round) {
            self.records.clear();
        }
        let mut given = round.miners.iter().filter_map(|miner| miner.score);
        for (position, miner) in round.miners.iter().enumerate() {
            let fresh = Record { last_seen: (number, miner), scores: Vec::new() };
            let record = self.records.entry(self.key(round, position)).or_insert(fresh);
            let (last_round, old) = std::mem::replace(&mut record.last_seen, (number, miner));
            let has_new_hotkey = old.uid == miner.uid && old.hotkey != miner.hotkey;
            let forgets = match memory {
                Memory::Inherits => false,
                Memory::ForgetsOnMove => has_new_hotkey || old.address != miner.address,
                Memory::ForgetsOnMiss => has_new_hotkey || miner.score.is_none(),
                Memory::ForgetsOnReturn => has_new_hotkey || last_round + 1 < number,
                _ => has_new_hotkey,
            };
            if forgets {
                record.scores.clear();
            }
            let stored = match memory {
                Memory::DropsZeros => miner.score.filter(|&score| score != 0.0),
                Memory::ShiftsPastDiscarded => given.next(),
                _ => miner.score,
            };
            record.scores.extend(stored.map(|score| (score, miner.age)));
        }
    }

    fn histories(&self, round: &'a ScoredRound) -> Vec<History> {
        let history = |(position, miner): (usize, &Entry)| History {
            uid: miner.uid,
            scores: self.records[&self.key(round, position)].scores.clone(),
            age: miner.age,
            in_last_round: miner.score,
        };
        let mut histories: Vec<_> = round.miners.iter().enumerate().map(history).collect();
        histories.sort_by_key(|history| history.uid);
        histories
    }
}

impl ScoredRound {
    /// As a validator sees it that gives zero to whoever it discards.
    pub fn with_zero_for_a_miss(&self) -> ScoredRound {
        let miners =
            self.miners.iter().map(|miner| Entry { score: miner.score.or(Some(0.0)), ..miner.clone() });
        ScoredRound { miners: miners.collect(), has_new_task: self.has_new_task }
    }
}
