//! The chain's rules. They are checked in the real chain's order, since the first that fails names the error.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::ProposedWeights;
use super::call::{Call, OnFailure};
use super::commitment::{Commitment, CommitmentInfo, Data, MAX_FIELDS, MAX_SPACE, UsedSpace};
use super::neuron::{AccountId, AxonInfo};
use super::refusal::CommitmentsError::*;
use super::refusal::Refusal::{self, Commitments, Dispatch, Pool};
use super::refusal::SubtensorError::*;
use super::reveal::Commit;
use super::state::State;
use super::subnets::ROOT_NETUID;
use super::timelock::{self, Payload};

const COMMIT_REVEAL_VERSION: u16 = 4;
const COMMITS_PER_EPOCH: usize = 10;
/// With the byte that names the algorithm.
const CERTIFICATE_BYTES: RangeInclusive<usize> = 1..=65;
const LOCALHOST_V4: u128 = 0x7f00_0001;
const LOCALHOST_V6: u128 = 1;

fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(refusal) }
}

/// What an observer is told of the weights in a call.
#[derive(Default)]
pub(super) struct SeenWeights {
    pub weights: Option<ProposedWeights>,
    pub has_unreadable_commit: bool,
}

impl SeenWeights {
    fn note(&mut self, is_ours: bool, weights: ProposedWeights) {
        if self.weights.is_none() || (is_ours && weights.mechanism == 0) {
            self.weights = Some(weights);
        }
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.weights.iter_mut().for_each(|weights| weights.outcome = Err(refusal));
    }
}

impl State {
    /// Makes a call in this block. A refused call changes nothing.
    #[cfg(feature = "internals")]
    pub fn dispatch(&mut self, signer: AccountId, call: &Call) -> Result<(), Refusal> {
        self.apply(signer, call, &mut SeenWeights::default())
    }

    pub(super) fn apply(
        &mut self,
        signer: AccountId,
        call: &Call,
        seen: &mut SeenWeights,
    ) -> Result<(), Refusal> {
        match *call {
            Call::SetWeights { netuid, mechanism, ref uids, ref weights, version_key } => {
                let outcome = self.check_plain_call(signer, netuid, mechanism).and_then(|()| {
                    self.check_weights(signer, (netuid, mechanism), uids, weights, version_key)
                });
                if let Ok(uid) = outcome {
                    self.store_weights(uid, uids, weights);
                    self.neurons[usize::from(uid)].last_update = self.block;
                }
                let (uids, weights, outcome) = (uids.clone(), weights.clone(), outcome.map(drop));
                let proposed = ProposedWeights { mechanism, uids, weights, is_commit: false, outcome };
                seen.note(netuid == self.netuid, proposed);
                outcome
            }
            Call::CommitWeights { netuid, mechanism, ref commit, reveal_round, version } => {
                let payload = timelock::open(commit, reveal_round);
                let is_past = self.is_surely_past(reveal_round, payload.is_some());
                let checked = self.check_commit(signer, (netuid, mechanism), is_past, version);
                let is_in_time = !self.is_surely_too_late(reveal_round);
                seen.has_unreadable_commit |= payload.is_none();
                if let Some(payload) = &payload {
                    let revealed = require(is_in_time, Refusal::RoundTooLate);
                    let outcome = checked.and(revealed).and(self.check_reveal(signer, payload)).map(drop);
                    let (uids, weights) = (payload.uids.clone(), payload.weights.clone());
                    let proposed = ProposedWeights { mechanism, uids, weights, is_commit: true, outcome };
                    seen.note(netuid == self.netuid, proposed);
                }
                self.neurons[usize::from(checked?)].last_update = self.block;
                let (epoch, block, bytes) = (self.epoch_index, self.block, commit.clone());
                let payload = payload.filter(|_| is_in_time);
                self.commits.push(Commit { signer, epoch, block, bytes, reveal_round, payload });
                Ok(())
            }
            Call::ServeAxon { netuid, axon, ref certificate } => {
                self.serve_axon(signer, netuid, axon)?;
                if let Some(certificate) =
                    certificate.as_ref().filter(|it| CERTIFICATE_BYTES.contains(&it.len()))
                {
                    self.certificates.insert(signer, certificate.clone());
                }
                Ok(())
            }
            Call::SetCommitment { netuid, ref info } => self.set_commitment(signer, netuid, info),
            Call::Batch { ref calls, on_failure } => self.batch(signer, calls, on_failure, seen),
        }
    }

