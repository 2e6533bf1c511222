//! All tests, in one binary so that they link once.

mod chain;
mod constants;
mod edges;
mod findings;
mod fuzzer;
mod help;
mod incentives;
mod json;
mod judge;
mod layers;
mod live_rulings;
mod manual;
mod properties;
mod reference;
mod requests;
mod rulings;
mod screens;
mod seeds;
mod simulated;
mod spoiling;
mod stock_peers;
mod tasks;
mod timelock;
mod traces;
mod weight_history;
mod wire;
mod yuma;

use std::sync::Arc;

use serde_json::Value;
use synaptest::internals::judge::CaseInput;
use synaptest::internals::model::Request;
use synaptest::internals::protocols::Catalog;

fn catalog() -> &'static Catalog {
    Catalog::published()
}

fn case(op: &str, input: &Value) -> Arc<CaseInput> {
    CaseInput::read(catalog(), Request::new(op, input.clone())).unwrap()
}

/// Property tests repeat one seed, unless `PROPTEST_RNG_SEED` gives another.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let from_environment = Config::default();
    let rng_seed = if from_environment.rng_seed == RngSeed::Random {
        RngSeed::Fixed(1)
    } else {
        from_environment.rng_seed
    };
    Config { cases, rng_seed, failure_persistence: None, ..from_environment }
}
