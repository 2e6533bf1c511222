//! A team's validator, of which any number of copies can be run.

mod start;

pub use start::NotStarted;

use std::collections::HashMap;
use std::num::NonZeroU8;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::json;

use super::account::{Cost, LongWaits};
use super::logged_errors::UsualErrors;
use super::miner::MinerProgram;
use super::others::seats;
use super::player::{PlayResult, ProgramPlayer};
use super::sandbox::{EventLoop, Launcher, Sandbox};
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::judge::program::{Play, Step, in_words, next_step, review};
use crate::mock::world::{HonestSource, Learnt, NoReply, ReplyCache};
use crate::model::hash::StableHash;
use crate::plan::Survey;
use crate::process::room::Room;
use crate::subnet::request::{HttpRequest, Transport};
use crate::subnet::scenario::{Scenario, layout};
use crate::subnet::trace::{Conditions, Event, Seat, Trace};
use crate::subnet::{Subnet, axon};

/// In real time validators mostly wait, so a core has room for several.
const COPIES_PER_CORE: usize = 3;
const MOST_COPIES: usize = 8;
/// In bytes. A miner that leaks gets slower with each jump of the clock, so after this much it is started afresh.
const MINERS_GROWTH: u64 = 128 << 20;

/// Where one validator after another is played, with the user's miner beside it. That is not the one that is probed.
struct Copy {
    miner: Option<MinerProgram>,
    /// What that held after its first play, by when it had loaded all that it needs.
    miners_memory: Option<u64>,
    events: EventLoop,
}

pub struct ValidatorProgram {
    pub cost: Cost,
    pub usual_errors: UsualErrors,
    launcher: Launcher,
    command: String,
    /// The commands of the validators that it is compared with.
    rivals: Vec<String>,
    miner_command: Option<String>,
    /// The protocols whose models may answer, if there is no miner.
    models: Vec<&'static Subnet>,
    idle: Mutex<Vec<Copy>>,
    learnt: Learnt,
    /// `None` once the validator has turned out to gain nothing by it.
    cache: Option<Arc<ReplyCache>>,
    /// How often each scenario has been played, by its hash. A replay gets another seed, so that chance shows.
    plays: Mutex<HashMap<u64, u64>>,
    has_a_watchdog: bool,
    /// `None` until the calm play is over.
    survey: Option<Survey>,
    /// Resident, in bytes.
    memory: Option<u64>,
    /// Why there is no honest reply to its requests, if there is none.
    unanswerable: Option<NoReply>,
}

impl ValidatorProgram {
    pub fn survey(&self) -> &Survey {
        self.survey.as_ref().expect("a validator that has started has been surveyed")
    }

    /// Plays a whole scenario on a fresh process, and gives its trace and its log.
    pub fn play(&self, scenario: &Scenario) -> (Trace, String) {
        self.play_in_a_row(&[scenario], false, &|_| ()).remove(0)
    }

    /// The same for each scenario, with a fresh process only where the last is not fit to go on. `is_fine` is for a
    /// result that is to stand: the least time is skipped. `on_played` gets the position of each that is over.
    pub fn play_in_a_row(
        &self,
        scenarios: &[&Scenario],
        is_fine: bool,
        on_played: &(dyn Fn(usize) + Sync),
    ) -> Vec<(Trace, String)> {
        let (mut played, waits) = (Vec::new(), LongWaits::default());
        let next_step = |play: &Play| {
            let step = next_step(play);
            if let (Step::Wait(awaited), Some(round)) = (step, play.latest()) {
                waits.tell(|| {
                    let (occasion, time) = (round.occasion(), in_words(round.length().time));
                    format!(
                        "still waiting for the validator to {awaited} {occasion}, after {time} by its clock"
                    )
                });
            }
            step
        };
        while played.len() < scenarios.len() {
            let rest = &scenarios[played.len()..];
            let mut take = |trace, log| {
                on_played(played.len());
                waits.begin_again();
                played.push((trace, log));
            };
            let recorded = match &self.unanswerable {
                Some(why) => Err(Error::Usage(format!("the validator gets no honest reply: {why}"))),
                None if interrupted() => Err(Error::Usage("interrupted".into())),
                None => {
                    self.record(rest, (&next_step, Duration::ZERO), is_fine, &mut |it| take(it.trace, it.log))
                }
            };
            if let Err(error) = recorded {
                let mut trace = Trace::default();
                trace.append(Event::gave_up(error.to_string()));
                take(trace, String::new());
            }
        }
        played
    }

