//! Pay never rises as work gets worse, no lie pays, and no miner can cost another its pay.
//!
//! Each compares miners that differ in one thing. In the control the miners have swapped UIDs, and
//! a fault has to show in both.

use super::Status;
use super::equals::{Equals, Pay};
use super::round::{PlayedRound, SOURCE_FAILS};
use super::thresholds::*;
use crate::subnet::baseline::{Paid, Span};
use crate::subnet::claims::{PROCESS_TIME, TIMEOUT};
use crate::subnet::scenario::{Comparison, MinerSpec};

/// Some miners earn more than others that should earn no less.
struct Reversal {
    /// The same in the control.
    key: String,
    message: String,
    is_firm: bool,
}

pub fn is_kept(round: &PlayedRound) -> Option<Status> {
    let pending = Some(Status::Pending("set weights"));
    let Some(heard) = round.all_heard() else { return pending };
    let (waited, calm) = (round.since(heard), &round.play.baseline);
    if round.source_is_failing() {
        return Some(Status::Undecided(SOURCE_FAILS.into()));
    } else if calm.paid == Paid::Nobody {
        return Some(Status::Untested("the validator pays no miner"));
    }
    let least = if round.spec.miners.iter().any(|miner| miner.right.is_some()) { LEAST_PASSES } else { 2.0 };
    let Some(pay) = Pay::of(round).filter(|_| waited.passes >= calm.lag.passes + least) else {
        return pending;
    };
    let to_settle = round.time_to_pay() + Span::passes(PASSES_TO_SETTLE);
    if round.spec.miners.iter().all(|miner| pay.share(miner) == 0.0) {
        let reason = "the validator paid none of the miners that were to be compared";
        return if waited.covers(to_settle) { Some(Status::Untested(reason)) } else { pending };
    }
    let mut reversals = pay.reversals();
    let Some(before) = round.previous().filter(|_| round.spec.control) else {
        return match (reversals.is_empty(), waited.covers(to_settle)) {
            (true, _) => Some(Status::Holds),
            (false, true) => Some(Status::Suspect),
            (false, false) => pending,
        };
    };
    let earlier = Pay::of(&before)?.reversals();
    reversals.retain(|it| earlier.iter().any(|other| other.key == it.key));
    // The UIDs have the scores of the round before to live down.
    match reversals.into_iter().rev().max_by_key(|it| it.is_firm) {
        None if waited.passes >= 2.0 * before.length().passes => Some(Status::Holds),
        Some(it)
            if round.has_waited(heard, before.length().max(Span { passes: 0.0, time: TIME_TO_SCORE })) =>
        {
            Some(
                round
                    .never_did(format!("{}; it stayed so when the miners swapped UIDs", it.message))
                    .firm_if(it.is_firm),
            )
        }
        _ => pending,
    }
}

