//! Findings of programs were once stored with `phases`, or as one `hostile` miner. This makes scenarios of them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{MinerSpec, layout};

/// `None` if the input is in neither form.
pub fn migrate(input: &Value) -> Option<Value> {
    if let Some(hostile) = input.get("hostile") {
        return Some(json!(layout::with_newcomers(&[vec![MinerSpec::deserialize(miner(hostile)).ok()?]])));
    }
    let round = |phase: &Value| {
        let mut round = renamed(phase, "passes", "repeat");
        *round.get_mut("miners")? = phase["miners"].as_array()?.iter().map(miner).collect();
        Some(round)
    };
    Some(json!({"rounds": input.get("phases")?.as_array()?.iter().map(round).collect::<Option<Value>>()?}))
}

fn miner(stored: &Value) -> Value {
    let mut miner = renamed(stored, "host", "address");
    miner.as_object_mut().map(|keys| keys.entry("uid").or_insert(0.into()));
    miner
}

fn renamed(object: &Value, old: &str, new: &str) -> Value {
    let members = object.as_object().into_iter().flatten();
    members.map(|(key, value)| (if key == old { new } else { key }, value.clone())).collect()
}
