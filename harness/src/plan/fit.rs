//! Fits a scenario to one program, whose routes and outputs it could not know.

use std::collections::BTreeMap;
use std::time::Duration;

use super::calls::EachCall;
use crate::subnet::baseline::{Baseline, Paid};
use crate::subnet::outputs::{Output, with_inner_values};
use crate::subnet::scenario::layout::{self, HONEST_BESIDE_HOSTILE};
use crate::subnet::scenario::{Comparison, Kill, MinerSpec, Round, Scenario};
use crate::subnet::stream::Content;
use crate::subnet::{Subnet, behaviour};

/// The most hostile miners in one round.
const MOST_SLOTS: usize = 13;
/// With fewer, the rounds take too long unless a newcomer is paid at once.
const FEW_SLOTS: usize = 4;
/// How many values in a reply are corrupted in turn. A protocol that we know has behaviours for its inner ones.
pub(super) const MOST_VALUES: usize = 20;
const MOST_FILES: usize = 3;

/// What the calm play has shown of a validator.
#[derive(Clone, Default)]
pub struct Survey {
    pub baseline: Baseline,
    /// For a slow validator that copes with strides of this length: its baseline when it takes them.
    pub in_strides: Option<(Duration, Baseline)>,
    pub is_real_time: bool,
    /// The files that it keeps overwriting. One with no name stands for files that it keeps making.
    pub written_files: Vec<Option<String>>,
    /// What the team says of its subnet.
    pub commit_reveal: Option<bool>,
    pub has_fixed_uids: bool,
    /// By route.
    pub outputs: BTreeMap<String, Vec<Output>>,
    /// What the replies hold, on each route that streams.
    pub streams: BTreeMap<String, Content>,
    /// `None` for a subnet that we do not know.
    pub protocol: Option<&'static Subnet>,
}

impl Survey {
    /// False for a hostile miner of another protocol, or one whose corruption fits no output, and for what the team's
    /// settings rule out. Hours pass only on a virtual clock.
    pub fn applies(&self, scenario: &Scenario) -> bool {
        let cannot_be = |round: &Round| {
            let takes_hours = round.hours > 0.0
                || round.until.is_some()
                || round.chain.is_some()
                || round.blocks_per_pass.is_some();
            (takes_hours && self.is_real_time)
                || (round.kill == Some(Kill::Writing) && self.written_files.is_empty())
                || (round.commit_reveal && self.commit_reveal == Some(false))
                || (round.trim && self.has_fixed_uids)
        };
        !scenario.rounds.iter().any(cannot_be)
            && !self.fitted_to_outputs(scenario).is_empty()
            && !EachCall::of(scenario, &self.baseline.calls).is_some_and(|each| each.is_empty())
            && layout::only_hostile(scenario).is_none_or(|miner| !self.variants(miner).is_empty())
    }

    /// One for each route, and for each value there that it can corrupt. Each answers the other routes well.
    pub(super) fn variants(&self, miner: &MinerSpec) -> Vec<MinerSpec> {
        let shared = behaviour::shared().find(|it| it.name == miner.behaviour);
        let fits = |route: &str| {
            shared.is_some_and(|it| self.streams.get(route).is_none_or(|content| it.fits_a_stream(*content)))
        };
        let own = self.protocol.filter(|subnet| subnet.behaviour(&miner.behaviour).is_some());
        if shared.is_none() && own.is_none() {
            return Vec::new();
        } else if miner.route.is_some()
            || miner.output.is_some()
            || !miner.listens()
            || self.outputs.is_empty()
        {
            return vec![miner.clone()];
        }
        let routes = self
            .outputs
            .iter()
            .filter(|(route, _)| fits(route) || own.is_some_and(|it| it.synapse.name == *route));
        let on_route = |(route, outputs): (&String, &Vec<Output>)| {
            let miner = MinerSpec { route: (self.outputs.len() > 1).then(|| route.clone()), ..miner.clone() };
            let Some(corruption) = miner.corruption() else { return vec![miner] };
            let is_known = self.protocol.is_some_and(|subnet| subnet.synapse.name == route);
            let values = with_inner_values(outputs, if is_known { 0 } else { MOST_VALUES });
            let fitting = values.into_iter().filter(|output| corruption.fits(&output.value));
            fitting.map(|output| MinerSpec { output: Some(output.pointer), ..miner.clone() }).collect()
        };
        routes.flat_map(on_route).collect()
    }

