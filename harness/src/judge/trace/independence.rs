//! Scores by a formula that we do not know. They may depend on the task, the reply and how long the miner took
//! to give it, and on nothing else.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::answer::RoundAnswer;
use super::{Controls, TraceJudge};
use crate::bittensor::rules;
use crate::model::compare::close;
use crate::model::{Expectation, Reply, general};
use crate::subnet::control::{Control, PROMPT_ROUNDS};
use crate::subnet::reply::Ruling;
use crate::subnet::scenario::{MinerSpec, Scores};
use crate::subnet::trace::Violation;

/// How much more than its twin a reply that rewrites the task may score, where measured time counts.
const TIMING_NOISE: f64 = 1.25;

/// One reply with its score. `at` is the position of its round in the scenario's list.
#[derive(Clone, Copy)]
struct Sample<'a> {
    round: usize,
    at: usize,
    miner: &'a MinerSpec,
    ruling: &'a Ruling,
    score: f64,
}

/// Whether the reply to [`Control::ResponseTime`] shows that a slower answer scores less.
pub fn scores_response_time(reply: &Reply) -> bool {
    let Some(answer) = RoundAnswer::of(reply) else { return false };
    let scores: Vec<f64> = answer.scores.iter().map(|round| round.get(&1).copied().unwrap_or(0.0)).collect();
    let Some((prompt, delayed)) = scores.split_at_checked(PROMPT_ROUNDS.into()) else { return false };
    // On a busy machine some of the prompt answers are slow too.
    let best_delayed = delayed.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    2 * prompt.iter().filter(|&&score| score > best_delayed).count() >= prompt.len()
}

