//! Plays strategies against a validator.

use std::sync::Mutex;

use super::planned::side_by_side;
use crate::judge::earnings::{Earnings, MARGIN, Unmeasured};
use crate::model::Reply;
use crate::subnet::request::Transport;
use crate::subnet::strategy::StrategyScenario;
use crate::targets::Target;

const MAX_PROCESSES: usize = 4;

pub struct StrategyResult {
    /// As it was played.
    pub played: StrategyScenario,
    pub earnings: Result<Earnings, Unmeasured>,
}

/// The results are in the order of the scenarios. `on_done` is called after each.
pub fn play(
    target: &mut Target,
    scenarios: &[StrategyScenario],
    on_done: &(dyn Fn() + Sync),
) -> Vec<StrategyResult> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let at_once = target.validator().map_or(cores.min(MAX_PROCESSES), |validator| validator.copies());
    let idle = Mutex::new(Vec::from_iter(
        (1..at_once).map(|_| target.another()).collect::<Vec<_>>().into_iter().chain([target.take_process()]),
    ));
    let idle = || idle.lock().expect("nothing panics while it holds this lock");
    side_by_side(scenarios.into(), at_once, |scenario| {
        let mut target = idle().pop().expect("there is one for each thread");
        let result = play_one(&mut target, scenario);
        idle().push(target);
        on_done();
        result
    })
}

fn play_one(target: &mut Target, mut played: StrategyScenario) -> StrategyResult {
    if let Some(validator) = target.validator() {
        let scenario = validator.survey().paced(&played.scenario);
        return StrategyResult {
            earnings: Earnings::of_a_program(&played, &scenario, &validator.play(&scenario).0),
            played,
        };
    }
    let mut replies = play_endings(target, &played);
    // A validator declines a transport that it lacks, and earnings do not depend on the transport.
    if matches!(replies[..], [Reply::Skip(_)]) && played.scenario.transport == Transport::Sdk10 {
        played.scenario.transport = Transport::Btauth;
        replies = play_endings(target, &played);
    }
    StrategyResult { earnings: Earnings::of(&played.comparison, &replies, MARGIN), played }
}

/// Stops after the first reply that is no answer.
fn play_endings(target: &mut Target, played: &StrategyScenario) -> Vec<Reply> {
    let mut replies = Vec::new();
    for ending in played.endings() {
        if !matches!(replies.push_mut(target.play_once(played.subnet, ending)), Reply::Ok(_)) {
            break;
        }
    }
    replies
}
