//! The search on validators that run as programs. Its lanes are drawn a batch at a time, so that the planner can
//! put many hostile miners in one play.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::campaign::{Budget, FuzzPlan};
use crate::fuzz::lane::{LANES, Lane};
use crate::interrupt::interrupted;
use crate::run::planned;
use crate::run::tally::TargetTally;
use crate::suite::Case;
use crate::targets::Target;

/// Enough to keep two copies busy for several rounds each.
const BATCH: u64 = 4 * LANES as u64;

/// A tally for each target. What is under way when the time ends is still played out and shrunk.
pub fn search(
    plan: &FuzzPlan,
    lanes: &mut [Lane],
    targets: &[Target],
    end: Option<Instant>,
    done: &AtomicU64,
) -> Vec<TargetTally> {
    let mut tallies: Vec<TargetTally> = targets.iter().map(|_| TargetTally::default()).collect();
    // The numbers are dealt out to all the lanes, so a shard draws what the whole run would.
    let total = if let Budget::Cases(cases) = plan.budget { cases } else { u64::MAX };
    for first in (0..total).step_by(BATCH as usize) {
        if lanes.is_empty() || interrupted() || end.is_some_and(|end| first > 0 && Instant::now() >= end) {
            break;
        }
        let numbers = (first..total.min(first + BATCH)).map(|number| number as usize % LANES);
        let drawn_from: Vec<usize> =
            numbers.filter_map(|number| lanes.iter().position(|lane| lane.number == number)).collect();
        let drawn: Vec<Case> = drawn_from.iter().map(|&at| Case::unnamed(lanes[at].next_input().0)).collect();
        for (target, tally) in targets.iter().zip(&mut tallies) {
            let cases = planned::applicable(&Vec::from_iter(&drawn), target);
            let (results, causes) = planned::play(&cases, target, plan.criteria, &|more| {
                _ = done.fetch_add(more as u64, Relaxed)
            });
            for (case, result) in cases.iter().zip(&results) {
                let at = drawn.iter().position(|it| std::ptr::eq(it, *case)).expect("it was drawn");
                lanes[drawn_from[at]].learn_pay(&case.input, &result.reply);
            }
            planned::count(tally, &cases, (&results, causes));
        }
    }
    tallies.iter_mut().zip(targets).for_each(|(tally, target)| planned::shrink(tally, target));
    tallies
}
