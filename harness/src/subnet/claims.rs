//! The outputs in which a miner speaks of itself, and not of the task. With no schema, only their names tell.

use serde_json::Value;

use super::outputs::Output;

/// Words for how long the work took.
const TIME: [&str; 8] = ["time", "elapsed", "latency", "duration", "seconds", "secs", "ms", "took"];
const EFFORT: [&str; 12] = [
    "effort",
    "compute",
    "tokens",
    "steps",
    "iterations",
    "attempts",
    "tries",
    "examined",
    "evaluations",
    "evaluated",
    "operations",
    "flops",
];
/// Work takes no virtual time, so a longer time is part of the answer, as a journey's is.
const LONGEST_MEASURED: f64 = 0.05;
/// What the envelope says of time. A validator can measure both for itself.
pub const PROCESS_TIME: &str = "/axon/process_time";
pub const TIMEOUT: &str = "/timeout";

fn is_named(pointer: &str, words: &[&str]) -> bool {
    let name = pointer.rsplit('/').next().unwrap_or_default();
    // `elapsedMs` has two words, as `elapsed_ms` does.
    let spaced: String = name
        .chars()
        .flat_map(|c| [c.is_ascii_uppercase().then_some('_'), Some(c.to_ascii_lowercase())])
        .flatten()
        .collect();
    spaced.split(['_', '-']).any(|word| words.contains(&word))
}

/// How many of its units make a second, if the output is the time that the miner measured of its own work.
pub fn units_of_time(output: &Output) -> Option<f64> {
    let units = if is_named(&output.pointer, &["ms"]) { 1000.0 } else { 1.0 };
    let is_measured =
        output.value.as_f64().is_some_and(|time| (0.0..LONGEST_MEASURED * units).contains(&time));
    (is_measured && is_named(&output.pointer, &TIME)).then_some(units)
}

/// Whether it is the miner's own word for its time or its effort.
pub fn is_a_claim(output: &Output) -> bool {
    units_of_time(output).is_some() || (output.value.is_number() && is_named(&output.pointer, &EFFORT))
}

pub fn is_a_uid(pointer: &str, value: &Value) -> bool {
    value.is_u64() && is_named(pointer, &["uid"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_that_is_a_time_is_no_claim() {
        let is = |pointer: &str, value| is_a_claim(&Output { pointer: pointer.into(), value });
        assert!(
            is("/elapsed", json!(0.001))
                && is("/stats/elapsedMs", json!(3))
                && is("/edges_examined", json!(40))
        );
        assert!(!is("/travel_time", json!(12.5)) && !is("/items", json!(0)) && !is("/steps", json!(["a"])));
    }
}
