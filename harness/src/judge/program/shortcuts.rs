//! Whether a validator copes with a shortcut. The calm scenario is played again with it, as the control.
//!
//! One shortcut is the stride. A validator that asks every five minutes and scores an hour later needs twelve passes
//! to tell anything. If the clock jumps twenty minutes after each pass, it needs three.

use std::time::Duration;

use super::survey::{self, GUESSER, REFUSER};
use super::thresholds::UNHURRIED;
use super::{Play, Step, ending};
use crate::subnet::baseline::{Baseline, Paid};

/// The usual periods divide these, and these divide the usual delays.
const STRIDES: [Duration; 3] = [Duration::from_hours(3), Duration::from_hours(1), Duration::from_mins(20)];
/// In one round. A validator that needs more gains too little.
const MOST_PASSES: f64 = 20.0;

/// The passes that a typical round takes.
fn cost(baseline: &Baseline) -> f64 {
    baseline.lag.passes + baseline.passes_between_weights
}

/// The stride that is worth a try, if any is.
pub fn stride(calm: &Play, baseline: &Baseline) -> Option<Duration> {
    let least = STRIDES[1..].iter().copied().rfind(|it| baseline.pause <= *it * 5 / 6)?;
    let stride = STRIDES.into_iter().find(|it| 3 * *it <= baseline.lag.time).unwrap_or(least).max(least);
    let can_jump =
        !calm.conditions.is_real_time && !calm.conditions.has_a_watchdog && ending::of(calm).is_none();
    let is_slow = baseline.pause >= UNHURRIED && cost(baseline) > 3.0;
    (can_jump && is_slow && matches!(baseline.paid, Paid::Each | Paid::Some)).then_some(stride)
}

pub fn next_step(play: &Play) -> Step {
    let is_in_vain = play.latest().is_some_and(|round| round.length().passes > MOST_PASSES);
    // Rare routes are known by now.
    let goes_on = |step: &Step| !is_in_vain && *step != Step::Wait(survey::FOR_EVERY_ROUTE);
    Some(survey::next_step(play)).filter(goes_on).unwrap_or(Step::Stop)
}

/// The baseline of `play`, if the validator did there all that it did in the `calm` one.
pub fn repeated(play: &Play, calm: &Play, usual: &Baseline) -> Option<Baseline> {
    let found = survey::baseline(play, usual.task_routes.clone(), usual.pause);
    let tells_apart =
        |play: &Play, uid| play.rounds().nth(2).and_then(|it| survey::told_apart(&it, uid)).is_some();
    let has_scored =
        [REFUSER, GUESSER].into_iter().all(|uid| tells_apart(play, uid) || !tells_apart(calm, uid));
    let refusals =
        |play: &Play| play.seen.iter().flat_map(|it| &it.submissions).any(|it| it.refusal.is_some());
    let is_alike = (found.paid, found.asks_newcomers, refusals(play))
        == (usual.paid, usual.asks_newcomers, refusals(calm));
    (ending::of(play).is_none() && has_scored && is_alike).then_some(found)
}

/// The baseline for plays in strides, if those work and save passes.
pub fn in_strides(play: &Play, calm: &Play, usual: &Baseline) -> Option<Baseline> {
    repeated(play, calm, usual).filter(|found| cost(found) < cost(usual)).map(|found| Baseline {
        longest_gap: found.longest_gap.max(usual.longest_gap),
        longest_jump: play.conditions.stride.max(usual.longest_jump),
        passes_between_weights: found.passes_between_weights,
        pays_before_scoring: found.pays_before_scoring || usual.pays_before_scoring,
        warm_up: found.warm_up,
        lag: found.lag,
        ..usual.clone()
    })
}
