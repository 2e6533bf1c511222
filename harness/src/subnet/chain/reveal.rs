//! When the beacon opens what is timelocked: committed weights, and commitments.
//!
//! A program works out its round from the clock. The chain may have leapt ahead of that by any time, and the clock may
//! jump before the program sends its commit. So a round counts as wrong only where neither can explain it.

use super::commitment::Data;
use super::neuron::AccountId;
use super::state::{BLOCK_TIME_MS, State};
use super::timelock::{self, Payload};

const DAY_MS: u64 = 24 * 3600 * 1000;
const KEPT_REVEALS: usize = 10;

/// Weights that wait for their reveal.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Commit {
    pub signer: AccountId,
    pub epoch: u64,
    pub block: u64,
    pub bytes: Vec<u8>,
    pub reveal_round: u64,
    /// `None` if we cannot open it, or its round comes too late.
    pub payload: Option<Payload>,
}

impl State {
    /// Whether it is from before the chain began. What we cannot open may have been made by the machine's own clock,
    /// which the virtual one leaves behind.
    pub(super) fn is_surely_past(&self, round: u64, is_readable: bool) -> bool {
        let doubt = if is_readable { 0 } else { 365 * DAY_MS };
        round < timelock::round_at(self.genesis_time_ms.saturating_sub(doubt))
    }

    /// Whether it comes over a day after the epoch that would reveal a commit of this block has ended.
    pub(super) fn is_surely_too_late(&self, round: u64) -> bool {
        let epochs = self.hyperparameters.commit_reveal_period.saturating_add(1);
        let wait = epochs.saturating_mul(self.tempo() * BLOCK_TIME_MS).saturating_add(DAY_MS);
        round > timelock::round_at(self.time_ms().saturating_add(wait))
    }

    /// Weights that fail their checks are dropped, and nobody is told.
    pub(super) fn reveal_weights(&mut self) {
        let period = self.hyperparameters.commit_reveal_period;
        let due =
            self.commits.partition_point(|commit| commit.epoch.saturating_add(period) <= self.epoch_index);
        let waiting = self.commits.split_off(due);
        for Commit { signer, payload, .. } in std::mem::replace(&mut self.commits, waiting) {
            let Some(payload) = payload else { continue };
            if let Ok(uid) = self.check_reveal(signer, &payload) {
                self.store_weights(uid, &payload.uids, &payload.weights);
            }
        }
    }

    /// The next block that opens a commitment.
    pub(super) fn next_commitment_block(&self) -> Option<u64> {
        let fields = self.commitments.values().flat_map(|it| &it.info.fields.0);
        let round = fields.filter_map(Data::timelock).map(|(_, round)| round).min()?;
        Some(block_that_opens(round, self.genesis_time_ms).max(self.block + 1))
    }

    /// A field whose round has come is removed, even if it does not open.
    pub(super) fn reveal_commitments(&mut self) {
        self.commitments.retain(|hotkey, commitment| {
            let fields = &mut commitment.info.fields.0;
            let had_none = fields.is_empty();
            fields.retain(|field| {
                let is_due =
                    |(_, round): &(_, u64)| block_that_opens(*round, self.genesis_time_ms) <= self.block;
                let Some((bytes, round)) = field.timelock().filter(is_due) else { return true };
                if let Some(text) = timelock::decrypt(&bytes, round).filter(|text| !text.is_empty()) {
                    let revealed = self.revealed.entry(*hotkey).or_default();
                    revealed.push((text, self.block));
                    revealed.drain(..revealed.len().saturating_sub(KEPT_REVEALS));
                }
                false
            });
            had_none || !fields.is_empty()
        });
    }
}

/// The one after the block that stores the round.
fn block_that_opens(round: u64, genesis_time_ms: u64) -> u64 {
    timelock::time_ms_of(round).saturating_sub(genesis_time_ms).div_ceil(BLOCK_TIME_MS) + 1
}
