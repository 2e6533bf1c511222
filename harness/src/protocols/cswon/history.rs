//! From a validator's scores to its weights, and what it must have done if its weights are others.
//!
//! The window is a MUST and the normalising only a SHOULD. So a wrong explanation is tested in a way that holds for
//! any usual normalising: between the floor and the cap, weights lie on a straight line through the means.

use super::weights::formula::Window;
use super::weights::{self, FLOOR, ScoredMiner};
use super::{Constants, rules};
use crate::bittensor::weights::rounding_step;
use crate::json::value::Object;
use crate::model::{Audit, Deviation, Level, Rule};
use crate::subnet::history::{History, Memory, ScoredRound};
use crate::subnet::trace::Violation;

pub const IMMUNITY_BLOCKS: i64 = 5000;
/// Fewer different means than this lie on a line too easily to prove anything.
const POINTS_FOR_A_LINE: usize = 4;

/// How many tasks count towards a score's warm-up, from how many came before it, the miner's age then, and its
/// age now. `None` if it is not warmed up.
type WarmUp = fn(usize, i64, i64) -> Option<usize>;
/// A miner's standing, from all its stored scores and the length of the window.
type Average = fn(&[f64], usize) -> f64;

fn ramp(earlier: usize, is_immune: bool) -> Option<usize> {
    is_immune.then_some(earlier)
}

/// The right one first.
const WARM_UPS: [(WarmUp, &str); 7] = [
    (|earlier, age, _| ramp(earlier, age < IMMUNITY_BLOCKS), ""),
    (|_, _, _| None, "gets no warm-up"),
    (
        |earlier, age, _| ramp(earlier + 1, age < IMMUNITY_BLOCKS),
        "has the current task counted in its warm-up",
    ),
    (|earlier, age, _| ramp(earlier, age <= IMMUNITY_BLOCKS), "stays immune for one block too long"),
    (|earlier, age, _| ramp(earlier, age < IMMUNITY_BLOCKS - 1), "loses its immunity one block early"),
    (|earlier, _, now| ramp(earlier, now < IMMUNITY_BLOCKS), "is warmed up by its age in the last round"),
    (|earlier, _, _| ramp(earlier, true), "is warmed up although it is not immune"),
];

fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len().max(1) as f64
}

fn last(scores: &[f64], count: usize) -> &[f64] {
    &scores[scores.len().saturating_sub(count)..]
}

fn window_mean(scores: &[f64], window: usize) -> f64 {
    mean(last(scores, window))
}

const WRONG_AVERAGES: [(Average, &str); 8] = [
    (|scores, _| mean(scores), "has all its scores averaged, however old"),
    (|scores, window| mean(last(scores, window + 1)), "has one score too many in its window"),
    (|scores, window| mean(last(scores, window - 1)), "has one score too few in its window"),
    (|scores, window| mean(last(scores, window / 2)), "has a window of half the length"),
    (|scores, window| mean(&scores[..scores.len().min(window)]), "keeps its first scores, and not its last"),
    (|scores, _| mean(last(scores, 1)), "is judged by its last score alone"),
    (
        |scores, window| last(scores, window).iter().copied().fold(0.0, f64::max),
        "is judged by its best score",
    ),
    (|scores, window| last(scores, window).iter().sum(), "has its scores added up, and not averaged"),
];

fn stored(constants: &Constants, history: &History, warm_up: WarmUp) -> Vec<f64> {
    let warmed = |(earlier, &(score, age)): (usize, &(f64, i64))| {
        score * warm_up(earlier, age, history.age).map_or(1.0, |tasks| constants.warm_up_scale(tasks))
    };
    history.scores.iter().enumerate().map(warmed).collect()
}

fn means(constants: &Constants, histories: &[History], warm_up: WarmUp, average: Average) -> Vec<f64> {
    histories.iter().map(|history| average(&stored(constants, history, warm_up), constants.window)).collect()
}

