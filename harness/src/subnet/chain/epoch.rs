//! What time does to the state: when epochs come, and what happens in one.

use super::neuron::RAO_PER_TAO;
use super::state::State;
use super::yuma::{self, NeuronInput};

pub(super) const ALPHA_PER_BLOCK: u64 = RAO_PER_TAO;
/// What the owner's 18% leaves for the neurons.
pub(super) const EMISSION_PER_BLOCK: u64 = ALPHA_PER_BLOCK / 100 * 82;

impl State {
    pub(super) fn tempo(&self) -> u64 {
        self.hyperparameters.tempo.max(1).into()
    }

    pub(super) fn blocks_since_epoch(&self) -> u64 {
        self.block - self.last_epoch_block
    }

    pub(super) fn pending_emission(&self) -> u64 {
        EMISSION_PER_BLOCK * self.blocks_since_epoch()
    }

    pub(super) fn next_epoch_block(&self) -> u64 {
        (self.last_epoch_block + self.tempo()).max(self.block + 1)
    }

    /// As for a subnet that is made in this block. Its number keeps its epochs apart from other subnets'.
    pub(super) fn schedule_epochs(&mut self, block: u64) {
        self.last_epoch_block = block.saturating_sub(u64::from(self.netuid) % self.tempo());
        self.epoch_index = self.last_epoch_block / self.tempo();
    }

    /// The next block up to `head` that a leap cannot pass over.
    pub(super) fn next_block_to_run(&self, head: u64) -> Option<u64> {
        let commitment = self.next_commitment_block().filter(|block| *block <= head);
        self.next_epoch_to_run(head).into_iter().chain(commitment).min()
    }

    /// The next epoch up to `head` that a leap has to run: one that reveals weights, or one of the last two, since
    /// a permit that one epoch gives counts in the next. The others would only move bonds.
    fn next_epoch_to_run(&self, head: u64) -> Option<u64> {
        let (first, tempo) = (self.next_epoch_block(), self.tempo());
        let mut skipped = (head.checked_sub(first)? / tempo).saturating_sub(1);
        if let Some(oldest) = self.commits.first() {
            let due = oldest.epoch.saturating_add(self.hyperparameters.commit_reveal_period);
            skipped = skipped.min(due.saturating_sub(self.epoch_index + 1));
        }
        Some(first + skipped * tempo)
    }

    /// This state as another block has it, if nothing happens between the two.
    pub(super) fn idle_until(&self, block: u64) -> State {
        let mut state = self.clone();
        state.pass_to(block);
        state.neurons.iter_mut().for_each(|neuron| neuron.registered_at = neuron.registered_at.min(block));
        state
    }

    /// Begins a later block. If an epoch is due in it, that comes before any extrinsic.
    pub(super) fn open(&mut self, block: u64) {
        let last_run = self.last_epoch_block;
        self.pass_to(block);
        self.reveal_commitments();
        if self.last_epoch_block == block {
            self.reveal_weights();
            self.run_consensus(last_run);
        }
    }

    /// Counts the epochs on the way, forwards or backwards, and runs none.
    pub(super) fn pass_to(&mut self, block: u64) {
        let (first, tempo) = (self.next_epoch_block(), self.tempo());
        if block >= first {
            self.last_epoch_block = block - (block - first) % tempo;
            self.epoch_index += (block - first) / tempo + 1;
        } else if block < self.last_epoch_block {
            let epochs = (self.last_epoch_block - block).div_ceil(tempo);
            self.last_epoch_block = self.last_epoch_block.saturating_sub(epochs * tempo);
            self.epoch_index = self.epoch_index.saturating_sub(epochs);
        }
        if block != self.block {
            self.results.clear();
        }
        self.block = block;
    }

    fn run_consensus(&mut self, last_epoch: u64) {
        let settings = &self.hyperparameters;
        let input = yuma::Input {
            neurons: self.column(|neuron| NeuronInput {
                stake: neuron.stake,
                last_update: self.shown_last_update(neuron),
                registered_at: neuron.registered_at,
                permit: neuron.permit,
                oldest_commit: self.commits.iter().find(|it| it.signer == neuron.hotkey).map(|it| it.block),
                weights: neuron.weights.clone(),
                bonds: neuron.bonds.clone(),
            }),
            block: self.block,
            last_epoch,
            owner: Some(self.owner_uid),
            kappa: settings.kappa,
            activity_cutoff: settings.activity_cutoff,
            max_validators: settings.max_validators,
            stake_threshold: self.stake_threshold,
            bonds_moving_average: settings.bonds_moving_avg,
            bonds_penalty: u16::MAX,
        };
        let emitted = (EMISSION_PER_BLOCK * self.tempo()) as f64;
        for (neuron, outcome) in self.neurons.iter_mut().zip(yuma::epoch(&input).neurons) {
            neuron.active = outcome.active;
            neuron.permit = outcome.permit;
            neuron.consensus = outcome.consensus;
            neuron.incentive = outcome.incentive;
            neuron.dividends = outcome.dividends;
            neuron.emission = (outcome.emission * emitted) as u64;
            neuron.bonds = outcome.bonds;
            if !neuron.looks_fresh || !neuron.weights.is_empty() {
                neuron.validator_trust = outcome.validator_trust;
            }
        }
    }
}
