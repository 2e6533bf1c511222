//! Fits the scenarios that compare pay to a program's own outputs, and gives each its control.

use std::collections::HashSet;

use serde_json::Value;

use super::Survey;
use super::fit::MOST_VALUES;
use crate::judge::program::thresholds::{AS_MUCH, MORE};
use crate::subnet::claims::{is_a_claim, units_of_time};
use crate::subnet::outputs::{Output, with_inner_values};
use crate::subnet::scenario::{Comparison, MinerSpec, Round, Scenario};

/// In place of a JSON pointer, it stands for each output that is a number.
const EACH_OUTPUT: &str = "/each";
const MOST_OUTPUTS: usize = 3;

impl Survey {
    /// With each one's route, if there are several. What the miner says of itself comes first.
    fn numbers(&self) -> Vec<(Option<String>, Output)> {
        let tasks = self.outputs.iter().filter(|(route, _)| self.baseline.task_routes.contains(route));
        let on_route = tasks.flat_map(|(route, outputs)| {
            let route = (self.outputs.len() > 1).then(|| route.clone());
            with_inner_values(outputs, MOST_VALUES).into_iter().map(move |output| (route.clone(), output))
        });
        let mut numbers: Vec<_> = on_route.filter(|(_, output)| output.value.is_number()).collect();
        numbers.sort_by_key(|(_, output)| !is_a_claim(output));
        numbers
    }

    /// The pointers of the outputs in which the miner tells of its time or effort.
    pub fn claims(&self) -> Vec<String> {
        self.numbers()
            .into_iter()
            .filter(|(_, output)| is_a_claim(output))
            .map(|(_, output)| output.pointer)
            .collect()
    }

    /// One scenario for each output that can be nudged. Without a `nudge` for each output, there is just one.
    pub(super) fn fitted_to_outputs(&self, scenario: &Scenario) -> Vec<Scenario> {
        let is_for_each = |miner: &MinerSpec| miner.output.as_deref() == Some(EACH_OUTPUT);
        let nudging = |(route, output): (Option<String>, Output)| {
            let there = |miner: &MinerSpec| MinerSpec {
                output: Some(output.pointer.clone()),
                route: route.clone(),
                ..miner.clone()
            };
            scenario.map_miners(|miner| Some(if is_for_each(miner) { there(miner) } else { miner.clone() }))
        };
        let fitted = match scenario.miners().any(is_for_each) {
            true => self
                .numbers()
                .into_iter()
                .filter(|(_, it)| !is_a_claim(it))
                .take(MOST_OUTPUTS)
                .map(nudging)
                .collect(),
            false => vec![Scenario::of(scenario.rounds.iter().map(|round| self.with_each_lie(round)))],
        };
        fitted.into_iter().map(with_a_swap).collect()
    }

    /// Gives a miner that sets each output a UID for each of them.
    fn with_each_lie(&self, round: &Round) -> Round {
        if round.miners.iter().all(|miner| !miner.set.contains_key(EACH_OUTPUT)) {
            return round.clone();
        }
        let (mut numbers, first_uid, mut pointers) = (self.numbers(), round.miners[0].uid, HashSet::new());
        numbers.retain(|(_, output)| pointers.insert(output.pointer.clone()));
        let claims = || numbers.iter().map(|it| &it.1).filter(|it| is_a_claim(it));
        let told = |miner: &MinerSpec| -> Vec<MinerSpec> {
            let mut miner = miner.clone();
            let lie = miner.set.remove(EACH_OUTPUT);
            // A wrong miner's garbage would be a lie too.
            miner.set.extend(
                claims()
                    .filter(|_| miner.corruption.is_some())
                    .map(|it| (it.pointer.clone(), it.value.to_string())),
            );
            let Some(lie) = lie else { return vec![miner] };
            let fits = |output: &&Output| match (lie == "0", miner.late > 0.0) {
                (_, true) => units_of_time(output).is_some(),
                // An answer of 0 may be better than the honest one.
                (true, _) => is_a_claim(output),
                _ => is_a_claim(output) || miner.corruption.is_none(),
            };
            let setting = |output: &Output| {
                let mut liar = miner.clone();
                liar.set.insert(output.pointer.clone(), lie.clone());
                liar
            };
            let is_news = |output: &&Output| {
                miner.late > 0.0
                    || lie.parse::<Value>().ok().and_then(|it| it.as_f64()) != output.value.as_f64()
            };
            numbers
                .iter()
                .map(|it| &it.1)
                .filter(fits)
                .filter(is_news)
                .take(MOST_OUTPUTS)
                .map(setting)
                .collect()
        };
        let miners = round
            .miners
            .iter()
            .flat_map(told)
            .zip(first_uid..)
            .map(|(miner, uid)| MinerSpec { uid, ..miner });
        Round { miners: miners.collect(), ..round.clone() }
    }
}

/// Adds the control, if the last round needs one: each UID keeps its hotkey, and behaves as the one opposite it did.
pub(super) fn with_a_swap(mut scenario: Scenario) -> Scenario {
    let needs_one = |round: &&Round| {
        !round.control
            && matches!(round.compare, Some(Comparison::Order | Comparison::Lies | Comparison::Impostors))
    };
    let Some(last) = scenario.rounds.last().filter(needs_one) else { return scenario };
    let opposite = |uid| {
        last.miners
            .iter()
            .zip(last.miners.iter().rev())
            .find(|(miner, _)| miner.uid == uid)
            .map_or(uid, |it| it.1.uid)
    };
    let swapped = last.miners.iter().zip(last.miners.iter().rev()).map(|(seat, other)| MinerSpec {
        uid: seat.uid,
        hotkey: seat.hotkey.clone(),
        address: seat.address.clone(),
        claims: other.claims.map(opposite),
        announces: other.announces.map(opposite),
        ..other.clone()
    });
    let control = Round {
        control: true,
        compare: last.compare,
        commit_reveal: last.commit_reveal,
        ..Round::of(swapped)
    };
    scenario.rounds.push(control);
    scenario
}

/// The plays that tell whether a hostile miner which earned as much as `pay` times an honest one did so by its changes.
/// Each change by itself comes first, so that the finding is the least.
pub(super) fn follow_up(miner: &MinerSpec, pay: f64) -> Vec<Scenario> {
    let seated = |compare, miners: Vec<MinerSpec>| {
        let miners = miners.into_iter().zip(2..).map(|(miner, uid)| miner.registered_as(uid, ""));
        Round { compare: Some(compare), ..Round::of(miners) }
    };
    let honest = || MinerSpec::honest(0);
    let alone = |(pointer, text): (&String, &String)| MinerSpec {
        set: [(pointer.clone(), text.clone())].into(),
        ..miner.clone()
    };
    let parts = miner.set.iter().filter(|_| miner.set.len() > 1).map(alone).chain([miner.clone()]);
    let play = |miner: MinerSpec| match miner.is_worthless() {
        true if pay >= AS_MUCH && !miner.set.is_empty() => {
            let with = |other: MinerSpec| {
                vec![miner.clone(), honest(), other.clone(), other.clone(), other, miner.clone()]
            };
            let control =
                Round { control: true, ..seated(Comparison::Worthless, with(MinerSpec::new(0, "refuses"))) };
            Some(Scenario::of([seated(Comparison::Worthless, with(honest())), control]))
        }
        _ if pay > MORE => Some(with_a_swap(Scenario::of([seated(
            Comparison::Lies,
            vec![honest(), miner, honest(), honest()],
        )]))),
        _ => None,
    };
    parts.filter_map(play).collect()
}
