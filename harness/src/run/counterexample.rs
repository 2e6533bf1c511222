//! A case that shows a fault, and which of two such cases is the better one to keep.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{AuditedCase, CaseResult};
use crate::judge::{Cause, Fault};
use crate::model::{Level, Reply};
use crate::record::{Finding, Location, OtherAnswer};
use crate::subnet::trace::Trace;
use crate::suite::Case;
use crate::targets::{History, Target};

/// A longer trace would make the finding's file too large to read again.
const MAX_EVENTS_STORED: usize = 100_000;

#[derive(Clone)]
pub struct Counterexample {
    pub case: Case,
    pub fault: Fault,
    pub reply: Reply,
    pub trace: Option<Arc<Trace>>,
    pub log: String,
    /// The first case that had this cause, with what its process had been asked before. If the fault needs
    /// earlier requests, that is where they are likeliest to be.
    pub origin: Option<Arc<(Case, History)>>,
    /// For a disagreement: the other target, by position and name, and its reply.
    pub other: Option<(usize, OtherAnswer)>,
    /// A hang that comes now and then, on no request in particular.
    pub intermittent: bool,
}

impl AuditedCase {
    /// The request and the answer that is due. A reply that repeats any of it gives no key away.
    pub fn own_text(&self) -> String {
        serde_json::json!([self.case.input.json, self.expected()]).to_string()
    }
}

impl Counterexample {
    pub fn new(case: &Case, fault: Fault, reply: &Reply) -> Counterexample {
        Counterexample {
            case: case.clone(),
            fault,
            reply: reply.clone(),
            trace: None,
            log: String::new(),
            origin: None,
            other: None,
            intermittent: false,
        }
    }

    /// With the log of `target`, which has just given this result.
    pub fn seen(case: &Case, fault: Fault, result: &CaseResult, target: &Target) -> Counterexample {
        Counterexample {
            log: target.log(),
            trace: result.trace.clone(),
            ..Counterexample::new(case, fault, &result.reply)
        }
    }

    pub fn cause(&self) -> Cause {
        self.fault.cause(self.case.input.op)
    }

    /// The firmest is best, then one that repeats every time, then the smallest. The order does not depend
    /// on which came first.
    pub fn is_outranked_by(&self, case: &Case, level: Level, intermittent: bool) -> bool {
        let rank = |case: &Case, level, intermittent| {
            (Reverse(level), intermittent, case.prelude.len(), case.input.size())
        };
        let spelling = |case: &Case| (case.id.clone(), case.input.json.to_string());
        rank(case, level, intermittent)
            .cmp(&rank(&self.case, self.fault.level, self.intermittent))
            .then_with(|| spelling(case).cmp(&spelling(&self.case)))
            .is_lt()
    }

    pub fn into_finding(self, implementation: &str, cases: u64) -> Finding {
        let cause = self.cause();
        let Counterexample { case, fault, reply, trace, log, other, intermittent, .. } = self;
        Finding {
            format: crate::files::FORMAT,
            implementation: implementation.into(),
            location: Location::of(&cause, &log),
            cause,
            level: fault.level,
            message: fault.message,
            likely_cause: fault.likely_cause,
            cases,
            case: Some(case.id.clone()).filter(|id| !id.is_empty()),
            input: case.input.json.clone(),
            prelude: case.prelude.iter().map(|input| input.to_request()).collect(),
            intermittent,
            pinned: case.pinned.is_some(),
            timeline: trace.as_ref().and_then(|trace| case.input.timeline(trace, fault.rule)),
            trace: trace.filter(|trace| trace.events.len() <= MAX_EVENTS_STORED).map(Arc::unwrap_or_clone),
            expected: AuditedCase::new(case).expected(),
            actual: reply,
            other: other.map(|(_, answer)| answer),
            log,
        }
    }
}
