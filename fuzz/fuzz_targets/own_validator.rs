//! An example to copy: your own Rust code under synaptest's generators and judge, guided by its coverage.
#![no_main]

use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let adapter = |input: &Value| {
        let netuids: Vec<i64> = serde_json::from_value(input["netuids"].clone()).unwrap();
        Ok(json!({"bitmap": routing_bitmap(&netuids)?}))
    };
    synaptest::InProcess::new("pelion.bitmap").strict().check(data, adapter).unwrap();
});

/// The code under test, which would live in your crate.
fn routing_bitmap(netuids: &[i64]) -> Result<String, String> {
    let mut halves = [0u128; 2];
    for &netuid in netuids {
        let bit = u8::try_from(netuid).map_err(|_| format!("netuid {netuid} does not fit"))?;
        halves[usize::from(bit / 128)] |= 1 << (bit % 128);
    }
    Ok(format!("0x{:032x}{:032x}", halves[1], halves[0]))
}
