//! Plays scenarios on one installation of a validator. It records what happens, and the judge says when each round is over.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;

use super::diagnosis::{Evidence, lacking_in_the_chain, tells_of_a_collision};
use super::neuron::{Installation, Role};
use super::others::OtherValidator;
use super::pace::{ChainPace, NEAR_AN_EDGE};
use super::sandbox::{DAY, Sandbox, cannot_start};
use super::settings::ProgramSettings;
use super::watchdog::Watchdog;
use crate::error::{Error, Result};
use crate::judge::program::{Play, Step, silence_ends};
use crate::mock::clock;
use crate::mock::world::{HonestSource, Learnt, MockMetagraph, World};
use crate::process::program::{Program, ProgramExit};
use crate::subnet::chain::{BLOCK_TIME_MS, CallKind};
use crate::subnet::scenario::{ChainFault, Comparison, Edge, FailureMode, Kill, Round, Scenario};
use crate::subnet::trace::{Conditions, Event, LastWords, Trace};

/// How long a program has to save its state, after each polite signal.
const GRACE: Duration = Duration::from_secs(8);

/// What came of a play.
pub struct PlayResult {
    pub trace: Trace,
    /// The traceback that ended it, or else the end of its log.
    pub log: String,
    pub learnt: Learnt,
    /// How long it rests between passes.
    pub pause: Duration,
    pub longest_jump: Duration,
    /// Resident, in bytes.
    pub memory: Option<u64>,
    /// Of what kept it from getting going, if something did.
    pub evidence: Evidence,
    /// The name of a process that cannot be put on the virtual clock. It ends the calm play.
    pub outsider: Option<String>,
    /// The files that it keeps overwriting. One with no name stands for files that it keeps making.
    pub written_files: Vec<Option<String>>,
}

pub struct ProgramPlayer {
    /// It goes first, so that it never sees the mocks go.
    program: Option<Program>,
    others: Vec<OtherValidator>,
    /// The sandbox and the command of each of those that has yet to start.
    unstarted: Vec<(Arc<Sandbox>, String)>,
    neuron: Installation,
    world: World,
    /// That of the play before, whose miners it asks until it reads the metagraph again.
    former: Option<World>,
    metagraph: MockMetagraph,
    scenario: Arc<Scenario>,
    last_traceback: Arc<Mutex<Option<String>>>,
    settings: Arc<ProgramSettings>,
}

impl ProgramPlayer {
    /// Has to be called on the sandbox's network.
    pub async fn new(
        sandbox: &Arc<Sandbox>,
        command: &str,
        scenario: &Scenario,
        source: HonestSource,
        conditions: Conditions,
        others: Vec<(Arc<Sandbox>, String)>,
    ) -> Result<ProgramPlayer> {
        let (settings, scenario) = (&sandbox.launcher.settings, Arc::new(scenario.clone()));
        let world = World::for_a_program(&scenario, &settings.subnet, source, conditions, None)
            .map_err(cannot_start("the mock miners"))?;
        let roles = [Role::Validator].into_iter().chain((1..=others.len()).map(Role::OtherValidator));
        let metagraph = MockMetagraph::new(
            &world,
            settings.netuid,
            &settings.subnet,
            roles.map(|it| (&it.key()).into()).collect(),
        );
        let url = metagraph.server.listen("validator").await.map_err(cannot_start("the chain"))?;
        let neuron = Installation::new(sandbox, Role::Validator, command, &url)?;
        Ok(ProgramPlayer {
            program: None,
            others: Vec::new(),
            unstarted: others,
            neuron,
            world,
            former: None,
            metagraph,
            scenario,
            last_traceback: Arc::default(),
            settings: Arc::clone(settings),
        })
    }

    /// Makes ready for another play on the same process.
    pub fn go_on_with(
        &mut self,
        scenario: &Scenario,
        source: HonestSource,
        conditions: Conditions,
    ) -> Result<()> {
        self.scenario = Arc::new(scenario.clone());
        let world = World::for_a_program(
            &self.scenario,
            &self.settings.subnet,
            source,
            conditions,
            Some(&self.world),
        );
        self.former =
            Some(std::mem::replace(&mut self.world, world.map_err(cannot_start("the mock miners"))?));
        Ok(())
    }

    pub async fn stop(&mut self) {
        if let Some(mut program) = self.program.take() {
            program.kill().await;
        }
        for other in self.others.drain(..) {
            other.stop().await;
        }
    }

