//! Each of the chain's rules, on both of its sides.

use std::collections::HashSet;
use std::net::SocketAddr;

use synaptest::internals::subnet::chain::Refusal::{Commitments, Dispatch, Pool};
use synaptest::internals::subnet::chain::SubtensorError::*;
use synaptest::internals::subnet::chain::{AxonInfo, CommitmentsError, Refusal};

use super::*;

fn weights(uids: &[u16]) -> Call {
    weights_on(NETUID, 0, uids, &vec![1; uids.len()])
}

fn axon(address: &str) -> AxonInfo {
    address.parse::<SocketAddr>().unwrap().into()
}

fn serve(axon: AxonInfo) -> Call {
    Call::ServeAxon { netuid: NETUID, axon, certificate: None }
}

/// Also checks that a refused call leaves the neurons as they were.
fn attempt(chain: &mut Chain, signer: u8, call: &Call) -> Result<(), Refusal> {
    let before = chain.neurons().to_vec();
    chain.dispatch(account(signer), call).inspect_err(|_| assert_eq!(chain.neurons(), before))
}

#[test]
fn weights_are_stored_scaled_to_the_maximum() {
    let mut chain = chain();
    assert_eq!(attempt(&mut chain, VALIDATOR, &weights_on(NETUID, 0, &[3, 2, 0], &[4, 1, 0])), Ok(()));
    assert_eq!(chain.neurons()[1].weights, [(3, 65535), (2, 16384), (0, 0)]);
    assert_eq!(chain.neurons()[1].last_update, chain.block() + 1);
}

#[test]
fn malformed_weights_fail_in_the_block() {
    for (signer, call, error) in [
        (VALIDATOR, weights_on(0, 0, &[2], &[1]), CanNotSetRootNetworkWeights),
        (VALIDATOR, weights_on(NETUID, 0, &[2, 3], &[1]), WeightVecNotEqualSize),
        (VALIDATOR, weights_on(2, 0, &[2], &[1]), HotKeyNotRegisteredInSubNet),
        (VALIDATOR, weights_on(129, 0, &[2], &[1]), MechanismDoesNotExist),
        (VALIDATOR, weights_on(NETUID, 1, &[2], &[1]), MechanismDoesNotExist),
        (VALIDATOR, weights(&[0, 1, 2, 3, 4]), UidsLengthExceedUidsInSubNet),
        (STRANGER, weights(&[2]), HotKeyNotRegisteredInSubNet),
        (MINER, weights(&[3]), NeuronNoValidatorPermit),
        (VALIDATOR, weights(&[2, 3, 2]), DuplicateUids),
        (VALIDATOR, weights(&[2, 4]), UidVecContainInvalidOne),
        (VALIDATOR, weights(&[]), WeightVecLengthIsLow),
    ] {
        assert_eq!(attempt(&mut chain(), signer, &call), Err(Dispatch(error)), "{call:?}");
    }
}

#[test]
fn the_owner_and_a_lone_weight_on_oneself_need_no_permit() {
    assert_eq!(attempt(&mut chain(), OWNER, &weights(&[2, 3])), Ok(()));
    assert_eq!(attempt(&mut chain(), MINER, &weights(&[2])), Ok(()));
}

#[test]
fn the_version_key_may_not_be_below_the_subnets() {
    for (required, expected) in [(5, Ok(())), (6, Err(Dispatch(IncorrectWeightVersionKey)))] {
        let mut chain = chain();
        chain.hyperparameters.weights_version = required;
        assert_eq!(attempt(&mut chain, VALIDATOR, &weights(&[2])), expected);
    }
}

#[test]
fn the_least_number_of_weights_is_capped_by_the_subnets_size() {
    let too_few = Err(Dispatch(WeightVecLengthIsLow));
    for (uids, expected) in [(&[0, 1, 2, 3][..], Ok(())), (&[0, 2, 3], too_few), (&[1], Ok(()))] {
        let mut chain = chain();
        chain.hyperparameters.min_allowed_weights = 50;
        assert_eq!(attempt(&mut chain, VALIDATOR, &weights(uids)), expected, "{uids:?}");
    }
}

#[test]
fn the_pool_holds_weights_to_the_rate_limit() {
    let mut chain = chain();
    attempt(&mut chain, VALIDATOR, &weights(&[2])).unwrap();
    chain.advance(99);
    assert_eq!(attempt(&mut chain, VALIDATOR, &weights(&[2])), Err(Pool(SettingWeightsTooFast)));
    chain.advance(1);
    assert_eq!(attempt(&mut chain, VALIDATOR, &weights(&[2])), Ok(()));
}