    fn batch(
        &mut self,
        signer: AccountId,
        calls: &[Call],
        on_failure: OnFailure,
        seen: &mut SeenWeights,
    ) -> Result<(), Refusal> {
        let before = self.clone();
        for call in calls {
            match (self.apply(signer, call, seen), on_failure) {
                (Ok(()), _) | (_, OnFailure::GoOn) => {}
                (_, OnFailure::Stop) => break,
                (Err(refusal), OnFailure::Undo) => {
                    *self = before;
                    // The pool does not look inside a batch.
                    let refusal = if let Pool(error) = refusal { Dispatch(error) } else { refusal };
                    seen.refuse(refusal);
                    return Err(refusal);
                }
            }
        }
        Ok(())
    }

    fn check_plain_call(&self, signer: AccountId, netuid: u16, mechanism: u8) -> Result<(), Refusal> {
        let uid = self.uid_in(netuid, signer);
        require(self.has_enough_stake(uid), Pool(NotEnoughStakeToSetWeights))?;
        require(!self.hyperparameters.commit_reveal_weights_enabled, Dispatch(CommitRevealEnabled))?;
        let too_soon = mechanism == 0 && uid.is_some_and(|uid| !self.may_set_weights(uid));
        require(!too_soon, Pool(SettingWeightsTooFast))
    }

    /// The checks that plain and revealed weights share. Gives the signer's UID.
    fn check_weights(
        &self,
        signer: AccountId,
        (netuid, mechanism): (u16, u8),
        uids: &[u16],
        weights: &[u16],
        version_key: u64,
    ) -> Result<u16, Refusal> {
        require(netuid != ROOT_NETUID, Dispatch(CanNotSetRootNetworkWeights))?;
        require(uids.len() == weights.len(), Dispatch(WeightVecNotEqualSize))?;
        require(self.has_subnet(netuid) && mechanism == 0, Dispatch(MechanismDoesNotExist))?;
        // Before the size, since a real subnet is larger than our others.
        require(netuid == self.netuid, Dispatch(HotKeyNotRegisteredInSubNet))?;
        require(uids.len() <= self.neurons.len(), Dispatch(UidsLengthExceedUidsInSubNet))?;
        let uid = self.uid_of(&signer).ok_or(Dispatch(HotKeyNotRegisteredInSubNet))?;
        require(self.has_enough_stake(Some(uid)), Dispatch(NotEnoughStakeToSetWeights))?;
        require(version_key >= self.hyperparameters.weights_version, Dispatch(IncorrectWeightVersionKey))?;
        let only_itself = uids == [uid];
        let permitted = self.neurons[usize::from(uid)].permit || uid == self.owner_uid;
        require(permitted || only_itself, Dispatch(NeuronNoValidatorPermit))?;
        require(uids.iter().collect::<HashSet<_>>().len() == uids.len(), Dispatch(DuplicateUids))?;
        require(uids.iter().all(|uid| *uid < self.size()), Dispatch(UidVecContainInvalidOne))?;
        let minimum = self.hyperparameters.min_allowed_weights.min(self.size());
        require(uids.len() >= minimum.into() || only_itself, Dispatch(WeightVecLengthIsLow))?;
        Ok(uid)
    }

    pub(super) fn store_weights(&mut self, uid: u16, uids: &[u16], weights: &[u16]) {
        self.neurons[usize::from(uid)].weights =
            uids.iter().copied().zip(scaled_to_maximum(weights)).collect();
    }

