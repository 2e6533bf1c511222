//! One copy of a validator, from a fresh home, playing one phase after another.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::metagraph::{Metagraph, new_chain};
use super::silence::{Certainty, ENDLESS_DEADLINE, Silence, Workload};
use super::{Neuron, Role, Sandbox, Validator, set_up};
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::judge::program::timeline::{Period, Timeline};
use crate::judge::program::{Progress, progress};
use crate::mock::chain::ChainServer;
use crate::mock::rounds::make_room;
use crate::mock::subnet::{HonestSource, Learnt, MockSubnet, Recorder};
use crate::process::program::Program;
use crate::subnet::chain;
use crate::subnet::program::event::{Ending, LastWords, ProgramEvent};
use crate::subnet::program::{Comparison, Phase, ProgramScenario};
use crate::subnet::request::Transport;
use crate::subnet::trace::{Event, Trace};

/// For all the copies together, with a crowd of miners at one.
const OPEN_FILES: usize = 1500;
const TICK: Duration = Duration::from_millis(40);
/// Of the validator's reads of the chain, one in this time is kept.
const READS_APART: Duration = Duration::from_millis(250);
/// A traceback this long before the last request may still be what ended the loop.
const TRACEBACK_LEAD: Duration = Duration::from_secs(1);
/// A phase that has had this many passes and submissions will not come to an end by itself.
const AMPLE_PASSES: f64 = 80.0;
const AMPLE_SUBMISSIONS: usize = 8;
const MOST_TIMEOUTS_IN_A_PHASE: u32 = 8;

/// A scenario, as far as it was played.
pub struct Played {
    pub scenario: ProgramScenario,
    pub trace: Trace,
    /// The traceback that ended it, or else the end of its log.
    pub log: String,
}

pub struct Session<'v> {
    validator: &'v Validator,
    certainty: Certainty,
    /// It goes first, so that it never sees the mocks go.
    program: Option<Program>,
    /// When the present process was started.
    started: Duration,
    began: Instant,
    neuron: Neuron,
    metagraph: Metagraph,
    sandbox: Arc<Sandbox>,
    clock: Clock,
    workload: Workload,
    scenario: ProgramScenario,
    ending: Option<Ending>,
    traceback: Option<String>,
}