    pub async fn play(&mut self, next_step: impl Fn(&Play) -> Step, is_fine: bool) -> Result<PlayResult> {
        let (recorder, scenario) = (self.world.recorder().clone(), Arc::clone(&self.scenario));
        let mut play = recorder.read(|trace| Play::of(&scenario, trace));
        let (mut pace, mut step, mut watchdog) = (
            ChainPace::new(&play, recorder.clone(), is_fine),
            Step::NextRound,
            Watchdog::new(self.settings.timeout),
        );
        let (mut outsider, mut is_checked) = (None, play.conditions.baseline.is_some());
        loop {
            if play.last_request.is_some() && !std::mem::replace(&mut is_checked, true) {
                outsider = clock::of_programs().and_then(|clock| clock.outsider());
                self.metagraph.server.outages().count_calls();
            }
            match step {
                _ if outsider.is_some() => break,
                Step::Stop => break,
                Step::Arm(kill) => self.arm(kill, &scenario.rounds[play.seen.len()]),
                Step::NextRound => {
                    self.begin_round(play.seen.len()).await?;
                    let until = scenario.rounds[play.seen.len()].until;
                    pace.edge = until.map(|edge| recorder.elapsed() + self.time_until(edge));
                    watchdog = Watchdog::new(self.settings.timeout);
                }
                Step::Wait(_) if pace.edge.take_if(|edge| play.now >= *edge + NEAR_AN_EDGE).is_some() => {
                    recorder.record(Event::Crossed)
                }
                Step::Wait(awaited) => match watchdog.check(&play, awaited) {
                    Err(reason) => recorder.record(Event::GaveUp { reason, is_out_of_time: true }),
                    Ok(give_up) => {
                        self.sample(&play);
                        let next_look = pace
                            .keep(&play, &self.metagraph)
                            .min(silence_ends(&play).unwrap_or(Duration::MAX));
                        if self
                            .wait(next_look.saturating_sub(play.now), pace.quiet_for_a_jump(&play), give_up)
                            .await
                        {
                            play.now = recorder.elapsed();
                            pace.jump(&play, &self.metagraph);
                        }
                    }
                },
            }
            let now = recorder.elapsed();
            recorder.read(|trace| play.catch_up(trace, now));
            step = next_step(&play);
        }
        if !self.others.is_empty() {
            recorder.record(Event::Trusted { trust: self.metagraph.trust() });
        }
        recorder.record(Event::Closed);
        let (learnt, trace) = (self.world.learnt(), recorder.read(Trace::clone));
        let program =
            self.program.as_ref().ok_or_else(|| Error::Usage("the scenario has no round".into()))?;
        let (memory, has_died) = (
            program.usage().map(|usage| usage.memory),
            play.exit.is_some() || Some(play.now) >= silence_ends(&play),
        );
        let traceback = self
            .last_traceback
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
            .filter(|_| has_died && play.last_request.is_some());
        let (log, evidence) = (
            traceback.unwrap_or_else(|| program.log().text()),
            self.neuron.evidence(program, &self.metagraph.server),
        );
        let mut written_files: Vec<_> = program.overwritten_files().into_iter().map(Some).collect();
        written_files.extend((written_files.is_empty() && program.creates_files()).then_some(None));
        Ok(PlayResult {
            written_files,
            trace,
            log,
            learnt,
            pause: pace.pause(),
            longest_jump: pace.longest_jump,
            memory,
            evidence,
            outsider,
        })
    }

    fn time_until(&self, edge: Edge) -> Duration {
        let period = match edge {
            Edge::Epoch => {
                return Duration::from_millis(
                    BLOCK_TIME_MS * self.metagraph.server.with(|chain| chain.blocks_until_epoch()),
                );
            }
            Edge::Hour => Duration::from_hours(1),
            Edge::Midnight => DAY,
        };
        period - Duration::from_nanos((clock::unix_nanos() as u128 % period.as_nanos()) as u64)
    }

    fn arm(&self, kill: Kill, round: &Round) {
        match (kill, &self.program) {
            (Kill::WaitingForChain, _) => self
                .metagraph
                .server
                .outages()
                .arm(Some(ChainFault::at(FailureMode::Mute, Some(CallKind::Extrinsic.name())))),
            (Kill::Writing, Some(program)) => _ = program.tear(round.file.as_deref()),
            _ => {}
        }
        self.world.recorder().record(Event::Armed);
    }

