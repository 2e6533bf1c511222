//! The root and the other subnets, which exist only to be read. They are made afresh for each question.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::blocks::{FIRST_BLOCK, blake2_256};
use super::epoch::EMISSION_PER_BLOCK;
use super::neuron::{AccountId, Neuron};
use super::state::State;

pub(super) const ROOT_NETUID: u16 = 0;
/// As on the main chain.
const LAST_NETUID: u16 = 128;
/// A program that works on every subnet takes far longer with all of them.
const LAST_LISTED: u16 = 16;
const HALF: u16 = u16::MAX / 2;

/// Every other subnet has these: an owner, a validator and the two miners that it pays. None serves an axon, since
/// nothing would answer there.
static NEURONS: LazyLock<[Neuron; 4]> = LazyLock::new(|| {
    let hotkey = |role| AccountId(blake2_256(format!("{role} of the other subnets").as_bytes()));
    let miner = |role| Neuron { consensus: HALF, incentive: HALF, ..Neuron::miner(hotkey(role)) };
    let owner =
        Neuron { stake: Neuron::subnet_owner().stake, permit: true, ..Neuron::miner(hotkey("owner")) };
    let weights = vec![(2, u16::MAX), (3, u16::MAX)];
    let validator = Neuron {
        permit: true,
        dividends: u16::MAX,
        bonds: vec![(2, HALF), (3, HALF)],
        weights,
        ..Neuron::validator(hotkey("validator"))
    };
    [owner, validator, miner("first miner"), miner("second miner")]
});

impl State {
    /// With no gap, since programs take a place in the list of subnets for a netuid.
    pub(super) fn netuids(&self) -> RangeInclusive<u16> {
        ROOT_NETUID..=self.netuid.max(LAST_LISTED)
    }

    /// For a program that names one, listed or not.
    pub(super) fn has_subnet(&self, netuid: u16) -> bool {
        netuid <= self.netuid.max(LAST_NETUID)
    }

    /// Any subnet in this block, ours included.
    pub(super) fn subnet(&self, netuid: u16) -> Option<Cow<'_, State>> {
        if netuid == self.netuid {
            return Some(Cow::Borrowed(self));
        }
        self.has_subnet(netuid).then(|| Cow::Owned(self.other_subnet(netuid)))
    }

    pub(super) fn subnets(&self) -> impl Iterator<Item = Cow<'_, State>> {
        self.netuids().filter_map(|netuid| self.subnet(netuid))
    }

    /// It stands for all of them where only their accounts matter.
    pub(super) fn any_other_subnet(&self) -> State {
        self.other_subnet(if self.netuid == 1 { 2 } else { 1 })
    }

    fn other_subnet(&self, netuid: u16) -> State {
        let mut subnet = State {
            netuid,
            hyperparameters: self.hyperparameters.clone(),
            genesis_time_ms: self.genesis_time_ms,
            block: FIRST_BLOCK,
            ..State::default()
        };
        subnet.schedule_epochs(FIRST_BLOCK);
        subnet.pass_to(self.block);
        let (last_update, emitted) = (subnet.last_epoch_block, EMISSION_PER_BLOCK * subnet.tempo());
        let present = |neuron: Neuron| {
            // Half is for the miners and half for the validators.
            let share = f64::from(neuron.incentive.max(neuron.dividends)) / f64::from(u16::MAX) / 2.0;
            Neuron { active: true, last_update, emission: (emitted as f64 * share) as u64, ..neuron }
        };
        let on_the_root = |it: Neuron| Neuron { weights: Vec::new(), bonds: Vec::new(), dividends: 0, ..it };
        let neurons = NEURONS.iter().cloned();
        subnet.neurons = match netuid {
            ROOT_NETUID => neurons.filter(|it| it.permit).map(on_the_root).map(present).collect(),
            _ => neurons.map(present).collect(),
        };
        subnet
    }
}
