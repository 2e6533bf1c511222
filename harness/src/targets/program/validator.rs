//! A team's validator, of which any number of copies can be run.

use std::num::NonZeroU8;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::habits::{self, Habits};
use super::session::{Played, Session};
use super::silence::{Certainty, ENDLESS_DEADLINE};
use super::{ANY_PROTOCOL, Launcher, MinerProgram, ProgramSpec, Role};
use crate::error::{Error, Result};
use crate::judge::program::Progress;
use crate::mock::subnet::{NoReply, Relay};
use crate::process::room::Room;
use crate::protocols::Catalog;
use crate::subnet::program::ProgramScenario;
use crate::subnet::program::event::Ending;
use crate::subnet::request::{HttpRequest, Transport};
use crate::subnet::{Subnet, axon};

/// Validators mostly wait, so a core has room for several.
const COPIES_PER_CORE: usize = 3;
const MOST_COPIES: usize = 8;

pub struct Validator {
    pub(super) launcher: Launcher,
    pub(super) command: String,
    /// The user's miner, which gives the honest replies. It is not the copy that is probed.
    miner: Option<Mutex<MinerProgram>>,
    /// The protocols whose models may answer in its place.
    pub(super) models: Vec<&'static Subnet>,
    /// `None` for a subnet that we do not know.
    pub protocol: Option<&'static Subnet>,
    pub habits: Habits,
    pub first_request: Option<HttpRequest>,
    /// Why there is no honest reply to its requests, if there is none.
    pub unanswerable: Option<NoReply>,
}

impl Validator {
    /// Runs it among honest miners until it has set weights. A death after its first request is no error here,
    /// since the cases will find it.
    pub fn start(
        catalog: &Catalog,
        launcher: &Launcher,
        spec: &ProgramSpec,
        command: &str,
    ) -> Result<Validator> {
        let is_wanted = |subnet: &&Subnet| spec.protocol.as_ref().is_none_or(|name| name == subnet.protocol);
        let mut validator = Validator {
            launcher: launcher.clone(),
            command: command.into(),
            miner: spec
                .miner
                .as_ref()
                .map(|miner| MinerProgram::start(launcher, miner))
                .transpose()?
                .map(Mutex::new),
            models: catalog.subnets().filter(is_wanted).collect(),
            protocol: None,
            habits: Habits::default(),
            first_request: None,
            unanswerable: None,
        };
        let mut session = Session::open(&validator, Certainty::Confirmed)?;
        session.play_until(habits::survey(), habits::progress);
        let (scenario, learnt) = (session.scenario().clone(), session.learnt());
        let timeline = session.timeline(&scenario);
        let period = timeline.periods().next().filter(|period| !period.requests().is_empty());
        let period = match (period, session.ending()) {
            (None, Some(Ending::Exited { how, .. })) => {
                return Err(session.error(&format!("{how} before it asked any miner")));
            }
            (_, Some(Ending::Abandoned(reason)))
                if !period.is_some_and(|it| habits::has_no_good_reply(&it)) =>
            {
                return Err(match reason.strip_prefix("the validator ") {
                    Some(problem) => session.error(problem),
                    None => Error::Usage(reason.clone()),
                });
            }
            (Some(period), Some(Ending::Silent { silence, last_words }))
                if last_words.error.is_none() && period.passes() <= 1.0 =>
            {
                let seconds = silence.as_secs();
                return Err(session.error(&format!(
                    "asked its miners once, and not again in {seconds} s; shorten its interval, or raise --program-timeout"
                )));
            }
            (Some(period), _) => period,
            (None, _) => return Err(session.error("asked no miner")),
        };
        let habits = Habits {
            outputs: learnt.routes.into_values().flat_map(|route| route.outputs).collect(),
            memory: session.memory(),
            miner_time: learnt.miner_time.div_f64(period.passes()),
            ..Habits::of(&period)
        };
        let unanswerable =
            learnt.last_failure.filter(|_| habits::has_no_good_reply(&period) || habits.outputs.is_empty());
        if let Some(failure @ NoReply::UnknownRoute(_)) = &unanswerable {
            let subject = spec
                .protocol
                .as_ref()
                .filter(|name| *name != ANY_PROTOCOL)
                .map(|name| format!(" is not of {name}, since"));
            return Err(Error::Usage(format!(
                "the validator{} {failure}. Add --run-miner, and your own miner gives the honest replies",
                subject.unwrap_or(" cannot be answered:".into())
            )));
        }
        drop(session);
        let is_spoken = |subnet: &&Subnet| {
            learnt.first_request.as_ref().is_some_and(|it| axon::route(it) == subnet.synapse.name)
        };
        validator.protocol =
            validator.models.iter().copied().find(|subnet| spec.protocol.is_some() || is_spoken(subnet));
        Ok(Validator { habits, first_request: learnt.first_request, unanswerable, ..validator })
    }

