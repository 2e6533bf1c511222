//! A team's validator, of which any number of copies can be run.

use std::collections::HashMap;
use std::num::NonZeroU8;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::json;

use super::account::{self, Cost, Stage, Stages};
use super::diagnosis::Observed;
use super::miner::MinerProgram;
use super::others::seats;
use super::player::{PlayResult, ProgramPlayer};
use super::sandbox::{EventLoop, Launcher, Sandbox};
use super::settings::{ANY_PROTOCOL, ProgramSpec};
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::judge::program::{Play, Step, in_words, next_step, review, strides, survey};
use crate::mock::world::{HonestSource, Learnt, NoReply};
use crate::model::hash::StableHash;
use crate::plan::Survey;
use crate::process::room::Room;
use crate::protocols::Catalog;
use crate::subnet::baseline::Baseline;
use crate::subnet::outputs::task_routes;
use crate::subnet::request::{HttpRequest, Transport};
use crate::subnet::scenario::{Scenario, layout};
use crate::subnet::trace::{Conditions, Event, Seat, Trace};
use crate::subnet::{Subnet, axon};

/// In real time validators mostly wait, so a core has room for several.
const COPIES_PER_CORE: usize = 3;
const MOST_COPIES: usize = 8;

/// Where one validator after another is played, with the user's miner beside it. That is not the one that is probed.
struct Copy {
    miner: Option<MinerProgram>,
    events: EventLoop,
}

/// Why a validator cannot be played, and the first request on each route that it had asked by then.
pub struct NotStarted(pub Error, pub Vec<HttpRequest>);

impl From<Error> for NotStarted {
    fn from(error: Error) -> NotStarted {
        NotStarted(error, Vec::new())
    }
}

