//! One play that the planner asks for, and which plays share a process.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::calls::EachCall;
use super::{Survey, likely};
use crate::judge::Cause;
use crate::subnet::scenario::{MinerSpec, Scenario, layout};

const GROUPS_IN_A_PLAY: usize = 6;

/// A scenario to play.
pub struct Job {
    /// No other has the same.
    pub id: usize,
    pub scenario: Scenario,
    /// Whether a process that has played other scenarios will do.
    pub may_follow: bool,
    pub(super) purpose: Purpose,
}

pub(super) enum Purpose {
    /// By the position of its case.
    Whole(usize),
    /// The same, for a case in which the chain fails at each call in turn.
    Calls(usize, EachCall),
    /// A group for each round but the first.
    Batch(Vec<Vec<Trial>>),
    Confirm(Cause),
}

/// One hostile miner of a case.
#[derive(Clone)]
pub(super) struct Trial {
    pub case: usize,
    pub miner: MinerSpec,
    pub tries: usize,
}

impl Job {
    pub(super) fn new(scenario: Scenario, purpose: Purpose) -> Job {
        static JOBS: AtomicUsize = AtomicUsize::new(0);
        Job { id: JOBS.fetch_add(1, Ordering::Relaxed), scenario, may_follow: false, purpose }
    }

    /// The positions of the cases that it plays.
    pub fn cases(&self) -> Vec<usize> {
        match &self.purpose {
            Purpose::Whole(case) | Purpose::Calls(case, _) => vec![*case],
            Purpose::Batch(groups) => groups.iter().flatten().map(|trial| trial.case).collect(),
            Purpose::Confirm(_) => Vec::new(),
        }
    }

    /// Whether its result stands, so that it is to be played with every care.
    pub fn is_confirmation(&self) -> bool {
        matches!(self.purpose, Purpose::Confirm(_))
    }
}

/// Deals out the positions of a wave's jobs. A row is for one process, for as long as that stays sound.
pub fn rows(wave: &[&Job], copies: usize) -> Vec<Vec<usize>> {
    let (mut following, alone): (Vec<usize>, Vec<usize>) =
        (0..wave.len()).partition(|&at| wave[at].may_follow);
    following.sort_by_key(|&at| !layout::can_be_followed(&wave[at].scenario));
    let row = |first: usize| following[first..].iter().copied().step_by(copies).collect();
    (0..copies.min(following.len())).map(row).chain(alone.into_iter().map(|at| vec![at])).collect()
}

pub(super) fn miners(groups: &[Vec<Trial>]) -> Vec<Vec<MinerSpec>> {
    groups.iter().map(|group| group.iter().map(|trial| trial.miner.clone()).collect()).collect()
}

/// Single miners come first, and more of them share a play.
pub(super) fn batches(survey: &Survey, groups: Vec<Vec<Trial>>) -> Vec<Job> {
    let (alone, together): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.len() == 1);
    let plays = alone.chunks(survey.slots().max(GROUPS_IN_A_PLAY)).chain(together.chunks(GROUPS_IN_A_PLAY));
    plays.map(|groups| batch(survey, groups)).collect()
}

pub(super) fn batch(survey: &Survey, groups: &[Vec<Trial>]) -> Job {
    let mut scenario = survey.seated(&miners(groups));
    for (round, group) in scenario.rounds.iter_mut().skip(1).zip(groups) {
        if matches!(&group[..], [only] if likely::is_a_likely_culprit(&only.miner)) {
            round.repeat = likely::PASSES;
        }
    }
    Job::new(scenario, Purpose::Batch(groups.into()))
}
