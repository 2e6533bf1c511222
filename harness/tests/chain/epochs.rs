//! Epochs: when they come, what they store, and the weights that they reveal.

use synaptest::internals::subnet::chain::{Hyperparameters, Refusal, Submission, SubtensorError};

use super::*;

fn to_next_epoch(chain: &mut Chain) {
    chain.advance(chain.blocks_until_epoch());
}

fn at_head<T>(chain: &Chain, value: impl Fn(&Neuron) -> T) -> Vec<T> {
    chain.at(chain.block()).neurons().iter().map(value).collect()
}

#[test]
fn an_epoch_lasts_a_tempo_across_leaps() {
    let mut chain = chain();
    to_next_epoch(&mut chain);
    assert_eq!(chain.blocks_until_epoch(), 360);
    chain.advance(1000 * 360 + 359);
    assert_eq!(chain.blocks_until_epoch(), 1);
    chain.change(|chain| chain.hyperparameters = Hyperparameters::with_tempo(100));
    assert_eq!(chain.blocks_until_epoch(), 100);
}

#[test]
fn a_lone_validators_weights_become_the_incentives_at_the_epoch() {
    let mut chain = chain();
    chain.dispatch(account(VALIDATOR), &weights_on(NETUID, 0, &[2, 3], &[1, 3])).unwrap();
    chain.advance(chain.blocks_until_epoch() - 1);
    assert_eq!(at_head(&chain, |it| it.incentive), [0; 4]);
    chain.advance(1);
    assert_eq!(at_head(&chain, |it| it.incentive), [0, 0, 65535 / 4, (65535u32 * 3 / 4) as u16]);
    assert_eq!(at_head(&chain, |it| it.validator_trust > 65_000), [false, true, false, false]);
}

#[test]
fn a_neuron_turns_inactive_at_the_first_epoch_past_the_cutoff_unless_it_looks_fresh() {
    let mut chain = chain();
    to_next_epoch(&mut chain);
    chain.neuron_mut(3).unwrap().looks_fresh = true;
    chain.register(Neuron::miner(account(STRANGER)));
    // 13 tempos are 4,680 blocks, and 14 are more than 5,000.
    chain.advance(14 * 360 - 1);
    assert_eq!(at_head(&chain, |it| it.active), [false, false, false, true, true]);
    chain.advance(1);
    assert_eq!(at_head(&chain, |it| it.active), [false, false, false, true, false]);
}

#[test]
fn the_first_neurons_have_a_past_and_its_miners_stay_active_for_most_of_a_cutoff() {
    let mut chain = chain();
    let validator = chain.neurons()[1].clone();
    assert!(validator.registered_at < validator.last_update && validator.last_update + 360 < chain.block());
    chain.advance(4000);
    assert_eq!(at_head(&chain, |it| it.active)[2..], [true, true]);
}

#[test]
fn permits_follow_stake_from_the_next_epoch_and_the_owner_always_has_one() {
    let mut chain = chain();
    chain.change(|chain| {
        chain.hyperparameters.max_validators = 1;
        chain.neuron_mut(2).unwrap().stake = chain.neurons()[1].stake + 1;
    });
    assert_eq!(at_head(&chain, |it| it.permit), [true, true, false, false]);
    to_next_epoch(&mut chain);
    assert_eq!(at_head(&chain, |it| it.permit), [true, false, true, false]);
}

/// See `timelock.rs`. The one for round 1 weights UIDs 1, 2 and 700, in the name of the hotkey 0, 1, ... 31.
fn recorded(name: &str) -> Vec<u8> {
    let commits: serde_json::Value = serde_json::from_str(include_str!("../data/commits.json")).unwrap();
    hex::decode(commits[name].as_str().unwrap()).unwrap()
}

/// That commit is waiting, from UID 4, in a subnet that is just large enough for it.
fn chain_with_a_commit(reveal_period: u64) -> Chain {
    let (mut chain, hotkey) = (chain(), AccountId(std::array::from_fn(|at| at as u8)));
    chain.hyperparameters.commit_reveal_weights_enabled = true;
    chain.hyperparameters.commit_reveal_period = reveal_period;
    chain.register(Neuron::validator(hotkey));
    (5..=700).for_each(|_| _ = chain.register(Neuron::default()));
    chain.advance(100);
    let commit = recorded("round_one");
    let call = Call::CommitWeights { netuid: NETUID, mechanism: 0, commit, reveal_round: 1, version: 4 };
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
    to_next_epoch(&mut chain);
    assert_eq!(chain.neurons()[4].weights, []);
}

#[test]
fn an_observer_learns_what_a_commit_holds_or_that_it_cannot_be_read() {
    let submit = |name: &str, is_on: bool| -> Submission {
        let mut chain = chain();
        chain.hyperparameters.commit_reveal_weights_enabled = is_on;
        let call = (7u8, 113u8, NETUID, recorded(name), 1u64, 4u16).encode();
        chain.submit(&signed(&key(VALIDATOR), &call, 0, chain.block()))
    };
    let shut = submit("later_round", true);
    assert_eq!((shut.result, shut.weights, shut.has_unreadable_commit), (Ok(()), None, true));
    let open = submit("round_one", true);
    assert_eq!((open.result, open.has_unreadable_commit), (Ok(()), false));
    let weights = open.weights.unwrap();
    assert_eq!((weights.uids, weights.outcome), (vec![1, 2, 700], Err(Refusal::CommitOfAnotherHotkey)));
    let refused = submit("round_one", false).weights.unwrap().outcome;
    assert_eq!(refused, Err(Refusal::Dispatch(SubtensorError::CommitRevealDisabled)));
}
