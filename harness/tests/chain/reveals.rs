//! What the beacon opens, and when: committed weights and timelocked commitments.

use synaptest::internals::subnet::chain::{Refusal, Submission, SubtensorError};

use super::*;
use crate::timelock::{ROUND, recorded};

/// In blocks.
const DAY: i64 = 7200;

/// The recorded round comes this many blocks after the one that is being built.
fn chain_before_the_round(blocks: i64) -> Chain {
    let mut chain = chain();
    // Quicknet began at this time, and has a round every three seconds.
    let due = 1_692_803_367 + (ROUND as i64 - 1) * 3;
    chain.genesis_time_ms = (due - (chain.block() as i64 + 1 + blocks) * 12) as u64 * 1000;
    chain.hyperparameters.commit_reveal_weights_enabled = true;
    chain
}

fn submit(chain: &mut Chain, name: &str) -> Submission {
    let call = (7u8, 113u8, NETUID, recorded(name), ROUND, 4u16).encode();
    chain.submit(&signed(&key(VALIDATOR), &call, 0, chain.block()))
}

/// The recorded weights are waiting, from UID 4, in a subnet that is just large enough for them.
fn chain_with_a_commit(reveal_period: u64) -> Chain {
    let (mut chain, hotkey) = (chain_before_the_round(200), AccountId(std::array::from_fn(|at| at as u8)));
    chain.hyperparameters.commit_reveal_period = reveal_period;
    chain.register(Neuron::validator(hotkey));
    (5..=700).for_each(|_| _ = chain.register(Neuron::default()));
    chain.advance(100);
    let commit = recorded("weights");
    let call = Call::CommitWeights { netuid: NETUID, mechanism: 0, commit, reveal_round: ROUND, version: 4 };
    chain.dispatch(hotkey, &call).unwrap();
    chain
}

#[test]
fn a_commit_moves_the_last_update_and_its_weights_come_at_the_reveal() {
    for period in [1, 3] {
        let mut chain = chain_with_a_commit(period);
        let committed = chain.block() + 1;
        let reveal = chain.block() + chain.blocks_until_epoch() + (period - 1) * 360;
        chain.advance(10_000);
        assert_eq!(chain.at(reveal - 1).neurons()[4].weights, []);
        assert_eq!(chain.at(reveal).neurons()[4].weights, [(1, 65535), (2, 300), (700, 0)]);
        assert_eq!(chain.neurons()[4].last_update, committed);
    }
}

#[test]
fn weights_that_fail_at_the_reveal_are_dropped() {
    let mut chain = chain_with_a_commit(1);
    chain.trim(&[700]);
    chain.advance(360);
    assert_eq!(chain.neurons()[4].weights, []);
}

#[test]
fn an_observer_learns_what_a_commit_holds_or_that_it_cannot_be_read() {
    let mut chain = chain_before_the_round(200);
    let shut = submit(&mut chain.clone(), "real_beacon");
    assert_eq!((shut.result, shut.weights, shut.has_unreadable_commit), (Ok(()), None, true));
    let open = submit(&mut chain.clone(), "weights");
    assert_eq!((open.result, open.has_unreadable_commit), (Ok(()), false));
    let weights = open.weights.unwrap();
    assert_eq!((weights.uids, weights.outcome), (vec![1, 2, 700], Err(Refusal::CommitOfAnotherHotkey)));
    chain.hyperparameters.commit_reveal_weights_enabled = false;
    let refused = submit(&mut chain, "weights").weights.unwrap().outcome;
    assert_eq!(refused, Err(Refusal::Dispatch(SubtensorError::CommitRevealDisabled)));
}

#[test]
fn a_round_is_wrong_only_beyond_doubt() {
    let past = Err(Refusal::Pool(SubtensorError::InvalidRevealRound));
    for (blocks, leap, result, outcome) in [
        (200, 0, Ok(()), Ok(())),
        (200, 1000 * DAY, Ok(()), Ok(())),
        (DAY, 0, Ok(()), Ok(())),
        (2 * DAY, 0, Ok(()), Err(Refusal::RoundTooLate)),
        (-2 * DAY, 0, past, past),
    ] {
        let mut chain = chain_before_the_round(blocks);
        chain.advance(leap as u64);
        let submission = submit(&mut chain, "no_hotkey");
        assert_eq!((submission.result, submission.weights.unwrap().outcome), (result, outcome), "{blocks}");
        chain.advance(3 * DAY as u64);
        assert_eq!(chain.neurons()[1].weights == [(2, 65535)], outcome.is_ok(), "{blocks}");
    }
    assert_eq!(submit(&mut chain_before_the_round(-2 * DAY), "real_beacon").result, Ok(()));
    assert_eq!(submit(&mut chain_before_the_round(-400 * DAY), "real_beacon").result, past);
}

fn timelocked(name: &str) -> Vec<u8> {
    (134u8, recorded(name), ROUND).encode()
}

fn publish(chain: &mut Chain, nonce: u32, fields: &[Vec<u8>]) {
    let call = [(18u8, 0u8, NETUID, Compact(fields.len() as u32)).encode(), fields.concat()].concat();
    chain.submit(&signed(&key(MINER), &call, nonce, chain.block())).result.unwrap();
}

fn of_miner(chain: &mut Chain, item: &str, block: u64) -> Option<Vec<u8>> {
    stored(chain, ["Commitments", item], &[NETUID.encode(), hashed(MINER)].concat(), block)
}

#[test]
fn a_commitment_is_revealed_in_the_block_after_its_round_and_outlasts_its_uid() {
    let mut chain = chain_before_the_round(50);
    let block = chain.block() + 1;
    publish(&mut chain, 0, &[timelocked("text")]);
    chain.advance(10_000);
    chain.change(|chain| chain.replace(2, Neuron::miner(account(STRANGER))));
    assert!(of_miner(&mut chain, "CommitmentOf", block + 50).is_some());
    assert_eq!(of_miner(&mut chain, "RevealedCommitments", block + 50), None);
    let revealed = vec![(b"not weights".to_vec(), block + 51)].encode();
    for block in [block + 51, chain.block()] {
        assert_eq!(of_miner(&mut chain, "CommitmentOf", block), None);
        assert_eq!(of_miner(&mut chain, "RevealedCommitments", block).unwrap(), revealed);
    }
}

#[test]
fn a_field_that_does_not_open_is_removed_and_the_others_stay() {
    let (mut chain, resets_bonds) = (chain_before_the_round(50), 135u8);
    let block = chain.block() + 1;
    publish(&mut chain, 0, &[timelocked("text")]);
    publish(&mut chain, 1, &[timelocked("real_beacon"), vec![resets_bonds]]);
    chain.advance(100);
    assert_eq!(of_miner(&mut chain, "RevealedCommitments", block + 99), None);
    let left = (0u64, block as u32, vec![resets_bonds]).encode();
    assert_eq!(of_miner(&mut chain, "CommitmentOf", block + 99), Some(left));
    assert_eq!(of_miner(&mut chain, "LastBondsReset", block), Some((block as u32).encode()));
}

#[test]
fn the_last_ten_reveals_are_kept() {
    let mut chain = chain_before_the_round(0);
    for nonce in 0..11 {
        publish(&mut chain, nonce, &[timelocked("text")]);
        chain.advance(2);
    }
    let head = chain.block();
    let kept: Vec<_> = (0..10).rev().map(|ago| (b"not weights".to_vec(), head - 2 * ago)).collect();
    assert_eq!(of_miner(&mut chain, "RevealedCommitments", head), Some(kept.encode()));
}
