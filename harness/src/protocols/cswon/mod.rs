//! C-SWON, scoring version 1.0.0: miners submit workflow plans, validators run and score them.

mod adapt;
pub mod admit;
mod behaviours;
mod canonical;
mod composite;
pub mod constants;
mod dataref;
mod execute;
mod explain;
mod formula;
pub mod generate;
mod graph;
mod history;
mod inspect;
mod levels;
mod mock;
mod plan;
mod pool;
pub mod quality;
pub mod round;
pub mod rules;
mod run;
pub mod score;
mod scorer;
mod select;
mod strategies;
mod summation;
mod synapse;
mod task;
pub mod weights;

pub use constants::Constants;

use super::Protocol;
use crate::model::{Operation, ProfileRole, Untestable};

const CORE: ProfileRole = ProfileRole::Core(&["cswon"]);

pub fn protocol(constants: &'static Constants) -> Protocol {
    Protocol {
        name: "cswon",
        operations: vec![
            Operation::new(admit::Admit(constants)),
            Operation::new(execute::Execute(constants)),
            Operation::new(score::CswonScore(constants)),
            Operation::new(quality::Quality),
            Operation::new(composite::Composite(constants)),
            Operation::new(weights::CswonWeights(constants)),
            Operation::new(select::SelectTask),
            Operation::new(canonical::CswonCanonical),
        ],
        subnet: Some(round::subnet(constants)),
        scorer: Some(Box::new(scorer::CswonScoring(constants))),
        readings: inspect::readings,
        rules: rules::ALL,
        untestable: &[
            Untestable {
                point: "When a synthetic variant is sent, its id, and which miners are asked",
                reason: "They are random, or depend on a validator's secret salt.",
            },
            Untestable {
                point: "The quality of code in live mode",
                reason: "It runs tests and a linter in a sandbox; only mock mode, the default, is a pure function.",
            },
            Untestable {
                point: "Weights are set once a tempo",
                reason: "It needs a chain. The weights themselves are tested.",
            },
        ],
        assumptions: &["Where C-SWON's code and its documents differ, the documents bind."],
    }
}