/// Immunity can end within a scenario, so each score has its own.
fn miners(constants: &Constants, histories: &[History]) -> Vec<ScoredMiner> {
    let miner = |history: &History| {
        let mut window = Window::default();
        for &(score, age) in &history.scores {
            window.add(score, age < IMMUNITY_BLOCKS, constants);
        }
        ScoredMiner { uid: history.uid.into(), window, is_immune: false }
    };
    histories.iter().map(miner).collect()
}

pub fn weights(constants: &Constants, histories: &[History]) -> Vec<f64> {
    weights::due(constants, &miners(constants, histories))
}

/// Holds the weights to `cswon.weights`, under the memory that suits them best.
fn review_as(constants: &Constants, memory: Memory, rounds: &[ScoredRound], given: &[f64]) -> Vec<Violation> {
    let histories = memory.histories(rounds);
    // A score outside its range has been reported, and says nothing of the weights.
    let mut scores = histories.iter().flat_map(|history| &history.scores);
    if histories.is_empty()
        || scores.any(|(score, _)| !(0.0..=constants.blend.highest_score()).contains(score))
    {
        return Vec::new();
    }
    let (mut audit, answer) =
        (Audit::new(rules::UIDS), Object::from_iter([("weights".into(), given.into())]));
    weights::expect(constants, &miners(constants, &histories), &mut audit);
    let deviations = weights::review(constants, &|constants| miners(constants, &histories), &audit, &answer);
    let is_immune = histories.iter().flat_map(|it| &it.scores).any(|score| score.1 < IMMUNITY_BLOCKS);
    let violation = |Deviation { rule, level, message, likely_cause, .. }| {
        let is_outdated = constants.outdated().iter().any(|(name, _)| likely_cause.as_deref() == Some(name));
        let violation = Violation { likely_cause, ..Violation::new(rule, message).at_most(level) };
        // Another warm-up changes who is above the floor, and so whether the cap can be kept.
        let is_wide = violation.level > Level::Open && violation.rule != rules::BIT_EXACT;
        if is_immune && is_wide && !is_outdated { violation.blame(rules::WARM_UP) } else { violation }
    };
    deviations.into_iter().map(violation).collect()
}

pub fn review_weights(constants: &Constants, rounds: &[ScoredRound], given: &[f64]) -> Vec<Violation> {
    let worst = |violations: &Vec<Violation>| violations.iter().map(|it| it.level).max();
    let mut violations = review_as(constants, Memory::Right, rounds, given);
    if worst(&violations) <= Some(Level::Open) {
        return violations;
    }
    for other in
        Memory::PERMITTED.into_iter().skip(1).map(|memory| review_as(constants, memory, rounds, given))
    {
        violations = std::cmp::min_by_key(violations, other, worst);
    }
    let explanation = (worst(&violations) > Some(Level::Open)).then(|| explain(constants, rounds, given));
    violations.splice(..0, explanation.flatten());
    violations
}

/// Weights as shares, and how far rounding may have moved one.
struct Shares {
    shares: Vec<f64>,
    noise: f64,
    cap: f64,
}

impl Shares {
    fn through(weights: &[f64], cap: f64) -> Shares {
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let is_rounded = weights.iter().all(|weight| f64::from(*weight as f32) == *weight) || {
            let step = rounding_step(weights);
            weights.iter().all(|weight| (weight / step - (weight / step).round()).abs() < 0.01)
        };
        let noise = if is_rounded { 2.0 * rounding_step(weights) / total } else { 1e-6 };
        Shares { shares: weights.iter().map(|weight| weight / total).collect(), noise, cap }
    }

    fn is_capped(&self, share: f64) -> bool {
        share > self.cap - 1e-3
    }

    fn is_inside(&self, mean: f64, share: f64) -> bool {
        mean > 2.0 * FLOOR && !self.is_capped(share)
    }

