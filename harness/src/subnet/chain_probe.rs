//! The probes that need the miner to be on our chain, and so apply only to a miner that we run.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::scenario::FailureMode;
use crate::bittensor::keys::Key;

pub const OPERATION: &str = "miner.chain";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChainProbe {
    ServesAxon,
    UnregisteredKey,
    NoPermit,
    NoStake,
    NewValidator,
    FormerValidator,
    Renumbered,
    Drop,
    TurnAway,
    Error,
    Mute,
}

impl ChainProbe {
    pub const ALL: [ChainProbe; 11] = [
        Self::ServesAxon,
        Self::UnregisteredKey,
        Self::NoPermit,
        Self::NoStake,
        Self::NewValidator,
        Self::FormerValidator,
        Self::Renumbered,
        Self::Drop,
        Self::TurnAway,
        Self::Error,
        Self::Mute,
    ];

    /// From a case's input.
    pub fn read(input: &Value) -> serde_json::Result<ChainProbe> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            probe: ChainProbe,
        }
        Written::deserialize(input).map(|written| written.probe)
    }

    pub fn input(self) -> Value {
        json!({"probe": self})
    }

    pub fn why(self) -> &'static str {
        match self {
            ChainProbe::ServesAxon => "The address that the miner has given the chain.",
            ChainProbe::UnregisteredKey => "A valid request from a key that is not registered.",
            ChainProbe::NoPermit => "A valid request from a registered key that has no validator permit.",
            ChainProbe::NoStake => {
                "A valid request from a key that has a validator permit and next to no stake."
            }
            ChainProbe::NewValidator => "A validator registers while the miner runs.",
            ChainProbe::FormerValidator => "A validator loses its UID while the miner runs.",
            ChainProbe::Renumbered => "A trim moves the miner to a lower UID.",
            ChainProbe::Drop => "The chain drops the miner's connection.",
            ChainProbe::TurnAway => "The chain turns the miner's connections away for a while.",
            ChainProbe::Error => "The chain answers the miner with an error.",
            ChainProbe::Mute => "The chain goes mute on the miner's open connection.",
        }
    }

    /// Who sends its request, if it has one.
    pub fn sender(self) -> Option<Key> {
        match self {
            ChainProbe::UnregisteredKey => Some(Key::from_seed(&[0x0C; 32])),
            ChainProbe::NoPermit => Some(key_without_permit()),
            ChainProbe::NoStake => Some(key_without_stake()),
            _ => None,
        }
    }

    pub fn failure(self) -> Option<FailureMode> {
        match self {
            ChainProbe::Drop => Some(FailureMode::Drop),
            ChainProbe::TurnAway => Some(FailureMode::TurnAway),
            ChainProbe::Error => Some(FailureMode::Error),
            ChainProbe::Mute => Some(FailureMode::Mute),
            _ => None,
        }
    }

    /// Whether it waits for the miner to notice something, which takes a virtual clock.
    pub fn takes_hours(self) -> bool {
        self != ChainProbe::ServesAxon && self.sender().is_none()
    }
}

pub fn key_without_stake() -> Key {
    Key::from_seed(&[0x0D; 32])
}

pub fn key_without_permit() -> Key {
    Key::from_seed(&[0x0B; 32])
}
