//! What all the jobs of a run know about one target's deaths and hangs.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::circuit_breaker::{CircuitBreaker, Class};
use crate::judge::Fault;
use crate::model::Reply;
use crate::record::Strictness;
use crate::record::known::KnownFailure;
use crate::targets::{Spec, Target};

/// Behind a known failure or a warning, each further case could still decide the verdict.
const LONG_BUDGET: Duration = Duration::from_secs(300);

/// What fails a run.
#[derive(Clone, Default)]
pub struct Criteria {
    pub strictness: Strictness,
    pub known: Vec<KnownFailure>,
}

pub struct Supervisor {
    name: String,
    is_a_program: bool,
    criteria: Criteria,
    /// Whether the clock bounds the run.
    is_timed: bool,
    losses: Mutex<Losses>,
}

#[derive(Default)]
pub struct Losses {
    breaker: CircuitBreaker,
    /// Whether a death or a hang fails the run.
    has_failed: bool,
    /// The classes in which some request hangs a fresh process.
    pub hanging: HashSet<Class>,
    /// Requests that outlasted the time limit, and were then answered.
    pub stalls: u64,
    last_stall_ended: Option<Instant>,
}

impl Supervisor {
    pub fn for_each(targets: &[Target], criteria: &Criteria, is_timed: bool) -> Vec<Arc<Supervisor>> {
        let new = |target: &Target| Supervisor {
            name: target.identity.name.clone(),
            is_a_program: matches!(target.spec, Spec::Program(_)),
            criteria: criteria.clone(),
            is_timed,
            losses: Mutex::default(),
        };
        targets.iter().map(new).map(Arc::new).collect()
    }

    pub fn losses(&self) -> MutexGuard<'_, Losses> {
        self.losses.lock().expect("no holder of this lock panics")
    }

    pub fn has_given_up(&self, class: Class) -> bool {
        let losses = self.losses();
        match (losses.has_failed, self.is_timed) {
            (true, false) => losses.breaker.has_given_up(class),
            (false, true) => false,
            _ => losses.breaker.has_spent(class, LONG_BUDGET),
        }
    }

    /// `lost_time` is given if the reply cost the process.
    pub fn note_reply(&self, class: Class, reply: &Reply, lost_time: Option<Duration>) {
        self.losses().breaker.note(class, reply, lost_time);
    }

    /// Notes a fault that cost a process.
    pub fn note_loss(&self, op: &str, fault: &Fault) {
        let (Criteria { strictness, known }, cause) = (&self.criteria, fault.cause(op));
        let covers = if self.is_a_program { KnownFailure::may_cover } else { KnownFailure::matches };
        self.losses().has_failed |= strictness.fails_at(fault.level, fault.kind)
            && !known.iter().any(|entry| covers(entry, &self.name, &cause));
    }

    /// Stalls that overlap count once, since one pause of the machine stalls every process.
    pub fn note_stall(&self, waited: Range<Instant>) {
        let mut losses = self.losses();
        if losses.last_stall_ended.is_none_or(|ended| ended <= waited.start) {
            losses.stalls += 1;
            losses.last_stall_ended = Some(waited.end);
        }
    }
}
