//! Pelion, schema version 0.1: oracle questions and verdicts, whose canonical JSON is hashed on chain.

pub mod admissible;
mod behaviours;
mod bitmap;
mod canonical;
pub mod commit;
mod documents;
pub mod generate;
mod inspect;
mod mock;
mod numbers;
pub mod reader;
mod relations;
pub mod request;
pub mod round;
pub mod rules;
pub mod schema;
pub mod score;
mod scorer;
mod strategies;
mod strings;

use super::Protocol;
use crate::model::{Operation, Untestable};

pub fn protocol() -> Protocol {
    Protocol {
        name: "pelion",
        operations: vec![
            Operation::new(canonical::PelionCanonical),
            Operation::new(commit::Commit),
            Operation::new(bitmap::Encode),
            Operation::new(bitmap::Decode),
            Operation::new(admissible::Admissible),
            Operation::new(score::PelionScore),
        ],
        subnet: Some(round::subnet()),
        scorer: Some(Box::new(scorer::PelionScoring)),
        readings: inspect::readings,
        rules: rules::ALL,
        untestable: &[
            Untestable {
                point: "Objects are immutable once built",
                reason: "It cannot be seen on the wire.",
            },
            Untestable {
                point: "Which CID an implementation derives",
                reason: "The schema page's recipe yields no CID, so only the SHA-256 digest is judged.",
            },
            Untestable {
                point: "A source's category, independence, real age, content hash and relevance",
                reason: "The documents do not hold what would be needed to check them.",
            },
            Untestable {
                point: "Rewards, merging of answers, validator signatures, how ids are derived, a missed deadline",
                reason: "Nothing about them is published.",
            },
        ],
        assumptions: &[
            "Pelion's fields are declared in the order of the tables on its schema page; no other order is published.",
            "PelionSynapse hashes its six inputs in the listed order. Pelion's own code was not available to confirm this.",
        ],
    }
}
