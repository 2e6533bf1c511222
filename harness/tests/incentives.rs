//! Strategies and their earnings, without sockets.

use serde_json::{Value, json};
use synaptest::internals::judge::earnings::{Earnings, EarningsOutcome, MARGIN, Unmeasured};
use synaptest::internals::model::Reply;
use synaptest::internals::subnet::strategy::{EarningsComparison, Strategy};
use synaptest::internals::suite::strategies;

use crate::catalog;

fn weights(weights: Value) -> Reply {
    let uids: Vec<_> = (0..weights.as_array().unwrap().len()).collect();
    Reply::Ok(json!({"rounds": [], "uids": uids, "weights": weights}).as_object().unwrap().clone())
}

fn earnings(strategy: &[u16], replies: &[Reply]) -> Result<Earnings, Unmeasured> {
    Earnings::of(
        &EarningsComparison { honest: 0, strategy: strategy.into(), last_rounds: 1 },
        replies,
        MARGIN,
    )
}

#[test]
fn a_strategy_wins_or_loses_only_by_more_than_a_twentieth() {
    for (given, outcome) in [
        (json!([100, 106, 300]), EarningsOutcome::Wins),
        (json!([100, 104, 300]), EarningsOutcome::Even),
        (json!([104, 100, 300]), EarningsOutcome::Even),
        (json!([106, 100, 300]), EarningsOutcome::Loses),
        (json!([0, 1, 1]), EarningsOutcome::Wins),
        (json!([1, 2, 65535]), EarningsOutcome::Even),
    ] {
        assert_eq!(earnings(&[1], &[weights(given.clone())]).unwrap().outcome(), outcome, "{given}");
    }
}

#[test]
fn an_owners_uids_are_added_up_and_the_last_rounds_averaged() {
    let earnings = earnings(&[1, 2], &[weights(json!([1, 1, 2])), weights(json!([0, 1, 0, 3]))]).unwrap();
    assert_eq!((earnings.strategy.share, earnings.honest.share), (0.5, 0.125));
}

#[test]
fn weights_that_show_nothing_are_no_result() {
    assert_eq!(earnings(&[1], &[weights(json!([0, 0, 1]))]), Err(Unmeasured::NeitherPaid));
    assert_eq!(earnings(&[1], &[weights(json!([1, -1, 1]))]), Err(Unmeasured::BadWeights));
    assert_eq!(earnings(&[1], &[weights(json!([1, "NaN"]))]), Err(Unmeasured::BadWeights));
    let hung = earnings(&[1], &[weights(json!([1, 1])), Reply::Hang(5.0)]);
    assert_eq!(hung.unwrap_err().to_string(), "the validator hangs");
}

#[test]
fn each_strategys_file_reads_back_as_the_scenario_that_was_played() {
    let folder = tempfile::tempdir().unwrap();
    for subnet in catalog().subnets() {
        for played in Strategy::ALL.into_iter().filter_map(|strategy| strategy.scenario(subnet, 12)) {
            let path = folder.path().join(format!("{}.toml", played.name));
            std::fs::write(&path, strategies::render(&played)).unwrap();
            let read = strategies::read(catalog(), &path).unwrap();
            assert!(read.scenario == played.scenario, "{} of {}", played.name, subnet.protocol);
            assert_eq!((read.name, read.comparison), (played.name, played.comparison));
        }
    }
}
