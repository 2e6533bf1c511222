//! The one judge: a request, its audit and a reply go in; faults come out.

mod agreement;
pub mod chain_probe;
mod consensus;
pub mod earnings;
mod fault;
mod input;
pub mod observed;
pub mod probe;
pub mod program;
mod timeline;
pub mod trace;
mod weight_history;

pub use agreement::{broken_relation, disagreement, instability, pinned};
pub use consensus::{Consensus, DisputedMiner, ValidatorTrust};
pub use fault::{Cause, Fault, FaultKind};
pub use input::{CaseInput, CaseKind, InputError, Observation};
pub use timeline::Timeline;
pub use weight_history::{MinerGroup, WeightHistory};

use std::collections::BTreeSet;

use serde_json::Value;

use crate::json::generalise;
use crate::json::value::{Object, same};
use crate::model::{
    Audit, Deviation, Effect, Expectation, Level, Note, Operation, Reply, Rule, Shape, Side, general,
};
use crate::text::excerpt;

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// Broken MUST and SHOULD rules.
    pub faults: Vec<Fault>,
    /// Every departure from the reference's answer, permitted ones included.
    pub deviations: Vec<Deviation>,
    /// Of a program's scenario, which tests a rule only if the fault could have shown.
    pub coverage: Option<Coverage>,
}

/// The rules that were put to the test, and why others were not.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub tested: Vec<&'static Rule>,
    pub untested: Vec<(&'static Rule, &'static str)>,
}

impl Coverage {
    pub fn test(&mut self, rule: &'static Rule) {
        if !self.tested.contains(&rule) {
            self.tested.push(rule);
        }
    }

    pub fn leave(&mut self, rule: &'static Rule, reason: &'static str) {
        if !self.untested.contains(&(rule, reason)) {
            self.untested.push((rule, reason));
        }
    }

    pub fn add(&mut self, more: &Coverage) {
        more.tested.iter().for_each(|rule| self.test(rule));
        more.untested.iter().for_each(|(rule, reason)| self.leave(rule, reason));
    }
}

impl Judgement {
    pub fn of(faults: impl IntoIterator<Item = Fault>) -> Judgement {
        Judgement { faults: faults.into_iter().collect(), ..Judgement::default() }
    }

    pub fn worst(&self) -> Option<Level> {
        self.faults.iter().map(|fault| fault.level).max()
    }
}

/// Judges the reply to a call.
pub fn judge(operation: &Operation, input: &Value, audit: &Audit, reply: &Reply) -> Judgement {
    judge_with(&operation.answer, audit, reply, &|answer| (operation.review)(input, audit, answer))
}

/// Every way in which an answer of the right shape departs from the audit.
type Review<'a> = &'a dyn Fn(&Object) -> Vec<Deviation>;

fn judge_with(shape: &Shape, audit: &Audit, reply: &Reply, review: Review) -> Judgement {
    match reply {
        Reply::Ok(answer) => judge_answer(shape, audit, answer, review),
        Reply::Reject(reason) => Judgement::of(judge_refusal(audit, reason)),
        Reply::Hang(_) if audit.heavy => Judgement::of(no_answer(reply, true)),
        _ => Judgement::of(no_answer(reply, audit.unreachable)),
    }
}

/// The fault in a reply that is neither an answer nor a refusal, whatever was asked.
pub fn no_answer(reply: &Reply, unreachable: bool) -> Option<Fault> {
    let rule = |firm| if unreachable { general::SURVIVES_ANYTHING } else { firm };
    match reply {
        Reply::Crash { message, site } => {
            let fault = Fault::new(
                FaultKind::Crash,
                rule(general::NO_CRASH),
                "$",
                format!("crashed: {}", excerpt(message, 300)),
            );
            Some(Fault { site: site.clone(), ..fault })
        }
        Reply::Hang(seconds) => Some(Fault::new(
            FaultKind::Hang,
            rule(general::NO_HANG),
            "$",
            format!("gave no answer in {seconds} s"),
        )),
        Reply::Malformed(problem) => {
            Some(Fault::new(FaultKind::Mismatch, general::ANSWER_SHAPE, "$", problem.clone()))
        }
        Reply::Ok(_) | Reply::Reject(_) | Reply::Skip(_) | Reply::Unjudged(_) => None,
    }
}

fn judge_refusal(audit: &Audit, reason: &str) -> Option<Fault> {
    let Expectation::Accept(rests_on) = audit.expectation() else { return None };
    let reason = excerpt(reason, 200);
    Some(match rests_on {
        Some(note) => {
            let is_rival = |it: &&Note| {
                it.level == note.level && it.effect != Effect::LimitsAnswer && it.rule != note.rule
            };
            let rivals: BTreeSet<&str> = audit.notes.iter().filter(is_rival).map(|it| it.rule.id).collect();
            let doubt: String = rivals.iter().take(3).map(|rule| format!(", or else {rule}")).collect();
            let message =
                format!("refused a valid input ({}: {}{doubt}), saying: {reason}", note.path, note.detail);
            Fault::new(FaultKind::Overstrict, note.rule, &generalise(&note.path), message)
        }
        None => Fault::new(
            FaultKind::Overstrict,
            audit.accept_rule,
            "$",
            format!("refused a valid input, saying: {reason}"),
        ),
    })
}

fn judge_answer(shape: &Shape, audit: &Audit, answer: &Object, review: Review) -> Judgement {
    let mut judgement = Judgement::default();
    if let Expectation::Refuse(note) = audit.expectation() {
        let message = format!("accepted what it should refuse: {}: {}", note.path, note.detail);
        let fault = Fault::new(FaultKind::Lenient, note.rule, &generalise(&note.path), message);
        judgement.faults.push(Fault { level: note.level, ..fault });
        if note.level == Level::Must {
            return judgement;
        }
    }
    if audit.breach().is_none() && is_exactly_due(shape, audit, answer) {
        return judgement;
    }
    let answer = Value::Object(without_unset_keys(shape, answer));
    match (shape.check(&answer, Side::Answer), &answer) {
        (Ok(()), Value::Object(answer)) => judgement.deviations = review(answer),
        (Err(problem), _) if !audit.terms.is_empty() => {
            judgement.faults.push(Fault::new(
                FaultKind::Mismatch,
                general::ANSWER_SHAPE,
                "$",
                format!("in the answer, {problem}"),
            ));
        }
        _ => {}
    }
    // Later terms follow from earlier ones, so the first of the firmest is the one to fix.
    let firmest = judgement.deviations.iter().rev().max_by_key(|deviation| deviation.level);
    let binding = firmest.filter(|deviation| deviation.level > Level::Open);
    judgement.faults.extend(binding.map(Fault::of_deviation));
    judgement
}

fn is_exactly_due(shape: &Shape, audit: &Audit, answer: &Object) -> bool {
    audit.terms.iter().all(|term| {
        answer.get(term.key).map_or_else(|| !shape.requires(term.key), |given| same(given, &term.value))
    })
}

/// Typed languages write an optional key that they have not set as null.
fn without_unset_keys(shape: &Shape, answer: &Object) -> Object {
    let given = shape.fields().iter().filter_map(|field| {
        let value = answer.get(&field.key).filter(|value| !(field.is_optional && value.is_null()))?;
        Some((field.key.clone(), value.clone()))
    });
    given.collect()
}
