//! Yuma consensus, against figures in subtensor's `tests/epoch.rs` at spec version 425.

use synaptest::internals::subnet::chain::yuma::{Input, NeuronInput, NeuronOutput, epoch};

const ALL: u16 = u16::MAX;

/// Everyone registered in block 0, has a permit and set weights in block 1.
fn subnet(stakes: &[u64], weights: &[&[(u16, u16)]]) -> Input {
    let neuron = |(uid, &stake): (usize, &u64)| NeuronInput {
        stake,
        last_update: 1,
        permit: true,
        weights: weights.get(uid).map_or(Vec::new(), |row| row.to_vec()),
        ..NeuronInput::default()
    };
    Input {
        neurons: stakes.iter().enumerate().map(neuron).collect(),
        block: 2,
        kappa: ALL / 2,
        activity_cutoff: 5000,
        max_validators: 64,
        bonds_moving_average: 900_000,
        bonds_penalty: ALL,
        ..Input::default()
    }
}

fn column<T>(input: &Input, read: fn(&NeuronOutput) -> T) -> Vec<T> {
    epoch(input).neurons.iter().map(read).collect()
}

/// Their figures have four decimals, and ours are rounded down to 16 bits in each epoch.
#[track_caller]
fn assert_near(ours: &[u16], theirs: &[f64]) {
    assert_eq!(ours.len(), theirs.len());
    let near = |(&ours, theirs): (&u16, &f64)| (f64::from(ours) / 65535.0 - theirs).abs() < 2e-4;
    assert!(ours.iter().zip(theirs).all(near), "{ours:?} is not {theirs:?}");
}

/// Figures of `test_yuma_3_liquid_alpha_disabled`.
#[test]
fn a_validator_that_strays_for_one_epoch_loses_dividends_for_several() {
    let mut input = subnet(&[33, 33, 34, 0, 0], &[&[(3, ALL)], &[(3, ALL)]]);
    (input.bonds_moving_average, input.bonds_penalty) = (975_000, 0);
    // Its choice, its bonds on UIDs 3 and 4, the others' dividends and its own.
    for (choice, bonds, others, own) in [
        (3, [0.0250, 0.0], 0.3300, 0.3400),
        (3, [0.0494, 0.0], 0.3300, 0.3400),
        (4, [0.0481, 0.0250], 0.3734, 0.2532),
        (3, [0.0719, 0.0244], 0.3611, 0.2779),
        (3, [0.0951, 0.0238], 0.3541, 0.2919),
        (3, [0.1178, 0.0232], 0.3495, 0.3009),
    ] {
        input.neurons[2].weights = vec![(choice, ALL)];
        assert_near(&column(&input, |it| it.dividends), &[others, others, own, 0.0, 0.0]);
        let moved = column(&input, |it| it.bonds.clone());
        assert_near(&[3, 4].map(|uid| moved[2].iter().find(|it| it.0 == uid).map_or(0, |it| it.1)), &bonds);
        input.neurons.iter_mut().zip(moved).for_each(|(neuron, bonds)| neuron.bonds = bonds);
    }
}

/// Figures of `test_bonds`. In a first epoch among validators that agree, every version of Yuma gives the same.
#[test]
fn validators_that_agree_are_paid_by_stake_and_miners_by_weight() {
    let row: &[_] = &[(4, 16383), (5, 32767), (6, 49149), (7, ALL)];
    let input = subnet(&[1, 2, 3, 4, 0, 0, 0, 0], &[row; 4]);
    let rao = [49998779, 100000610, 149996337, 200004272];
    let rao = [49999998, 99999999, 150000000, 200000001].into_iter().chain(rao);
    for (share, rao) in column(&input, |it| it.emission).into_iter().zip(rao) {
        assert!((share * 1e9 - f64::from(rao)).abs() < 3.0, "{share} is not {rao}");
    }
    assert_near(&column(&input, |it| it.incentive)[4..], &[0.1, 0.2, 0.3, 0.4]);
}

/// Figures of `test_outdated_weights`.
#[test]
fn self_weights_and_weights_older_than_a_registration_do_not_count() {
    let row: &[_] = &[(2, ALL), (3, 32768)];
    let mut input = subnet(&[1, 1, 1, 0], &[row, row, &[(2, ALL)], &[(3, ALL)]]);
    input.neurons[3].registered_at = 1;
    input.neurons[0].last_update = 2;
    assert_near(&column(&input, |it| it.consensus), &[0.0, 0.0, 0.6667, 0.0]);
    assert_near(&column(&input, |it| it.validator_trust), &[0.6667, 0.6667, 0.0, 0.0]);
    assert_eq!(column(&input, |it| it.incentive), [0, 0, ALL, 0]);
    assert_eq!(column(&input, |it| it.dividends), [32767, 32767, 0, 0]);
}

#[test]
fn a_larger_validator_decides_unless_it_is_masked() {
    let incentive = |change: fn(&mut Input)| {
        let mut input = subnet(&[9, 1, 0, 0], &[&[(2, ALL)], &[(3, ALL)]]);
        change(&mut input);
        column(&input, |it| it.incentive)
    };
    assert_eq!(incentive(|_| ()), [0, 0, ALL, 0]);
    assert_eq!(incentive(|it| it.neurons[0].permit = false), [0, 0, 0, ALL]);
    assert_eq!(incentive(|it| (it.block, it.neurons[1].last_update) = (5002, 2)), [0, 0, 0, ALL]);
    assert_eq!(incentive(|it| it.neurons[0].weights = vec![(0, ALL), (900, ALL)]), [0; 4]);
    assert_eq!(incentive(|it| (it.owner, it.neurons[0].weights) = (Some(0), vec![(0, ALL)])), [ALL, 0, 0, 0]);
    let committed_earlier = |it: &mut Input| {
        it.neurons[2].registered_at = 1;
        (it.neurons[0].last_update, it.neurons[0].oldest_commit) = (2, Some(0));
    };
    assert_eq!(incentive(committed_earlier), [0; 4]);
}

#[test]
fn permits_go_to_the_owner_and_the_largest_stakes_over_the_threshold() {
    let mut input = subnet(&[0, 5, 5, 10, 4], &[]);
    (input.owner, input.stake_threshold) = (Some(0), 5);
    assert_eq!(column(&input, |it| it.permit), [true, true, true, true, false]);
    assert_eq!(column(&input, |it| it.emission), [0.0, 0.25, 0.25, 0.5, 0.0]);
    input.max_validators = 2;
    assert_eq!(column(&input, |it| it.permit), [true, false, true, true, false]);
}

#[test]
fn bonds_on_a_uid_that_changed_hands_are_dropped() {
    let mut input = subnet(&[1, 0, 0], &[]);
    input.neurons[0].bonds = vec![(1, 1001), (2, 1001)];
    input.neurons[2].registered_at = 1;
    assert_eq!(epoch(&input).neurons[0].bonds, [(1, 900)]);
}
