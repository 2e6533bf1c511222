//! A program's trace, sorted by round. It takes events one at a time, so it can be judged while it grows.

use std::collections::BTreeMap;
use std::time::Duration;

use super::round::PlayedRound;
use crate::judge::observed;
use crate::subnet::baseline::Baseline;
use crate::subnet::chain::BLOCK_TIME_MS;
use crate::subnet::scenario::{ChainCall, FailureMode, Kill, MAX_CHAIN_UID, Scenario};
use crate::subnet::trace::{Conditions, Event, Given, LastWords, Timed, Trace, Violation, Weights};

/// Sooner than a mock miner replies.
const AT_ONCE: Duration = Duration::from_millis(40);
/// A validator that has lived through one so long has no watchdog.
const LONG_JUMP: Duration = Duration::from_hours(1);
/// A traceback this long before the last request may still be what ended the loop.
const TRACEBACK_LEAD: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct SeenRequest {
    pub at: Duration,
    pub route: String,
    pub deadline: Duration,
    pub given: Given,
}

#[derive(Clone, Debug)]
pub struct SubmittedWeights {
    pub at: Duration,
    /// By UID; empty if the chain did not take them.
    pub weights: BTreeMap<u16, u16>,
    total: f64,
    /// Only a refusal that the validator may be to blame for.
    pub refusal: Option<String>,
    pub is_unreadable: bool,
}

impl SubmittedWeights {
    fn of(at: Duration, Weights { uids, weights, refusal, is_unreadable }: &Weights) -> SubmittedWeights {
        let taken = uids.iter().copied().zip(weights.iter().copied()).filter(|_| refusal.is_none());
        let weights: BTreeMap<u16, u16> = taken.collect();
        // The SDK sends an empty list for a validator that has nobody to pay.
        let refusal = refusal.as_ref().filter(|_| !uids.is_empty() || *is_unreadable);
        let refusal = refusal
            .map(|it| format!("{it}, for the UIDs {}", crate::text::excerpt(&format!("{uids:?}"), 120)));
        SubmittedWeights {
            at,
            total: weights.values().copied().map(f64::from).sum(),
            weights,
            refusal,
            is_unreadable: *is_unreadable,
        }
    }

    pub fn weight(&self, uid: u16) -> u16 {
        self.weights.get(&uid).copied().unwrap_or(0)
    }

    pub fn share(&self, uid: u16) -> f64 {
        f64::from(self.weight(uid)) / self.total.max(1.0)
    }
}

/// What was seen during one round.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub start: Duration,
    /// By UID.
    pub requests: BTreeMap<u16, Vec<SeenRequest>>,
    /// When each request came, by route.
    pub times: BTreeMap<String, Vec<Duration>>,
    pub failed_replies: usize,
    /// To the miners that only make up the team's numbers.
    pub further_requests: usize,
    pub submissions: Vec<SubmittedWeights>,
    /// The weights of each other validator, by its number.
    pub of_others: BTreeMap<usize, Vec<SubmittedWeights>>,
    pub first_metagraph_read: Option<Duration>,
    pub crossed: Option<Duration>,
    /// Descriptors and memory.
    pub held: Vec<(usize, u64)>,
    pub violations: Vec<Violation>,
    pub has_refused_a_flood: bool,
    pub hang_ups: Vec<Duration>,
    /// The latest thing that the mock chain lacked.
    pub lacking: Option<String>,
    pub failure: Option<SeenFailure>,
    pub has_collided: bool,
    pub turned_inactive: Option<Duration>,
    /// Since when it was to be killed, and what it was doing once that moment had come.
    pub armed: Option<Duration>,
    pub killed: Option<String>,
}

/// The chain's failing in one round.
#[derive(Clone, Debug)]
pub struct SeenFailure {
    pub how: FailureMode,
    /// The first, as in "the chain lost `set_weights`".
    pub what: String,
    pub last: Duration,
    /// The process had yet to ask a miner.
    pub is_at_start: bool,
}

pub struct Play<'s> {
    pub scenario: &'s Scenario,
    pub conditions: Conditions,
    /// The conditions' own, or an empty one.
    pub baseline: Baseline,
    /// One for each round that began.
    pub seen: Vec<Seen>,
    /// A UID that never serves.
    pub idle_uid: u16,
    pub now: Duration,
    /// When the present process started.
    pub started: Duration,
    /// Whomever it was meant for.
    pub last_request: Option<Duration>,
    pub last_chain_read: Duration,
    pub last_traceback: Option<(Duration, LastWords)>,
    pub exit: Option<(String, LastWords)>,
    /// It exited, with no error or with a time-out, as soon as the clock had jumped, as a watchdog of its own would make it.
    pub has_quit_over_a_jump: bool,
    /// Its latest error is a time limit of its own that a jump made run out.
    pub has_timed_out_over_a_jump: bool,
    last_jump: Option<Duration>,
    pub calls: Vec<ChainCall>,
    pub trust: Vec<f64>,
    pub given_up: Option<String>,
    /// That was because a limit in real time ran out.
    pub is_out_of_time: bool,
    events_taken: usize,
}

