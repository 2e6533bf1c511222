//! A team's own parameters for the mock subnet.

use std::collections::BTreeMap;

use crate::subnet::chain::{AccountId, Hyperparameters};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubnetSettings {
    /// At least this many honest miners serve at all times.
    pub miners: u16,
    /// UIDs that hold these hotkeys, and never serve.
    pub hotkeys: BTreeMap<u16, AccountId>,
    pub hyperparameters: Hyperparameters,
    /// `None` leaves it to each scenario.
    pub commit_reveal: Option<bool>,
}

impl SubnetSettings {
    /// A validator may pay only miners that work, and needs enough of them for the chain to take its weights.
    pub(super) fn least_honest_miners(&self) -> u16 {
        self.miners
            .max(Some(self.hyperparameters.min_allowed_weights).filter(|least| *least > 1).unwrap_or(0))
    }
}