#[test]
fn the_pool_refuses_weights_from_a_stake_below_the_threshold_but_not_the_owners() {
    let mut chain = chain();
    chain.stake_threshold = chain.neurons()[1].stake + 1;
    assert_eq!(attempt(&mut chain, VALIDATOR, &weights(&[2])), Err(Pool(NotEnoughStakeToSetWeights)));
    assert_eq!(attempt(&mut chain, OWNER, &weights(&[2])), Ok(()));
    chain.stake_threshold -= 1;
    assert_eq!(attempt(&mut chain, VALIDATOR, &weights(&[2])), Ok(()));
}

fn commit_of_version(version: u16) -> Call {
    Call::CommitWeights { netuid: NETUID, mechanism: 0, commit: vec![1], reveal_round: 1, version }
}

#[test]
fn commit_reveal_decides_which_call_sets_weights() {
    let (mut chain, commit) = (chain(), commit_of_version(4));
    assert_eq!(attempt(&mut chain, VALIDATOR, &commit), Err(Dispatch(CommitRevealDisabled)));
    chain.hyperparameters.commit_reveal_weights_enabled = true;
    assert_eq!(attempt(&mut chain, VALIDATOR, &weights(&[2])), Err(Dispatch(CommitRevealEnabled)));
    assert_eq!(
        attempt(&mut chain, VALIDATOR, &commit_of_version(3)),
        Err(Dispatch(IncorrectCommitRevealVersion))
    );
    assert_eq!(attempt(&mut chain, VALIDATOR, &commit), Ok(()));
    assert_eq!(attempt(&mut chain, VALIDATOR, &commit), Err(Dispatch(CommittingWeightsTooFast)));
}

#[test]
fn an_epoch_takes_ten_commits_from_a_hotkey() {
    let (mut chain, commit) = (chain(), commit_of_version(4));
    chain.hyperparameters.commit_reveal_weights_enabled = true;
    chain.hyperparameters.weights_rate_limit = 0;
    (0..10).for_each(|_| attempt(&mut chain, VALIDATOR, &commit).unwrap());
    assert_eq!(attempt(&mut chain, VALIDATOR, &commit), Err(Dispatch(TooManyUnrevealedCommits)));
    chain.advance(360);
    assert_eq!(attempt(&mut chain, VALIDATOR, &commit), Ok(()));
}

#[test]
fn a_served_axon_is_stored() {
    for address in ["192.0.2.1:8091", "127.0.0.2:1", "[2001:db8::1]:8091"] {
        let mut chain = chain();
        assert_eq!(attempt(&mut chain, MINER, &serve(axon(address))), Ok(()));
        assert_eq!(chain.neurons()[2].axon.address(), address.parse().ok());
    }
}

#[test]
fn the_pool_refuses_a_bad_axon_with_a_number() {
    let good = axon("192.0.2.1:8091");
    for (signer, axon, error, number) in [
        (STRANGER, good, HotKeyNotRegisteredInNetwork, 10),
        (MINER, AxonInfo { ip_type: 5, ..good }, InvalidIpType, 255),
        (MINER, axon("127.0.0.1:8091"), InvalidIpAddress, 11),
        (MINER, axon("[::1]:8091"), InvalidIpAddress, 11),
        (MINER, axon("255.255.255.255:8091"), InvalidIpAddress, 11),
        (MINER, axon("192.0.2.1:0"), InvalidPort, 13),
    ] {
        assert_eq!(attempt(&mut chain(), signer, &serve(axon)), Err(Pool(error)), "{axon:?}");
        assert_eq!(error.pool_code(), number);
    }
}

#[test]
fn the_pool_holds_serving_to_the_rate_limit() {
    let (mut chain, call) = (chain(), serve(axon("192.0.2.1:8091")));
    attempt(&mut chain, MINER, &call).unwrap();
    chain.advance(49);
    assert_eq!(attempt(&mut chain, MINER, &call), Err(Pool(ServingRateLimitExceeded)));
    chain.advance(1);
    assert_eq!(attempt(&mut chain, MINER, &call), Ok(()));
}

#[test]
fn a_commitment_needs_a_registered_key_and_at_most_three_fields() {
    let commit = |signer: u8, fields: usize| {
        let raw_2 = (3u8, *b"hi");
        let call = (18u8, 0u8, NETUID, vec![raw_2; fields]).encode();
        let mut chain = chain();
        chain.submit(&signed(&key(signer), &call, 0, chain.block())).result
    };
    assert_eq!(commit(MINER, 3), Ok(()));
    assert_eq!(commit(MINER, 4), Err(Commitments(CommitmentsError::TooManyFieldsInCommitmentInfo)));
    assert_eq!(commit(STRANGER, 1), Err(Commitments(CommitmentsError::AccountNotAllowedCommit)));
}