impl<'s> Play<'s> {
    pub fn of(scenario: &'s Scenario, trace: &Trace) -> Play<'s> {
        let conditions = trace.conditions.clone().unwrap_or_default();
        let mut play = Play {
            scenario,
            baseline: conditions.baseline.clone().unwrap_or_default(),
            conditions,
            seen: Vec::new(),
            idle_uid: scenario.unused_uids().nth(2).unwrap_or(u16::MAX),
            now: Duration::ZERO,
            started: Duration::ZERO,
            last_request: None,
            last_chain_read: Duration::ZERO,
            last_traceback: None,
            exit: None,
            has_quit_over_a_jump: false,
            has_timed_out_over_a_jump: false,
            last_jump: None,
            calls: Vec::new(),
            trust: Vec::new(),
            given_up: None,
            is_out_of_time: false,
            events_taken: 0,
        };
        play.catch_up(trace, Duration::ZERO);
        play
    }

    /// Takes the events that the trace has gained, and notes that nothing else has happened until `now`.
    pub fn catch_up(&mut self, trace: &Trace, now: Duration) {
        for timed in &trace.events[self.events_taken..] {
            self.add(timed);
        }
        (self.events_taken, self.now) = (trace.events.len(), now.max(trace.end()));
    }

    fn add(&mut self, &Timed { at, ref event }: &Timed) -> Option<()> {
        for violation in observed::violations(event) {
            let known = &mut self.seen.get_mut(violation.round?)?.violations;
            if known.iter().all(|it| (it.rule, it.uid) != (violation.rule, violation.uid)) {
                known.push(violation);
            }
        }
        match event {
            Event::RoundBegan => {
                let round = self.scenario.rounds.get(self.seen.len())?;
                if round.restart || self.seen.is_empty() {
                    self.started = at;
                }
                self.seen.push(Seen { start: at, ..Seen::default() });
            }
            Event::Asked(asked) if asked.uid > MAX_CHAIN_UID => {
                self.last_request = Some(at);
                self.seen.get_mut(asked.round)?.further_requests += 1;
            }
            Event::Asked(asked) => {
                if self.next_kill() == Some(Kill::WaitingForMiner) {
                    self.seen.last_mut()?.killed = Some("while it waited for a miner".into());
                }
                let (seen, route) = (self.seen.get_mut(asked.round)?, asked.route.clone());
                self.last_request = Some(at);
                seen.failed_replies += usize::from(asked.given == Given::Failed);
                seen.times.entry(route.clone()).or_default().push(at);
                let request = SeenRequest { at, route, deadline: asked.deadline, given: asked.given };
                seen.requests.entry(asked.uid).or_default().push(request);
            }
            Event::Misdirected { .. } => self.last_request = Some(at),
            &Event::RefusedFlood { round } => self.seen.get_mut(round)?.has_refused_a_flood = true,
            &Event::HungUp { round } => self.seen.get_mut(round)?.hang_ups.push(at),
            &Event::Held { round, descriptors, memory } => {
                self.seen.get_mut(round)?.held.push((descriptors, memory))
            }
            Event::Jumped => self.last_jump = Some(at),
            Event::Crossed => self.seen.last_mut()?.crossed = Some(at),
            Event::ReadChain => self.last_chain_read = at,
            Event::ReadMetagraph => {
                self.last_chain_read = at;
                self.seen.last_mut()?.first_metagraph_read.get_or_insert(at);
            }
            Event::Unsupported { item } => {
                self.seen.last_mut()?.lacking =
                    Some(format!("it asks for {item}, which the mock chain does not have"));
            }
            // These are for the miners of the play before.
            Event::Submitted(_)
                if self.conditions.is_reused && self.seen.iter().all(|it| it.requests.is_empty()) => {}
            Event::Submitted(weights) => {
                self.seen.last_mut()?.submissions.push(SubmittedWeights::of(at, weights))
            }
            Event::OtherSubmitted { validator, weights } => self
                .seen
                .last_mut()?
                .of_others
                .entry(*validator)
                .or_default()
                .push(SubmittedWeights::of(at, weights)),
            Event::Trusted { trust } => self.trust.clone_from(trust),
            Event::Called(call) => self.calls.push(call.clone()),
            Event::ChainFailed { call: Some(call), .. }
                if self.next_kill() == Some(Kill::WaitingForChain) =>
            {
                self.seen.last_mut()?.killed =
                    Some(format!("while it waited for the chain to answer `{call}`"))
            }
            &Event::ChainFailed { how, ref call } => {
                let (what, is_at_start) =
                    (how.in_words(call.as_deref()), self.last_request <= Some(self.started));
                self.seen
                    .last_mut()?
                    .failure
                    .get_or_insert(SeenFailure { how, what, last: at, is_at_start })
                    .last = at;
            }
            Event::Collided => self.seen.last_mut()?.has_collided = true,
            Event::TurnedInactive => self.seen.last_mut()?.turned_inactive = Some(at),
            Event::Armed => self.seen.last_mut()?.armed = Some(at),
            Event::Torn { file } => {
                self.seen.last_mut()?.killed = Some(format!("with `{file}` half written"))
            }
            Event::Raised(words) => {
                let error = words.error.as_deref().unwrap_or_default().to_lowercase();
                self.has_timed_out_over_a_jump = self.follows_a_jump(at)
                    && ["timeouterror", "timeoutexpired", "timed out"].iter().any(|it| error.contains(it))
                    && self.latest()?.recent_failure().is_none();
                self.last_traceback = Some((at, words.clone()));
                let lacking = &mut self.seen.last_mut()?.lacking;
                *lacking = words.obstacle.clone().or(lacking.take());
            }
            Event::Exited { how, last_words } => {
                // A main thread may notice only after a jump that its worker has died.
                // An error from before its last request may have been handled, and a watchdog be why it left.
                let may_have_a_watchdog =
                    self.conditions.has_a_watchdog || self.baseline.longest_jump < LONG_JUMP;
                let is_fatal = |_: &&LastWords| {
                    !may_have_a_watchdog || self.last_traceback.as_ref().map(|it| it.0) >= self.last_request
                };
                self.has_quit_over_a_jump = match self.last_words().filter(is_fatal) {
                    Some(_) => self.has_timed_out_over_a_jump,
                    None => self.follows_a_jump(at) && last_words.site.is_none(),
                };
                self.exit = Some((how.clone(), last_words.clone()));
            }
            Event::GaveUp { reason, is_out_of_time } => {
                (self.given_up, self.is_out_of_time) = (Some(reason.clone()), *is_out_of_time)
            }
            Event::ReadFlood { .. } | Event::Reported { .. } | Event::Replayed { .. } | Event::Closed => {}
        }
        Some(())
    }

    fn follows_a_jump(&self, at: Duration) -> bool {
        self.last_jump.is_some_and(|jump| at < jump + AT_ONCE)
    }

    /// The moment that is being waited for, if any is.
    fn next_kill(&self) -> Option<Kill> {
        self.seen.last()?.armed.and(self.scenario.rounds.get(self.seen.len())?.kill)
    }

    /// What the present process has raised, if it has asked nothing since.
    pub fn last_words(&self) -> Option<&LastWords> {
        let (at, words) = self.last_traceback.as_ref()?;
        (*at + TRACEBACK_LEAD >= self.last_request.unwrap_or_default().max(self.started)).then_some(words)
    }

    pub fn has_unreadable_weights(&self) -> bool {
        self.seen.iter().any(|seen| seen.submissions.last().is_some_and(|it| it.is_unreadable))
    }

    pub fn rounds(&self) -> impl DoubleEndedIterator<Item = PlayedRound<'_>> + Clone {
        (0..self.seen.len()).map(|index| PlayedRound::new(self, index))
    }

