//! What is wrong with another implementation's weights, and what only looks wrong through rounding.

use super::formula::{self, FLOOR, Sums, highest};
use super::{ScoredMiner, means};
use crate::bittensor::weights::{U16_MAX, exceeds_cap, is_settable, rounding_step};
use crate::json::value::{Object, as_float};
use crate::model::compare::{TOLERANCE, close, compare_terms};
use crate::model::rule::weakest;
use crate::model::{Audit, Deviation, Level, Rule};
use crate::protocols::cswon::constants::Constants;
use crate::protocols::cswon::rules;
use crate::protocols::cswon::summation::Summing;

/// How far summing a window in float32 can move its mean, as a share of it. That is half a step of a u16.
const FLOAT32_ERROR: f64 = 0.5 / U16_MAX;

/// The lists of an answer. All but the weights may be left out.
struct Given {
    weights: Vec<f64>,
    means: Option<Vec<f64>>,
    u16_uids: Option<Vec<f64>>,
    u16_weights: Option<Vec<f64>>,
}

/// The miners, in ascending order of UID, with the windows that some constants give them.
type MinersUnder<'a> = &'a dyn Fn(&Constants) -> Vec<ScoredMiner>;

pub fn review(
    constants: &Constants,
    miners_under: MinersUnder,
    audit: &Audit,
    answer: &Object,
) -> Vec<Deviation> {
    let floats = |key: &str| answer.get(key)?.as_array()?.iter().map(as_float).collect::<Option<Vec<_>>>();
    let given = Given {
        weights: floats("weights").unwrap_or_default(),
        means: floats("window_means"),
        u16_uids: floats("u16_uids"),
        u16_weights: floats("u16_weights"),
    };
    let miners = miners_under(constants);
    let mut deviations = compare_terms(audit, answer, Some(rules::BIT_EXACT));
    explain(&mut deviations, constants, &miners, audit, &given);
    if !deviations.iter().any(|deviation| deviation.key == "uids") {
        deviations.extend(broken_bound(constants, &miners, &given));
    }
    deviations.extend(refused_by_chain(&given));
    blame_outdated(&mut deviations, constants, miners_under, &given);
    deviations
}

/// Charges each deviation to the rule that explains it best.
fn explain(
    deviations: &mut [Deviation],
    constants: &Constants,
    miners: &[ScoredMiner],
    audit: &Audit,
    given: &Given,
) {
    let weights_bind = audit.term("weights").is_some_and(|term| term.rule.level > Level::Open);
    let is_compensated = deviations.iter().any(|deviation| deviation.level == Level::Should)
        && is_compensated(constants, miners, given, weights_bind);
    let uids: Vec<i64> = miners.iter().map(|miner| miner.uid).collect();
    let converted = |round| {
        let (uids, weights) = formula::to_u16(&uids, &given.weights, round);
        let uids: Vec<f64> = uids.into_iter().map(|uid| uid as f64).collect();
        (Some(uids), Some(weights.into_iter().map(f64::from).collect::<Vec<_>>()))
    };
    let (own_uids, own_weights) = converted(f64::round_ties_even);
    let is_half_up =
        given.u16_weights == converted(f64::round).1 && given.weights == super::due(constants, miners);
    for deviation in deviations {
        let follows_from_sums = match deviation.key {
            "uids" => false,
            "u16_uids" => given.u16_uids == own_uids,
            "u16_weights" => given.u16_weights == own_weights,
            _ => true,
        };
        if is_compensated && follows_from_sums {
            deviation.blame(rules::COMPENSATED);
            deviation.set_cause("a compensated sum");
        } else if deviation.key == "window_means"
            && let Some(rule) = broken_by_means(miners, given)
        {
            deviation.blame(rule);
        } else if deviation.key.starts_with("u16") && is_half_up {
            deviation.set_cause("half-up rounding");
        }
    }
}

/// The firmest rule that a wrong mean breaks. Each mean binds by its own miner's rule.
fn broken_by_means(miners: &[ScoredMiner], given: &Given) -> Option<&'static Rule> {
    let broken = |(miner, &given): (&ScoredMiner, &f64)| {
        let due = miner.window.mean(Summing::Plain);
        if close(due, given) {
            None
        } else if (given - due).abs() <= due * FLOAT32_ERROR {
            Some(rules::BIT_EXACT)
        } else if given == 0.0 && due <= 2.0 * FLOOR {
            // No floor is published, so a little higher one only warns.
            Some(weakest(miner.rule_for_mean(), [rules::FLOOR]))
        } else {
            Some(miner.rule_for_mean())
        }
    };
    miners.iter().zip(given.means.as_ref()?).filter_map(broken).rev().max_by_key(|rule| rule.level)
}

/// Whether some choice of compensated sums gives exactly this answer. The floor and the z-scores can make
/// a wide difference of a last bit, so its size says nothing.
fn is_compensated(constants: &Constants, miners: &[ScoredMiner], given: &Given, weights_bind: bool) -> bool {
    let gives_answer = |bits: u8, way: Summing| {
        let sum = |bit: u8, ours| if bits >> bit & 1 == 1 { way } else { ours };
        let sums = Sums {
            window: sum(0, Sums::OURS.window),
            z_scores: sum(1, Sums::OURS.z_scores),
            excess: sum(2, Sums::OURS.excess),
            rest: sum(3, Sums::OURS.rest),
            total: sum(4, Sums::OURS.total),
        };
        let means = means(miners, sums);
        given.means.as_ref().is_none_or(|given| *given == means)
            && (!weights_bind || given.weights == formula::weights(&means, constants.cap, sums))
    };
    // Python 3.12 running C-SWON's code comes first, then Python 3.12 at every `sum`.
    let mut choices = [0b11001, 0b11101].into_iter().chain(1..32);
    choices.any(|bits| Summing::COMPENSATED.into_iter().any(|way| gives_answer(bits, way)))
}