impl<'v> Session<'v> {
    pub fn open(validator: &'v Validator, certainty: Certainty) -> Result<Session<'v>> {
        make_room(OPEN_FILES)
            .map_err(|error| Error::Usage(format!("the mock miners cannot start: {error}")))?;
        let sandbox = Sandbox::open(&validator.launcher)?;
        let settings = &validator.launcher.settings;
        let (began, subnet) =
            (Instant::now(), MockSubnet::new(Transport::default(), validator.habits.deadline));
        let launched = ProgramEvent::Launched {
            timeout: settings.timeout,
            usual_passes: validator.habits.passes_between_weights,
        };
        subnet.recorder.record(Event::Program(launched));
        let chain = ChainServer::new(new_chain(settings.netuid), chain_observer(subnet.recorder.clone()));
        let url = sandbox.enter(|| set_up("the chain", chain.listen("validator")))?;
        let source = HonestSource::new(validator.relay()?, validator.models.clone());
        Ok(Session {
            validator,
            certainty,
            program: None,
            started: Duration::ZERO,
            began,
            neuron: Neuron::new(&sandbox, Role::Validator, &validator.command, &url)?,
            metagraph: Metagraph::new(chain, subnet, source, validator.protocol),
            sandbox,
            clock: Clock::start(),
            workload: Workload::default(),
            scenario: ProgramScenario::default(),
            ending: None,
            traceback: None,
        })
    }

    /// Plays a phase until the judge has seen enough. `None` if the scenario has ended instead.
    pub fn play(&mut self, phase: Phase) -> Option<Progress> {
        self.play_until(phase, progress)
    }

    pub fn play_until(&mut self, phase: Phase, progress: impl Fn(&Timeline) -> Progress) -> Option<Progress> {
        if let Err(error) = self.begin(phase) {
            self.ending = Some(Ending::Abandoned(error.to_string()));
        }
        while self.ending.is_none() {
            std::thread::sleep(TICK);
            let exit = self.program.as_mut().and_then(Program::exit);
            let scenario = self.scenario.clone();
            let timeline = self.timeline(&scenario);
            let period = timeline.periods().last()?;
            self.ending = match (exit, progress(&timeline)) {
                _ if interrupted() => Some(Ending::Abandoned("interrupted".into())),
                (Some(how), _) => Some(Ending::Exited { how, last_words: self.last_words(&period, true) }),
                (None, Progress::Waiting(awaited)) => self.keep_waiting(&period, awaited),
                (None, over) => return Some(over),
            };
            if let Some(obstacle) = self.obstacle() {
                self.ending = Some(Ending::Abandoned(obstacle));
            }
        }
        None
    }

    /// A death that our own limits caused is no verdict.
    fn obstacle(&self) -> Option<String> {
        let program = self.program.as_ref()?;
        let last_words = match &self.ending {
            _ if program.cap_reached().is_some() => {
                return Some(format!("the validator {}", program.cap_reached()?));
            }
            Some(Ending::Exited { .. }) => self.traceback.clone().unwrap_or_else(|| program.last_lines()),
            Some(Ending::Silent { .. }) => self.traceback.clone()?,
            _ => return None,
        };
        Some(format!("the validator stopped because {}", self.neuron.obstacle(&last_words)?))
    }

    fn begin(&mut self, phase: Phase) -> Result<()> {
        if let Some(program) = self.program.take_if(|_| phase.restart) {
            program.stop();
        }
        let metagraph = &mut self.metagraph;
        self.sandbox.enter(|| set_up("the mock miners", metagraph.begin(&phase)))?;
        self.scenario.phases.push(phase);
        if self.program.is_none() {
            (self.program, self.started) = (Some(self.neuron.start()?), self.began.elapsed());
        }
        Ok(())
    }

    /// What has been seen until now.
    pub fn timeline<'s>(&self, scenario: &'s ProgramScenario) -> Timeline<'s> {
        self.metagraph.subnet.recorder.read(|trace| Timeline::of(scenario, trace)).until(self.began.elapsed())
    }

    pub fn scenario(&self) -> &ProgramScenario {
        &self.scenario
    }

    /// Moves the chain on, and says if the wait is in vain.
    fn keep_waiting(&mut self, period: &Period, awaited: &str) -> Option<Ending> {
        let submissions = period.so_far().map(|earlier| earlier.submissions().len()).sum();
        self.metagraph.chain.with(|chain| self.clock.tick(chain, submissions));
        if period.phase.compare == Some(Comparison::Descriptors) {
            self.count_descriptors(period);
        }
        let timeout = self.validator.launcher.settings.timeout;
        let give_up = |since: Duration| {
            let seconds = (period.end() - since).as_secs();
            Some(Ending::Abandoned(format!(
                "the validator did not {awaited} in {seconds} s; raise --program-timeout if it needs longer"
            )))
        };
        let silence = self.silence(period);
        let has_asked = self.last_request(period) > self.started;
        if !has_asked && silence.towards_miners > timeout && period.index == 0 {
            return give_up(self.started);
        } else if silence.is_death(if has_asked { self.certainty } else { Certainty::Confirmed }, timeout)
            && (has_asked || period.index > 0)
        {
            return Some(Ending::Silent {
                silence: silence.towards_miners,
                last_words: self.last_words(period, false),
            });
        }
        let last_submission = period.submissions().last().map_or(period.start(), |submission| submission.at);
        let is_busy = silence.towards_miners < period.patience();
        let is_stuck =
            is_busy && period.end() - last_submission > timeout + 4 * silence.stall && period.passes() >= 2.0;
        let has_had_plenty =
            period.passes() >= AMPLE_PASSES && period.submissions().len() >= AMPLE_SUBMISSIONS;
        if is_stuck {
            give_up(last_submission)
        } else if period.length() > if has_had_plenty { timeout } else { MOST_TIMEOUTS_IN_A_PHASE * timeout }
        {
            give_up(period.start())
        } else {
            None
        }
    }

    /// Once in each pass.
    fn count_descriptors(&self, period: &Period) {
        if period.passes() >= (period.descriptors().len() + 1) as f64
            && let Some(usage) = self.program.as_ref().and_then(Program::usage)
        {
            let held =
                Event::Held { round: period.index, descriptors: usage.descriptors, memory: usage.memory };
            self.metagraph.subnet.recorder.record(held);
        }
    }

    fn last_request(&self, period: &Period) -> Duration {
        period.so_far().filter_map(|earlier| earlier.last_request()).fold(self.started, Duration::max)
    }

    fn silence(&mut self, period: &Period) -> Silence {
        let (last_request, habits) = (self.last_request(period), &self.validator.habits);
        let last_read =
            period.so_far().filter_map(|earlier| earlier.last_chain_read()).max().unwrap_or_default();
        let recent = period.previous().into_iter().chain([*period]);
        let stalls = recent.flat_map(|it| &it.phase.miners).any(|miner| miner.stalls());
        let deadline =
            period.requests().iter().map(|request| request.deadline).fold(habits.deadline, Duration::max);
        Silence {
            towards_miners: period.end().saturating_sub(last_request),
            towards_chain: period.end().saturating_sub(last_read),
            has_traceback: self.program.as_ref().is_some_and(|it| {
                last_request > self.started && it.has_traceback_since(self.about(last_request))
            }),
            is_working: self.program.as_ref().is_some_and(|program| self.workload.is_working(program)),
            longest_pause: habits.longest_pause,
            stall: if stalls && deadline < ENDLESS_DEADLINE { deadline } else { Duration::ZERO },
        }
    }

    fn about(&self, moment: Duration) -> Instant {
        self.began + moment.saturating_sub(TRACEBACK_LEAD)
    }

    fn last_words(&mut self, period: &Period, has_exited: bool) -> LastWords {
        let Some(program) = &self.program else { return LastWords::default() };
        match program.traceback_since(self.about(self.last_request(period))) {
            Some(traceback) => {
                self.traceback = Some(traceback.text);
                LastWords { error: Some(traceback.error), site: traceback.site }
            }
            None if has_exited && program.traceback_since(self.began).is_none() => {
                LastWords { error: None, site: program.crash_site() }
            }
            None => LastWords::default(),
        }
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    pub fn learnt(&self) -> Learnt {
        self.metagraph.source.learnt()
    }

    /// Its resident memory, in bytes.
    pub fn memory(&self) -> Option<u64> {
        Some(self.program.as_ref()?.usage()?.memory)
    }

    /// An error with its log and the likely cause. `problem` follows its name.
    pub fn error(&self, problem: &str) -> Error {
        match &self.program {
            Some(program) => self.neuron.start_error(program, problem),
            None => Error::Usage(format!("the validator {problem}")),
        }
    }

    pub fn finish(mut self) -> Played {
        let log =
            self.traceback.take().or_else(|| self.program.as_ref().map(Program::log)).unwrap_or_default();
        self.metagraph.subnet.recorder.record(Event::Program(ProgramEvent::Stopped(self.ending.take())));
        self.program = None;
        let recorder = self.metagraph.subnet.recorder.clone();
        let trace =
            crate::mock::run(self.metagraph.subnet.close()).unwrap_or_else(|| recorder.read(Trace::clone));
        Played { scenario: self.scenario, trace, log }
    }
}

fn chain_observer(recorder: Recorder) -> impl Fn(&str, chain::Event) + Send + Sync + 'static {
    let last_kept: Mutex<Option<Instant>> = Mutex::default();
    move |_, event| {
        let mut last_kept = last_kept.lock().expect("nothing panics while it holds the time");
        if let chain::Event::Submitted(submission) = event {
            recorder.record(Event::Program(ProgramEvent::Submitted(submission)));
        } else if last_kept.is_none_or(|moment| moment.elapsed() >= READS_APART) {
            *last_kept = Some(Instant::now());
            recorder.record(Event::Program(ProgramEvent::ReadChain));
        }
    }
}