    /// Gives the signer's UID.
    fn check_commit(
        &self,
        signer: AccountId,
        (netuid, mechanism): (u16, u8),
        is_past: bool,
        version: u16,
    ) -> Result<u16, Refusal> {
        require(self.has_enough_stake(self.uid_in(netuid, signer)), Pool(NotEnoughStakeToSetWeights))?;
        require(!is_past, Pool(InvalidRevealRound))?;
        require(self.has_subnet(netuid) && mechanism == 0, Dispatch(MechanismDoesNotExist))?;
        require(self.hyperparameters.commit_reveal_weights_enabled, Dispatch(CommitRevealDisabled))?;
        require(version == COMMIT_REVEAL_VERSION, Dispatch(IncorrectCommitRevealVersion))?;
        let uid = self.uid_in(netuid, signer).ok_or(Dispatch(HotKeyNotRegisteredInSubNet))?;
        require(self.may_set_weights(uid), Dispatch(CommittingWeightsTooFast))?;
        let earlier = self.commits.iter().filter(|it| it.signer == signer && it.epoch == self.epoch_index);
        require(earlier.count() < COMMITS_PER_EPOCH, Dispatch(TooManyUnrevealedCommits))?;
        Ok(uid)
    }

    pub(super) fn check_reveal(&self, signer: AccountId, payload: &Payload) -> Result<u16, Refusal> {
        require(payload.hotkey.is_none_or(|hotkey| hotkey == signer), Refusal::CommitOfAnotherHotkey)?;
        self.check_weights(signer, (self.netuid, 0), &payload.uids, &payload.weights, payload.version_key)
    }

    fn serve_axon(&mut self, signer: AccountId, netuid: u16, axon: AxonInfo) -> Result<(), Refusal> {
        let uid = usize::from(self.uid_in(netuid, signer).ok_or(Pool(HotKeyNotRegisteredInNetwork))?);
        let valid_address = match axon.ip_type {
            4 => axon.ip < u32::MAX.into() && axon.ip != LOCALHOST_V4,
            6 => axon.ip < u128::MAX && axon.ip != LOCALHOST_V6,
            _ => return Err(Pool(InvalidIpType)),
        };
        require(valid_address, Pool(InvalidIpAddress))?;
        let waited = self.has_waited(self.neurons[uid].axon.block, self.hyperparameters.serving_rate_limit);
        require(waited, Pool(ServingRateLimitExceeded))?;
        require(axon.port != 0, Pool(InvalidPort))?;
        self.neurons[uid].axon = AxonInfo { block: self.block, ..axon };
        Ok(())
    }

    fn set_commitment(
        &mut self,
        signer: AccountId,
        netuid: u16,
        info: &CommitmentInfo,
    ) -> Result<(), Refusal> {
        require(self.uid_in(netuid, signer).is_some(), Commitments(AccountNotAllowedCommit))?;
        require(info.fields.0.len() <= MAX_FIELDS, Commitments(TooManyFieldsInCommitmentInfo))?;
        let used = self.used_space.get(&signer).filter(|used| used.epoch == self.epoch_index);
        let bytes = used.map_or(0, |used| used.bytes) + info.space();
        require(bytes <= MAX_SPACE, Commitments(SpaceLimitExceeded))?;
        self.used_space.insert(signer, UsedSpace { epoch: self.epoch_index, bytes });
        if info.fields.0.iter().any(Data::resets_bonds) {
            self.bonds_resets.insert(signer, self.block as u32);
        }
        let commitment = Commitment { deposit: 0, block: self.block as u32, info: info.clone() };
        self.commitments.insert(signer, commitment);
        Ok(())
    }

    fn uid_in(&self, netuid: u16, hotkey: AccountId) -> Option<u16> {
        self.uid_of(&hotkey).filter(|_| netuid == self.netuid)
    }

    fn has_enough_stake(&self, uid: Option<u16>) -> bool {
        let stake = uid.map_or(0, |uid| self.neurons[usize::from(uid)].stake);
        uid == Some(self.owner_uid) || stake >= self.stake_threshold
    }

    fn may_set_weights(&self, uid: u16) -> bool {
        self.has_waited(self.neurons[usize::from(uid)].last_update, self.hyperparameters.weights_rate_limit)
    }

    /// A `since` of 0 means never.
    fn has_waited(&self, since: u64, blocks: u64) -> bool {
        since == 0 || self.block.saturating_sub(since) >= blocks
    }
}

/// Scales weights so that the largest is 65535, rounding to the nearest.
fn scaled_to_maximum(weights: &[u16]) -> impl Iterator<Item = u16> {
    let largest = u64::from(weights.iter().copied().max().unwrap_or(0)).max(1);
    weights
        .iter()
        .map(move |weight| ((u64::from(*weight) * u64::from(u16::MAX) + largest / 2) / largest) as u16)
}
