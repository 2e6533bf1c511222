//! A team's validator, of which any number of copies can be run.

use std::collections::HashMap;
use std::num::NonZeroU8;
use std::sync::{Mutex, MutexGuard};

use serde_json::json;

use super::miner::MinerProgram;
use super::others::seats;
use super::player::{PlayResult, ProgramPlayer};
use super::sandbox::{EventLoop, Launcher, Sandbox};
use super::settings::{ANY_PROTOCOL, ProgramSpec};
use crate::error::{Error, Result};
use crate::judge::program::{Play, Step, in_words, next_step, review, survey};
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

pub struct ValidatorProgram {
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
    ) -> Result<ValidatorProgram> {
        let is_wanted = |subnet: &&Subnet| spec.protocol.as_ref().is_none_or(|name| name == subnet.protocol);
        let mut validator = ValidatorProgram {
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
            validator.has_a_watchdog = true;
            recording = validator.record_survey(&scenario)?;
        }
        let PlayResult {
            trace,
            log,
            mut learnt,
            pause,
            longest_jump,
            memory,
            likely_cause,
            outsider,
            written_files,
        } = recording;
        if let Some(outsider) = outsider {
            drop(validator);
            return ValidatorProgram::start(catalog, &launcher.in_real_time(&outsider), spec, command);
        }
        let play = Play::of(&scenario, &trace);
        let has_no_good_reply = learnt.routes.values().all(|route| route.outputs.is_empty());
        let is_failing =
            has_no_good_reply || play.rounds().next().is_some_and(|first| first.source_is_failing());
        validator.unanswerable = learnt.last_failure.take().filter(|_| is_failing);
        if let Some(failure @ NoReply::UnknownRoute(_)) = &validator.unanswerable {
            let named = spec.protocol.as_ref().filter(|name| *name != ANY_PROTOCOL);
            let subject =
                named.map_or(" cannot be answered:".into(), |name| format!(" is not of {name}, since"));
            return Err(Error::Usage(format!(
                "the validator{subject} {failure}. Add --run-miner, and your own miner gives the honest replies"
            )));
        } else if let Some(problem) = why_not_started(&play).filter(|_| validator.unanswerable.is_none()) {
            let cause = likely_cause.filter(|_| play.given_up.is_none() || problem.contains(" did not "));
            let problem = cause
                .filter(|cause| !problem.contains(cause))
                .map_or(problem.clone(), |it| format!("{problem}. Likely cause: {it}"));
            let on_which_clock =
                launcher.why_real_time.get().map(|why| format!(". It ran in real time, since {why}"));
            let problem = problem + &on_which_clock.unwrap_or_default();
            return Err(Error::Target { target: "the validator".into(), problem, log });
        }
        let is_spoken =
            |subnet: &&Subnet| learnt.first_requests.iter().any(|it| axon::route(it) == subnet.synapse.name);
        let tasks = learnt.task_routes.insert(task_routes(&learnt.routes)).clone();
        validator.survey = Some(Survey {
            baseline: Baseline { longest_jump, ..survey::baseline(&play, tasks, pause) },
            is_real_time: launcher.settings.is_real_time,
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
        Ok(ValidatorProgram { learnt, memory, ..validator })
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
                None => self.record(rest, next_step, is_fine, &mut |it| take(it.trace, it.log)),
            };
            if let Err(error) = recorded {
                let mut trace = Trace::default();
                trace.append(Event::GaveUp { reason: error.to_string() });
                take(trace, String::new());
            }
        }
        played
    }

    fn record_survey(&self, scenario: &Scenario) -> Result<PlayResult> {
        let mut result = None;
        self.record(&[scenario], survey::next_step, false, &mut |it| result = Some(it))?;
        Ok(result.expect("the first scenario is always played"))
    }

    /// Plays the first of the scenarios on a fresh process, and as many more as that is fit for.
    fn record(
        &self,
        scenarios: &[&Scenario],
        next_step: fn(&Play) -> Step,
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
        let baseline = self.survey.as_ref().map(|survey| survey.baseline.clone());
        let conditions = Conditions {
            baseline,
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
        let others = conditions.validators.iter().skip(1).map(beside).collect::<Result<Vec<_>>>()?;
        let play = async || {
            let mut player = ProgramPlayer::new(
                &sandbox,
                &self.command,
                scenarios[0],
                source(),
                conditions.clone(),
                others,
            )
            .await?;
            for (at, scenario) in scenarios.iter().enumerate() {
                if at > 0 {
                    player.go_on_with(
                        scenario,
                        source(),
                        Conditions { is_reused: true, ..conditions.clone() },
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

/// In words that follow its name.
fn why_not_started(play: &Play) -> Option<String> {
    let (first, review) = (play.seen.first()?, review(play));
    let has_died =
        review.faults.iter().any(|shown| shown.is_plain && shown.fault.kind <= crate::judge::FaultKind::Hang);
    let reason =
        review.undecided.as_deref().map(|reason| reason.trim_start_matches("the validator ").to_owned());
    match &play.exit {
        Some((how, _)) if first.requests.is_empty() => Some(format!("{how} before it asked any miner")),
        None if first.requests.is_empty() => {
            reason.or(Some(format!("did not ask any miner in {}", in_words(play.now))))
        }
        _ if has_died || !first.submissions.is_empty() => None,
        _ => reason.or(Some(format!(
            "did not set weights in {}, though it sent its miners {} requests",
            in_words(play.now),
            first.requests.values().map(Vec::len).sum::<usize>()
        ))),
    }
}
