//! Watches a validator among honest miners, and learns how its plays are to go.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::ValidatorProgram;
use crate::error::{Error, Result};
use crate::judge::program::{Play, Step, in_words, review, shortcuts, survey};
use crate::mock::world::{Learnt, NoReply};
use crate::plan::Survey;
use crate::protocols::Catalog;
use crate::subnet::baseline::{Baseline, Paid};
use crate::subnet::outputs::task_routes;
use crate::subnet::request::HttpRequest;
use crate::subnet::scenario::Scenario;
use crate::subnet::trace::Trace;
use crate::subnet::{Subnet, axon};
use crate::targets::program::account::{self, Cost, Stage, Stages};
use crate::targets::program::diagnosis::Observed;
use crate::targets::program::logged_errors::UsualErrors;
use crate::targets::program::player::PlayResult;
use crate::targets::program::sandbox::Launcher;
use crate::targets::program::settings::{ANY_PROTOCOL, ProgramSpec};

/// In real time, for one reply. A quicker miner is not worth another calm play.
const SLOW_MINER: Duration = Duration::from_millis(400);

/// Why a validator cannot be played, and the first request on each route that it had asked by then.
pub struct NotStarted(pub Error, pub Vec<HttpRequest>);

impl From<Error> for NotStarted {
    fn from(error: Error) -> NotStarted {
        NotStarted(error, Vec::new())
    }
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
            usual_errors: UsualErrors::default(),
            launcher: launcher.clone(),
            command: command.into(),
            rivals: spec.rivals.clone(),
            miner_command: spec.miner.clone(),
            models: catalog.subnets().filter(is_wanted).collect(),
            idle: Mutex::default(),
            learnt: Learnt::default(),
            cache: Some(Default::default()),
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
            let error = match play.given_up.is_some() && !play.is_out_of_time {
                true => Error::Target { target: "the validator".into(), problem, log: evidence.tail },
                false => evidence.error("the validator", &problem, validator.observed(&play)),
            };
            return Err(NotStarted(error, learnt.first_requests));
        }
        let is_spoken =
            |subnet: &&Subnet| learnt.first_requests.iter().any(|it| axon::route(it) == subnet.synapse.name);
        let tasks = learnt.task_routes.insert(task_routes(&learnt.routes)).clone();
        let mut survey = Survey {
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
        };
        let routes = learnt.routes.values().filter(|route| route.recent.len() > 2);
        let held = routes.flat_map(|route| {
            route.outputs.iter().filter_map(|it| Some((it.pointer.clone(), route.input_like(&it.pointer)?)))
        });
        survey.baseline.given_away = held.collect();
        survey.baseline.claims = survey.claims();
        if validator.unanswerable.is_none() {
            account::habits(&play, &survey.baseline).iter().for_each(|it| account::tell(it));
        }
        if review(&play).has_died {
            account::tell(
                &evidence.explain("the validator stopped while we watched it", validator.observed(&play)),
            );
        }
        let mut validator =
            ValidatorProgram { learnt, memory, usual_errors: UsualErrors::of(&evidence.log), ..validator };
        if !validator.works_with_a_cache(&play, &survey.baseline)? {
            validator.cache = None;
        }
        survey.in_strides = validator.try_strides(&play, &survey.baseline)?;
        validator.survey = Some(survey);
        Ok(validator)
    }

    /// Whether the miner is slow, the tasks are the same after each start, and yesterday's replies to them are paid.
    fn works_with_a_cache(&mut self, calm: &Play, usual: &Baseline) -> Result<bool> {
        // A reply on one route may rest on what the miner was told on another.
        let may_gain = usual.task_routes.len() == 1 && usual.paid != Paid::Nobody && calm.exit.is_none();
        let Some(cache) =
            self.cache.clone().filter(|cache| may_gain && cache.usual_work() > Some(SLOW_MINER))
        else {
            return Ok(false);
        };
        cache.open();
        let is_in_vain = |play: &Play| play.passes() > 0.0 && !cache.has_served();
        let next_step = |play: &Play| if is_in_vain(play) { Step::Stop } else { shortcuts::next_step(play) };
        let (trace, cost) = self.repeat(calm, &next_step, Duration::ZERO)?;
        let works = shortcuts::repeated(&Play::of(calm.scenario, &trace), calm, usual).is_some();
        if works && cache.has_served() {
            // Long plays get to tasks that the miner has not answered yet.
            self.cost.round = (self.cost.round + cost.round) / 2;
            account::tell(
                "the validator sets the same tasks after each start, so the miner answers each only once",
            );
        }
        Ok(works && cache.has_served())
    }

    fn try_strides(&mut self, calm: &Play, usual: &Baseline) -> Result<Option<(Duration, Baseline)>> {
        let Some(stride) = shortcuts::stride(calm, usual) else { return Ok(None) };
        let (trace, cost) = self.repeat(calm, &shortcuts::next_step, stride)?;
        let Some(baseline) = shortcuts::in_strides(&Play::of(calm.scenario, &trace), calm, usual) else {
            return Ok(None);
        };
        self.cost = cost;
        account::tell(&format!(
            "the validator also works with one pass in {}, so most cases skip the others",
            in_words(stride)
        ));
        Ok(Some((stride, baseline)))
    }

    /// Plays the calm scenario again.
    fn repeat(
        &self,
        calm: &Play,
        next_step: &(dyn Fn(&Play) -> Step + Sync),
        stride: Duration,
    ) -> Result<(Trace, Cost)> {
        let (mut trace, began) = (Trace::default(), Instant::now());
        self.record(&[calm.scenario], (next_step, stride), false, &mut |it| trace = it.trace)?;
        let rounds = Play::of(calm.scenario, &trace).seen.len().max(1) as u32;
        Ok((trace, Cost { round: began.elapsed().saturating_sub(self.cost.start) / rounds, ..self.cost }))
    }

    fn observed(&self, play: &Play) -> Observed {
        let (stage, listed) = (Stage::of(play), play.latest().map_or(0, |round| round.spec.miners.len()));
        let subnet = &self.launcher.settings.subnet;
        let last_sign = play.last_request.unwrap_or_default().max(play.last_chain_read);
        Observed {
            has_reached_the_chain: stage >= Stage::ReadChain,
            miners: (stage >= Stage::ReadMetagraph)
                .then(|| listed.max(subnet.miners.max(subnet.listed_miners).into())),
            // The virtual clock stands still only for a program that is at work.
            was_cut_short: match play.conditions.is_real_time {
                true => play.exit.is_none() && last_sign > play.now / 2,
                false => play.is_out_of_time,
            },
        }
    }

    fn tell_of_the_miner(&self, failure: &NoReply, is_failing: bool) {
        let mut idle = self.idle();
        let Some(miner) = idle.last_mut().and_then(|copy| copy.miner.as_mut()) else { return };
        let how_often = if is_failing { "no honest reply" } else { "an honest reply only at times" };
        account::tell(&miner.error(&format!("gives the validator {how_often}: {failure}")).headline());
    }

    fn record_survey(&mut self, scenario: &Scenario) -> Result<PlayResult> {
        let (mut result, stages) = (None, Stages::default());
        let next_step = |play: &Play| {
            stages.look(play);
            let step = survey::next_step(play);
            if let Step::Wait(awaited) = step {
                stages.wait(play, awaited);
            }
            step
        };
        self.record(&[scenario], (&next_step, Duration::ZERO), false, &mut |it| result = Some(it))?;
        let result = result.expect("the first scenario is always played");
        self.cost = stages.cost(&Play::of(scenario, &result.trace));
        Ok(result)
    }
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
