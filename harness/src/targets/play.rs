//! Plays a scenario with a validator that takes round operations. Deadlines are scaled down, and lengthened if
//! timing may be to blame.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::judge::Observation;
use crate::judge::trace::{TraceJudge, scores_response_time};
use crate::mock;
pub use crate::mock::world::Setup;
use crate::mock::world::World;
use crate::model::Reply;
use crate::subnet::Subnet;
use crate::subnet::control::Control;
use crate::subnet::scenario::{MAX_TIMEOUT_SECONDS, Scenario};
use crate::subnet::trace::{Event, Trace};

/// A scaled deadline grows by its own length for each this many miners in a round.
const MINERS_PER_DEADLINE: usize = 32;
/// If a busy machine held up the validator or the mocks, there is one more try, with a deadline this much longer.
const STARVED_FACTOR: f64 = 5.0;

pub trait Validator {
    /// The deadlines to try in turn, in seconds.
    const DEADLINES: &'static [f64];

    /// Makes it ready, or says why it cannot be asked.
    fn prepare(&mut self) -> Result<Setup, Reply>;

    /// Sends it the input of a round operation.
    fn ask(&mut self, input: &Value, wait: Wait) -> Reply;

    /// How long it has been kept waiting for a processor, where that is known.
    fn time_starved(&self) -> Duration {
        Duration::ZERO
    }
}

/// How long a validator is waited for: a round's deadline and its own time limit, again and again while it goes
/// on to further rounds.
pub struct Wait<'a> {
    pub deadline: Duration,
    /// Whether it has just hung on this very scenario.
    pub has_hung: bool,
    /// Whether it has begun another round since this was last called.
    pub has_advanced: &'a mut dyn FnMut() -> bool,
}

/// What is known of one validator, from one scenario to the next.
#[derive(Default)]
pub struct Player {
    /// Its reply to [`Control::ResponseTime`], once that has shown that it scores time.
    response_time: Option<Reply>,
}

impl Player {
    pub fn play<V: Validator>(
        &mut self,
        subnet: &'static Subnet,
        scenario: &Arc<Scenario>,
        validator: &mut V,
    ) -> Observation {
        let judge = TraceJudge::new(subnet, scenario);
        let (mut trace, mut seconds) = (Trace::default(), 0.0);
        let add_controls = |player: &mut Player, trace: &mut Trace, validator: &mut V, seconds| {
            while let Some(control) = judge.next_control(trace) {
                let reply = player.replay(subnet, scenario, &control, validator, seconds);
                trace.append(Event::Replayed { control, reply });
            }
        };
        let longest = V::DEADLINES[V::DEADLINES.len() - 1];
        let lost = |validator: &V| validator.time_starved() + mock::time_held_up();
        let lost_at_first = lost(validator);
        for &next in V::DEADLINES.iter().chain([&(longest * STARVED_FACTOR)]) {
            let has_hung = matches!(trace.reported(), Some(Reply::Hang(_)));
            let starved = || lost(validator).saturating_sub(lost_at_first).as_secs_f64();
            if next > longest && (has_hung || starved() < longest / 2.0) {
                break;
            }
            (trace, seconds) = (Self::attempt(subnet, scenario, validator, next, has_hung), next);
            if !matches!(trace.reported(), Some(Reply::Hang(_))) {
                add_controls(self, &mut trace, validator, seconds);
                if !judge.may_be_timing(&trace) {
                    break;
                }
            }
        }
        add_controls(self, &mut trace, validator, seconds.min(V::DEADLINES[0]));
        Observation::of(trace)
    }

    fn replay<V: Validator>(
        &mut self,
        subnet: &'static Subnet,
        scenario: &Scenario,
        control: &Control,
        validator: &mut V,
        seconds: f64,
    ) -> Reply {
        if let (Control::ResponseTime, Some(known)) = (control, &self.response_time) {
            return known.clone();
        }
        let trace = Self::attempt(subnet, &control.apply(subnet, scenario).into(), validator, seconds, false);
        let reply = Observation::of(trace).reply;
        if *control == Control::ResponseTime && scores_response_time(&reply) {
            self.response_time = Some(reply.clone());
        }
        reply
    }

    fn attempt<V: Validator>(
        subnet: &'static Subnet,
        scenario: &Arc<Scenario>,
        validator: &mut V,
        seconds: f64,
        has_hung: bool,
    ) -> Trace {
        let unjudged = |why: String| Trace::of(Reply::Unjudged(why));
        let deadline = deadline(scenario, seconds);
        let setup = match validator.prepare() {
            Ok(setup) => setup,
            Err(reply) => return Trace::of(reply),
        };
        let (world, input) = match mock::run(World::for_rounds(subnet, scenario, deadline, setup)) {
            Some(Ok(opened)) => opened,
            Some(Err(error)) => return unjudged(format!("the mock miners cannot start: {error}")),
            None => return unjudged("interrupted".into()),
        };
        let (recorder, mut reached) = (world.recorder(), Some(0));
        let mut has_advanced = || {
            let round = recorder.read(Trace::last_round_asked);
            round > std::mem::replace(&mut reached, round)
        };
        let reply =
            validator.ask(&json!(input), Wait { deadline, has_hung, has_advanced: &mut has_advanced });
        recorder.record(Event::Reported { reply });
        mock::run(world.close()).unwrap_or_else(|| unjudged("interrupted".into()))
    }
}

/// Plays a scenario for its answer alone, with no replay to explain it. A long deadline costs nothing unless a
/// miner stalls.
pub fn once<V: Validator>(subnet: &'static Subnet, scenario: &Arc<Scenario>, validator: &mut V) -> Reply {
    let mut miners = scenario.rounds.iter().flat_map(|round| &round.miners);
    let stalls = miners.any(|miner| miner.behaviour_in(subnet).delivery.stalls());
    let seconds = V::DEADLINES[if stalls { 0 } else { V::DEADLINES.len() - 1 }];
    Observation::of(Player::attempt(subnet, scenario, validator, seconds, false)).reply
}

fn deadline(scenario: &Scenario, scaled_seconds: f64) -> Duration {
    let crowd = scenario.rounds.iter().map(|round| round.miners.len()).max().unwrap_or(0);
    let delays = scenario.rounds.iter().flat_map(|round| &round.miners).map(|miner| miner.delay_seconds);
    let scaled = scaled_seconds * (crowd / MINERS_PER_DEADLINE + 1) as f64 + delays.fold(0.0, f64::max);
    Duration::from_secs_f64(if scenario.slow {
        scenario.timeout_seconds
    } else {
        scaled.min(MAX_TIMEOUT_SECONDS)
    })
}
