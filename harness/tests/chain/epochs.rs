//! Epochs: when they come, what they store, and the weights that they reveal.

use synaptest::internals::subnet::chain::Hyperparameters;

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