    pub fn latest(&self) -> Option<PlayedRound<'_>> {
        self.rounds().next_back()
    }

    pub fn passes(&self) -> f64 {
        self.rounds().map(|round| round.length().passes).sum()
    }

    /// The round that a death belongs to. The one after a brief round begins while the validator still reads its replies.
    pub fn last_heard_round(&self) -> Option<PlayedRound<'_>> {
        let follows_brief = |round: &PlayedRound| round.previous().is_some_and(|it| it.spec.brief);
        self.rounds().rev().find(|round| !(follows_brief(round) && round.seen.requests.is_empty()))
    }

    /// The longest that it goes without a request or without weights, as far as that is known.
    pub fn longest_gap(&self) -> Duration {
        self.conditions.baseline.as_ref().map_or(super::thresholds::UNKNOWN_GAP, |it| it.longest_gap)
    }

    /// How long something has to stay undone for "it never did". In real time we only stop waiting then.
    pub fn never(&self) -> Duration {
        use super::thresholds::{EPOCHS_FOR_NEVER, GAPS_FOR_NEVER, NEVER};
        match (self.conditions.is_real_time, &self.conditions.baseline) {
            (true, None) => self.conditions.real_patience,
            (true, Some(calm)) => self.conditions.real_patience + 2 * calm.longest_gap,
            (false, _) => {
                let epochs = Duration::from_millis(
                    EPOCHS_FOR_NEVER * u64::from(self.conditions.tempo) * BLOCK_TIME_MS,
                );
                NEVER
                    .max(epochs)
                    .max(GAPS_FOR_NEVER * self.longest_gap().saturating_sub(self.baseline.longest_jump))
            }
        }
    }
}
