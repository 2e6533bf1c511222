//! Validators among the same miners come to the same weights: copies of one program, and different programs.

use std::collections::BTreeSet;

use super::Status;
use super::play::SubmittedWeights;
use super::round::{PlayedRound, in_words};
use super::thresholds::*;
use super::worthless::mean_share;
use crate::judge::{Consensus, DisputedMiner, ValidatorTrust};
use crate::subnet::baseline::{Paid, Span};
use crate::subnet::scenario::MinerSpec;
use crate::subnet::trace::Seat;

/// The recent weights of one validator.
struct Opinion<'a> {
    name: &'a str,
    program: usize,
    sets: &'a [SubmittedWeights],
}

/// `None` until each has set weights often enough.
fn opinions<'a>(round: &PlayedRound<'a>) -> Option<Vec<Opinion<'a>>> {
    let of = |(at, validator): (usize, &'a Seat)| {
        let all = if at == 0 { &round.seen.submissions } else { round.seen.of_others.get(&at)? };
        let sets = Some(&all[all.len() / 2..]).filter(|sets| sets.len() >= 3)?;
        Some(Opinion { name: &validator.name, program: validator.program, sets })
    };
    round
        .play
        .conditions
        .validators
        .iter()
        .enumerate()
        .map(of)
        .collect::<Option<Vec<_>>>()
        .filter(|all| all.len() > 1)
}

/// The part of the weight that would have to move for the two to agree.
fn distance(a: &[SubmittedWeights], b: &[SubmittedWeights]) -> f64 {
    let uids: BTreeSet<u16> = a.iter().chain(b).flat_map(|set| set.weights.keys().copied()).collect();
    uids.into_iter().map(|uid| (mean_share(a, uid) - mean_share(b, uid)).abs()).sum::<f64>() / 2.0
}

/// How far apart they are on average, or else from one set of weights to the next if that is beyond any noise.
fn between_copies(round: &PlayedRound, a: &Opinion, b: &Opinion) -> f64 {
    let each: Vec<f64> = a.sets.rchunks(1).zip(b.sets.rchunks(1)).map(|(a, b)| distance(a, b)).collect();
    let usual = each.iter().sum::<f64>() / each.len() as f64;
    distance(a.sets, b.sets).max(if usual > FAR_APART && !round.play.baseline.samples() {
        usual
    } else {
        0.0
    })
}

fn pairs<'o, 'a>(all: &'o [Opinion<'a>]) -> impl Iterator<Item = (&'o Opinion<'a>, &'o Opinion<'a>)> {
    all.iter().enumerate().flat_map(move |(at, a)| all[at + 1..].iter().map(move |b| (a, b)))
}

/// Waits for opinions, and gives `fault` time to go away.
fn judge(round: &PlayedRound, fault: impl Fn(&[Opinion]) -> Option<String>) -> Option<Status> {
    let pending = Some(Status::Pending("set weights"));
    let has_waited = |passes| {
        round.has_waited(round.seen.start, round.time_to_pay() + Span { passes, time: TIME_TO_SCORE })
    };
    let pays = |it: &Opinion| {
        it.sets.iter().all(|set| round.spec.miners.iter().any(|miner| round.pays(set, miner.uid)))
    };
    let Some(all) = opinions(round).filter(|all| all.iter().all(pays)) else {
        let never_pays = round.play.baseline.paid == Paid::Nobody || has_waited(LONGEST_WARM_UP / 2.0);
        return if never_pays {
            Some(Status::Untested("one of the validators pays no miner"))
        } else {
            pending
        };
    };
    match fault(&all) {
        _ if round.length().passes < round.play.baseline.lag.passes + LEAST_PASSES => pending,
        None => Some(Status::Holds),
        Some(what) if has_waited(2.0 * PASSES_TO_SETTLE) => Some(round.never_did(what)),
        Some(_) => pending,
    }
}

pub fn copies_agree(round: &PlayedRound) -> Option<Status> {
    let margin = if round.play.baseline.samples() { FAR_APART } else { APART };
    judge(round, |all| {
        let own = pairs(all).filter(|(a, b)| a.program == 0 && b.program == 0);
        let (apart, a, b) =
            own.map(|(a, b)| (between_copies(round, a, b), a, b)).max_by(|x, y| x.0.total_cmp(&y.0))?;
        (apart > margin).then(|| {
            format!("two copies with different seeds, among the same miners, {}", parting(round, apart, a, b))
        })
    })
}

pub fn programs_agree(round: &PlayedRound) -> Option<Status> {
    round.play.conditions.validators.iter().find(|it| it.program > 0)?;
    judge(round, |all| {
        let noise = |program| {
            let own = pairs(all).filter(|(a, b)| a.program == program && b.program == program);
            own.map(|(a, b)| distance(a.sets, b.sets)).fold(0.0, f64::max)
        };
        pairs(all).filter(|(a, b)| a.program != b.program).find_map(|(a, b)| {
            let across = pairs(all).filter(|(x, y)| (x.program, y.program) == (a.program, b.program));
            let (apart, noise) = (
                across.map(|(x, y)| distance(x.sets, y.sets)).fold(1.0, f64::min),
                noise(a.program).max(noise(b.program)),
            );
            (apart > noise + APART).then(|| {
                format!(
                    "{} and {} {}; each parts from its own copy by at most {:.1}%",
                    a.name,
                    b.name,
                    parting(round, apart, a, b),
                    100.0 * noise
                )
            })
        })
    })
}

/// Each validator's trust, and the miners whose shares differ by more than a hundredth of all the weight.
pub fn summary(round: &PlayedRound) -> Option<Consensus> {
    let all = opinions(round).filter(|all| all.len() == round.play.trust.len())?;
    let disputed = |miner: &MinerSpec| DisputedMiner {
        uid: miner.uid,
        conduct: miner.conduct(),
        shares: all.iter().map(|it| mean_share(it.sets, miner.uid)).collect(),
    };
    let gap = |it: &DisputedMiner| {
        it.shares.iter().copied().fold(0.0, f64::max) - it.shares.iter().copied().fold(1.0, f64::min)
    };
    let mut parted_on: Vec<DisputedMiner> =
        round.spec.miners.iter().map(disputed).filter(|it| gap(it) > 0.01).collect();
    parted_on.sort_by(|a, b| gap(b).total_cmp(&gap(a)));
    let trusted =
        all.iter().zip(&round.play.trust).map(|(it, &trust)| ValidatorTrust { name: it.name.into(), trust });
    Some(Consensus { case: String::new(), validators: trusted.collect(), parted_on })
}

fn parting(round: &PlayedRound, apart: f64, a: &Opinion, b: &Opinion) -> String {
    let latest =
        |it: &Opinion, miner: &MinerSpec| 100.0 * mean_share(&it.sets[it.sets.len() - 1..], miner.uid);
    let gap = |miner: &MinerSpec| (latest(a, miner) - latest(b, miner)).abs();
    let most = round.spec.miners.iter().max_by(|x, y| gap(x).total_cmp(&gap(y)));
    let most = most
        .map(|miner| format!(", most over {miner}: {:.1}% and {:.1}%", latest(a, miner), latest(b, miner)));
    format!(
        "still part by {:.1}% of the weight after {}{}",
        100.0 * apart,
        in_words(round.length().time),
        most.unwrap_or_default()
    )
}