pub struct ValidatorProgram {
    pub cost: Cost,
    launcher: Launcher,
    command: String,
    /// The commands of the validators that it is compared with.
    rivals: Vec<String>,
    miner_command: Option<String>,
    /// The protocols whose models may answer, if there is no miner.
    models: Vec<&'static Subnet>,
    idle: Mutex<Vec<Copy>>,
    learnt: Learnt,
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
    /// Watches it among honest miners. A death after its first request is no error here, since the cases will find it.
    pub fn start(
        catalog: &Catalog,
        launcher: &Launcher,
        spec: &ProgramSpec,
        command: &str,
    ) -> std::result::Result<ValidatorProgram, NotStarted> {
        let is_wanted = |subnet: &&Subnet| spec.protocol.as_ref().is_none_or(|name| name == subnet.protocol);
        let mut validator = ValidatorProgram {
            cost: Cost::default(),
            launcher: launcher.clone(),
            command: command.into(),
            rivals: spec.rivals.clone(),
            miner_command: spec.miner.clone(),
            models: catalog.subnets().filter(is_wanted).collect(),
            idle: Mutex::default(),
            learnt: Learnt::default(),
            plays: Mutex::default(),
            has_a_watchdog: false,
            survey: None,
            memory: None,
            unanswerable: None,
        };
        let scenario = survey::scenario();
        let mut recording = validator.record_survey(&scenario)?;
        if Play::of(&scenario, &recording.trace).has_quit_over_a_jump {
            account::tell("the validator exited when its clock jumped ahead, so it gets shorter jumps");
            validator.has_a_watchdog = true;
            recording = validator.record_survey(&scenario)?;
        }
        let PlayResult {
            trace,
            log: _,
            mut learnt,
            pause,
            longest_jump,
            memory,
            evidence,
            outsider,
            written_files,
        } = recording;
        if let Some(outsider) = outsider {
            account::tell(&format!(
                "`{outsider}` cannot be put on the virtual clock, so the validator runs in real time"
            ));
            drop(validator);
            return ValidatorProgram::start(catalog, &launcher.in_real_time(&outsider), spec, command);
        }
        let play = Play::of(&scenario, &trace);
        let has_no_good_reply = learnt.routes.values().all(|route| route.outputs.is_empty());
        let is_failing =
            has_no_good_reply || play.rounds().next().is_some_and(|first| first.source_is_failing());
        let failure = learnt.last_failure.take();
        failure.iter().for_each(|failure| validator.tell_of_the_miner(failure, is_failing));
        validator.unanswerable = failure.filter(|_| is_failing);
        if let Some(failure @ NoReply::UnknownRoute(_)) = &validator.unanswerable {
            let named = spec.protocol.as_ref().filter(|name| *name != ANY_PROTOCOL);
            let subject =
                named.map_or(" cannot be answered:".into(), |name| format!(" is not of {name}, since"));
            return Err(Error::Usage(format!(
                "the validator{subject} {failure}. Add --run-miner, and your own miner gives the honest replies"
            )).into());
        } else if let Some(problem) = why_not_started(&play).filter(|_| validator.unanswerable.is_none()) {
            let on_which_clock =
                launcher.why_real_time.get().map(|why| format!(". It ran in real time, since {why}"));
            let problem =
                format!("{problem}. {}{}", account::how_far(&play), on_which_clock.unwrap_or_default());
            // A cap explains itself.
            let error = match play.given_up.is_some() && !has_run_out_of_time(&play) {
                true => Error::Target { target: "the validator".into(), problem, log: evidence.tail },
                false => evidence.error("the validator", &problem, validator.observed(&play)),
            };
            return Err(NotStarted(error, learnt.first_requests));
        }
        let is_spoken =
            |subnet: &&Subnet| learnt.first_requests.iter().any(|it| axon::route(it) == subnet.synapse.name);
        let tasks = learnt.task_routes.insert(task_routes(&learnt.routes)).clone();
        validator.survey = Some(Survey {
            baseline: Baseline { longest_jump, ..survey::baseline(&play, tasks, pause) },
            is_real_time: launcher.settings.is_real_time,
            in_strides: None,
            written_files,
            commit_reveal: launcher.settings.subnet.commit_reveal,
            has_fixed_uids: launcher.settings.subnet.hotkeys.keys().any(|uid| *uid > 0),
            streams: learnt.routes.iter().filter_map(|(name, it)| Some((name.clone(), it.stream?))).collect(),
            outputs: learnt
                .routes
                .iter()
                .map(|(name, route)| (name.clone(), route.outputs.clone()))
                .collect(),
            protocol: validator
                .models
                .iter()
                .copied()
                .find(|subnet| spec.protocol.is_some() || is_spoken(subnet)),
        });
        if let Some(survey) = &mut validator.survey {
            let routes = learnt.routes.values().filter(|route| route.recent.len() > 2);
            let held = routes.flat_map(|route| {
                route
                    .outputs
                    .iter()
                    .filter_map(|it| Some((it.pointer.clone(), route.input_like(&it.pointer)?)))
            });
            survey.baseline.given_away = held.collect();
            survey.baseline.claims = survey.claims();
        }
        if validator.unanswerable.is_none() {
            account::habits(&play, &validator.survey().baseline).iter().for_each(|it| account::tell(it));
        }
        if review(&play).has_died {
            account::tell(
                &evidence.explain("the validator stopped while we watched it", validator.observed(&play)),
            );
        }
        let mut validator = ValidatorProgram { learnt, memory, ..validator };
        validator.try_strides(&play)?;
        Ok(validator)
    }

    /// Plays the calm scenario again in strides, if that could save many passes.
    fn try_strides(&mut self, calm: &Play) -> Result<()> {
        let Some(mut survey) = self.survey.take() else { return Ok(()) };
        if let Some(stride) = strides::length(calm, &survey.baseline) {
            let (mut trace, began) = (Trace::default(), Instant::now());
            self.record(&[calm.scenario], (&strides::next_step, stride), false, &mut |it| trace = it.trace)?;
            let play = Play::of(calm.scenario, &trace);
            survey.in_strides = strides::baseline(&play, calm, &survey.baseline).map(|it| (stride, it));
            if survey.in_strides.is_some() {
                self.cost.round = began.elapsed().saturating_sub(self.cost.start) / play.seen.len() as u32;
                account::tell(&format!(
                    "the validator also works with one pass in {}, so it gets that",
                    in_words(stride)
                ));
            }
        }
        self.survey = Some(survey);
        Ok(())
    }

