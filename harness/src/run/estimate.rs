//! How long a check of programs will take.

use std::time::Duration;

use super::planned::scenario_of;
use crate::plan::{Planner, rows};
use crate::suite::Case;
use crate::targets::program::account::{self, Cost};
use crate::targets::{Spec, Target};
use crate::text::output::count;

/// For one probe of a miner, with its share of the restarts.
const PROBE: Duration = Duration::from_millis(300);

/// It takes so many `starts`, and `rounds` in all, of which `at_once` run side by side.
fn time_to_play(calm: Cost, starts: usize, rounds: usize, at_once: usize) -> Duration {
    // A round that compares pay lasts several times as long as a calm one.
    (calm.start * starts as u32 + 2 * calm.round * rounds as u32) / at_once.min(starts).max(1) as u32
}

/// Tells the total and the time, if any program is run. `plays` has each target's cases for the planner.
pub fn announce(targets: &[Target], plays: &[Vec<&Case>], probes: usize, total: usize) {
    if !targets.iter().any(|target| matches!(target.spec, Spec::Program(_))) {
        return;
    }
    let of_a_validator = |(target, cases): (&Target, &Vec<&Case>)| {
        let validator = target.validator()?;
        let scenarios = Vec::from_iter(cases.iter().filter_map(|case| scenario_of(case)));
        let wave = Planner::new(validator.survey(), &scenarios, &|_| false).forecast();
        let rounds = wave.iter().map(|job| job.scenario.rounds.len()).sum();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let at_once =
            validator.copies().min(if validator.survey().is_real_time { usize::MAX } else { cores });
        let starts = rows(&Vec::from_iter(&wave), validator.copies()).len();
        Some(time_to_play(validator.cost, starts, rounds, at_once))
    };
    let playing: Duration = targets.iter().zip(plays).filter_map(of_a_validator).sum();
    let time = match playing.max(PROBE * probes as u32).as_secs() {
        ..45 => "less than a minute".into(),
        seconds => format!(
            "about {}, or up to twice as long if it finds faults",
            count((seconds + 30) / 60, "minute")
        ),
    };
    account::tell(&format!("the check has {}, and will take {time}", count(total, "case")));
}
