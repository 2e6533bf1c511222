//! The checks that are the same for every validator: its requests, and what it holds on to.

use crate::bittensor::rules;
use crate::model::Rule;
use crate::subnet::trace::{Asked, Event, Violation};

/// Of one header line, in the SDK's HTTP client and in common proxies.
pub const MAX_HEADER_BYTES: usize = 8190;
pub const SAMPLES_FOR_A_TREND: usize = 6;
/// For whatever a runtime opens on first use.
const SPARE_DESCRIPTORS: usize = 16;

/// What an event shows to be wrong by itself.
pub fn violations(event: &Event) -> Vec<Violation> {
    let (round, uid, broken) = match event {
        &Event::ReadFlood { round, uid } => {
            (round, uid, vec![(rules::SIZE_CAP, format!("it read 64 MiB of the reply of UID {uid}"))])
        }
        Event::Asked(Asked { round, uid, long_header, unfit, leaked, .. }) => {
            let rule = |id: &str| {
                rules::ALL.iter().copied().find(|rule| rule.id == id).unwrap_or(rules::REQUEST_FORM)
            };
            let unfit = unfit.iter().map(|(id, words)| (rule(id), format!(": {words}")));
            let leaked =
                leaked.iter().map(|part| (rules::KEEPS_SECRET, format!(" holds the task's `{part}`")));
            let long = long_header.iter().filter(|(_, bytes)| *bytes > MAX_HEADER_BYTES);
            let long = long.map(|(name, bytes)| {
                (rules::HEADER_SIZE, format!(" has a header `{name}` of {bytes} bytes"))
            });
            let all = long.chain(unfit).chain(leaked);
            (
                *round,
                *uid,
                all.map(|(rule, rest)| (rule, format!("the request to UID {uid}{rest}"))).collect(),
            )
        }
        _ => return Vec::new(),
    };
    broken.into_iter().map(|(rule, message)| Violation::new(rule, message).at(round, uid)).collect()
}

/// Descriptors or memory, sampled as a validator goes along.
pub struct Holdings {
    pub descriptors: Vec<u64>,
    pub memory: Vec<u64>,
}

impl Holdings {
    /// What grew, by more than a validator needs for so many addresses. `rule` is the released id for descriptors.
    pub fn leaks(
        &self,
        rule: &'static Rule,
        addresses: usize,
        spare_memory: u64,
        over: &str,
    ) -> Vec<Violation> {
        // Each address may have a connection in use, and another that is idle.
        let descriptors = steady_rise(&self.descriptors, (2 * addresses + SPARE_DESCRIPTORS) as u64)
            .map(|(from, to)| (rule, format!("the number of its open descriptors grew from {from} to {to}")));
        let memory = steady_rise(&self.memory, spare_memory).map(|(from, to)| {
            (rules::MEMORY, format!("its memory grew from {} MiB to {} MiB", from >> 20, to >> 20))
        });
        let all = descriptors.into_iter().chain(memory);
        all.map(|(rule, what)| Violation::new(rule, format!("over {over}, {what}, and was still growing")))
            .collect()
    }
}

/// The first and the last value, if they are more than `spare` apart and each third has its part in the rise.
pub fn steady_rise(series: &[u64], spare: u64) -> Option<(u64, u64)> {
    let last = series.len().checked_sub(1).filter(|last| last + 1 >= SAMPLES_FOR_A_TREND)?;
    // What is given back later was not leaked.
    let marks = [0, 1, 2, 3].map(|third| series[last * third / 3..].iter().copied().min().unwrap_or(0));
    let rise = marks[3].saturating_sub(marks[0]);
    (rise > spare && marks.windows(2).all(|pair| pair[1] >= pair[0] + rise.div_ceil(10)))
        .then_some((marks[0], marks[3]))
}
