//! A reply that changes what the other miners of its round are judged by.

use std::collections::{BTreeMap, BTreeSet};

use super::{Controls, TraceJudge};
use crate::bittensor::rules;
use crate::model::Level;
use crate::model::compare::close;
use crate::subnet::behaviour::HONEST;
use crate::subnet::control::Control;
use crate::subnet::reply::Ruling;
use crate::subnet::scenario::{MinerSpec, Scores};
use crate::subnet::trace::Violation;

impl TraceJudge<'_> {
    /// Whether a score that is wrong or missing comes right once other miners only refuse. If so, it is no reading
    /// of the formula, however loosely that binds.
    pub(super) fn harm_by_others(
        &self,
        scores: &Scores,
        violations: &[Violation],
        controls: &Controls,
    ) -> Option<Violation> {
        let is_right =
            |given: Option<f64>, due| given.is_some_and(|it| self.subnet.has_own_formula || close(it, due));
        let wrong = violations.iter().filter(|it| it.level > Level::Open).filter_map(|it| {
            let (round, uid) = it.round.zip(it.uid)?;
            let due = self.ruling(round, uid).filter(|ruling| ruling.rewritten.is_none())?.score()?;
            let given = scores[round].get(&uid).copied();
            (!is_right(given, due)).then_some((it, round, uid, given, due))
        });
        let (wrong, round, uid, given, due) = wrong.rev().max_by_key(|(it, ..)| it.level)?;
        let is_broken = wrong.level == Level::Must;
        if wrong.likely_cause.is_some() || !(is_broken || self.gets_a_score_right(scores)) {
            return None;
        }
        let is_suspect = |ruling: &Ruling| match given {
            None => ruling.rewritten.is_some() && ruling.score().is_some(),
            // A team may pay less for an answer that is like another's.
            Some(given) => is_broken || given > due || ruling.rewritten.is_some() || ruling.score().is_none(),
        };
        let (at, _) = self.scenario.played().nth(round)?;
        let suspects: Vec<_> =
            self.miners(at).filter(|(it, ruling)| it.uid != uid && is_suspect(ruling)).collect();
        let uids: BTreeSet<u16> = suspects.iter().map(|(miner, _)| miner.uid).collect();
        if uids.is_empty() {
            return None;
        }
        let alone = *controls.answer(Control::Refusing(uids))?.scores.get(round)?.get(&uid)?;
        let given = given.map_or("has no score".into(), |given| format!("scores {given:?}"));
        let message = format!(
            "in round {}, UID {uid} {given}, and scores {alone:?} when other miners only refuse",
            round + 1
        );
        let odd: Vec<_> = suspects.iter().copied().filter(|(it, _)| it.conduct() != HONEST.name).collect();
        is_right(Some(alone), due).then(|| Violation {
            likely_cause: sole_cause(&suspects).or_else(|| sole_cause(&odd)),
            ..Violation::new(rules::INDEPENDENT, message).at(round, uid)
        })
    }

    /// The cause of a score that depends on others, if just one other reply of its round rewrites the task.
    pub(super) fn rewriter_beside(&self, wrong: &Violation) -> Option<String> {
        let (at, _) = self.scenario.played().nth(wrong.round?)?;
        let others =
            self.miners(at).filter(|(it, ruling)| Some(it.uid) != wrong.uid && ruling.rewritten.is_some());
        sole_cause(&others.collect::<Vec<_>>())
    }

    /// Whether the validator is known to use our formula.
    pub(super) fn gets_a_score_right(&self, scores: &Scores) -> bool {
        let has_one = |((at, _), given): ((usize, i64), &BTreeMap<u16, f64>)| {
            self.miners(at).any(|(miner, ruling)| {
                given
                    .get(&miner.uid)
                    .zip(ruling.score())
                    .is_some_and(|(&given, due)| given > 0.0 && close(given, due))
            })
        };
        self.scenario.played().zip(scores).any(has_one)
    }
}

fn sole_cause(suspects: &[(&MinerSpec, &Ruling)]) -> Option<String> {
    let [(miner, ruling)] = suspects else { return None };
    let how = ruling.rewritten.as_ref().map(|key| format!(" rewrites {key}, and")).unwrap_or_default();
    Some(format!("the reply of UID {}{how} changes what others are judged by", miner.uid))
}