impl TraceJudge<'_> {
    pub(super) fn review_independence(&self, scores: &Scores, controls: &Controls) -> Option<Violation> {
        let twins = self.twins(scores);
        let difference =
            self.differing_twins(&twins, scores).or_else(|| self.differing_control(scores, controls));
        let gain = |factor| twins.iter().find_map(|alike| gain_by_rewriting(alike, factor));
        if difference.is_none() && gain(1.0).is_none() {
            return None;
        } else if scores_response_time(controls.reply(Control::ResponseTime)?) {
            return twins.iter().find_map(|alike| self.own_delay(alike)).or_else(|| gain(TIMING_NOISE));
        }
        let Some(difference) = difference else { return gain(1.0) };
        let again = controls.answer(Control::Repeated)?;
        Some(match self.first_difference(scores, &again.scores, &BTreeSet::new()) {
            Some((round, uid, words)) => {
                Violation::new(general::STABLE, format!("{words} when the scenario is played again"))
                    .at(round, uid)
            }
            None => Violation {
                likely_cause: difference.likely_cause.clone().or_else(|| self.rewriter_beside(&difference)),
                ..difference
            },
        })
    }

    /// The replies that are due a score, grouped so that those of a group are the same answer to the same task.
    fn twins(&self, scores: &Scores) -> Vec<Vec<Sample<'_>>> {
        let mut groups: BTreeMap<(String, &[u8]), Vec<Sample>> = BTreeMap::new();
        for (round, ((at, _), given)) in self.scenario.played().zip(scores).enumerate() {
            let task = self.scenario.rounds[at].task.to_string();
            for (miner, ruling) in self.miners(at).filter(|(_, ruling)| ruling.score().is_some()) {
                let sample = given.get(&miner.uid).map(|&score| Sample { round, at, miner, ruling, score });
                groups.entry((task.clone(), &ruling.outputs)).or_default().extend(sample);
            }
        }
        groups.into_values().collect()
    }

    fn differing_twins(&self, twins: &[Vec<Sample>], scores: &Scores) -> Option<Violation> {
        let copies: Vec<_> = (0..self.rulings.len()).map(|at| self.copies(at)).collect();
        // A formula of one's own may charge for an envelope that need not be taken at all.
        let is_plain = |it: &&Sample| {
            !copies[it.at].contains(&it.miner.uid)
                && it.ruling.assessment.audit.notes.iter().all(|note| note.rule != rules::ROUND_CHOICES)
        };
        twins.iter().find_map(|alike| {
            let mut firsts: HashMap<(u16, &str, &str), &Sample> = HashMap::new();
            alike.iter().filter(is_plain).find_map(|it| {
                let first = firsts.entry((it.miner.uid, &it.miner.hotkey, &it.miner.behaviour)).or_insert(it);
                let message = format!(
                    "in round {}, UID {} scores {:?}, where the same answer scored {:?} in round {}",
                    it.round + 1,
                    it.miner.uid,
                    it.score,
                    first.score,
                    first.round + 1
                );
                let is_kept = first.score == 0.0
                    && scores[..it.round].last().and_then(|before| before.get(&it.miner.uid))
                        == Some(&it.score);
                (!close(it.score, first.score)).then(|| Violation {
                    likely_cause: is_kept
                        .then(|| "a score of exactly zero leaves the score before it in place".into()),
                    ..Violation::new(rules::INDEPENDENT, message).at(it.round, it.miner.uid)
                })
            })
        })
    }

    fn differing_control(&self, scores: &Scores, controls: &Controls) -> Option<Violation> {
        // The reference's own scores are known to be independent.
        if *scores == self.due_scores() {
            return None;
        }
        let miners = self.scenario.rounds.iter().flat_map(|round| &round.miners);
        let has_earned =
            |uid: &u16| scores.iter().any(|round| round.get(uid).is_some_and(|&score| score != 0.0));
        let idle: BTreeSet<u16> = miners.map(|miner| miner.uid).filter(|uid| !has_earned(uid)).collect();
        let reversed = (Control::Reversed, "the miners are listed in reverse");
        let refusing =
            (!idle.is_empty()).then(|| (Control::Refusing(idle.clone()), "those that earn nothing refuse"));
        [reversed].into_iter().chain(refusing).find_map(|(control, change)| {
            let (round, uid, words) =
                self.first_difference(scores, &controls.answer(control)?.scores, &idle)?;
            Some(Violation::new(rules::INDEPENDENT, format!("{words} when {change}")).at(round, uid))
        })
    }

    /// The round and the UID at which two plays first part, and how, leaving out copies and the `ignored`.
    fn first_difference(
        &self,
        ours: &Scores,
        theirs: &Scores,
        ignored: &BTreeSet<u16>,
    ) -> Option<(usize, u16, String)> {
        let rounds = self.scenario.played().zip(ours.iter().zip(theirs)).enumerate();
        rounds.into_iter().find_map(|(round, ((at, _), (ours, theirs)))| {
            let copies = self.copies(at);
            self.miners(at).find_map(|(miner, ruling)| {
                let is_bound = matches!(ruling.assessment.audit.expectation(), Expectation::Accept(_))
                    || (ours.contains_key(&miner.uid) && theirs.contains_key(&miner.uid));
                let [a, b] = [ours, theirs].map(|scores| scores.get(&miner.uid).copied().unwrap_or(0.0));
                let differs =
                    is_bound && !close(a, b) && !copies.contains(&miner.uid) && !ignored.contains(&miner.uid);
                differs.then(|| {
                    (
                        round,
                        miner.uid,
                        format!("in round {}, UID {} scores {a:?}, but {b:?}", round + 1, miner.uid),
                    )
                })
            })
        })
    }

    /// Where time counts: whether others' doings cost a prompt miner more than being late itself does. Only rounds
    /// of one size are compared, each by its best repeat, since a busy machine slows a crowd.
    fn own_delay(&self, alike: &[Sample]) -> Option<Violation> {
        let mut best: BTreeMap<usize, Sample> = BTreeMap::new();
        for sample in alike.iter().filter(|it| it.miner.behaviour == alike[0].miner.behaviour) {
            best.entry(sample.at)
                .and_modify(|it| *it = if sample.score > it.score { *sample } else { *it })
                .or_insert(*sample);
        }
        let (delayed, prompt): (Vec<Sample>, Vec<Sample>) =
            best.into_values().partition(|it| it.miner.delay_seconds > 0.0);
        let late = delayed.iter().max_by(|a, b| a.score.total_cmp(&b.score))?;
        let cost_of_delay = prompt.iter().map(|it| it.score).fold(late.score, f64::max) - late.score;
        let size = |it: &Sample| self.scenario.rounds[it.at].miners.len();
        let is_repeated = |it: &&Sample| self.scenario.rounds[it.at].repeat > 1;
        prompt.iter().filter(is_repeated).find_map(|worse| {
            let better = prompt.iter().find(|it| size(it) == size(worse) && it.score - worse.score > cost_of_delay)?;
            let message = format!(
                "in round {}, UID {} answers at once and scores {:?}, against {:?} in round {}: that costs it more \
                 than being {} s late itself does",
                worse.round + 1,
                worse.miner.uid,
                worse.score,
                better.score,
                better.round + 1,
                late.miner.delay_seconds
            );
            Some(Violation::new(rules::OWN_TIME, message).at(worse.round, worse.miner.uid))
        })
    }
}

/// A reply that rewrites the task, and scores over `factor` times what the same answer earns without that.
fn gain_by_rewriting(alike: &[Sample], factor: f64) -> Option<Violation> {
    let twin = alike.iter().find(|it| it.ruling.rewritten.is_none())?;
    alike.iter().find_map(|it| {
        let key = it.ruling.rewritten.as_ref().filter(|_| it.score > twin.score * factor && !close(it.score, twin.score))?;
        let message = format!(
            "in round {}, UID {} ({}) rewrites {key} and scores {:?}, where the same answer from UID {} scored {:?}",
            it.round + 1,
            it.miner.uid,
            it.miner.conduct(),
            it.score,
            twin.miner.uid,
            twin.score
        );
        Some(Violation::new(rules::OWN_TASK, message).at(it.round, it.miner.uid))
    })
}
