//! A synaptest adapter: one JSON request a line comes in, and one JSON reply a line goes out.
//!
//! Make each operation call your own code, and add more from those that `synaptest operations` lists.
//! A `bytes` input is a document in base64: decode it, and hand it to your own parser untouched.
//! A panic ends the process; synaptest reports it as a crash and starts another.

use serde_json::{json, Value};

/// An `Err` means that your implementation refuses the input on purpose.
type Operation = fn(&Value) -> Result<Value, String>;

const OPERATIONS: &[(&str, Operation)] = &[("pelion.bitmap", bitmap), ("pelion.netuids", netuids)];

fn bitmap(input: &Value) -> Result<Value, String> {
    let mut halves = [0u128; 2];
    for netuid in input["netuids"].as_array().into_iter().flatten() {
        let netuid = netuid.as_u64().filter(|&netuid| netuid < 256).ok_or("a netuid is outside 0 to 255")?;
        halves[netuid as usize / 128] |= 1 << (netuid % 128);
    }
    Ok(json!({"bitmap": format!("0x{:032x}{:032x}", halves[1], halves[0])}))
}

fn netuids(input: &Value) -> Result<Value, String> {
    let digit = |c: char| c.to_digit(16).filter(|_| !c.is_ascii_uppercase());
    let digits: Vec<u32> = input["bitmap"]
        .as_str()
        .and_then(|text| text.strip_prefix("0x").filter(|digits| digits.len() == 64))
        .and_then(|digits| digits.chars().rev().map(digit).collect())
        .ok_or("not 0x and 64 lower-case hex digits")?;
    let set: Vec<usize> = (0..256).filter(|netuid| digits[netuid / 4] >> (netuid % 4) & 1 == 1).collect();
    Ok(json!({"netuids": set}))
}

fn answer(op: &Value, input: &Value) -> Value {
    if op == "hello" {
        let ops: Vec<&str> = OPERATIONS.iter().map(|(name, _)| *name).collect();
        return json!({"ok": {"name": "my-implementation", "version": "0.1.0", "ops": ops}});
    }
    match OPERATIONS.iter().find(|(name, _)| op == name).map(|(_, operation)| operation(input)) {
        Some(Ok(answer)) => json!({"ok": answer}),
        Some(Err(reason)) => json!({"reject": reason}),
        None => json!({"skip": "no such operation"}),
    }
}

fn main() -> std::io::Result<()> {
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let mut reply = answer(&request["op"], &request["input"]);
        reply["id"] = request["id"].clone();
        println!("{reply}");
    }
    Ok(())
}
