//! The chain's state, and the changes that a test makes to it directly.

use std::collections::{BTreeMap, VecDeque};

use blake2::digest::consts::U32;
use blake2::{Blake2b, Digest};

use super::commitment::Commitment;
use super::hyperparameters::Hyperparameters;
use super::neuron::{AccountId, Neuron};
use super::refusal::Refusal;

pub const BLOCK_TIME_MS: u64 = 12_000;
/// Late enough for a neuron to have a past.
const FIRST_BLOCK: u64 = 10_000;
/// Longer than a tempo and the rate limit, so that a new validator is due to set weights at once.
const BLOCKS_SINCE_WEIGHTS: u64 = 1000;
/// A client reads its receipt straight after submitting, so older blocks can be forgotten.
const KEPT_BLOCKS: usize = 256;
/// How often the head may move between a client's signing and its submitting.
const KEPT_HEADS: usize = 16;

pub fn blake2_256(bytes: &[u8]) -> [u8; 32] {
    Blake2b::<U32>::digest(bytes).into()
}

/// The hash ends with the block's number, so the chain can leap without keeping a table of blocks.
pub fn block_hash(block: u64) -> [u8; 32] {
    let number = block.to_be_bytes();
    let mut hash = blake2_256(&number);
    hash[24..].copy_from_slice(&number);
    hash
}

pub fn block_number(hash: &[u8]) -> Option<u64> {
    let block = u64::from_be_bytes(*hash.last_chunk()?);
    (hash == block_hash(block)).then_some(block)
}

/// The one extrinsic of a block.
#[derive(Clone, Debug)]
pub(super) struct Included {
    pub bytes: Vec<u8>,
    pub result: Result<(), Refusal>,
}

#[derive(Clone, Debug)]
pub struct Chain {
    pub netuid: u16,
    pub hyperparameters: Hyperparameters,
    /// The subnet's owner. A validator that burns its emission gives this UID its weight.
    pub owner_uid: u16,
    /// Unix time of block 0.
    pub genesis_time_ms: u64,
    pub(super) neurons: Vec<Neuron>,
    pub(super) nonces: BTreeMap<AccountId, u32>,
    pub(super) commitments: BTreeMap<AccountId, Commitment>,
    pub(super) certificates: BTreeMap<AccountId, Vec<u8>>,
    pub(super) included: BTreeMap<u64, Included>,
    /// The latest heads, newest first. Never empty.
    pub(super) heads: VecDeque<u64>,
}

impl Chain {
    pub fn new(netuid: u16) -> Chain {
        Chain {
            netuid,
            hyperparameters: Hyperparameters::default(),
            owner_uid: 0,
            genesis_time_ms: 0,
            neurons: Vec::new(),
            nonces: BTreeMap::new(),
            commitments: BTreeMap::new(),
            certificates: BTreeMap::new(),
            included: BTreeMap::new(),
            heads: VecDeque::from([FIRST_BLOCK]),
        }
    }

    pub fn block(&self) -> u64 {
        self.heads[0]
    }

    pub fn advance(&mut self, blocks: u64) {
        if blocks > 0 {
            self.heads.push_front(self.block() + blocks);
            self.heads.truncate(KEPT_HEADS);
        }
    }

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

    /// Registers a neuron in this block, at the next UID.
    pub fn register(&mut self, neuron: Neuron) -> u16 {
        let uid = self.size();
        self.neurons.push(self.registered_now(neuron));
        uid
    }

    /// Gives a UID to a new neuron, as registering in a full subnet does. Panics if the UID is not in use.
    pub fn replace(&mut self, uid: u16, neuron: Neuron) {
        self.neurons[usize::from(uid)] = self.registered_now(neuron);
        self.forget_weights(|target| target == uid);
    }

    /// Removes the UIDs from `count` up. No other removal is possible, since UIDs have no gaps.
    pub fn truncate(&mut self, count: u16) {
        self.neurons.truncate(count.into());
        self.forget_weights(|target| target >= count);
    }

    fn registered_now(&self, neuron: Neuron) -> Neuron {
        let age = if neuron.permit { BLOCKS_SINCE_WEIGHTS } else { 0 };
        Neuron { registered_at: self.block(), last_update: self.block() - age, ..neuron }
    }

    fn forget_weights(&mut self, is_gone: impl Fn(u16) -> bool) {
        for neuron in &mut self.neurons {
            neuron.weights.retain(|(uid, _)| !is_gone(*uid));
        }
    }

    /// Makes the next block out of one extrinsic.
    pub(super) fn seal(&mut self, extrinsic: Included) {
        self.advance(1);
        self.included.insert(self.block(), extrinsic);
        if self.included.len() > KEPT_BLOCKS {
            self.included.pop_first();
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

    /// A miner always looks fresh: once its last update is old, the subnet template's miner syncs without pause.
    pub(super) fn shown_last_update(&self, neuron: &Neuron) -> u64 {
        if neuron.permit { neuron.last_update } else { self.block() }
    }

    pub(super) fn epoch_length(&self) -> u64 {
        u64::from(self.hyperparameters.tempo) + 1
    }

    pub(super) fn blocks_since_epoch(&self) -> u64 {
        (self.block() + u64::from(self.netuid) + 1) % self.epoch_length()
    }

    pub fn blocks_until_epoch(&self) -> u64 {
        self.epoch_length() - self.blocks_since_epoch()
    }

    pub(super) fn last_epoch_block(&self) -> u64 {
        self.block().saturating_sub(self.blocks_since_epoch())
    }
}