    /// Plays the first of the scenarios on a fresh process, and as many more as that is fit for. The stride is for a
    /// calm play; the others get theirs from the survey.
    fn record(
        &self,
        scenarios: &[&Scenario],
        (next_step, stride): (&(dyn Fn(&Play) -> Step + Sync), Duration),
        is_fine: bool,
        take: &mut (dyn FnMut(PlayResult) + Send),
    ) -> Result<()> {
        let settings = &self.launcher.settings;
        let idle = self.idle().pop();
        let mut copy = idle.map_or_else(
            || EventLoop::new(&self.launcher).map(|events| Copy { events, miner: None, miners_memory: None }),
            Ok,
        )?;
        let memory = copy.miner.as_ref().and_then(MinerProgram::memory);
        copy.miners_memory = copy.miners_memory.or(memory);
        let has_grown = memory > copy.miners_memory.map(|at_first| at_first + MINERS_GROWTH);
        copy.miner.take_if(|miner| miner.exit().is_some() || has_grown);
        if let (Some(command), None) = (&self.miner_command, &copy.miner) {
            copy.miner = Some(MinerProgram::start(&self.launcher, &copy.events, command, true)?);
            copy.miners_memory = None;
        }
        // After a restart the same tasks come at other hours, and their answers may follow the time.
        let cache =
            self.cache.clone().filter(|_| !is_fine || scenarios[0].rounds.iter().all(|it| !it.restart));
        let relay = copy.miner.as_ref().map(|miner| miner.relay(cache));
        let source = || HonestSource::new(relay.clone(), self.models.clone(), self.learnt.clone());
        let pace = |scenario| self.survey.as_ref().map(|survey| survey.pace(scenario, is_fine)).unzip();
        let conditions = |(own_stride, baseline): (Option<Duration>, _)| Conditions {
            baseline,
            stride: own_stride.unwrap_or(stride),
            real_patience: settings.timeout,
            is_real_time: settings.is_real_time,
            has_a_watchdog: self.has_a_watchdog,
            is_reused: false,
            validators: if scenarios[0].has_several_validators() {
                seats(1 + self.rivals.len())
            } else {
                Vec::new()
            },
            tempo: settings.subnet.hyperparameters.tempo,
            needs_commits: settings.subnet.commit_reveal == Some(true),
        };
        copy.events.prepare(settings, self.seed_for(scenarios[0]), is_fine);
        let sandbox = Sandbox::open(&self.launcher, &copy.events)?;
        let commands = Vec::from_iter([&self.command].into_iter().chain(&self.rivals));
        let beside =
            |seat: &Seat| Ok((Sandbox::open(&self.launcher, &copy.events)?, commands[seat.program].clone()));
        let first = conditions(pace(scenarios[0]));
        let others = first.validators.iter().skip(1).map(beside).collect::<Result<Vec<_>>>()?;
        let play = async || {
            let mut player =
                ProgramPlayer::new(&sandbox, &self.command, scenarios[0], source(), first, others).await?;
            for (at, scenario) in scenarios.iter().enumerate() {
                if at > 0 {
                    player.go_on_with(
                        scenario,
                        source(),
                        Conditions { is_reused: true, ..conditions(pace(scenario)) },
                    )?;
                }
                let result = player.play(next_step, is_fine).await?;
                let is_fit = layout::can_be_followed(scenario)
                    && review(&Play::of(scenario, &result.trace)).is_clean();
                take(result);
                if !is_fit {
                    break;
                }
            }
            player.stop().await;
            Ok(())
        };
        copy.events.run(&sandbox.network, play)?;
        self.idle().push(copy);
        Ok(())
    }

    fn seed_for(&self, scenario: &Scenario) -> u64 {
        let hash = StableHash::of(json!(scenario).to_string()).finish();
        let mut plays = self.plays.lock().expect("nothing panics while it holds the counts");
        let played = plays.entry(hash).and_modify(|count| *count += 1).or_default();
        hash.wrapping_add(2 * *played)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Copy>> {
        self.idle.lock().expect("nothing panics while it holds the copies")
    }

    /// One on each of its routes, those with tasks first.
    pub fn first_requests(&self) -> Vec<&HttpRequest> {
        let mut requests: Vec<&HttpRequest> = self.learnt.first_requests.iter().collect();
        requests.sort_by_key(|request| {
            !self.survey().baseline.task_routes.iter().any(|it| it == axon::route(request))
        });
        requests
    }

    pub fn transport(&self) -> Transport {
        self.learnt.first_requests.first().map(axon::transport_of).unwrap_or_default()
    }

    /// How many can run at once.
    pub fn copies(&self) -> usize {
        let settings = &self.launcher.settings;
        // On one network, copies would fight over any port that the program has fixed.
        if let Some(copies) = settings.copies.or(NonZeroU8::new(1).filter(|_| !settings.is_isolated)) {
            return copies.get().into();
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let for_cores = if settings.is_real_time { COPIES_PER_CORE * cores } else { cores + 1 };
        let of_the_miner = self.idle().first().and_then(|copy| copy.miner.as_ref()?.memory()).unwrap_or(0);
        let for_memory = Room::memory()
            .zip(self.memory)
            .map(|(room, each)| room.free / (2 * (each + of_the_miner)).max(1));
        for_cores.min(for_memory.map_or(MOST_COPIES, |copies| copies as usize)).clamp(1, MOST_COPIES)
    }
}