    async fn begin_round(&mut self, index: usize) -> Result<()> {
        if let Some(mut program) = self.program.take_if(|_| self.scenario.rounds[index].restart) {
            // As an operator would.
            let polite = [Signal::SIGINT, Signal::SIGTERM].into_iter();
            for signal in polite.filter(|_| self.scenario.rounds[index].kill.is_none()) {
                program.signal(signal);
                clock::timeout(GRACE, program.ended()).await;
            }
            program.kill().await;
        }
        self.world.begin_round(&self.metagraph);
        if self.program.is_none() {
            self.program = Some(self.start()?);
        }
        for ((sandbox, command), number) in self.unstarted.drain(..).zip(1..) {
            self.others.push(OtherValidator::start(
                number,
                &sandbox,
                &command,
                &self.world,
                &self.metagraph,
            )?);
        }
        Ok(())
    }

    fn start(&self) -> Result<Program> {
        let (recorder, kept) = (self.world.recorder().lasting(), Arc::clone(&self.last_traceback));
        let obstacle = self.neuron.obstacle();
        *kept.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.neuron.start(move |line, traceback| match traceback {
            None if tells_of_a_collision(line) => recorder.record(Event::Collided),
            Some(raised) => {
                let obstacle = obstacle(&raised.text);
                if tells_of_a_collision(raised.text.as_bytes()) {
                    recorder.record(Event::Collided);
                }
                recorder.record(Event::Raised(LastWords {
                    error: Some(raised.error),
                    site: raised.site,
                    obstacle,
                }));
                *kept.lock().unwrap_or_else(PoisonError::into_inner) = Some(raised.text);
            }
            None => lacking_in_the_chain(line)
                .into_iter()
                .for_each(|item| recorder.record(Event::Unsupported { item })),
        })
    }

    /// Until something happens, or until time alone may have changed what the judge says. True if it ends because all has
    /// been `quiet` for so long.
    async fn wait(&mut self, longest: Duration, quiet: Option<Duration>, give_up: Instant) -> bool {
        let (recorder, Some(program)) = (self.world.recorder(), &mut self.program) else { return false };
        let is_quiet = async {
            clock::of_programs()?.quiet(quiet?).await;
            Some(())
        };
        let torn = program.was_torn();
        tokio::select! {
            biased;
            file = torn => recorder.record(Event::Torn { file }),
            () = recorder.grown() => {}
            () = program.ended() => recorder.record(match program.exit() {
                Some(ProgramExit::Own(how)) => {
                    let has_raised = self.last_traceback.lock().unwrap_or_else(PoisonError::into_inner).is_some();
                    let site = program.log().crash_site().filter(|_| !has_raised);
                    let obstacle = self.neuron.obstacle()(&program.last_lines());
                    Event::Exited { how, last_words: LastWords { error: None, site, obstacle } }
                }
                Some(ProgramExit::Capped(how)) => Event::gave_up(format!("the validator {how}")),
                None => Event::gave_up("the validator was lost"),
            }),
            Some(()) = is_quiet => return true,
            () = clock::sleep(longest) => {}
            () = tokio::time::sleep_until(give_up.into()) => {}
        }
        false
    }

    /// Records what nothing announces: that another validator has ended, that the miners have turned inactive and, once in each pass where the judge looks
    /// for leaks, what the validator holds.
    fn sample(&mut self, play: &Play) {
        for (other, seat) in self.others.iter_mut().zip(play.conditions.validators.iter().skip(1)) {
            let reason =
                other.exit().map(|how| format!("{}, which played beside the validator, {how}", seat.name));
            reason.into_iter().for_each(|reason| self.world.recorder().record(Event::gave_up(reason)));
        }
        if play.seen.last().is_some_and(|seen| seen.turned_inactive.is_none())
            && self.metagraph.has_only_inactive_miners()
        {
            self.world.recorder().record(Event::TurnedInactive);
        }
        if let Some(round) = play.latest().filter(|round| round.spec.compare == Some(Comparison::Descriptors))
            && round.length().passes >= (round.seen.held.len() + 1) as f64
            && let Some(usage) = self.program.as_ref().and_then(Program::usage)
        {
            self.world.recorder().record(Event::Held {
                round: round.index,
                descriptors: usage.descriptors,
                memory: usage.memory,
            });
        }
    }
}