    /// `None` if too few miners lie between the floor and the cap to tell.
    fn fits(&self, means: &[f64]) -> Option<bool> {
        let points: Vec<(f64, f64)> = means.iter().copied().zip(self.shares.iter().copied()).collect();
        let mut inside: Vec<_> =
            points.iter().copied().filter(|&(mean, share)| self.is_inside(mean, share)).collect();
        inside.sort_by(|a, b| a.0.total_cmp(&b.0));
        if 1 + inside.windows(2).filter(|pair| pair[1].0 - pair[0].0 > 1e-3).count() < POINTS_FOR_A_LINE {
            return None;
        }
        let (low, high) = (inside[0], inside[inside.len() - 1]);
        let on_line = |mean: f64| low.1 + (high.1 - low.1) * (mean - low.0) / (high.0 - low.0);
        let is_placed = |&(mean, share): &(f64, f64)| match mean {
            _ if self.is_capped(share) => mean >= high.0 - 1e-9,
            _ if mean <= 2.0 * FLOOR => share <= low.1 + self.noise,
            _ => (share - on_line(mean)).abs() <= self.noise,
        };
        Some(high.1 > low.1 + 100.0 * self.noise && points.iter().all(is_placed))
    }
}

/// The usual mistake in averaging that accounts for these weights, unless the right means do.
pub fn wrong_average(constants: &Constants, histories: &[History], weights: &[f64]) -> Option<&'static str> {
    let line = Shares::through(weights, constants.cap);
    let fits = |average: Average| {
        WARM_UPS.iter().any(|it| line.fits(&means(constants, histories, it.0, average)) == Some(true))
    };
    let is_unexplained = histories.len() == weights.len() && !fits(window_mean);
    WRONG_AVERAGES.iter().find(|it| is_unexplained && fits(it.0)).map(|it| it.1)
}

/// The mildest of the usual explanations that accounts for the weights, unless the right means do.
fn explain(constants: &Constants, rounds: &[ScoredRound], weights: &[f64]) -> Option<Violation> {
    let line = &Shares::through(weights, constants.cap);
    let fits = |histories: &[History], warm_up, average| {
        line.fits(&means(constants, histories, warm_up, average)) == Some(true)
    };
    let permitted = Memory::PERMITTED.map(|memory| memory.histories(rounds));
    let (right, ours) = (&permitted[0], WARM_UPS[0].0);
    if permitted.iter().any(|histories| fits(histories, ours, window_mean)) {
        return None;
    }
    let named = |rule: &'static Rule, what: &str| {
        Violation::new(rule, format!("the weights are those that follow if a miner {what}"))
    };
    let with_zeros: Vec<ScoredRound> = rounds.iter().map(ScoredRound::with_zero_for_a_miss).collect();
    // A validator may depart from a SHOULD or two as well as break the MUST.
    for (rounds, counts_misses) in [(rounds, false), (&with_zeros[..], true)] {
        for histories in Memory::PERMITTED.map(|memory| memory.histories(rounds)) {
            if let Some((_, what)) = WARM_UPS.iter().find(|it| fits(&histories, it.0, window_mean)) {
                return Some(match counts_misses {
                    true => named(rules::MISSED_ROUND, "has a zero stored for each reply that was discarded"),
                    false => named(rules::WARM_UP, what),
                });
            }
        }
    }
    for rounds in [rounds, &with_zeros] {
        for (memory, rule, what) in Memory::mistakes() {
            let histories = memory.histories(rounds);
            if WARM_UPS.iter().any(|it| fits(&histories, it.0, window_mean)) {
                return Some(named(rule, what));
            }
        }
    }
    let violation = wrong_average(constants, right, weights)
        .map(|what| named(rules::WINDOW, what))
        .or_else(|| unequal_for_equal_means(constants, right, line))
        .or_else(|| off_the_line(constants, &permitted, &Memory::Right.histories(&with_zeros), line))?;
    Some(Violation { round: Some(rounds.len() - 1), ..violation })
}

