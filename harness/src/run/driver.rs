//! One job's process of one target: it files what the replies show, and asks again after a late one or a failed start.

use std::sync::Arc;
use std::time::Instant;

use super::circuit_breaker::Class;
use super::examine::{AuditedCase, CaseResult, examine};
use super::hangs;
use super::supervisor::Supervisor;
use super::tally::{Occurrences, TargetTally};
use crate::interrupt::interrupted;
use crate::model::Reply;
use crate::targets::Target;

pub const GIVEN_UP: &str = "not run, because the target kept dying or hanging";
const KEEPS_STALLING: &str =
    "late once, like others before it: the machine is busy, or the target hangs at random";
/// One stall may be the machine's, and so may two. Of more we cannot tell whose they are.
const EXCUSED_STALLS: u64 = 2;

pub struct Driver {
    pub target: Target,
    pub supervisor: Arc<Supervisor>,
}

impl Driver {
    pub fn new(target: Target, supervisor: &Arc<Supervisor>) -> Driver {
        Driver { target, supervisor: Arc::clone(supervisor) }
    }

    /// Files the faults of a result that was waited for since `began`, and gives the result that counts.
    pub fn file(
        &mut self,
        audited: &AuditedCase,
        result: CaseResult,
        began: Instant,
        counted: &mut TargetTally,
    ) -> CaseResult {
        if !matches!(result.reply, Reply::Unjudged(_)) || !self.target.is_adapter() || interrupted() {
            return self.settle(audited, result, began, counted);
        }
        // A failed start may be the machine's fault.
        let mut second = Driver::new(self.target.another(), &self.supervisor);
        let result = examine(audited, &mut second.target);
        second.settle(audited, result, began, counted)
    }

    fn settle(
        &mut self,
        audited: &AuditedCase,
        mut result: CaseResult,
        began: Instant,
        counted: &mut TargetTally,
    ) -> CaseResult {
        let (class, is_late) = (Class::of(audited), result.hang().is_some() && self.target.is_adapter());
        let (is_lost, mut stall) = (is_late || self.target.was_lost(), self.target.take_stall());
        if is_late && !self.supervisor.losses().hanging.contains(&class) {
            let waited = began..Instant::now();
            let examples;
            (result, examples) =
                hangs::ask_again(audited, self.target.history().inputs(), &mut self.target.another());
            if result.hang().is_none() {
                stall = Some(waited);
            } else if examples.iter().all(|example| example.case.prelude.is_empty()) {
                self.supervisor.losses().hanging.insert(class);
            }
            examples.into_iter().for_each(|example| counted.add(Occurrences { cases: 1, example }));
        } else {
            counted.note_faults(&audited.case, &result, &self.target);
        }
        let lost_time = is_lost.then(|| began.elapsed() + self.target.start_up_time());
        self.supervisor.note_reply(class, &result.reply, lost_time);
        if result.hang().is_some() || (is_lost && !is_late) {
            result
                .judgement
                .faults
                .iter()
                .for_each(|it| self.supervisor.note_loss(audited.case.input.op, it));
        }
        if let Some(waited) = stall.filter(|_| !class.only_warns) {
            self.supervisor.note_stall(waited);
            if self.supervisor.losses().stalls > EXCUSED_STALLS && result.judgement.faults.is_empty() {
                return audited.unjudged(KEEPS_STALLING);
            }
        }
        result
    }
}
