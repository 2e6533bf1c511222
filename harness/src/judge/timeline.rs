//! A trace as a finding keeps it: who did what in each round, what it earned, and where the rule broke.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::program::{Play, review};
use super::trace::{RoundAnswer, TraceJudge};
use crate::model::Rule;
use crate::subnet::scenario::{Round, Scenario, Scores};
use crate::subnet::trace::Trace;
use crate::subnet::{Subnet, changes};

/// Of rounds times miners. A larger scenario is not drawn.
const MAX_CELLS: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub rounds: Vec<TimelineRound>,
    /// Each UID's share of the last weights, if any were set.
    pub weights: BTreeMap<u16, f64>,
    /// Where the rule broke, as far as that is known. Rounds count from 0.
    pub broke_in_round: Option<usize>,
    pub broke_at_uid: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimelineRound {
    pub block: i64,
    pub miners: Vec<TimelineMiner>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimelineMiner {
    pub uid: u16,
    pub behaviour: String,
    /// What happened to it in the metagraph before this round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
    pub asked: bool,
    /// Absent if it was discarded, or if no score was seen. A program shows none, so this is its share of the weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

impl Timeline {
    /// An adapter's play, marked where it broke `rule`.
    pub fn of_rounds(subnet: &Subnet, scenario: &Scenario, trace: &Trace, rule: &Rule) -> Option<Timeline> {
        let answer = trace.reported().and_then(RoundAnswer::of);
        let rounds = scenario.played().map(|(at, block)| (&scenario.rounds[at], block)).collect();
        let mut timeline =
            Timeline::new(rounds, trace, answer.as_ref().map_or(&Vec::new(), |it| &it.scores))?;
        timeline.weights = answer.as_ref().map(RoundAnswer::shares).unwrap_or_default();
        timeline.weights.retain(|_, share| share.is_finite());
        (timeline.broke_in_round, timeline.broke_at_uid) =
            TraceJudge::new(subnet, scenario).place_of(trace, rule);
        Some(timeline)
    }

    pub fn of_a_program(scenario: &Scenario, trace: &Trace, rule: &Rule) -> Option<Timeline> {
        let play = Play::of(scenario, trace);
        let last_shares = play.seen.iter().map(|seen| {
            let last = seen.submissions.iter().rfind(|it| !it.weights.is_empty());
            last.iter().flat_map(|it| it.weights.keys().map(|&uid| (uid, it.share(uid)))).collect()
        });
        let shares: Scores = last_shares.collect();
        let mut timeline =
            Timeline::new(play.rounds().map(|round| (round.spec, 0)).collect(), trace, &shares)?;
        timeline.weights = shares.into_iter().rfind(|it| !it.is_empty()).unwrap_or_default();
        if let Some(shown) = review(&play).faults.iter().find(|shown| shown.fault.rule == rule) {
            let hostile: Vec<_> =
                scenario.rounds[shown.round].miners.iter().filter(|it| !it.is_honest()).collect();
            timeline.broke_in_round = Some(shown.round);
            timeline.broke_at_uid =
                shown.uid.or(hostile.first().filter(|_| hostile.len() == 1).map(|it| it.uid));
        }
        Some(timeline)
    }

    fn new(rounds: Vec<(&Round, i64)>, trace: &Trace, scores: &Scores) -> Option<Timeline> {
        if rounds.iter().map(|(round, _)| round.miners.len()).sum::<usize>() > MAX_CELLS {
            return None;
        }
        let asked: HashSet<_> = trace.requests().map(|(_, round, uid)| (round, uid)).collect();
        let drawn = rounds.iter().enumerate().map(|(number, (round, block))| {
            let changes =
                number.checked_sub(1).map(|before| changes::between(&rounds[before].0.miners, &round.miners));
            let miners = round.miners.iter().map(|miner| TimelineMiner {
                uid: miner.uid,
                behaviour: miner.conduct(),
                change: changes.iter().flatten().find(|it| it.0 == miner.uid).map(|it| it.1.to_string()),
                asked: asked.contains(&(number, miner.uid)),
                score: scores
                    .get(number)
                    .and_then(|it| it.get(&miner.uid).copied())
                    .filter(|score| score.is_finite()),
            });
            TimelineRound { block: *block, miners: miners.collect() }
        });
        Some(Timeline { rounds: drawn.collect(), ..Timeline::default() })
    }
}