/// Miners whose score never varies have the same mean however it is taken, so they show how means become
/// weights. A miner whose score does vary must then lie on their line.
fn off_the_line(
    constants: &Constants,
    permitted: &[Vec<History>],
    with_zeros: &[History],
    line: &Shares,
) -> Option<Violation> {
    let histories = &permitted[0];
    // Only a SHOULD says what becomes of the others.
    let is_plain = |&at: &usize| {
        permitted.iter().all(|other| other[at] == with_zeros[at])
            && histories[at].scores.iter().all(|score| score.1 > IMMUNITY_BLOCKS)
    };
    let (steady, varying): (Vec<usize>, Vec<usize>) = (0..histories.len())
        .filter(is_plain)
        .partition(|&at| histories[at].scores.windows(2).all(|pair| pair[0].0 == pair[1].0));
    let means = means(constants, histories, WARM_UPS[0].0, window_mean);
    let fits = |chosen: &[usize]| {
        let part = Shares { shares: chosen.iter().map(|&at| line.shares[at]).collect(), ..*line };
        part.fits(&chosen.iter().map(|&at| means[at]).collect::<Vec<_>>())
    };
    varying.into_iter().find_map(|at| {
        let is_as_long = |other: &usize| histories[*other].scores.len() == histories[at].scores.len();
        let mut peers: Vec<usize> = steady.iter().copied().filter(is_as_long).collect();
        let on_line = || peers.iter().filter(|&&it| line.is_inside(means[it], line.shares[it]));
        let is_between = on_line().any(|&it| means[it] < means[at]) && on_line().any(|&it| means[it] > means[at]);
        if !is_between || fits(&peers) != Some(true) {
            return None;
        }
        peers.push(at);
        let (uid, share) = (histories[at].uid, line.shares[at]);
        let message = format!(
            "UID {uid} has a mean of {:.4} and {share:.4} of the weight, which is out of line with the miners whose \
             scores never vary",
            means[at]
        );
        (fits(&peers) == Some(false)).then(|| Violation { uid: Some(uid), ..Violation::new(rules::WINDOW, message) })
    })
}

/// Two miners with the same scores in another order must weigh the same, however means become weights. That
/// counts only if two with the very same scores do, since a ranking has to break ties.
fn unequal_for_equal_means(constants: &Constants, histories: &[History], line: &Shares) -> Option<Violation> {
    let is_settled = |history: &History| {
        history.scores.len() <= constants.window
            && history.scores.iter().all(|score| score.1 > IMMUNITY_BLOCKS)
    };
    let miners: Vec<(u16, Vec<f64>, f64)> = histories
        .iter()
        .zip(&line.shares)
        .filter(|(history, _)| is_settled(history))
        .map(|(history, &share)| (history.uid, stored(constants, history, |_, _, _| None), share))
        .filter(|(_, scores, _)| mean(scores) > 2.0 * FLOOR)
        .collect();
    let pairs = || miners.iter().enumerate().flat_map(|(at, a)| miners[..at].iter().map(move |b| (a, b)));
    let sorted = |scores: &[f64]| {
        let mut sorted = scores.to_vec();
        sorted.sort_by(f64::total_cmp);
        sorted
    };
    let mut twins = pairs().filter(|(a, b)| a.1 == b.1).peekable();
    twins.peek()?;
    if twins.any(|(a, b)| (a.2 - b.2).abs() > line.noise) {
        return None;
    }
    let (a, b) = pairs()
        .find(|(a, b)| (a.2 - b.2).abs() > 1e-3 && a.1.len() == b.1.len() && sorted(&a.1) == sorted(&b.1))?;
    let message = format!(
        "UIDs {} and {} have the same scores in another order, and {:.4} and {:.4} of the weight, as if some scores counted for more",
        b.0, a.0, b.2, a.2
    );
    Some(Violation { uid: Some(a.0), ..Violation::new(rules::WINDOW, message) })
}
