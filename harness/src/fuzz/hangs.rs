//! A hang costs the whole time limit to prove. The search does not wait for that: it drops a slow request
//! early and leaves it to a thread of its own, which shrinks it and then waits in full.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::triage;
use crate::judge::{FaultKind, Reply};
use crate::protocol::Level;
use crate::run::tally::Witness;
use crate::run::{Prepared, confirm, examine};
use crate::suite::Case;
use crate::target::Target;

/// Far above what a request takes on a busy machine, and far below the limit.
const FIRST_PATIENCE: Duration = Duration::from_millis(500);
/// Once a request is suspect, for telling its smaller forms apart.
const SHRINKING_PATIENCE: Duration = Duration::from_millis(250);
const SHRINKING_TIME: Duration = Duration::from_secs(20);

/// What is known of one target's slowness, by operation.
#[derive(Default)]
pub struct Hangs(Mutex<HashMap<String, State>>);

#[derive(Clone, Copy)]
struct State {
    patience: Duration,
    /// The firmest hang that is under investigation, or proved.
    suspected: Option<Level>,
}

impl Hangs {
    fn update<T>(&self, op: &str, change: impl FnOnce(&mut State) -> T) -> T {
        let mut states = self.0.lock().expect("no holder of this lock panics");
        change(states.entry(op.into()).or_insert(State { patience: FIRST_PATIENCE, suspected: None }))
    }

    /// How long to wait when in a hurry, and whether the operation is already known to be slow.
    pub fn patience(&self, op: &str) -> (Duration, bool) {
        self.update(op, |state| (state.patience, state.suspected.is_some()))
    }

    /// True for the first caller, who should then [`Hangs::investigate`]. A hang has no site, so one
    /// operation has only one such cause at each level.
    pub fn suspect(&self, op: &str, level: Level) -> bool {
        self.update(op, |state| {
            let is_new = state.suspected < Some(level);
            state.suspected = state.suspected.max(Some(level));
            is_new
        })
    }

    /// A proved hang, or whatever else a fresh process makes of the request. `waited_in_full` says that it
    /// has outlasted the time limit once already.
    pub fn investigate(
        &self,
        suspect: Witness,
        mut target: Target,
        waited_in_full: bool,
        end: Option<Instant>,
    ) -> Option<Witness> {
        let (op, limit) = (suspect.case.request.op.clone(), target.timeout);
        if waited_in_full && end.is_some_and(|end| Instant::now() + limit > end) {
            return Some(suspect);
        }
        let latest = Instant::now() + SHRINKING_TIME;
        let deadline = end.map_or(latest, |end| end.checked_sub(limit).unwrap_or(end).min(latest));
        target.timeout =
            self.patience(&op).0.mul_f64(SHRINKING_PATIENCE.div_duration_f64(FIRST_PATIENCE)).min(limit);
        let shrunk = triage::shrink_witness(suspect.clone(), &mut target, Some(deadline));
        target.timeout = limit;
        let mut slowest = Duration::ZERO;
        let unshrunk = (shrunk.case.request != suspect.case.request).then_some(&suspect);
        for witness in std::iter::once(&shrunk).chain(unshrunk) {
            target.restart();
            let began = Instant::now();
            let trial = examine(&Prepared::new(witness.case.clone()), &mut target);
            slowest = slowest.max(began.elapsed().saturating_sub(target.start_up_time()));
            if let Some(fault) = trial
                .verdict
                .faults
                .into_iter()
                .find(|fault| matches!(fault.kind, FaultKind::Hang | FaultKind::Crash))
            {
                return Some(Witness {
                    log: target.log(),
                    ..Witness::new(&witness.case, fault, &trial.reply)
                });
            }
        }
        if waited_in_full {
            return Some(confirm::confirm(suspect, &mut target, deadline))
                .filter(|witness| !matches!(witness.reply, Reply::Skip(_)));
        }
        if let Some((case, history)) = suspect.origin.as_deref() {
            target.restart();
            let case = Case { prelude: history.clone(), ..case.clone() };
            let trial = examine(&Prepared::new(case.clone()), &mut target);
            if let Some(fault) = trial.verdict.faults.into_iter().find(|fault| fault.kind == FaultKind::Hang)
            {
                return Some(Witness::new(&case, fault, &trial.reply));
            }
        }
        // Only slow: wait longer next time, up to the limit itself.
        self.update(&op, |state| {
            *state = State { patience: (state.patience * 4).max(slowest * 2), suspected: None }
        });
        None
    }
}
