//! The budget of restarts for a target that dies or hangs. When a [`Class`] of cases has spent it, the rest of
//! them are left unjudged.

use std::collections::HashMap;
use std::time::Duration;

use super::examine::AuditedCase;
use crate::model::Reply;

/// What the restarts of one class may cost.
const BUDGET: Duration = Duration::from_secs(20);
/// So that the budget bounds their number too.
const LEAST_COST: Duration = Duration::from_millis(100);
/// Restarts before the very first answer, after which none is expected. Cases come in a mixed order, so that
/// this does not happen to a target that fails on one kind of input.
const HOPELESS: u64 = 16;

/// The cases of one operation. Those where a loss only warns are apart, or else a warning could keep the
/// cases that decide the verdict from running.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Class {
    op: &'static str,
    pub only_warns: bool,
}

impl Class {
    pub fn of(audited: &AuditedCase) -> Class {
        Class { op: audited.case.input.op, only_warns: audited.audit.unreachable || audited.audit.heavy }
    }

    pub fn deciding(op: &'static str) -> Class {
        Class { op, only_warns: false }
    }
}

#[derive(Default)]
pub struct CircuitBreaker {
    has_answered: bool,
    before_an_answer: u64,
    spent: HashMap<Class, Duration>,
}

impl CircuitBreaker {
    pub fn has_given_up(&self, class: Class) -> bool {
        self.has_spent(class, BUDGET)
    }

    pub fn has_spent(&self, class: Class, budget: Duration) -> bool {
        (!self.has_answered && self.before_an_answer >= HOPELESS)
            || self.spent.get(&class).is_some_and(|&spent| spent >= budget)
    }

    /// `lost_time` is given if the reply cost the process.
    pub fn note(&mut self, class: Class, reply: &Reply, lost_time: Option<Duration>) {
        let Some(time) = lost_time else { return self.has_answered = true };
        *self.spent.entry(class).or_default() += time.max(LEAST_COST);
        if !class.only_warns {
            self.before_an_answer += if matches!(reply, Reply::Hang(_)) { 2 } else { 1 };
        }
    }
}
