//! Scores that are worked out well and filed under the wrong miners.

use std::collections::BTreeMap;

use super::{Controls, TraceJudge};
use crate::bittensor::rules;
use crate::model::compare::close;
use crate::model::{Expectation, Level};
use crate::subnet::control::Control;
use crate::subnet::reply::Ruling;
use crate::subnet::scenario::Scores;
use crate::subnet::trace::Violation;

impl TraceJudge<'_> {
    pub(super) fn misfiled(
        &self,
        scores: &Scores,
        violations: &[Violation],
        controls: &Controls,
    ) -> Option<Violation> {
        violations.iter().find(|it| it.level > Level::Open)?;
        let rounds = || self.scenario.played().map(|(at, _)| at).zip(scores).enumerate();
        let moved = rounds().find_map(|(round, (at, given))| Some((round, self.moved_score(at, given)?)));
        let (round, (holder, cause)) = moved.or_else(|| {
            let odd = rounds().find_map(|(round, (at, given))| Some((round, self.odd_holder(at, given)?)));
            let (round, holder) = odd.or_else(|| dependent_holder(scores, violations))?;
            // The formula may be the team's own, but no formula gives a refusal what it gave an answer.
            let control = controls.answer(Control::Refusing([holder].into()))?;
            close(*control.scores.get(round)?.get(&holder)?, scores[round][&holder]).then(|| {
                (round, (holder, "it got the score of another UID, and gets it even if it refuses".into()))
            })
        })?;
        let message = format!(
            "in round {}, UID {holder} scores {:?}, which its own reply did not earn",
            round + 1,
            scores[round][&holder]
        );
        Some(Violation {
            likely_cause: Some(cause),
            ..Violation::new(rules::OWN_SCORE, message).at(round, holder)
        })
    }

    /// If a round's scores are those that are due, on other UIDs: one of those UIDs, and whose score it has.
    fn moved_score(&self, at: usize, given: &BTreeMap<u16, f64>) -> Option<(u16, String)> {
        let copies = self.copies(at);
        let due = self.miners(at).filter_map(|(miner, ruling)| {
            Some((
                miner.uid,
                ruling.score().filter(|&due| due > 0.0)?,
                is_owed(ruling) && !copies.contains(&miner.uid),
            ))
        });
        let (right, mut lost): (Vec<_>, Vec<_>) =
            due.partition(|(uid, due, _)| given.get(uid).is_some_and(|&given| close(given, *due)));
        lost.sort_by_key(|&(.., is_owed)| !is_owed);
        let mut moved = Vec::new();
        for (&holder, &score) in
            given.iter().filter(|(uid, score)| **score != 0.0 && right.iter().all(|it| it.0 != **uid))
        {
            moved.push((holder, lost.remove(lost.iter().position(|it| close(it.1, score))?)));
        }
        // A reply that may be discarded can match by chance one that was wrongly admitted.
        let is_sure = |holder: &u16| {
            self.miners(at).all(|(it, ruling)| {
                it.uid != *holder || ruling.assessment.score.is_none_or(|own| !close(own, given[holder]))
            })
        };
        let (holder, (earner, ..)) = moved
            .into_iter()
            .find(|(holder, (.., is_owed))| (*is_owed || right.is_empty()) && is_sure(holder))?;
        lost.iter()
            .all(|&(.., is_owed)| !is_owed)
            .then(|| (holder, format!("it got the score of UID {earner}")))
    }

    /// A miner that need not have been scored and has earned, while one that had to be has nothing.
    fn odd_holder(&self, at: usize, given: &BTreeMap<u16, f64>) -> Option<u16> {
        let (copies, has_earned) = (self.copies(at), |uid| given.get(&uid).is_some_and(|&score| score > 0.0));
        self.miners(at).find(|(it, ruling)| {
            is_owed(ruling) && ruling.score() > Some(0.0) && !copies.contains(&it.uid) && !has_earned(it.uid)
        })?;
        let holders = self.miners(at).filter(|(it, ruling)| !is_owed(ruling) && has_earned(it.uid));
        holders.min_by_key(|(_, ruling)| ruling.score().is_some()).map(|(miner, _)| miner.uid)
    }
}

/// A miner whose score depends on the others or, if it has earned nothing, the best of its round.
fn dependent_holder(scores: &Scores, violations: &[Violation]) -> Option<(usize, u16)> {
    let dependent = violations.iter().find(|it| it.rule == rules::INDEPENDENT)?;
    let (round, uid) = dependent.round.zip(dependent.uid)?;
    let earners = || scores[round].iter().filter(|(_, score)| **score > 0.0);
    let (holder, _) =
        earners().find(|it| *it.0 == uid).or_else(|| earners().max_by(|a, b| a.1.total_cmp(b.1)))?;
    Some((round, *holder))
}

fn is_owed(ruling: &Ruling) -> bool {
    matches!(ruling.assessment.audit.expectation(), Expectation::Accept(_))
}
