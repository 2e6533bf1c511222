//! The judge of a scenario: a pure function of the scenario and the trace of its play.
//!
//! Where one play cannot tell a fault from a team's own choice, the judge names a [`Control`]. The player adds
//! its result to the trace, and asks again.

mod answer;
mod independence;
mod interference;
mod loss;
mod misfiled;
mod observed;
mod scores;
mod weights;

pub use answer::{ANSWER, RoundAnswer, reference_answer};
pub use independence::scores_response_time;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::observed::SAMPLES_FOR_A_TREND;
use super::{Fault, FaultKind, Judgement, judge_with};
use crate::bittensor::rules;
use crate::json::value::Object;
use crate::model::compare::compare_terms;
use crate::model::{Audit, Deviation, Level, Reply, Rule, general};
use crate::subnet::Subnet;
use crate::subnet::behaviour::HONEST;
use crate::subnet::changes::{self, Change};
use crate::subnet::control::Control;
use crate::subnet::reply::Ruling;
use crate::subnet::request::Transport;
use crate::subnet::scenario::{MinerSpec, Scenario, Scores};
use crate::subnet::trace::{Trace, Violation};

pub struct TraceJudge<'a> {
    subnet: &'a Subnet,
    scenario: &'a Scenario,
    /// What each miner is owed, by the position of its round and its own.
    rulings: Vec<Vec<Rc<Ruling>>>,
    /// False if some task is one that no miner can answer, so that the scores bind nobody.
    is_fair: bool,
}

/// The results of controls. It remembers the first that was wanted and has not been played.
struct Controls<'a> {
    trace: &'a Trace,
    wanted: OnceCell<Control>,
}

impl Controls<'_> {
    fn reply(&self, control: Control) -> Option<&Reply> {
        let reply = self.trace.replayed(&control);
        if reply.is_none() {
            self.wanted.get_or_init(|| control);
        }
        reply
    }

    fn answer(&self, control: Control) -> Option<RoundAnswer> {
        RoundAnswer::of(self.reply(control)?)
    }
}

pub fn suits_honest_miners(subnet: &Subnet, task: &Value) -> bool {
    let ruling = MinerSpec::new(0, HONEST.name).ruling(subnet, Default::default(), task);
    ruling.score().is_some() && !ruling.assessment.audit.unreachable
}