    /// The way to the user's miner, which is started again if it has died.
    pub(super) fn relay(&self) -> Result<Option<Relay>> {
        let Some(miner) = &self.miner else { return Ok(None) };
        let mut miner = miner.lock().expect("nothing panics while it holds the miner");
        if miner.exit().is_some() {
            miner.restart()?;
        }
        let axon = miner.axon().clone();
        Ok(Some(Relay {
            send: Arc::new(move |request, deadline| {
                let axon = axon.clone();
                Box::pin(async move { axon.post(request, deadline).await })
            }),
            hotkey: Role::Miner.key().address,
            caller: Role::Validator.key(),
        }))
    }

    /// Plays a whole scenario on a fresh copy.
    pub fn play(&self, scenario: &ProgramScenario, certainty: Certainty) -> Result<Played> {
        let mut session = Session::open(self, certainty)?;
        let mut is_in_doubt = false;
        for phase in &scenario.phases {
            if phase.control && !is_in_doubt {
                break;
            }
            let Some(progress) = session.play(phase.clone()) else { break };
            is_in_doubt = progress == Progress::InDoubt;
        }
        Ok(session.finish())
    }

    pub fn has_own_miner(&self) -> bool {
        self.miner.is_some()
    }

    pub fn transport(&self) -> Transport {
        self.first_request.as_ref().map(axon::transport_of).unwrap_or_default()
    }

    pub fn timeout(&self) -> Duration {
        self.launcher.settings.timeout
    }

    /// Why miners that stall are not tried on it, if they are not.
    pub fn waits_too_long(&self) -> Option<String> {
        let (deadline, needed) = (self.habits.deadline, 3 * self.habits.deadline);
        (needed > self.timeout() && deadline < ENDLESS_DEADLINE).then(|| {
            format!(
                "the validator waits {} s for a reply; --program-timeout {} waits with it",
                deadline.as_secs_f64(),
                needed.as_secs_f64().ceil()
            )
        })
    }

    /// How many can run at once.
    pub fn copies(&self) -> usize {
        let settings = &self.launcher.settings;
        // On one network, copies would fight over any port that the program has fixed.
        if let Some(copies) = settings.copies.or(NonZeroU8::new(1).filter(|_| !settings.is_isolated)) {
            return copies.get().into();
        }
        let for_cores = COPIES_PER_CORE * std::thread::available_parallelism().map_or(1, usize::from);
        let for_memory =
            Room::memory().zip(self.habits.memory).map(|(room, each)| room.free / (2 * each).max(1));
        // They share the user's miner, which has to answer them all well within their deadline.
        let for_the_miner = self.habits.deadline.as_secs_f64() / (2.0 * self.habits.miner_time.as_secs_f64());
        for_cores
            .min(for_memory.map_or(MOST_COPIES, |copies| copies as usize))
            .min(for_the_miner as usize)
            .clamp(1, MOST_COPIES)
    }
}