    fn observed(&self, play: &Play) -> Observed {
        let (stage, listed) = (Stage::of(play), play.latest().map_or(0, |round| round.spec.miners.len()));
        let last_sign = play.last_request.unwrap_or_default().max(play.last_chain_read);
        Observed {
            has_reached_the_chain: stage >= Stage::ReadChain,
            miners: (stage >= Stage::ReadMetagraph)
                .then(|| listed.max(self.launcher.settings.subnet.miners.into())),
            // The virtual clock stands still only for a program that is at work.
            was_cut_short: match play.conditions.is_real_time {
                true => play.exit.is_none() && last_sign > play.now / 2,
                false => has_run_out_of_time(play),
            },
        }
    }

    fn tell_of_the_miner(&self, failure: &NoReply, is_failing: bool) {
        let mut idle = self.idle();
        let Some(miner) = idle.last_mut().and_then(|copy| copy.miner.as_mut()) else { return };
        let how_often = if is_failing { "no honest reply" } else { "an honest reply only at times" };
        account::tell(&miner.error(&format!("gives the validator {how_often}: {failure}")).headline());
    }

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
        let mut played = Vec::new();
        while played.len() < scenarios.len() {
            let rest = &scenarios[played.len()..];
            let mut take = |trace, log| {
                on_played(played.len());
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
                trace.append(Event::GaveUp { reason: error.to_string() });
                take(trace, String::new());
            }
        }
        played
    }

    fn record_survey(&mut self, scenario: &Scenario) -> Result<PlayResult> {
        let (mut result, stages) = (None, Stages::default());
        let next_step = |play: &Play| {
            stages.look(play);
            survey::next_step(play)
        };
        self.record(&[scenario], (&next_step, Duration::ZERO), false, &mut |it| result = Some(it))?;
        let result = result.expect("the first scenario is always played");
        self.cost = stages.cost(&Play::of(scenario, &result.trace));
        Ok(result)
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
        let mut copy = idle
            .map_or_else(|| EventLoop::new(&self.launcher).map(|events| Copy { events, miner: None }), Ok)?;
        if let Some(command) = &self.miner_command
            && copy.miner.as_mut().is_none_or(|miner| miner.exit().is_some())
        {
            copy.miner = Some(MinerProgram::start(&self.launcher, &copy.events, command, true)?);
        }
        let relay = copy.miner.as_ref().map(MinerProgram::relay);
        let source = || HonestSource::new(relay.clone(), self.models.clone(), self.learnt.clone());
        let pace = |scenario| self.survey.as_ref().map(|survey| survey.pace(scenario, is_fine)).unzip();
        let conditions = |scenario| Conditions {
            baseline: pace(scenario).1,
            stride: pace(scenario).0.unwrap_or(stride),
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
        let others =
            conditions(scenarios[0]).validators.iter().skip(1).map(beside).collect::<Result<Vec<_>>>()?;
        let play = async || {
            let mut player = ProgramPlayer::new(
                &sandbox,
                &self.command,
                scenarios[0],
                source(),
                conditions(scenarios[0]),
                others,
            )
            .await?;
            for (at, scenario) in scenarios.iter().enumerate() {
                if at > 0 {
                    player.go_on_with(
                        scenario,
                        source(),
                        Conditions { is_reused: true, ..conditions(scenario) },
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

fn has_run_out_of_time(play: &Play) -> bool {
    play.given_up.as_ref().is_some_and(|reason| reason.starts_with("the validator did not "))
}

/// In words that follow its name.
fn why_not_started(play: &Play) -> Option<String> {
    let (first, review) = (play.seen.first()?, review(play));
    let has_died =
        review.faults.iter().any(|shown| shown.is_plain && shown.fault.kind <= crate::judge::FaultKind::Hang);
    let reason =
        review.undecided.as_deref().map(|reason| match reason.trim_start_matches("the validator ") {
            // The advice that follows knows nothing of its log.
            waited if waited.starts_with("did not ") => {
                waited.split_once("; ").map_or(waited, |it| it.0).to_owned()
            }
            other => other.to_owned(),
        });
    match &play.exit {
        Some((how, _)) if first.requests.is_empty() => Some(format!("{how} before it asked any miner")),
        None if first.requests.is_empty() => {
            reason.or(Some(format!("did not ask any miner in {}", in_words(play.now))))
        }
        _ if has_died || !first.submissions.is_empty() => None,
        _ => reason.or(Some(format!("did not set weights in {}", in_words(play.now)))),
    }
}