impl<'a> TraceJudge<'a> {
    pub fn new(subnet: &'a Subnet, scenario: &'a Scenario) -> TraceJudge<'a> {
        // Most miners do the same thing round after round.
        let mut known: HashMap<String, HashMap<String, Rc<Ruling>>> = HashMap::new();
        let (mut rulings, mut is_fair) = (Vec::new(), true);
        for round in &scenario.rounds {
            let for_task = known.entry(round.task.to_string()).or_insert_with(|| {
                is_fair &= suits_honest_miners(subnet, &round.task);
                HashMap::new()
            });
            let ruling = |miner: &MinerSpec| {
                let rule = || miner.ruling(subnet, scenario.transport, &round.task).into();
                Rc::clone(for_task.entry(json!(miner).to_string()).or_insert_with(rule))
            };
            rulings.push(round.miners.iter().map(ruling).collect());
        }
        TraceJudge { subnet, scenario, rulings, is_fair }
    }

    /// The miners of the round at this position, each with what it is owed.
    fn miners(&self, at: usize) -> impl Iterator<Item = (&MinerSpec, &Ruling)> {
        self.scenario.rounds[at].miners.iter().zip(self.rulings[at].iter().map(|ruling| &**ruling))
    }

    /// The reference's account of one miner, in a round as the trace counts them.
    fn ruling(&self, round: usize, uid: u16) -> Option<&Ruling> {
        let (at, _) = self.scenario.played().nth(round)?;
        self.miners(at).find(|(miner, _)| miner.uid == uid).map(|(_, ruling)| ruling)
    }

    fn due_scores(&self) -> Scores {
        let due =
            |at| self.miners(at).filter_map(|(miner, ruling)| Some((miner.uid, ruling.score()?))).collect();
        self.scenario.played().map(|(at, _)| due(at)).collect()
    }

    pub fn audit(&self) -> Audit {
        let (mut audit, scores) = (Audit::new(rules::KEEPS_ANSWERS), self.due_scores());
        let terms = reference_answer(self.subnet, &self.scenario.scored(&scores));
        for ((key, value), rule) in terms.into_iter().zip([rules::OWN_SCORE, rules::WEIGHTS, rules::WEIGHTS])
        {
            // A score may take in measured time. The controls test whether it holds still.
            audit.expect(key, value, rule).varies = true;
        }
        if !self.is_fair {
            audit.limits_acceptance(rules::ROUND_CHOICES, "$.rounds", "a task that no miner can answer");
            audit.unreachable = true;
        }
        audit.exercises.extend([rules::REQUEST_SIGNED, rules::REQUEST_FORM, rules::HEADER_SIZE]);
        audit.exercises.extend(self.subnet.secret.map(|_| rules::KEEPS_SECRET));
        audit.exercises.extend([rules::INDEPENDENT, rules::ON_TIME]);
        if self.subnet.has_own_formula {
            audit.exercises.push(rules::WEIGHTS_FOLLOW_SCORES);
        }
        if scores.len() > 1 {
            audit.exercises.extend(&self.subnet.history_rules);
        }
        if scores.len() >= SAMPLES_FOR_A_TREND {
            audit.exercises.extend([rules::DESCRIPTORS, rules::MEMORY]);
        }
        audit.exercises.extend(changes::all(self.scenario).into_iter().map(|(_, _, change)| match change {
            Change::NewHotkey => rules::FRESH_START,
            Change::Moves => rules::KEEPS_HISTORY,
            Change::Joins | Change::Leaves => rules::OWN_HISTORY,
        }));
        for (miner, ruling) in (0..self.rulings.len()).flat_map(|at| self.miners(at)) {
            audit.heavy |= ruling.assessment.audit.heavy;
            audit.exercises.extend(ruling.assessment.audit.breach().map(|note| note.rule));
            audit.exercises.extend(ruling.rewritten.as_ref().map(|_| rules::OWN_TASK));
            let is_on_a_shared_axon = miner.shares_server && self.scenario.transport == Transport::Sdk10;
            audit.exercises.extend(is_on_a_shared_axon.then_some(rules::DISTINCT_NONCES));
            audit.exercises.extend((miner.delay_seconds > 0.0).then_some(rules::OWN_TIME));
            audit.exercises.extend((miner.behaviour == "endless-body").then_some(rules::SIZE_CAP));
        }
        audit
    }

    /// For each part of the play, the key of the answer that it concerns and its violations, the likeliest
    /// cause first.
    fn violations(&self, controls: &Controls) -> Vec<(&'static str, Vec<Violation>)> {
        let trace = controls.trace;
        let mut parts = vec![
            ("observed", self.review_requests(trace)),
            ("observed", observed::growth(self.scenario, trace)),
        ];
        let Some(Reply::Ok(answer)) = trace.reported().filter(|_| self.is_fair) else { return parts };
        let rounds = self.scenario.played().count();
        match RoundAnswer::read(answer) {
            Err(problem) => {
                parts.push(("rounds", vec![Violation::new(rules::OWN_SCORE, problem.to_string())]))
            }
            Ok(answer) if answer.scores.len() != rounds => {
                let message = format!("the answer has {} rounds, not {rounds}", answer.scores.len());
                parts.push(("rounds", vec![Violation::new(general::ANSWER_SHAPE, message)]));
            }
            Ok(answer) => {
                let mut of_scores = self.review_scores(&answer.scores, trace);
                if self.subnet.has_own_formula && of_scores.iter().all(|it| it.level < Level::Must) {
                    of_scores.extend(self.review_independence(&answer.scores, controls));
                }
                if let Some(misfiled) = self.misfiled(&answer.scores, &of_scores, controls) {
                    // Who seems admitted or discarded, and what the weights seem to be, follow from it.
                    parts.push(("rounds", vec![misfiled]));
                    return parts;
                }
                let harm = self.harm_by_others(&answer.scores, &of_scores, controls);
                of_scores.splice(..0, harm);
                parts.push(("rounds", of_scores));
                parts.push(self.review_weights(&answer, controls));
            }
        }
        parts
    }

    /// The round and the UID at which it broke `rule`, as far as they are known.
    pub fn place_of(&self, trace: &Trace, rule: &Rule) -> (Option<usize>, Option<u16>) {
        let controls = Controls { trace, wanted: OnceCell::new() };
        let mut broken = self.violations(&controls).into_iter().filter_map(|(_, all)| firmest(all));
        match (broken.find(|it| it.rule == rule), self.suspects(&controls)) {
            (Some(violation), _) => (violation.round, violation.uid),
            (None, Some((round, suspects))) => {
                (Some(round), suspects.first().filter(|_| suspects.len() == 1).map(|it| it.uid))
            }
            (None, None) => (None, None),
        }
    }

    /// A control that the judge needs, and that the trace does not hold yet.
    pub fn next_control(&self, trace: &Trace) -> Option<Control> {
        let controls = Controls { trace, wanted: OnceCell::new() };
        match trace.reported()? {
            Reply::Hang(_) => drop(self.suspects(&controls)),
            _ => drop(self.violations(&controls)),
        }
        controls.wanted.into_inner()
    }

    /// Whether a busy machine could explain the result, so that it is worth playing with a longer deadline.
    pub fn may_be_timing(&self, trace: &Trace) -> bool {
        let Some(answer) = trace.reported().and_then(RoundAnswer::of) else { return false };
        let has_waited = trace.end() >= trace.deadline;
        let is_mistimed = self.scenario.played().zip(&answer.scores).any(|((at, _), scores)| {
            self.miners(at).any(|(miner, ruling)| match scores.get(&miner.uid) {
                None => ruling.score().is_some(),
                Some(_) => ruling.assessment.audit.breach().is_some_and(|note| note.rule == rules::DEADLINE),
            })
        });
        let violations = self.violations(&Controls { trace, wanted: OnceCell::new() });
        let timed =
            [rules::ON_TIME, rules::REQUEST_SIGNED, rules::INDEPENDENT, rules::OWN_TIME, general::STABLE];
        (has_waited && is_mistimed)
            || violations.iter().flat_map(|(_, all)| all).any(|it| timed.contains(&it.rule))
    }

    /// `reply` is what the trace holds as reported, where there is a trace.
    pub fn judge(&self, audit: &Audit, reply: &Reply, trace: &Trace) -> Judgement {
        // Whatever differs and breaks no rule follows from a choice that was open.
        let choices = |answer: &Object| {
            let mut deviations = compare_terms(audit, answer, None);
            deviations.iter_mut().for_each(|deviation| deviation.blame(rules::ROUND_CHOICES));
            deviations
        };
        let mut judgement = judge_with(&ANSWER, audit, reply, &choices);
        let controls = Controls { trace, wanted: OnceCell::new() };
        if let Some(fault) = judgement.faults.first_mut() {
            self.explain_loss(fault, &controls);
        }
        let has_answered = judgement.faults.is_empty() && matches!(reply, Reply::Ok(_));
        for (key, violations) in self.violations(&controls) {
            let Some(firmest) = firmest(violations).filter(|_| has_answered || key == "observed") else {
                continue;
            };
            let deviation = Deviation::new(key, firmest.rule, firmest.message.clone());
            if firmest.level > Level::Open {
                let kind =
                    if firmest.rule == general::STABLE { FaultKind::Unstable } else { FaultKind::Mismatch };
                let fault = Fault::new(kind, firmest.rule, &deviation.path, firmest.message);
                judgement
                    .faults
                    .push(Fault { level: firmest.level, ..fault }.caused_by(firmest.likely_cause));
            }
            judgement.deviations.insert(0, Deviation { level: firmest.level, ..deviation });
        }
        judgement
    }
}

/// The first of the firmest: later ones tend to follow from it.
fn firmest(violations: Vec<Violation>) -> Option<Violation> {
    violations.into_iter().rev().max_by_key(|violation| violation.level)
}