#[test]
fn an_epoch_has_space_for_31_short_commitments() {
    let (mut chain, call) = (chain(), (18u8, 0u8, NETUID, vec![(3u8, *b"hi")]).encode());
    let commit =
        |chain: &mut Chain, nonce| chain.submit(&signed(&key(MINER), &call, nonce, chain.block())).result;
    (0..31).for_each(|nonce| commit(&mut chain, nonce).unwrap());
    assert_eq!(commit(&mut chain, 31), Err(Commitments(CommitmentsError::SpaceLimitExceeded)));
    chain.advance(360);
    assert_eq!(commit(&mut chain, 32), Ok(()));
}

#[test]
fn a_uid_that_is_replaced_has_its_weights_set_to_zero_in_a_new_block() {
    let mut chain = chain();
    attempt(&mut chain, VALIDATOR, &weights(&[2, 3])).unwrap();
    chain.change(|chain| chain.replace(2, Neuron::miner(account(STRANGER))));
    let (before, after) = (chain.at(chain.block() - 1), chain.at(chain.block()));
    assert_eq!((before.uid_of(&account(STRANGER)), before.uid_of(&account(MINER))), (None, Some(2)));
    assert_eq!((after.uid_of(&account(STRANGER)), after.uid_of(&account(MINER))), (Some(2), None));
    assert_eq!(after.neurons()[2].registered_at, chain.block());
    assert_eq!(after.neurons()[1].weights, [(2, 0), (3, 65535)]);
}

#[test]
fn a_trim_moves_the_rest_down_with_their_weights_and_bonds_and_spares_the_owner() {
    let mut chain = chain();
    chain.owner_uid = 3;
    attempt(&mut chain, VALIDATOR, &weights_on(NETUID, 0, &[2, 3], &[5, 1])).unwrap();
    chain.neuron_mut(1).unwrap().bonds = vec![(0, 7), (3, 8)];
    chain.trim(&[0, 2, 3]);
    assert_eq!((chain.uid_of(&account(VALIDATOR)), chain.owner_uid, chain.neurons().len()), (Some(0), 1, 2));
    assert_eq!(chain.neurons()[0].weights, [(1, 13107)]);
    assert_eq!(chain.neurons()[0].bonds, [(1, 8)]);
}

#[test]
fn a_hotkey_that_loses_its_uid_keeps_its_owner_and_its_stake() {
    let leavings: [fn(&mut Chain); 2] =
        [|chain| chain.trim(&[1]), |chain| chain.replace(1, Neuron::miner(account(STRANGER)))];
    for leave in leavings {
        let mut chain = chain();
        let Neuron { coldkey, stake, .. } = chain.neurons()[1];
        chain.change(leave);
        let (head, in_subnet) = (chain.block(), [hashed(VALIDATOR), NETUID.encode()].concat());
        let mut read = |item, key: &[u8]| stored(&mut chain, ["SubtensorModule", item], key, head);
        assert_eq!(read("IsNetworkMember", &in_subnet), None);
        assert_eq!(read("TotalHotkeyAlpha", &in_subnet), Some(stake.encode()));
        assert_eq!(read("Owner", &hashed(VALIDATOR)), Some(coldkey.encode()));
    }
}

#[test]
fn stake_alone_gives_no_validator_trust() {
    let mut chain = Chain::new(NETUID);
    chain.register(Neuron::subnet_owner());
    chain.register(Neuron::validator(account(VALIDATOR)));
    assert_eq!([0, 1].map(|uid| chain.neurons()[uid].validator_trust), [0, 65535]);
}

#[test]
fn a_mock_miners_axon_has_a_version_and_the_block_in_which_it_last_moved() {
    let (mut chain, first) = (chain(), axon("192.0.2.1:8091"));
    let (uid, block) = (chain.register(Neuron { axon: first, ..Neuron::default() }), chain.block() + 1);
    chain.advance(7);
    for (axon, block) in [(first, block), (axon("192.0.2.2:8091"), block + 7)] {
        chain.move_axon(uid, axon);
        assert_eq!(chain.neurons()[4].axon, AxonInfo { block, version: 10_005_000, ..axon });
    }
}

#[test]
fn a_certificate_that_is_empty_or_too_long_is_ignored() {
    for (length, is_stored) in [(0, false), (65, true), (66, false)] {
        let (mut chain, certificate) = (chain(), Some(vec![1; length]));
        let call = Call::ServeAxon { netuid: NETUID, axon: axon("192.0.2.1:8091"), certificate };
        chain.change(|chain| attempt(chain, MINER, &call)).unwrap();
        let (head, key) = (chain.block(), [NETUID.encode(), hashed(MINER)].concat());
        assert_eq!(
            stored(&mut chain, ["SubtensorModule", "NeuronCertificates"], &key, head).is_some(),
            is_stored
        );
    }
}

#[test]
fn the_ends_of_a_blocks_hash_do_not_repeat_with_the_epochs() {
    for end in [0, 31] {
        let lots: HashSet<_> = (0..100).map(|epoch| block_hash(epoch * 360)[end] % 8).collect();
        assert_eq!(lots.len(), 8);
    }
}
