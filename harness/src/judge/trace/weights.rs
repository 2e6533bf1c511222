//! A validator's weights. They are held to its own scores, so that one wrong score is one fault.

use std::collections::BTreeMap;

use super::answer::RoundAnswer;
use super::scores::ZERO_AS_NO_SCORE;
use super::{Controls, TraceJudge};
use crate::bittensor::rules;
use crate::bittensor::weights::is_settable;
use crate::model::Level;
use crate::model::compare::close;
use crate::subnet::changes::{self, Change};
use crate::subnet::control::Control;
use crate::subnet::history::{Memory, ScoredRound};
use crate::subnet::trace::Violation;

/// Two shares of the weight that are closer than this may differ by rounding alone.
const NOTICEABLE: f64 = 1e-3;
/// Where a subnet burns its emission, by convention.
const BURN_UID: u16 = 0;

impl TraceJudge<'_> {
    /// The key of the answer that is at fault, and how.
    pub(super) fn review_weights(
        &self,
        answer: &RoundAnswer,
        controls: &Controls,
    ) -> (&'static str, Vec<Violation>) {
        let rounds = self.scenario.scored(&answer.scores);
        let (histories, weights) = (Memory::Right.histories(&rounds), &answer.weights);
        let malformed = |key, message| (key, vec![Violation::new(rules::WEIGHTS, message)]);
        if !answer.uids.iter().copied().eq(histories.iter().map(|history| f64::from(history.uid))) {
            return malformed("uids", "$.uids are not those of the last round, ascending".into());
        } else if weights.len() != histories.len() {
            return malformed("weights", format!("{} weights for {} miners", weights.len(), histories.len()));
        } else if let Some(at) = weights.iter().position(|&weight| !is_settable(weight)) {
            return malformed(
                "weights",
                format!("the weight of UID {} is {:?}", histories[at].uid, weights[at]),
            );
        }
        let mut violations = (self.subnet.review_weights)(&rounds, weights);
        let is_ours =
            (self.subnet.weights)(&histories).iter().zip(weights).all(|(ours, given)| close(*ours, *given));
        if !is_ours && violations.iter().all(|violation| violation.level < Level::Must) {
            // Where no formula is published, nothing says what a validator is to remember.
            let level = if self.subnet.has_own_formula { Level::Should } else { Level::Must };
            let remembered =
                self.effect_of_changes(answer, controls).map(|violation| violation.at_most(level));
            violations.splice(..0, remembered);
            if self.subnet.has_own_formula {
                violations
                    .extend(self.effect_of_order(answer, controls).or_else(|| outweighed(&rounds, answer)));
            }
        }
        ("weights", violations)
    }

    /// Plays the scenario without each kind of change to the metagraph, and sees whether the weights move.
    fn effect_of_changes(&self, answer: &RoundAnswer, controls: &Controls) -> Option<Violation> {
        let (shares, changes) = (answer.shares(), changes::all(self.scenario));
        let last_of = |kind: Change| {
            let of_kind = changes.iter().filter(move |change| change.2 == kind);
            of_kind.map(|&(round, uid, _)| (uid, round)).collect::<BTreeMap<u16, usize>>()
        };
        let has_earned = |uid: u16, since: usize| {
            answer.scores[since..].iter().any(|round| round.get(&uid).is_some_and(|&score| score != 0.0))
        };
        let replaced = last_of(Change::NewHotkey);
        for (&uid, &round) in &replaced {
            // A formula of one's own may weigh a score against the others', which the control changes.
            let Some(&share) =
                shares.get(&uid).filter(|_| !self.subnet.has_own_formula || !has_earned(uid, round))
            else {
                continue;
            };
            let control = controls.answer(Control::IdlePredecessors)?;
            let without = control.shares().get(&uid).copied()?;
            let is_comparable = !has_lost_scores(answer, &control, |uid| replaced.contains_key(&uid))
                && (self.subnet.has_own_formula || has_same_scores(answer, &control));
            if is_comparable && (share - without).abs() > 10.0 * NOTICEABLE {
                let message = format!(
                    "UID {uid} goes to a new hotkey in round {}, and ends with {share:.4} of the weight; had the old \
                     hotkey earned nothing, it would have {without:.4}",
                    round + 1
                );
                return Some(Violation::new(rules::FRESH_START, message).at(round, uid));
            }
        }
        for (uid, round) in last_of(Change::Moves).into_iter().filter(|(uid, _)| shares.contains_key(uid)) {
            let control = controls.answer(Control::Unmoved)?;
            let (share, without) = (shares[&uid], control.shares().get(&uid).copied()?);
            if is_alike(answer, &control) && (share - without).abs() > NOTICEABLE {
                let message = format!(
                    "UID {uid} moves to another address in round {}, and ends with {share:.4} of the weight; had it \
                     stayed, it would have {without:.4}",
                    round + 1
                );
                return Some(Violation::new(rules::KEEPS_HISTORY, message).at(round, uid));
            }
        }
        let (uid, round) = last_of(Change::Leaves).into_iter().find(|(uid, _)| !shares.contains_key(uid))?;
        let is_flat = |shares: BTreeMap<u16, f64>| {
            shares.values().all(|share| shares.values().all(|other| (share - other).abs() < NOTICEABLE))
        };
        let message = format!(
            "after UID {uid} leaves in round {}, every miner has the same weight, whatever it scored",
            round + 1
        );
        let control = is_flat(shares.clone()).then(|| controls.answer(Control::WithoutLeavers))??;
        (!is_flat(control.shares()) && !has_lost_scores(answer, &control, |uid| !shares.contains_key(&uid)))
            .then(|| Violation::new(rules::KEEPS_HISTORY, message).at(round, uid))
    }

    fn effect_of_order(&self, answer: &RoundAnswer, controls: &Controls) -> Option<Violation> {
        // Somebody has to break a tie.
        let mut last: Vec<f64> =
            answer.scores.last()?.values().copied().filter(|&score| score > 0.0).collect();
        last.sort_by(f64::total_cmp);
        if last.is_empty() || last.windows(2).any(|pair| close(pair[0], pair[1])) {
            return None;
        }
        let control = controls.answer(Control::Reversed).filter(|control| is_alike(answer, control))?;
        let (reversed, round) = (control.shares(), answer.scores.len() - 1);
        answer.shares().into_iter().find_map(|(uid, share)| {
            let other = reversed.get(&uid).filter(|&other| (share - other).abs() > NOTICEABLE)?;
            let message = format!(
                "UID {uid} has {share:.4} of the weight, but {other:.4} when the miners are listed in reverse"
            );
            let has_earned = answer.scores[round].get(&uid).is_some_and(|&score| score > 0.0);
            has_earned.then(|| Violation::new(rules::OWN_HISTORY, message).at(round, uid))
        })
    }
}