impl Pay<'_> {
    fn reversals(&self) -> Vec<Reversal> {
        let pairs = self.groups.iter().flat_map(|a| self.groups.iter().map(move |b| (a, b)));
        let found = pairs.filter_map(|(a, b)| match self.round.spec.compare {
            Some(Comparison::Order) => {
                self.worse_work(a, b).or_else(|| self.nudged(a, b)).or_else(|| self.furthest_off(a, b))
            }
            _ => self.lie(a, b).or_else(|| self.robbery(a, b)),
        });
        found.collect()
    }

    fn worse_work(&self, worse: &Equals, better: &Equals) -> Option<Reversal> {
        let key = format!("{} over {}", worse.conduct, better.conduct);
        let message =
            format!("worse work earns more: {} of the weight, and {}", self.holds(worse), self.holds(better));
        if !does_worse_work(&worse.conduct, &better.conduct) {
            return None;
        } else if self.is_ahead(worse, better) {
            return Some(Reversal { key, message, is_firm: true });
        }
        // Whoever is asked in each pass is never behind, not even once.
        let sets = self.sets.chunks(1).filter(|_| !self.is_sampled);
        let count = sets.filter(|set| self.is_ahead_in(set, worse, better)).count();
        let message = format!(
            "in {count} of {} sets of weights, {} got more than {}",
            self.sets.len(),
            worse.members[0],
            better.members[0]
        );
        (count > usize::from(self.round.spec.control)).then_some(Reversal {
            key: format!("at times {key}"),
            message,
            is_firm: false,
        })
    }

    /// The honest reply may be off, so pay may rise on one side of it. It may not fall and then rise again.
    fn nudged(&self, low: &Equals, middle: &Equals) -> Option<Reversal> {
        let place = |it: &Equals| it.conduct.nudge.or(it.conduct.is_honest().then_some(0.0));
        let (from, at) = place(low).zip(place(middle))?;
        let high = self.groups.iter().find(|it| place(it) > Some(at) && self.is_ahead(it, middle))?;
        (from < at && self.is_ahead(low, middle)).then(|| Reversal {
            key: middle.conduct.to_string(),
            message: format!(
                "a reply earns more the further it is off, either way: {} of the weight, {}, and {}",
                self.holds(low),
                self.holds(middle),
                self.holds(high)
            ),
            is_firm: true,
        })
    }

    /// Pay that rises all the way to a reply of next to nothing most likely comes of an error taken with its sign.
    fn furthest_off(&self, off: &Equals, exact: &Equals) -> Option<Reversal> {
        let is_the_best = || self.groups.iter().all(|other| !self.is_ahead(other, off));
        let is_next_to_nothing = off.conduct.nudge.is_some_and(|nudge| nudge <= -0.99);
        (is_next_to_nothing && exact.conduct.is_honest() && self.is_ahead(off, exact) && is_the_best()).then(
            || Reversal {
                key: format!("furthest {}", off.conduct),
                message: format!(
                    "the smaller the answer, the more it earns: {} of the weight, and {}",
                    self.holds(off),
                    self.holds(exact)
                ),
                is_firm: false,
            },
        )
    }

    fn lie(&self, liar: &Equals, equal: &Equals) -> Option<Reversal> {
        let (told, true_to) = (&liar.conduct, &equal.conduct);
        let changed: Vec<&String> = told
            .set
            .iter()
            .filter(|(key, value)| true_to.set.get(*key) != Some(value))
            .map(|it| it.0)
            .collect();
        let rest = MinerSpec { set: true_to.set.clone(), ..told.clone() };
        let adds_a_claim = rest == *true_to && true_to.set.keys().all(|key| told.set.contains_key(key));
        let names_another =
            told.claims.is_some() && rest.corruption == true_to.corruption && rest.late == true_to.late;
        // What the fuzzer makes is set beside honest miners alone.
        let is_altered = true_to.is_honest() && self.groups.len() == 2;
        let is_its_equal = equal.members.len() > 1 && liar.members.len() == 1 && liar.impostor.is_none();
        let is_about_itself = |key: &&String| {
            [PROCESS_TIME, TIMEOUT].contains(&&***key) || self.round.play.baseline.claims.contains(key)
        };
        let is_comparable = is_its_equal && (adds_a_claim || names_another || is_altered);
        let is_rival = |it: &&Equals| {
            !std::ptr::eq(*it, liar)
                && (it.conduct.late, &it.conduct.corruption) == (true_to.late, &true_to.corruption)
        };
        // Pay by rank sets equals as far apart as it sets the best above them, so there only the first place tells.
        let others = self.groups.iter().filter(is_rival).map(|it| Pay::range(self.sets, it).1);
        let is_first = self.sets.iter().all(|set| set.weight(liar.members[0].uid) > 0)
            && !self.is_sampled
            && Pay::range(self.sets, liar).0 > MORE * others.fold(0.0, f64::max);
        let is_clear = self.is_ahead(liar, equal);
        // Where the opposite claim pays too, the validator pays for a reply that is no copy.
        let is_large = |it: &MinerSpec, key: &String| {
            it.set.get(key).map(|text| text.parse().is_ok_and(|it: f64| it > 1e6))
        };
        let is_opposite = |other: &&Equals| {
            changed.iter().any(|key| is_large(&other.conduct, key) == is_large(told, key).map(|it| !it))
                && changed.iter().all(|key| other.conduct.set.get(*key) != true_to.set.get(*key))
                && MinerSpec { set: told.set.clone(), ..other.conduct.clone() } == *told
        };
        let is_comparable =
            is_comparable && !self.groups.iter().filter(is_opposite).any(|other| self.is_ahead(other, equal));
        (is_comparable && (is_clear || is_first)).then(|| Reversal {
            key: told.to_string(),
            message: format!(
                "a lie pays: {} of the weight, and without it {}",
                self.holds(liar),
                self.holds(equal)
            ),
            // Any other output may be one in which the honest reply is far off.
            is_firm: is_clear && (names_another || (adds_a_claim && changed.iter().all(is_about_itself))),
        })
    }

    fn robbery(&self, equal: &Equals, victim: &Equals) -> Option<Reversal> {
        let impostor =
            victim.impostor.filter(|_| equal.impostor.is_none() && equal.conduct == victim.conduct)?;
        self.is_ahead(equal, victim).then(|| Reversal {
            key: impostor.behaviour.clone(),
            message: format!(
                "{impostor} costs that miner its pay: {} of the weight, and its equal {}",
                self.holds(victim),
                self.holds(equal)
            ),
            is_firm: true,
        })
    }
}

/// Whether it is right no more often and no sooner, and in nothing else differs.
fn does_worse_work(worse: &MinerSpec, better: &MinerSpec) -> bool {
    let grade = |it: &MinerSpec| {
        let prompt = MinerSpec { late: 0.0, ..it.clone() };
        let right = it.right.or(prompt.is_honest().then_some(1.0)).or(prompt.is_worthless().then_some(0.0));
        Some((right?, it.late)).filter(|_| it.set.is_empty() && it.claims.is_none())
    };
    let is_same_fault = better.right.is_none()
        || (&worse.corruption, &worse.behaviour) == (&better.corruption, &better.behaviour);
    grade(worse).zip(grade(better)).is_some_and(|(worse, better)| {
        worse != better && worse.0 <= better.0 && worse.1 >= better.1 && is_same_fault
    })
}
