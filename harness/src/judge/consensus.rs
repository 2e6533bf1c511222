//! How far several validators in one world came to agree.

use serde::{Deserialize, Serialize};

/// Every number has to be finite, or the report could not be read again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Consensus {
    /// The planner knows no ids, so this is filled in when the case is counted.
    pub case: String,
    pub validators: Vec<ValidatorTrust>,
    /// The widest gap first.
    pub parted_on: Vec<DisputedMiner>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValidatorTrust {
    pub name: String,
    /// From 0 to 1.
    pub trust: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DisputedMiner {
    pub uid: u16,
    pub conduct: String,
    /// Of each validator's weight, from 0 to 1, in the order of the validators.
    pub shares: Vec<f64>,
}

impl Consensus {
    pub fn least_trust(&self) -> f64 {
        self.validators.iter().map(|it| it.trust).fold(1.0, f64::min)
    }
}
