//! The limits on a scenario. They are checked round by round, since a few lines can ask for gigabytes.

use serde_json::{Value, json};

use super::{MinerSpec, Round, ScenarioError};
use crate::json::value;
use crate::subnet::Subnet;
use crate::subnet::behaviour::edit_bytes;

pub(super) const MAX_HOURS: f64 = 720.0;
pub(super) const MAX_ROUNDS: usize = 1000;
pub(super) const MAX_EXCHANGES: usize = 100_000;
/// These leave repeats out, which take no more memory.
pub(super) const MAX_MINERS: usize = 8192;
pub(super) const MAX_BYTES: usize = 64 << 20;
/// A parsed value takes about a hundred bytes, however short its text.
pub(super) const MAX_VALUES: usize = 2_000_000;

#[derive(Default)]
pub struct Size {
    rounds: usize,
    exchanges: usize,
    miners: usize,
    bytes: usize,
    values: usize,
}

impl Size {
    pub fn add(&mut self, subnet: &Subnet, round: &Round) -> Result<(), ScenarioError> {
        let miners = round.miners.iter().map(|miner| usize::from(miner.count)).sum::<usize>().max(1);
        let replies = round.miners.iter().map(|miner| usize::from(miner.count) * own_bytes(subnet, miner));
        self.rounds += usize::from(round.repeat);
        self.exchanges += miners * usize::from(round.repeat);
        self.miners += miners;
        self.bytes += miners * value::size(&round.task) + replies.sum::<usize>();
        self.values += miners * values_in(&round.task);
        if round.repeat == 0 {
            Err(ScenarioError::Repeat)
        } else if !(0.0..=MAX_HOURS).contains(&round.hours) {
            Err(ScenarioError::Hours)
        } else if self.miners > MAX_MINERS || self.rounds > MAX_ROUNDS || self.exchanges > MAX_EXCHANGES {
            Err(ScenarioError::TooLong)
        } else if self.bytes > MAX_BYTES || self.values > MAX_VALUES {
            Err(ScenarioError::TooLarge)
        } else {
            Ok(())
        }
    }

    pub fn check_any(&self) -> Result<(), ScenarioError> {
        if self.rounds == 0 { Err(ScenarioError::NoRound) } else { Ok(()) }
    }
}

fn values_in(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(values_in).sum(),
        Value::Object(members) => members.values().map(values_in).sum(),
        _ => 0,
    }
}

/// What a miner's reply holds beyond an echo of the task, roughly.
fn own_bytes(subnet: &Subnet, miner: &MinerSpec) -> usize {
    let edits = miner.set.values().map(|text| edit_bytes(text)).sum::<usize>();
    value::size(&json!(miner)) + miner.behaviour_in(subnet).extra_bytes() + edits
}
