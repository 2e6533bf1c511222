//! The chain as a row of blocks: the one that is being built, and those that are sealed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::{Deref, DerefMut};

use blake2::digest::consts::U32;
use blake2::{Blake2b, Digest};

use super::dispatch::SeenWeights;
use super::extrinsic::Extrinsic;
use super::refusal::Refusal;
use super::state::State;
use super::subnets::ROOT_NETUID;
use super::{Submission, extrinsic};

/// Late enough for a neuron to have a past.
pub(super) const FIRST_BLOCK: u64 = 10_000;
/// Only a block that changes something needs a state of its own.
const KEPT_STATES: usize = 512;
/// A client reads its receipt straight after submitting, so older extrinsics can be forgotten.
const KEPT_EXTRINSICS: usize = 256;
/// A block that is this full is sealed at once.
const EXTRINSICS_PER_BLOCK: usize = 64;
/// How often the head may move between a client's signing and its submitting.
const KEPT_HEADS: usize = 16;

pub fn blake2_256(bytes: &[u8]) -> [u8; 32] {
    Blake2b::<U32>::digest(bytes).into()
}

/// The hash holds the block's number, so the chain can leap without keeping a table of blocks. The number lies in the
/// middle, since neurons draw lots with the ends.
pub fn block_hash(block: u64) -> [u8; 32] {
    let number = block.to_be_bytes();
    let mut hash = blake2_256(&number);
    hash[12..20].copy_from_slice(&number);
    hash
}

pub fn block_number(hash: &[u8]) -> Option<u64> {
    let block = u64::from_be_bytes(*hash.get(12..)?.first_chunk()?);
    (hash == block_hash(block)).then_some(block)
}

/// Dereferences to the state of the block after the head, which clients cannot read until it is sealed.
/// What is set up before the first request or block counts as having always been so.
#[derive(Clone, Debug)]
pub struct Chain {
    next: State,
    /// Oldest first.
    sealed: VecDeque<State>,
    /// The signed extrinsics of each block.
    extrinsics: BTreeMap<u64, Vec<Vec<u8>>>,
    /// The latest heads, newest first. Never empty.
    heads: VecDeque<u64>,
    /// The subnets whose neurons a client has listed.
    pub(super) listed: BTreeSet<u16>,
}

impl Deref for Chain {
    type Target = State;

    fn deref(&self) -> &State {
        &self.next
    }
}

impl DerefMut for Chain {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.next
    }
}

impl Chain {
    pub fn new(netuid: u16) -> Chain {
        let mut next = State { netuid, block: FIRST_BLOCK + 1, ..State::default() };
        next.schedule_epochs(FIRST_BLOCK);
        Chain {
            next,
            sealed: VecDeque::new(),
            extrinsics: BTreeMap::new(),
            heads: [FIRST_BLOCK].into(),
            listed: BTreeSet::new(),
        }
    }

    /// The head.
    pub fn block(&self) -> u64 {
        self.heads[0]
    }

    pub fn blocks_until_epoch(&self) -> u64 {
        self.at(self.block()).next_epoch_block() - self.block()
    }

    /// The subnet that clients seem to take for theirs: they have listed its neurons, and no other's but the root's.
    pub fn mistaken_netuid(&self) -> Option<u16> {
        let mut others = self.listed.iter().copied().filter(|netuid| *netuid != ROOT_NETUID);
        others.next().filter(|netuid| *netuid != self.netuid && others.next().is_none())
    }

    /// Makes direct changes, and seals a block so that clients see them at once.
    pub fn change<T>(&mut self, changes: impl FnOnce(&mut Chain) -> T) -> T {
        let result = changes(self);
        if self.has_begun {
            self.advance(1);
        }
        self.begin();
        result
    }

    /// Seals the block that is being built, and adds empty ones after it, `blocks` in all.
    pub fn advance(&mut self, blocks: u64) {
        if blocks == 0 {
            return;
        }
        self.begin();
        let head = self.block() + blocks;
        self.seal();
        while let Some(block) = self.next.next_block_to_run(head) {
            self.next.open(block);
            self.seal();
        }
        self.next.open(head + 1);
        self.heads.push_front(head);
        self.heads.truncate(KEPT_HEADS);
    }

