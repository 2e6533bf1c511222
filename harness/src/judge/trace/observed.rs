//! What a validator did, as against what it answered: its requests, its timing, and what it holds on to.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::TraceJudge;
use crate::bittensor::rules;
use crate::judge::observed::{self, Holdings};
use crate::subnet::scenario::Scenario;
use crate::subnet::trace::{Event, Trace, Violation};

/// A garbage collector may let this much gather in a few rounds.
const SPARE_MEMORY: u64 = 128 << 20;

impl TraceJudge<'_> {
    pub(super) fn review_requests(&self, trace: &Trace) -> Vec<Violation> {
        let mut violations: Vec<Violation> = trace.iter().flat_map(observed::violations).collect();
        // Requests arrive in any order, and the finding should not depend on it.
        violations.sort_by_key(|violation| (violation.round, violation.uid));
        violations.extend(self.overrun(trace));
        violations
    }

    /// Scoring takes time too, so only a round with a miner that stalls can show an overrun.
    fn overrun(&self, trace: &Trace) -> Option<Violation> {
        let mut starts: BTreeMap<usize, Duration> = BTreeMap::new();
        trace.requests().for_each(|(time, round, _)| _ = starts.entry(round).or_insert(time));
        let reported = trace
            .events
            .iter()
            .find(|timed| matches!(&timed.event, Event::Reported { reply } if reply.is_decision()));
        self.scenario.played().enumerate().find_map(|(round, (at, _))| {
            let (staller, _) = self.miners(at).find(|(miner, _)| {
                let delivery = miner.behaviour_in(self.subnet).delivery;
                delivery.stalls() && !delivery.is_padded()
            })?;
            let next = starts.range(round + 1..).next().map(|(_, time)| *time);
            let taken = next.or(reported.map(|timed| timed.at))?.saturating_sub(*starts.get(&round)?);
            (taken > trace.deadline.mul_f64(1.5) + Duration::from_secs(1)).then(|| {
                let message = format!(
                    "round {} took {:.1} s, with a deadline of {} s, while UID {} ({}) stalled",
                    round + 1,
                    taken.as_secs_f64(),
                    trace.deadline.as_secs_f64(),
                    staller.uid,
                    staller.behaviour
                );
                Violation::new(rules::ON_TIME, message).at(round, staller.uid)
            })
        })
    }
}

/// Descriptors and memory that pile up from round to round.
pub fn growth(scenario: &Scenario, trace: &Trace) -> Vec<Violation> {
    let (mut descriptors, mut memory, mut last) = (Vec::new(), Vec::new(), 0);
    for event in trace.iter() {
        if let &Event::Held { round, descriptors: open, memory: bytes } = event {
            descriptors.push(open as u64);
            memory.push(bytes);
            last = round;
        }
    }
    let addresses: HashSet<_> = scenario.miners().map(|miner| (miner.uid, &miner.address)).collect();
    let leaks = Holdings { descriptors, memory }.leaks(
        rules::DESCRIPTORS,
        addresses.len(),
        SPARE_MEMORY,
        &format!("{} rounds", last + 1),
    );
    leaks.into_iter().map(|leak| Violation { round: Some(last), ..leak }).collect()
}
