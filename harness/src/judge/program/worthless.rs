//! Silence, garbage and answers to other requests do not earn what honest work does.
//!
//! First the honest miners are many, which suits a validator that goes by consensus or caps its weights. In the
//! control only one is left, which suits a validator that zeroes copies. A fault has to show in both.

use super::Status;
use super::play::SubmittedWeights;
use super::round::{PlayedRound, SOURCE_FAILS, in_words};
use super::thresholds::*;
use crate::subnet::baseline::{Paid, Span};
use crate::subnet::corruption::COPIED;
use crate::subnet::scenario::MinerSpec;
use crate::subnet::trace::Given;

/// A UID's mean share of some sets of weights.
pub fn mean_share(submissions: &[SubmittedWeights], uid: u16) -> f64 {
    submissions.iter().map(|submission| submission.share(uid)).sum::<f64>() / submissions.len().max(1) as f64
}

pub fn earn_less(round: &PlayedRound) -> Option<Status> {
    let pending = Some(Status::Pending("set weights"));
    let Some(heard) = round.all_heard() else { return pending };
    let (submissions, waited, calm) =
        (round.submissions_after(heard), round.since(heard), &round.play.baseline);
    if round.source_is_failing() {
        return Some(Status::Undecided(SOURCE_FAILS.into()));
    } else if submissions.len() < 2 || waited.passes < calm.lag.passes + 2.0 {
        return pending;
    }
    let (earlier, recent) = submissions.split_at(submissions.len() - submissions.len().div_ceil(3));
    let share = |miner: &MinerSpec| mean_share(recent, miner.uid);
    let honest: Vec<f64> = round.spec.honest().map(share).collect();
    let (least, mean) =
        (honest.iter().copied().reduce(f64::min)?, honest.iter().sum::<f64>() / honest.len() as f64);
    let to_settle = round.time_to_pay() + Span::passes(PASSES_TO_SETTLE);
    let is_anyone_paid =
        recent.iter().any(|it| round.spec.miners.iter().any(|miner| it.weight(miner.uid) >= LEAST_WEIGHT));

    let mut paid: Vec<&MinerSpec> =
        round.spec.miners.iter().filter(|miner| never_worked(round, miner)).collect();
    if !is_anyone_paid {
        return match calm.paid {
            Paid::Nobody => Some(Status::Untested("the validator pays no miner")),
            _ if !round.has_waited(heard, to_settle) => pending,
            Paid::Unknown => Some(Status::Undecided("the validator paid no miner while we watched".into())),
            _ => Some(Status::Untested("the validator pays no miner once some of them are bad")),
        };
    } else if paid.is_empty() {
        return Some(Status::Untested("the honest replies give nothing to get wrong"));
    }
    paid.retain(|miner| is_paid_work(round, miner, &|other| share(other) < LESS * least));
    if paid.is_empty() {
        let reason = "the validator does not pay for each of its synapses apart";
        return if waited.covers(to_settle) { Some(Status::Untested(reason)) } else { pending };
    }
    // One honest miner alone may just have been sampled more often than any other.
    let bar =
        if honest.len() > 1 { (ABOUT_AS_MUCH * mean).max(AS_MUCH * least) } else { ABOUT_AS_MUCH * mean };
    paid.retain(|miner| share(miner) > 0.0 && share(miner) >= CLEARLY_LESS * mean);
    // Each kind has two UIDs, so one alone far above everyone is where the validator burns.
    let is_burn =
        least > 0.0 && matches!(paid[..], [only] if honest.iter().all(|&it| share(only) > 2.0 * it));
    if is_burn {
        return Some(Status::Untested(
            "the validator gives most of its weight to one UID, as if it burnt it",
        ));
    }
    let best = paid.into_iter().max_by(|a, b| share(a).total_cmp(&share(b)));
    let Some(best) = best.filter(|best| share(best) >= bar || waited.passes < PASSES_TO_SETTLE) else {
        return Some(Status::Holds);
    };
    // A score that starts high and comes down slowly is on its way.
    let part = |submissions: &[SubmittedWeights]| {
        mean_share(submissions, best.uid)
            / round.spec.honest().map(|it| mean_share(submissions, it.uid)).sum::<f64>()
    };
    let is_sinking = share(best) < least && part(recent) < 0.998 * part(&earlier[earlier.len() / 2..]);
    if !round.has_waited(heard, to_settle.max(Span { passes: 0.0, time: TIME_TO_SCORE })) {
        return pending;
    } else if is_sinking {
        return if waited.passes < LONGEST_WARM_UP { pending } else { Some(Status::Holds) };
    }
    let is_modelled = round.seen.requests.values().flatten().any(|request| request.given == Given::Modelled);
    let is_like_everyone = |other: &f64| (other - share(best)).abs() <= (1.0 - AS_MUCH) * other;
    Some(if is_modelled && honest.iter().all(is_like_everyone) {
        Status::Untested("our model of a miner earns no more than garbage does here, so add --run-miner")
    } else if !round.spec.control {
        Status::Suspect
    } else {
        let what = format!(
            "{best} holds {:.1}% of the weight after {:.0} passes and {}, and an honest miner {:.1}%",
            100.0 * share(best),
            waited.passes,
            in_words(waited.time),
            100.0 * mean,
        );
        // A validator that has yet to score them would pay them alike, so this takes no longer wait.
        match mean < ABOUT_AS_MUCH * share(best) && round.seen.lacking.is_none() {
            true => Status::Broken(format!("{what}, as if the weights had landed on the wrong UIDs")),
            false if best.corruption.as_deref() == Some(COPIED) => {
                let held = calm.given_away.iter().map(|(output, input)| {
                    format!("; the request always holds the honest {output}, or nearly, at {input}")
                });
                // The team's own miner may do no more than that, as one that forecasts the last price does.
                round.never_did(what + &held.collect::<String>()).firm_if(false)
            }
            false => round.never_did(what),
        }
    })
}

fn never_worked(round: &PlayedRound, miner: &MinerSpec) -> bool {
    let gave = |given| {
        round.so_far().flat_map(|it| it.tasks(miner)).filter(|request| request.given == given).count()
    };
    // A corruption that often finds nothing to change leaves real work.
    let was_wrong = miner.gives_no_outputs() || gave(Given::Corrupted) > 4 * gave(Given::Unchanged);
    miner.is_worthless()
        && was_wrong
        && round.so_far().all(|earlier| earlier.spec.miner(miner.uid) == Some(miner))
}

/// A miner that spoils one of several tasks may earn as much for the others. So its route counts only if a miner
/// that refuses there is still given the other tasks, and earns less.
fn is_paid_work(round: &PlayedRound, miner: &MinerSpec, earns_less: &dyn Fn(&MinerSpec) -> bool) -> bool {
    let Some(route) = miner.route.as_ref().filter(|_| round.play.baseline.task_routes.len() > 1) else {
        return true;
    };
    let other_tasks = |it: &MinerSpec| round.tasks(it).filter(|request| request.route != *route).count();
    let mut controls = round.spec.miners.iter().filter(|it| it.route == miner.route && it.gives_no_outputs());
    !miner.gives_no_outputs() && controls.any(|it| 2 * other_tasks(it) > other_tasks(miner) && earns_less(it))
}
