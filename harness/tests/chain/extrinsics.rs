//! Decoding, signatures, nonces and eras.

use synaptest::internals::subnet::chain::{ProposedWeights, Refusal, Submission, SubtensorError};

use super::*;

fn valid(chain: &Chain) -> Vec<u8> {
    signed(&key(VALIDATOR), &weights_call(&[2], &[7]), 0, chain.block())
}

#[test]
fn an_extrinsic_takes_effect_in_the_next_block() {
    let mut chain = chain();
    let call =
        Call::SetWeights { netuid: NETUID, mechanism: 0, uids: vec![2], weights: vec![7], version_key: 0 };
    let (block, signer) = (chain.block() + 1, Some(account(VALIDATOR)));
    let weights = Some(ProposedWeights {
        mechanism: 0,
        uids: vec![2],
        weights: vec![7],
        is_commit: false,
        outcome: Ok(()),
    });
    assert_eq!(
        chain.submit(&valid(&chain)),
        Submission { block, signer, call: Some(call), result: Ok(()), weights, has_unreadable_commit: false }
    );
    assert_eq!(chain.block(), block - 1);
    chain.advance(1000);
    assert_eq!(chain.at(block - 1).neurons()[1].weights, []);
    assert_eq!(chain.at(block).neurons()[1].weights, [(2, 65535)]);
}

#[test]
fn a_batch_fails_and_is_undone_only_if_it_is_all_or_nothing() {
    let (good, bad) = (weights_call(&[2], &[1]), weights_call(&[99], &[1]));
    let too_fast = Err(Refusal::Dispatch(SubtensorError::SettingWeightsTooFast));
    // Utility's batch is call 0, batch_all 2 and force_batch 4.
    for (index, calls, result, is_stored) in [
        (0, [&good, &bad], Ok(()), true),
        (0, [&bad, &good], Ok(()), false),
        (2, [&good, &good], too_fast, false),
        (4, [&bad, &good], Ok(()), true),
    ] {
        let (mut chain, call) = (chain(), [&[11, index, 2 << 2][..], calls[0], calls[1]].concat());
        assert_eq!(chain.submit(&signed(&key(VALIDATOR), &call, 0, chain.block())).result, result);
        assert_eq!(!chain.neurons()[1].weights.is_empty(), is_stored, "{index}");
    }
}

#[test]
fn a_batch_of_weights_succeeds_even_if_they_are_refused() {
    let mut chain = chain();
    let row = vec![(Compact(99u16), Compact(1u16))];
    let call = (7u8, 80u8, vec![Compact(NETUID)], vec![row], vec![Compact(0u64)]).encode();
    let submission = chain.submit(&signed(&key(VALIDATOR), &call, 0, chain.block()));
    assert_eq!(submission.result, Ok(()));
    assert_eq!(
        submission.weights.unwrap().outcome,
        Err(Refusal::Dispatch(SubtensorError::UidVecContainInvalidOne))
    );
}

#[test]
fn an_ed25519_key_signs_too() {
    let (mut chain, key) = (chain(), Key::edwards(&[1; 32]));
    chain.register(Neuron::validator((&key).into()));
    // Registering counts as an update, for the rate limit too.
    chain.advance(100);
    assert_eq!(chain.submit(&signed(&key, &weights_call(&[2], &[1]), 0, chain.block())).result, Ok(()));
}

#[test]
fn a_long_payload_is_signed_by_its_hash() {
    let mut chain = chain();
    for number in 10..100 {
        chain.register(Neuron::miner(AccountId([number; 32])));
    }
    let uids: Vec<u16> = (1..90).collect();
    assert_eq!(
        chain.submit(&signed(&key(VALIDATOR), &weights_call(&uids, &uids), 0, chain.block())).result,
        Ok(())
    );
}

#[test]
fn no_byte_can_be_changed_dropped_or_added() {
    let mut chain = chain();
    let (bytes, block) = (valid(&chain), chain.block());
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        let result = chain.submit(&changed).result;
        assert!(matches!(result, Err(Refusal::BadSignature | Refusal::Undecodable)), "byte {at}: {result:?}");
        assert_eq!(chain.submit(&bytes[..at]).result, Err(Refusal::Undecodable));
    }
    assert_eq!(chain.submit(&[&bytes[..], &[0]].concat()).result, Err(Refusal::Undecodable));
    assert_eq!(chain.block(), block);
}

#[test]
fn a_failure_in_the_block_uses_the_nonce_and_a_refusal_by_the_pool_does_not() {
    let mut chain = chain();
    let submit = |chain: &mut Chain, uid: u16, nonce: u32| {
        chain.submit(&signed(&key(VALIDATOR), &weights_call(&[uid], &[1]), nonce, chain.block())).result
    };
    assert_eq!(submit(&mut chain, 99, 0), Err(Refusal::Dispatch(SubtensorError::UidVecContainInvalidOne)));
    assert_eq!(submit(&mut chain, 2, 0), Err(Refusal::Outdated));
    assert_eq!(submit(&mut chain, 2, 1), Ok(()));
    assert_eq!(submit(&mut chain, 2, 2), Err(Refusal::Pool(SubtensorError::SettingWeightsTooFast)));
    chain.advance(100);
    assert_eq!(submit(&mut chain, 2, 2), Ok(()));
}

#[test]
fn a_leap_between_signing_and_submitting_is_forgiven() {
    let mut chain = chain();
    let bytes = valid(&chain);
    chain.advance(400);
    assert_eq!(chain.submit(&bytes).result, Ok(()));
}

#[test]
fn an_era_that_ran_out_block_by_block_is_not() {
    let mut chain = chain();
    let bytes = valid(&chain);
    (0..40).for_each(|_| chain.advance(1));
    assert_eq!(chain.submit(&bytes).result, Err(Refusal::BadSignature));
}
