//! The state of one block, and the changes that a test makes to it directly.

use std::collections::BTreeMap;

use super::commitment::{Commitment, UsedSpace};
use super::hyperparameters::Hyperparameters;
use super::neuron::{AccountId, AxonInfo, Neuron};
use super::refusal::Refusal;
use super::reveal::Commit;

pub const BLOCK_TIME_MS: u64 = 12_000;
/// The least age of a first validator's last weights.
const BLOCKS_SINCE_WEIGHTS: u64 = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub netuid: u16,
    pub hyperparameters: Hyperparameters,
    /// The least stake for a permit and for setting weights, in rao.
    pub stake_threshold: u64,
    /// The subnet's owner. A validator that burns its emission gives this UID its weight.
    pub owner_uid: u16,
    /// Unix time of block 0.
    pub genesis_time_ms: u64,
    pub(super) block: u64,
    pub(super) last_epoch_block: u64,
    pub(super) epoch_index: u64,
    /// Until this is set, the neurons that register are the first ones, and are given a past.
    pub(super) has_begun: bool,
    pub(super) neurons: Vec<Neuron>,
    /// The hotkeys that have lost their UID, with the coldkey and the stake that they keep.
    pub(super) departed: BTreeMap<AccountId, Neuron>,
    pub(super) nonces: BTreeMap<AccountId, u32>,
    pub(super) commitments: BTreeMap<AccountId, Commitment>,
    /// The latest timelocked commitments that were opened, each with its block.
    pub(super) revealed: BTreeMap<AccountId, Vec<(Vec<u8>, u64)>>,
    pub(super) bonds_resets: BTreeMap<AccountId, u32>,
    pub(super) used_space: BTreeMap<AccountId, UsedSpace>,
    pub(super) certificates: BTreeMap<AccountId, Vec<u8>>,
    /// Weights that wait for their reveal, oldest first.
    pub(super) commits: Vec<Commit>,
    /// What became of each signed extrinsic in this block.
    pub(super) results: Vec<Result<(), Refusal>>,
}

impl State {
    /// In order of UID.
    pub fn neurons(&self) -> &[Neuron] {
        &self.neurons
    }

    pub fn neuron_mut(&mut self, uid: u16) -> Option<&mut Neuron> {
        self.neurons.get_mut(usize::from(uid))
    }

    pub fn uid_of(&self, hotkey: &AccountId) -> Option<u16> {
        self.by_uid().find(|(_, neuron)| neuron.hotkey == *hotkey).map(|(uid, _)| uid)
    }

    /// Registers a neuron at the next UID. With enough stake it has a permit at once, and not only from the next epoch.
    pub fn register(&mut self, neuron: Neuron) -> u16 {
        let uid = self.size();
        self.departed.remove(&neuron.hotkey);
        self.neurons.push(self.registered(uid, neuron));
        uid
    }

    /// Gives a UID to a new neuron, as registering in a full subnet does. Panics if the UID is not in use.
    pub fn replace(&mut self, uid: u16, neuron: Neuron) {
        let neuron = self.registered(uid, neuron);
        self.departed.remove(&neuron.hotkey);
        let old = std::mem::replace(&mut self.neurons[usize::from(uid)], neuron);
        self.depart(&old);
        let weights = self.neurons.iter_mut().flat_map(|neuron| &mut neuron.weights);
        weights.filter(|(target, _)| *target == uid).for_each(|(_, weight)| *weight = 0);
    }

    /// Removes these UIDs, but never the owner's, and moves the rest down to close the gaps.
    pub fn trim(&mut self, removed: &[u16]) {
        let kept: Vec<u16> =
            (0..self.size()).filter(|uid| *uid == self.owner_uid || !removed.contains(uid)).collect();
        let moved = |uid: u16| kept.binary_search(&uid).ok().map(|place| place as u16);
        let renumbered = |row: &[(u16, u16)]| -> Vec<_> {
            row.iter().filter_map(|(uid, value)| Some((moved(*uid)?, *value))).collect()
        };
        let mut gone = Vec::new();
        for (neuron, uid) in std::mem::take(&mut self.neurons).into_iter().zip(0..) {
            if moved(uid).is_some() {
                let (weights, bonds) = (renumbered(&neuron.weights), renumbered(&neuron.bonds));
                self.neurons.push(Neuron { weights, bonds, ..neuron });
            } else {
                gone.push(neuron);
            }
        }
        gone.iter().for_each(|neuron| self.depart(neuron));
        self.owner_uid = moved(self.owner_uid).unwrap_or(self.owner_uid);
    }

    /// Serves an axon in this block, with no checks, unless the neuron has that address already.
    pub fn move_axon(&mut self, uid: u16, axon: AxonInfo) {
        let block = self.block;
        if let Some(neuron) = self.neuron_mut(uid).filter(|it| it.axon.address() != axon.address()) {
            neuron.axon = AxonInfo { block, ..axon };
        }
    }

    fn depart(&mut self, &Neuron { hotkey, coldkey, stake, .. }: &Neuron) {
        self.certificates.remove(&hotkey);
        // It may have moved to another UID.
        if self.uid_of(&hotkey).is_none() {
            self.departed.insert(hotkey, Neuron { hotkey, coldkey, stake, ..Neuron::default() });
        }
    }

    /// Every hotkey that has an owner and may have stake, registered or not.
    pub(super) fn stakers(&self) -> impl Iterator<Item = &Neuron> {
        self.neurons.iter().chain(self.departed.values())
    }

    fn registered(&self, uid: u16, neuron: Neuron) -> Neuron {
        let validates = neuron.stake >= self.stake_threshold.max(1);
        let settings = &self.hyperparameters;
        let (since_update, since_registration) = match (self.has_begun, validates) {
            (true, _) => (0, 0),
            // It is due to set weights at once.
            (false, true) => {
                let age =
                    BLOCKS_SINCE_WEIGHTS.max(settings.weights_rate_limit.max(self.tempo()).saturating_add(2));
                (age, age.saturating_add(settings.immunity_period.into()))
            }
            (false, false) => (settings.activity_cutoff / 10, settings.activity_cutoff / 10),
        };
        let registered_at = self.block.saturating_sub(since_registration);
        let served_at = neuron.axon.address().map_or(0, |_| registered_at);
        Neuron {
            registered_at,
            axon: AxonInfo { block: served_at, ..neuron.axon },
            last_update: self.block.saturating_sub(since_update),
            active: true,
            permit: validates || uid == self.owner_uid,
            ..neuron
        }
    }

    pub(super) fn size(&self) -> u16 {
        self.neurons.len() as u16
    }

    pub(super) fn by_uid(&self) -> impl Iterator<Item = (u16, &Neuron)> {
        (0..=u16::MAX).zip(&self.neurons)
    }

    /// One value for each UID.
    pub(super) fn column<T>(&self, value: impl Fn(&Neuron) -> T) -> Vec<T> {
        self.neurons.iter().map(value).collect()
    }

    pub(super) fn owner(&self) -> Neuron {
        self.neurons.get(usize::from(self.owner_uid)).cloned().unwrap_or_default()
    }

    pub(super) fn nonce(&self, account: &AccountId) -> u32 {
        self.nonces.get(account).copied().unwrap_or(0)
    }

    pub(super) fn time_ms(&self) -> u64 {
        self.genesis_time_ms + self.block * BLOCK_TIME_MS
    }

    /// Never later than this block, which may be from before the chain began.
    pub(super) fn shown_last_update(&self, neuron: &Neuron) -> u64 {
        if neuron.looks_fresh { self.block } else { neuron.last_update.min(self.block) }
    }
}