/// Rounding can put a mean on either side of the floor.
fn is_clear_of_floor(miner: &ScoredMiner) -> bool {
    (miner.window.plain_mean(Summing::Plain) - FLOOR).abs() > FLOOR * FLOAT32_ERROR
}

/// What holds for any weights, however they were normalised.
fn broken_bound(constants: &Constants, miners: &[ScoredMiner], given: &Given) -> Option<Deviation> {
    let (weights, cap) = (&given.weights, constants.cap);
    let broken = |rule, message| Some(Deviation::new("weights", rule, message));
    if weights.len() != miners.len() {
        return broken(rules::UIDS, format!("{} weights for {} miners", weights.len(), miners.len()));
    }
    if let Some(at) = weights.iter().position(|&weight| !is_settable(weight)) {
        return broken(rules::UIDS, format!("$.weights[{at}] is {:?}", weights[at]));
    }
    // Where a mean is our reading, the answer's own means say whether it is above the floor.
    let by_us = miners.iter().filter(|miner| miner.window.mean(Summing::Plain) > 0.0).count();
    let by_them = given.means.iter().flatten().filter(|&&mean| mean > FLOOR + TOLERANCE).count();
    let by_all =
        miners.iter().filter(|it| it.rule_for_mean() == rules::WINDOW && is_clear_of_floor(it)).count();
    if by_us.min(by_them).max(by_all) >= constants.enough_miners() && exceeds_cap(weights, cap) {
        let share = highest(weights) / weights.iter().sum::<f64>();
        return broken(rules::CAP, format!("one weight is {share:?} of the total, above {cap}"));
    }
    let earned: Vec<f64> = means(miners, Sums::OURS).into_iter().filter(|&mean| mean > 2.0 * FLOOR).collect();
    let is_no_tie = earned.iter().any(|mean| highest(&earned) - mean > FLOOR);
    if by_all >= constants.enough_miners() && is_no_tie && highest(weights) == 0.0 {
        return broken(
            rules::CAP,
            format!("every weight is 0, although {by_all} miners are above the floor"),
        );
    }
    let (better, worse) = inversion(miners, weights)?;
    let message = format!(
        "UID {} has a higher mean than UID {}, and a weight of {:?} against {:?}",
        miners[better].uid, miners[worse].uid, weights[better], weights[worse]
    );
    broken(rules::MONOTONIC, message)
}

/// A miner with a lower weight than one whose mean is lower, and that one, both by more than rounding.
fn inversion(miners: &[ScoredMiner], weights: &[f64]) -> Option<(usize, usize)> {
    let (means, margin) = (means(miners, Sums::OURS), 1.5 * rounding_step(weights));
    let mut ranked: Vec<usize> = (0..miners.len()).filter(|&at| is_clear_of_floor(&miners[at])).collect();
    ranked.sort_by(|&a, &b| means[a].total_cmp(&means[b]));
    let (mut below, mut best_paid_below) = (ranked.iter().copied().peekable(), None::<usize>);
    for &at in &ranked {
        while let Some(lower) = below.next_if(|&lower| means[lower] < means[at] * (1.0 - 2.0 * FLOAT32_ERROR))
        {
            if best_paid_below.is_none_or(|best| weights[lower] > weights[best]) {
                best_paid_below = Some(lower);
            }
        }
        if let Some(worse) = best_paid_below.filter(|&worse| weights[at] < weights[worse] - margin) {
            return Some((at, worse));
        }
    }
    None
}

fn refused_by_chain(given: &Given) -> Option<Deviation> {
    let weights = given.u16_weights.as_ref()?;
    let stray = weights.iter().find(|weight| !(0.0..=U16_MAX).contains(*weight));
    let message = match (stray, &given.u16_uids) {
        (Some(stray), _) => format!("$.u16_weights holds {stray}, which is no u16"),
        (None, Some(uids)) if uids.len() != weights.len() => {
            format!("{} u16 weights for {} UIDs", weights.len(), uids.len())
        }
        _ => return None,
    };
    Some(Deviation::new("u16_weights", rules::UIDS, message))
}

/// How to warm up and to normalise is only our reading, but a team's constants bind: an answer fails if it is
/// just what a published constant gives, and not what the team's gives.
fn blame_outdated(
    deviations: &mut [Deviation],
    constants: &Constants,
    miners_under: MinersUnder,
    given: &Given,
) {
    let gives_answer = |constants: &Constants| {
        let miners = miners_under(constants);
        let are_near = |a: &[f64], b: &[f64]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1.0 / U16_MAX)
        };
        let total = given.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let shares: Vec<f64> = given.weights.iter().map(|weight| weight / total).collect();
        are_near(&shares, &super::due(constants, &miners))
            && given.means.as_ref().is_none_or(|given| are_near(given, &means(&miners, Sums::OURS)))
    };
    let Some((name, old)) = constants.outdated().into_iter().find(|(_, old)| gives_answer(old)) else {
        return;
    };
    // Other readings of the warm-up may leave a long history as it is, as an old warm-up does.
    if gives_answer(constants) || gives_answer(&Constants { warm_up: 0, ..constants.clone() }) {
        return;
    }
    let rule = if old.cap == constants.cap { rules::WINDOW } else { rules::CAP };
    for deviation in
        deviations.iter_mut().filter(|deviation| ["window_means", "weights"].contains(&deviation.key))
    {
        if deviation.level == Level::Should && deviation.rule != rules::BIT_EXACT {
            deviation.blame(rule);
        }
        deviation.set_cause(name);
    }
}