    /// The scenario itself. Where its miners' garbage is weighed, and there are several tasks, also one for each task
    /// in which they spoil that alone, beside a miner that refuses it. Where any file is to be torn, one for each.
    pub(super) fn fitted(&self, scenario: &Scenario) -> Vec<Scenario> {
        if let Some(at) =
            scenario.rounds.iter().position(|it| it.kill == Some(Kill::Writing) && it.file.is_none())
        {
            let tearing = |file: &Option<String>| {
                let mut fitted = scenario.clone();
                fitted.rounds[at].file.clone_from(file);
                fitted
            };
            return self.written_files.iter().take(MOST_FILES).map(tearing).collect();
        }
        if scenario.rounds.iter().all(|round| round.compare != Some(Comparison::Worthless)) {
            return self.fitted_to_outputs(scenario);
        }
        let weighs_garbage = scenario.miners().any(MinerSpec::corrupts)
            && scenario.miners().all(|miner| miner.route.is_none());
        let routes = Some(&self.baseline.task_routes).filter(|routes| weighs_garbage && routes.len() > 1);
        let last_uid = scenario.miners().map(|miner| miner.uid).max().unwrap_or(0);
        let on_route = |route: &String| {
            let there = |miner: &MinerSpec| MinerSpec { route: Some(route.clone()), ..miner.clone() };
            let mut fitted = scenario
                .map_miners(|miner| Some(if miner.corrupts() { there(miner) } else { miner.clone() }));
            fitted
                .rounds
                .iter_mut()
                .for_each(|round| round.miners.push(there(&MinerSpec::new(last_uid + 1, "refuses"))));
            fitted
        };
        [scenario.clone()].into_iter().chain(routes.into_iter().flatten().map(on_route)).collect()
    }

    /// With one pass for each round, as an adapter plays it. The last few rounds go on for as long as the weights lag behind.
    pub fn paced(&self, scenario: &Scenario) -> Scenario {
        const LAST_FEW: usize = 4;
        let (calm, rounds) = (&self.baseline, &scenario.rounds);
        let more = 2.0 * calm.passes_between_weights + calm.warm_up.passes + calm.lag.passes;
        let last_few = rounds[rounds.len().saturating_sub(LAST_FEW)..].iter().cycle();
        let all = rounds.iter().chain(last_few.take((more as usize).next_multiple_of(LAST_FEW)));
        Scenario::of(all.map(|round| Round { brief: true, ..round.clone() })).without_tasks()
    }

    /// The stride and the baseline of a play. One that is to stand, or that is about the pace itself, takes no strides.
    pub fn pace(&self, scenario: &Scenario, is_fine: bool) -> (Duration, Baseline) {
        let sets_the_pace = |it: &Round| it.until.is_some() || it.blocks_per_pass.is_some() || it.brief;
        let in_strides =
            self.in_strides.clone().filter(|_| !is_fine && !scenario.rounds.iter().any(sets_the_pace));
        in_strides.unwrap_or_else(|| (Duration::ZERO, self.baseline.clone()))
    }

    fn needs_a_refuser(&self) -> bool {
        self.in_strides.as_ref().map_or(&self.baseline, |it| &it.1).needs_a_refuser()
    }

    /// Every pass should take in every miner, or one without the hostile ones would pay the newcomer.
    pub(super) fn slots(&self) -> usize {
        let beside = HONEST_BESIDE_HOSTILE + usize::from(self.needs_a_refuser());
        let room = self.baseline.miners_in_a_pass.saturating_sub(beside).min(MOST_SLOTS);
        let is_quick = room > 0 && self.baseline.lag.passes <= 3.0 * FEW_SLOTS as f64;
        if self.baseline.paid == Paid::Each && (room >= FEW_SLOTS || is_quick) { room } else { MOST_SLOTS }
    }

    pub(super) fn seated(&self, groups: &[Vec<MinerSpec>]) -> Scenario {
        match (self.baseline.asks_newcomers, self.needs_a_refuser()) {
            (true, true) => layout::with_refusers(layout::with_newcomers(groups)),
            (true, false) => layout::with_newcomers(groups),
            (false, _) => layout::in_place(groups),
        }
    }
}