    /// Checks an encoded extrinsic and, unless the pool refuses it, puts it in the block that is being built.
    pub fn submit(&mut self, bytes: &[u8]) -> Submission {
        self.begin();
        let (mut seen, mut block) = (SeenWeights::default(), self.block());
        let extrinsic = Extrinsic::decode(bytes).ok();
        let result = extrinsic.as_ref().map_or(Err(Refusal::Undecodable), |it| self.apply(it, &mut seen));
        if let Some(extrinsic) = extrinsic.as_ref().filter(|_| result.err().is_none_or(Refusal::enters_block))
        {
            block = self.next.block;
            self.next.nonces.insert(extrinsic.signer, extrinsic.nonce.saturating_add(1));
            self.include(bytes, result);
        }
        let (signer, call) = extrinsic.map(|it| (it.signer, it.call)).unzip();
        let SeenWeights { weights, has_unreadable_commit } = seen;
        Submission { block, signer, call, result, weights, has_unreadable_commit }
    }

    /// Whether an extrinsic waits for the next block.
    pub fn has_pending(&self) -> bool {
        !self.next.results.is_empty()
    }

    fn apply(&mut self, extrinsic: &Extrinsic, seen: &mut SeenWeights) -> Result<(), Refusal> {
        let Err(refusal) = self.authenticate(extrinsic) else {
            return self.next.apply(extrinsic.signer, &extrinsic.call, seen);
        };
        // An observer is still told which weights were refused.
        let _ = self.next.clone().apply(extrinsic.signer, &extrinsic.call, seen);
        seen.refuse(refusal);
        Err(refusal)
    }

    /// Kinder than the real chain in two ways. An era that a leap has outrun still holds, since the leap is
    /// our doing. A nonce from the future is taken at once.
    fn authenticate(&self, extrinsic: &Extrinsic) -> Result<(), Refusal> {
        if !self.heads.iter().any(|head| extrinsic.verifies_at(*head)) {
            return Err(Refusal::BadSignature);
        }
        if extrinsic.nonce < self.nonce(&extrinsic.signer) { Err(Refusal::Outdated) } else { Ok(()) }
    }

    fn include(&mut self, bytes: &[u8], result: Result<(), Refusal>) {
        self.next.results.push(result);
        self.extrinsics.entry(self.next.block).or_default().push(bytes.to_vec());
        while self.extrinsics.values().map(Vec::len).sum::<usize>() > KEPT_EXTRINSICS {
            self.extrinsics.pop_first();
        }
        if self.next.results.len() == EXTRINSICS_PER_BLOCK {
            self.advance(1);
        }
    }

    /// Ends the setting up, once there is a neuron: the state so far becomes the head's.
    pub(super) fn begin(&mut self) {
        if !self.has_begun && !self.neurons.is_empty() {
            let head = self.block();
            self.next.has_begun = true;
            self.next.schedule_epochs(head);
            self.next.block = head;
            self.seal();
            self.next.open(head + 1);
        }
    }

    fn seal(&mut self) {
        let is_news = self.sealed.back().is_none_or(|last| last.idle_until(self.next.block) != self.next);
        if self.has_begun && is_news {
            self.sealed.push_back(self.next.clone());
        }
        if self.sealed.len() > KEPT_STATES {
            self.sealed.pop_front();
        }
    }

    /// The state that was last stored by this block, or else the oldest that is kept.
    fn latest_state(&self, block: u64) -> &State {
        let after = self.sealed.partition_point(|state| state.block <= block);
        self.sealed.get(after.saturating_sub(1)).unwrap_or(&self.next)
    }

    /// What clients read at a block that is not after the head.
    pub fn at(&self, block: u64) -> State {
        self.latest_state(block).idle_until(block)
    }

    pub(super) fn signed_extrinsics(&self, block: u64) -> &[Vec<u8>] {
        self.extrinsics.get(&block).map_or(&[], Vec::as_slice)
    }

    /// All that a block holds, of which the first sets its time.
    pub(super) fn body(&self, block: u64) -> Vec<Vec<u8>> {
        let inherent = extrinsic::timestamp(self.at(block).time_ms());
        [&[inherent], self.signed_extrinsics(block)].concat()
    }

    /// Whether the nonce of this outdated extrinsic was used by one that is still in the pool.
    pub(super) fn competes_in_pool(&self, bytes: &[u8]) -> bool {
        Extrinsic::decode(bytes).is_ok_and(|it| it.nonce >= self.latest_state(self.block()).nonce(&it.signer))
    }
}