/// Whether the control lacks a score of a miner that it did not change. On a busy machine a reply can come too
/// late in one play, and then the weights differ for that reason.
fn has_lost_scores(answer: &RoundAnswer, control: &RoundAnswer, is_changed: impl Fn(u16) -> bool) -> bool {
    answer.scores.iter().zip(&control.scores).any(|(ours, theirs)| {
        let is_lost = |uid| theirs.get(uid).is_none_or(|&score| score == 0.0);
        ours.iter().any(|(uid, &score)| score != 0.0 && !is_changed(*uid) && is_lost(uid))
    })
}

fn is_alike(answer: &RoundAnswer, control: &RoundAnswer) -> bool {
    has_same_scores(answer, control) && !has_lost_scores(answer, control, |_| false)
}

/// Whether every score of the control was given in the first play too.
fn has_same_scores(answer: &RoundAnswer, control: &RoundAnswer) -> bool {
    let rounds = answer.scores.iter().zip(&control.scores);
    rounds.into_iter().all(|(ours, theirs)| {
        theirs.iter().all(|(uid, score)| close(ours.get(uid).copied().unwrap_or(0.0), *score))
    })
}

/// A miner with less weight than another that has been there as long, and never scored more than it.
fn outweighed(rounds: &[ScoredRound], answer: &RoundAnswer) -> Option<Violation> {
    let shares = answer.shares();
    let record = |uid: u16| -> Vec<Option<f64>> {
        let hotkey =
            |round: &ScoredRound| round.miners.iter().find(|it| it.uid == uid).map(|it| it.hotkey.clone());
        let own = rounds.last().and_then(hotkey);
        let score = |(round, scores): (&ScoredRound, &BTreeMap<u16, f64>)| {
            (hotkey(round) == own).then(|| scores.get(&uid).copied().unwrap_or(0.0))
        };
        rounds.iter().zip(&answer.scores).map(score).collect()
    };
    let records: Vec<_> = shares.iter().map(|(&uid, &share)| (uid, share, record(uid))).collect();
    records.iter().find_map(|(uid, share, ours)| {
        let (other, more, theirs) = records.iter().find(|(other, more, theirs)| {
            let never_better = ours
                .iter()
                .zip(theirs)
                .all(|(ours, theirs)| ours.is_some() == theirs.is_some() && ours >= theirs);
            *other != BURN_UID && *more > share + NOTICEABLE && ours != theirs && never_better
        })?;
        let message = format!(
            "UID {uid} has {share:.4} of the weight, and UID {other}, which never scored more, has {more:.4}"
        );
        let has_a_zero = answer.scores.iter().any(|round| round.get(other) == Some(&0.0));
        let is_for_zeros = has_a_zero && mean_without_zeros(theirs) > mean_without_zeros(ours);
        Some(Violation {
            likely_cause: is_for_zeros.then(|| ZERO_AS_NO_SCORE.into()),
            ..Violation::new(rules::WEIGHTS_FOLLOW_SCORES, message).at(rounds.len() - 1, *uid)
        })
    })
}

fn mean_without_zeros(record: &[Option<f64>]) -> f64 {
    let scores = record.iter().flatten().filter(|&&score| score != 0.0);
    scores.clone().sum::<f64>() / scores.count().max(1) as f64
}
