//! Descriptors, memory and connections.

use std::time::Duration;

use super::Status;
use super::round::PlayedRound;
use super::thresholds::{PASSES_TO_LEAK, POOL, SPARE_MEMORY, SPARE_MEMORY_PER_REQUEST};
use crate::bittensor::rules::MEMORY;
use crate::judge::observed::{Holdings, steady_rise};
use crate::model::Rule;
use crate::subnet::chain_rules::DESCRIPTORS;

/// A count that has not risen in this many passes is flat.
const FEW_PASSES: usize = 15;
/// The first passes import modules and fill caches.
const FIRST_PASSES: usize = 3;
const PASSES_IN_A_CROWD: usize = 3;

pub fn leaks_no_descriptors(round: &PlayedRound) -> Option<Status> {
    leaks_nothing(round, DESCRIPTORS)
}

pub fn leaks_no_memory(round: &PlayedRound) -> Option<Status> {
    leaks_nothing(round, MEMORY)
}

fn leaks_nothing(round: &PlayedRound, rule: &Rule) -> Option<Status> {
    let (descriptors, memory) =
        round.seen.held.iter().skip(FIRST_PASSES).map(|held| (held.0 as u64, held.1)).unzip();
    let held = Holdings { descriptors, memory };
    let (passes, for_history) = (
        held.memory.len(),
        SPARE_MEMORY_PER_REQUEST * round.seen.times.values().map(Vec::len).sum::<usize>() as u64,
    );
    let is_rising = steady_rise(&held.descriptors, 2).or(steady_rise(&held.memory, for_history)).is_some();
    if round.seen.held.is_empty() && round.length().passes >= FIRST_PASSES as f64 {
        return Some(Status::Untested("this system does not tell what a process holds"));
    } else if passes < if is_rising { PASSES_TO_LEAK } else { FEW_PASSES } {
        return Some(Status::Pending("ask its miners"));
    }
    let leaks = held.leaks(
        DESCRIPTORS,
        round.spec.miners.len(),
        SPARE_MEMORY + for_history,
        &format!("{passes} passes"),
    );
    Some(
        leaks
            .into_iter()
            .find(|leak| leak.rule == rule)
            .map_or(Status::Holds, |leak| Status::Broken(leak.message)),
    )
}

/// Counts the silent miners that it waits for at once, before it hangs up on any.
pub fn starves_nobody(round: &PlayedRound) -> Option<Status> {
    let silent = round.spec.miners.iter().filter(|miner| miner.delivery().stalls());
    let mut requests: Vec<_> = silent.flat_map(|miner| round.tasks(miner)).collect();
    requests.sort_by_key(|request| request.at);
    let (mut most, mut passes, mut rest) = (0, 0, &requests[..]);
    while let Some(first) = rest.first() {
        // Requests that had to wait for the pool come as the first ones time out.
        let hang_up = round.seen.hang_ups.iter().copied().find(|at| *at > first.at).unwrap_or(Duration::MAX);
        let cut_off = hang_up.min(first.at + first.deadline.mul_f64(0.8).min(round.play.never()));
        let in_time = rest.partition_point(|request| request.at < cut_off).max(1);
        if in_time > POOL {
            return Some(Status::Holds);
        } else if round.end() < cut_off {
            break;
        }
        (most, passes, rest) = (most.max(in_time), passes + 1, &rest[in_time..]);
    }
    let is_late = |miner| {
        round.tasks(miner).next().is_none_or(|it| requests.get(POOL).is_some_and(|late| it.at >= late.at))
    };
    Some(if most == POOL {
        let late = round.spec.miners.iter().filter(|miner| is_late(miner)).count();
        Status::Broken(format!(
            "{POOL} silent miners held every connection, and {late} others had to wait until those timed out"
        ))
    } else if passes < 2 * PASSES_IN_A_CROWD {
        Status::Pending("ask its miners")
    } else if round.play.conditions.is_real_time && most > POOL / 2 {
        Status::Undecided(
            "the machine was too busy for a hundred requests to go out within one deadline".into(),
        )
    } else {
        Status::Untested("the validator does not ask a hundred miners at once")
    })
}
