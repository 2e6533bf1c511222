//! One case, one target: the reply and the verdict on it.

use std::sync::Arc;

use crate::judge;
use crate::judge::{CaseInput, Fault, FaultKind, Judgement, Observation};
use crate::model::{Audit, Level, Reply, Rule, general};
use crate::subnet::trace::Trace;
use crate::suite::Case;
use crate::targets::Target;

const MAX_KEPT_ANSWER: usize = 512 * 1024;

/// A case with the reference's audit of it.
pub struct AuditedCase {
    pub case: Case,
    pub audit: Audit,
}

#[derive(Clone, Debug)]
pub struct CaseResult {
    pub reply: Reply,
    /// Of a scenario.
    pub trace: Option<Arc<Trace>>,
    pub judgement: Judgement,
}

impl CaseResult {
    pub fn of(reply: Reply, judgement: Judgement) -> CaseResult {
        CaseResult { reply, trace: None, judgement }
    }

    /// The fault, if the request or one related to it went unanswered.
    pub fn hang(&self) -> Option<&Fault> {
        self.judgement.faults.iter().find(|fault| fault.kind == FaultKind::Hang)
    }
}

impl AuditedCase {
    pub fn new(case: Case) -> AuditedCase {
        AuditedCase { audit: case.input.audit(), case }
    }

    pub fn expected(&self) -> Reply {
        self.case.pinned.clone().unwrap_or_else(|| Reply::from_audit(&self.audit))
    }

    /// Every rule that this case puts to the test, with repeats.
    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        let survival = if self.audit.unreachable {
            [general::SURVIVES_ANYTHING; 2]
        } else {
            [general::NO_CRASH, general::NO_HANG]
        };
        let own = self.audit.rules().filter(|_| self.case.pinned.is_none());
        own.chain(survival)
            .chain([general::ANSWER_SHAPE, general::STABLE])
            .chain(self.case.pinned.as_ref().map(|_| general::PINNED))
    }

    pub fn judge(&self, observation: impl Into<Observation>) -> CaseResult {
        let mut observation = observation.into();
        // A whole batch of replies is kept at once, so what nobody will read is dropped.
        if let Reply::Ok(answer) = &mut observation.reply
            && let Some(operation) = self.case.input.as_call()
        {
            answer.retain(|key, _| operation.answer.keys().any(|known| known == key));
        }
        let judgement = match &self.case.pinned {
            Some(recorded) => {
                Judgement::of(judge::pinned(&self.case.input, &self.audit, recorded, &observation.reply))
            }
            None => self.case.input.judge_observed(&self.audit, &observation),
        };
        let Observation { mut reply, trace } = observation;
        if let (Reply::Ok(answer), Some(Level::Must)) = (&reply, judgement.worst())
            && answer.values().map(crate::json::value::size).sum::<usize>() > MAX_KEPT_ANSWER
        {
            reply = Reply::Malformed("a wrong answer, too large to keep".into());
        }
        CaseResult { reply, trace, judgement }
    }

    pub fn unjudged(&self, why: &str) -> CaseResult {
        self.judge(Reply::Unjudged(why.into()))
    }

    /// For a case that was asked a second time: the second result, with only what is new about it.
    pub fn compare_with_earlier(&self, earlier: &Reply, mut second: CaseResult) -> CaseResult {
        if second.reply.is_decision() || !earlier.is_decision() {
            second.judgement.faults.clear();
        }
        second.judgement.faults.extend(self.instability(earlier, &second.reply));
        second
    }

    /// Whether the answer departs from the reference's with permission, so that only relations can fault it.
    pub fn needs_relations(&self, result: &CaseResult) -> bool {
        self.case.input.is_call()
            && !result.judgement.deviations.is_empty()
            && result.judgement.worst() < Some(Level::Must)
    }

    /// Asks `target`, which has nothing unanswered, the related requests.
    pub fn test_relations(&self, result: &mut CaseResult, target: &mut Target) {
        let (Reply::Ok(answer), Some(operation)) = (&result.reply, self.case.input.as_call()) else { return };
        let relations = (operation.relations)(&self.case.input.json, &self.audit, answer);
        for relation in &relations {
            let related = CaseInput::call(operation, relation.input.clone());
            let second = target.ask(&related);
            if let Reply::Unjudged(_) = second {
                return *result = self.judge(second);
            } else if let Some(fault) =
                judge::broken_relation(&related, &self.audit, relation, &result.reply, &second)
            {
                return result.judgement.faults.push(fault);
            }
        }
    }

    pub fn instability(&self, first: &Reply, again: &Reply) -> Option<Fault> {
        judge::instability(&self.case.input, &self.audit, first, again)
    }

    pub fn disagreement(
        &self,
        ours: &CaseResult,
        (other, theirs): (&str, &CaseResult),
        equivalent: bool,
    ) -> Option<Fault> {
        judge::disagreement(
            &self.case.input,
            &self.audit,
            (&ours.reply, &ours.judgement),
            (other, (&theirs.reply, &theirs.judgement)),
            equivalent,
        )
    }
}

/// Puts one case, after its prelude, to a target that has nothing unanswered.
pub fn examine(audited: &AuditedCase, target: &mut Target) -> CaseResult {
    let case = &audited.case;
    case.prelude.iter().chain([&*case.input]).for_each(|request| target.send(request));
    case.prelude.iter().for_each(|_| drop(target.receive(target.timeout)));
    let mut result = audited.judge(target.receive(target.timeout));
    if audited.needs_relations(&result) {
        audited.test_relations(&mut result, target);
    }
    result
}
