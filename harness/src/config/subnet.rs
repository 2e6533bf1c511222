//! The `[subnet]` table.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::mock::world::SubnetSettings;
use crate::subnet::chain::{AccountId, Hyperparameters};
use crate::subnet::scenario::MAX_CHAIN_UID;

const MAX_MINERS: u16 = 256;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SubnetEntry {
    miners: Option<Spanned<u16>>,
    listed_miners: Option<Spanned<u16>>,
    #[serde(default)]
    hotkeys: BTreeMap<String, Spanned<String>>,
    tempo: Option<Spanned<u16>>,
    #[serde(default)]
    version_key: u64,
    min_allowed_weights: Option<Spanned<u16>>,
    commit_reveal: Option<bool>,
}

impl SubnetEntry {
    /// An error comes with its offset in the file.
    pub fn settings(&self) -> Result<SubnetSettings, (usize, String)> {
        let number = |key: &str, written: &Option<Spanned<u16>>, least: u16, most: u16| match written {
            Some(it) if !(least..=most).contains(it.get_ref()) => {
                Err((it.span().start, format!("`{key}` is from {least} to {most}")))
            }
            _ => Ok(written.as_ref().map(|it| *it.get_ref())),
        };
        let usual =
            number("tempo", &self.tempo, 1, u16::MAX)?.map(Hyperparameters::with_tempo).unwrap_or_default();
        let least = number("min-allowed-weights", &self.min_allowed_weights, 0, MAX_MINERS)?;
        let mut hotkeys = BTreeMap::new();
        for (uid, address) in &self.hotkeys {
            let fail = |problem: String| (address.span().start, problem);
            let uid = uid.parse().ok().filter(|uid| *uid <= MAX_CHAIN_UID);
            let uid =
                uid.ok_or_else(|| fail(format!("a key of `hotkeys` is a UID from 0 to {MAX_CHAIN_UID}")))?;
            let hotkey = AccountId::from_address(address.get_ref())
                .ok_or_else(|| fail("expected an SS58 address".into()))?;
            if hotkeys.values().any(|other| *other == hotkey) {
                return Err(fail("a hotkey can hold only one UID".into()));
            }
            hotkeys.insert(uid, hotkey);
        }
        Ok(SubnetSettings {
            miners: number("miners", &self.miners, 0, MAX_MINERS)?.unwrap_or(0),
            listed_miners: number("listed-miners", &self.listed_miners, 0, MAX_MINERS)?.unwrap_or(0),
            hotkeys,
            hyperparameters: Hyperparameters {
                weights_version: self.version_key,
                min_allowed_weights: least.unwrap_or(usual.min_allowed_weights),
                ..usual
            },
            commit_reveal: self.commit_reveal,
        })
    }
}
