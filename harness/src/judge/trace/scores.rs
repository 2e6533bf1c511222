//! Whether each miner was scored or discarded as it should be, and got the score that is due.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::TraceJudge;
use crate::bittensor::rules;
use crate::model::compare::close;
use crate::model::{Expectation, Level};
use crate::subnet::reply::Ruling;
use crate::subnet::scenario::{MinerSpec, Scores};
use crate::subnet::trace::{Event, Trace, Violation};

pub const ZERO_AS_NO_SCORE: &str = "a score of exactly zero is taken for no score";

impl TraceJudge<'_> {
    pub(super) fn review_scores(&self, scores: &Scores, trace: &Trace) -> Vec<Violation> {
        let asked: HashSet<_> = trace.requests().map(|(_, round, uid)| (round, uid)).collect();
        // One habit in scoring would hide every wrong acceptance, so the values come last.
        let (mut violations, mut of_values) = (Vec::new(), Vec::new());
        let mut may_explain = true;
        for (round, ((at, _), given)) in self.scenario.played().zip(scores).enumerate() {
            let (mut unclaimed, copies) = (given.clone(), self.copies(at));
            for (miner, ruling) in self.miners(at) {
                let score = unclaimed.remove(&miner.uid);
                let is_owed = !matches!(ruling.assessment.audit.expectation(), Expectation::Refuse(_));
                let violation = match score {
                    _ if is_owed && copies.contains(&miner.uid) && score <= ruling.assessment.score => None,
                    None => unscored(ruling).map(|it| self.why_unscored(it, trace, (round, at), miner)),
                    Some(score)
                        if score > 0.0
                            && is_owed
                            && !asked.is_empty()
                            && !asked.contains(&(round, miner.uid)) =>
                    {
                        let message = format!("scores {score:?}, and was never sent this round's request");
                        Some(Violation::new(rules::REQUEST_FORM, message))
                    }
                    Some(score) => self.review_score(ruling, score),
                };
                let Some(mut violation) = violation else { continue };
                if let Some(score) = score.filter(|_| is_owed && violation.level > Level::Open && may_explain)
                    && let Some(cause) = self.whose_score(scores, (round, at), miner, score)
                    && (violation.level == Level::Must || !self.may_be_chance(given, at, ruling, score))
                {
                    violation = Violation {
                        likely_cause: Some(cause),
                        ..Violation::new(rules::OWN_SCORE, violation.message)
                    };
                    may_explain = false;
                }
                let message = format!(
                    "in round {}, UID {} ({}) {}",
                    round + 1,
                    miner.uid,
                    miner.conduct(),
                    violation.message
                );
                let list = if is_owed && score.is_some() { &mut of_values } else { &mut violations };
                list.push(Violation { message, ..violation.at(round, miner.uid) });
            }
            violations.extend(unclaimed.into_keys().map(|uid| {
                let message = format!("in round {}, UID {uid} is scored and was not asked", round + 1);
                Violation::new(rules::OWN_SCORE, message).at(round, uid)
            }));
        }
        violations.append(&mut of_values);
        violations
    }

    /// The miners of a round that share their answer or their server with another. A team may pay those less, or nothing.
    pub(super) fn copies(&self, at: usize) -> HashSet<u16> {
        let mut alike: HashMap<String, Vec<u16>> = HashMap::new();
        for (miner, _) in self.miners(at).filter(|(_, ruling)| !ruling.outputs.is_empty()) {
            let recorded = miner.reply.as_ref().map(|reply| &reply.body);
            let source = match (&miner.outputs_base64, recorded) {
                (None, None) => format!("variant {}", miner.variant.unwrap_or(miner.uid)),
                given => format!("{given:?}"),
            };
            // A behaviour may put the same answer in the place of each miner's own.
            let is_output =
                |pointer: &str| self.subnet.outputs.iter().any(|key| pointer.split('/').nth(1) == Some(key));
            let edits: Vec<_> =
                miner.behaviour_in(self.subnet).edits.iter().filter(|edit| is_output(edit.0)).collect();
            let edited = (!edits.is_empty()).then(|| format!("{edits:?}"));
            [source].into_iter().chain(edited).for_each(|key| alike.entry(key).or_default().push(miner.uid));
        }
        let sharing = self.miners(at).filter(|(miner, _)| miner.shares_server);
        let sharing = sharing.filter_map(|(miner, _)| Some(vec![miner.uid, miner.announces?]));
        alike.into_values().filter(|uids| uids.len() > 1).chain(sharing).flatten().collect()
    }

    fn review_score(&self, ruling: &Ruling, score: f64) -> Option<Violation> {
        let expectation = ruling.assessment.audit.expectation();
        if !score.is_finite() {
            return Some(Violation::new(rules::WEIGHTS, format!("scores {score:?}")));
        } else if score == 0.0 && matches!(expectation, Expectation::Either(_)) {
            // A reply that may be discarded may be given nothing.
            return Some(Violation::new(rules::ROUND_CHOICES, "scores 0.0".into()));
        }
        let wrong = (self.subnet.review_score)(&ruling.assessment, score);
        let mut wrong = wrong.map(|it| Violation::new(it.rule, it.message).at_most(it.level));
        // A score outside its range is wrong whatever it was reckoned from.
        let is_plausible = |it: &mut Violation| it.level < Level::Must || it.rule == rules::OWN_SCORE;
        if let Some(key) = &ruling.rewritten
            && let Some(it) = wrong.take_if(is_plausible)
        {
            let rule = if it.level == Level::Open { it.rule } else { rules::OWN_TASK };
            wrong = Some(Violation::new(rule, format!("rewrites {key} and {}", it.message)));
        }
        let Expectation::Refuse(note) = expectation else { return wrong };
        let message = format!("scores {score:?} and should be discarded: {}: {}", note.path, note.detail);
        let mut lenient = Violation::new(note.rule, message).at_most(note.level);
        // Listing a miner with nothing takes nothing from the others.
        if score == 0.0 && self.subnet.has_own_formula {
            lenient = lenient.blame(rules::ROUND_CHOICES);
        } else if score == 0.0 && note.rule == rules::OWN_SCORE {
            lenient = lenient.blame(rules::SUCCESS_ONLY);
        }
        wrong.filter(|wrong| wrong.level > lenient.level && wrong.rule != rules::OWN_SCORE).or(Some(lenient))
    }

    /// Adds what the trace says of a valid reply that got no score.
    fn why_unscored(
        &self,
        violation: Violation,
        trace: &Trace,
        (round, at): (usize, usize),
        miner: &MinerSpec,
    ) -> Violation {
        let requests: BTreeMap<u16, Duration> =
            trace.requests().filter(|request| request.1 == round).map(|(time, _, uid)| (uid, time)).collect();
        let first = requests.values().min().copied().unwrap_or_default();
        let is_held_up =
            requests.get(&miner.uid).is_none_or(|time| *time > first + trace.deadline.mul_f64(0.9));
        let stalled =
            self.miners(at).filter(|(it, _)| it.behaviour_in(self.subnet).delivery.stalls()).count();
        let announcer = self.miners(at).find(|(it, _)| it.announces == Some(miner.uid));
        let is_misdirected = |event: &Event| matches!(*event, Event::Misdirected { round: r, uid } if (r, uid) == (round, miner.uid));
        let cause = if trace.iter().any(is_misdirected) {
            "it was asked at an address that it had left".into()
        } else if let Some((other, _)) = announcer {
            format!("UID {} announces its address", other.uid)
        } else if is_held_up && stalled > 0 && !requests.is_empty() {
            format!("it waited for a connection behind the {stalled} that stalled")
        } else if !requests.contains_key(&miner.uid) && !trace.events.is_empty() {
            "it was never asked".into()
        } else if self.ruling(round, miner.uid).and_then(Ruling::score) == Some(0.0) {
            ZERO_AS_NO_SCORE.into()
        } else {
            return violation;
        };
        Violation { likely_cause: Some(cause), ..violation }
    }

    /// All plans that fail score much the same. So a loss that breaks no MUST by itself may match another score by
    /// chance, unless the score that was due went to another miner.
    fn may_be_chance(&self, given: &BTreeMap<u16, f64>, at: usize, ruling: &Ruling, score: f64) -> bool {
        let Some(due) = ruling.score().filter(|&due| score < due) else { return false };
        !self.miners(at).any(|(other, theirs)| {
            given.get(&other.uid).is_some_and(|&given| close(given, due))
                && theirs.score().is_none_or(|theirs| !close(theirs, due))
        })
    }

    /// What a wrong score would have been right for. Only a validator that gets some other score exactly right
    /// is known to use our formula, so that a match is no accident.
    fn whose_score(
        &self,
        scores: &Scores,
        (round, at): (usize, usize),
        miner: &MinerSpec,
        score: f64,
    ) -> Option<String> {
        let matches = |due: Option<f64>, given: f64| given > 0.0 && due.is_some_and(|due| close(due, given));
        if self.subnet.has_own_formula || !self.gets_a_score_right(scores) {
            return None;
        }
        let earlier = || self.scenario.played().take(round).enumerate();
        let mut tasks =
            earlier().map(|(round, (at, _))| (round, &self.scenario.rounds[at].task)).collect::<Vec<_>>();
        tasks.dedup_by_key(|(_, task)| *task);
        let stale_task = tasks.into_iter().find(|(_, task)| {
            **task != self.scenario.rounds[at].task
                && matches(miner.ruling(self.subnet, self.scenario.transport, task).score(), score)
        });
        let stale_score =
            earlier().find(|(round, _)| matches(scores[*round].get(&miner.uid).copied(), score));
        let other =
            self.miners(at).find(|(it, ruling)| it.uid != miner.uid && matches(ruling.score(), score));
        let was_right = |(_, (at, _)): &(usize, (usize, i64))| {
            self.miners(*at).any(|(it, ruling)| it.uid == miner.uid && matches(ruling.score(), score))
        };
        stale_task
            .map(|(round, _)| format!("it was scored against the task of round {}", round + 1))
            .or(stale_score
                .filter(was_right)
                .map(|(round, _)| format!("it kept its score of round {}", round + 1)))
            .or(other.map(|(other, _)| format!("it got the score of UID {}", other.uid)))
    }
}

fn unscored(ruling: &Ruling) -> Option<Violation> {
    let Expectation::Accept(rests_on) = ruling.assessment.audit.expectation() else { return None };
    let rule = rests_on.map_or(rules::KEEPS_ANSWERS, |note| note.rule);
    Some(Violation::new(rule, "gave a valid reply in time and has no score".into()))
}
