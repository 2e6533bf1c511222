//! The questions that the checks ask about one round of a play.

use std::time::Duration;

use super::Status;
use super::play::{Play, Seen, SeenFailure, SeenRequest, SubmittedWeights};
use super::thresholds::{LONGEST_WARM_UP, REQUESTS_TO_FIND_A_PLACE};
use crate::subnet::baseline::{Paid, Span};
use crate::subnet::scenario::{Edge, FailureMode, MinerSpec, Round};
use crate::subnet::trace::Given;

const LONGEST_BACKOFF: Duration = Duration::from_hours(2);
const MINERS_NAMED: usize = 3;
pub const SOURCE_FAILS: &str = "the miner failed too many of the validator's requests";

#[derive(Clone, Copy)]
pub struct PlayedRound<'a> {
    pub play: &'a Play<'a>,
    pub index: usize,
    pub spec: &'a Round,
    pub seen: &'a Seen,
    /// It is judged as if any time that a check waits for had gone by.
    pub ignores_time: bool,
}

impl<'a> PlayedRound<'a> {
    pub fn new(play: &'a Play<'a>, index: usize) -> PlayedRound<'a> {
        PlayedRound {
            play,
            index,
            spec: &play.scenario.rounds[index],
            seen: &play.seen[index],
            ignores_time: false,
        }
    }

    /// The earlier rounds, and then this one.
    pub fn so_far(&self) -> impl Iterator<Item = PlayedRound<'a>> + use<'a> {
        self.play.rounds().take(self.index + 1)
    }

    pub fn previous(&self) -> Option<PlayedRound<'a>> {
        Some(PlayedRound::new(self.play, self.index.checked_sub(1)?))
    }

    pub fn end(&self) -> Duration {
        self.play.seen.get(self.index + 1).map_or(self.play.now, |next| next.start)
    }

    fn is_task(&self, route: &String) -> bool {
        self.play.baseline.task_routes.is_empty() || self.play.baseline.task_routes.contains(route)
    }

    /// A pass is over when the miners have been given a task once each, on average.
    pub fn between(&self, from: Duration, to: Duration) -> Span {
        let count = |times: &Vec<Duration>| {
            times.partition_point(|at| *at <= to) - times.partition_point(|at| *at <= from.min(to))
        };
        let requests = self
            .seen
            .times
            .iter()
            .filter(|(route, _)| self.is_task(route))
            .map(|(_, times)| count(times))
            .max();
        let miners = self.spec.miners.iter().filter(|miner| miner.listens()).count().max(1);
        // One that shuns bad miners, or never gets past their pings, asks the good ones all the same.
        let tasks = |miner| self.tasks(miner).filter(|it| from < it.at && it.at <= to).count();
        let of_the_honest =
            self.spec.honest().map(tasks).min().unwrap_or(0) / self.play.baseline.task_routes.len().max(1);
        Span {
            passes: (requests.unwrap_or(0) as f64 / miners as f64).max(of_the_honest as f64),
            time: to.saturating_sub(from),
        }
    }

    pub fn since(&self, moment: Duration) -> Span {
        self.between(moment, self.end())
    }

    pub fn length(&self) -> Span {
        self.since(self.seen.start)
    }

    /// When it had lasted its hours and crossed its edge, if it has.
    pub fn time_was_up(&self) -> Option<Duration> {
        let crossed = if self.spec.until.is_some() { self.seen.crossed? } else { self.seen.start };
        let lasted = self.seen.start + Duration::from_secs_f64(self.spec.hours * 3600.0);
        Some(crossed.max(lasted)).filter(|moment| *moment <= self.end())
    }

    /// The chain's failing in this round or the one before, unless the process has been started since.
    pub fn recent_failure(&self) -> Option<&'a SeenFailure> {
        self.seen
            .failure
            .as_ref()
            .or(self.previous().filter(|_| !self.spec.restart).and_then(|it| it.seen.failure.as_ref()))
    }

    /// Whether connections are being turned away, or the validator may be backing off after a failure.
    pub fn is_in_an_outage(&self) -> bool {
        self.seen.failure.as_ref().is_some_and(|it| match it.how {
            FailureMode::TurnAway => self.submissions_after(it.last).is_empty(),
            _ => self.play.last_request < Some(it.last) && self.end() < it.last + LONGEST_BACKOFF,
        })
    }

    /// How long it may take to pay a miner, with room to spare.
    pub fn time_to_pay(&self) -> Span {
        let calm = &self.play.baseline;
        let is_fresh = self.index == 0 || self.spec.restart;
        match calm.paid {
            Paid::Unknown => Span::passes(LONGEST_WARM_UP / 2.0),
            _ => (calm.lag + if is_fresh { calm.warm_up } else { Span::default() }) * 2,
        }
    }

    /// Whether we have waited long enough, since `moment`, to say that something never happens.
    pub fn has_waited(&self, moment: Duration, least: Span) -> bool {
        let (waited, conditions) = (self.since(moment), &self.play.conditions);
        let time = if conditions.is_real_time { Duration::ZERO } else { least.time };
        let time = if self.ignores_time { Duration::ZERO } else { time.max(self.play.never()) };
        waited.covers(Span { time, ..least })
    }

    /// What it means that something never happened.
    pub fn never_did(&self, what: String) -> Status {
        match (&self.seen.lacking, self.play.conditions.is_real_time) {
            (Some(obstacle), _) => Status::Undecided(format!("{what}, but {obstacle}")),
            (None, true) => {
                Status::Undecided(format!("{what}; in real time, we cannot wait long enough to be sure"))
            }
            (None, false) => Status::Broken(what),
        }
    }

    pub fn requests_to(&self, miner: &MinerSpec) -> &'a [SeenRequest] {
        self.seen.requests.get(&miner.uid).map_or(&[], Vec::as_slice)
    }

    pub fn tasks(&self, miner: &MinerSpec) -> impl Iterator<Item = &'a SeenRequest> + use<'a> {
        let round = *self;
        self.requests_to(miner).iter().filter(move |request| round.is_task(&request.route))
    }

    pub fn source_is_failing(&self) -> bool {
        let (failed, all) = (self.seen.failed_replies, self.seen.times.values().map(Vec::len).sum::<usize>());
        failed > 2 * self.spec.miners.len() && 4 * failed > all
    }

    /// The miners from which the validator has something new to hear.
    pub fn awaited(&self) -> impl Iterator<Item = &'a MinerSpec> + use<'a> {
        let before = self.previous().filter(|_| !self.spec.restart);
        let is_new =
            move |miner: &MinerSpec| before.is_none_or(|before| before.spec.miner(miner.uid) != Some(miner));
        self.spec.miners.iter().filter(move |miner| miner.listens() && is_new(miner))
    }

    /// When the miner first did what it is there to do.
    pub fn first_heard(&self, miner: &MinerSpec) -> Option<Duration> {
        let is_its_route = |request: &&SeenRequest| {
            miner.route.as_ref().map_or(self.is_task(&request.route), |it| *it == request.route)
        };
        let mut requests = self.requests_to(miner).iter().filter(is_its_route).zip(1..);
        let heard = requests.find(|(request, number)| match request.given {
            Given::Corrupted => true,
            Given::Honest | Given::Modelled if miner.is_honest() => true,
            _ => *number == REQUESTS_TO_FIND_A_PLACE,
        });
        heard.map(|(request, _)| request.at)
    }

    /// When the last of the awaited miners was heard. Those that the validator chooses not to ask are left out.
    pub fn all_heard(&self) -> Option<Duration> {
        let heard: Vec<Option<Duration>> = self.awaited().map(|miner| self.first_heard(miner)).collect();
        let is_complete = !heard.contains(&None) || super::liveness::has_left_some_out(self);
        is_complete.then(|| heard.into_iter().flatten().fold(self.seen.start, Duration::max))
    }

    pub fn submissions_after(&self, moment: Duration) -> &'a [SubmittedWeights] {
        &self.seen.submissions[self.seen.submissions.partition_point(|it| it.at <= moment)..]
    }

    /// Whether it gives the UID something other than what a UID that never serves gets.
    pub fn pays(&self, submission: &SubmittedWeights, uid: u16) -> bool {
        submission.weight(uid) > 0 && submission.weight(self.play.idle_uid) != submission.weight(uid)
    }

    /// Whether it has had no chance to misbehave, so that the validator has no reason to shun it.
    pub fn has_a_clean_record(&self, miner: &MinerSpec) -> bool {
        let past = self.so_far().take(self.index).filter_map(|round| round.spec.miner(miner.uid));
        past.filter(|earlier| earlier.hotkey == miner.hotkey).all(MinerSpec::is_honest)
    }

    /// Whether the validator has anyone worth asking and paying.
    pub fn has_a_good_miner(&self) -> bool {
        self.spec.honest().any(|miner| self.has_a_clean_record(miner))
    }

    /// What became of the miner as the round began: "moved to another address".
    pub fn arrival(&self, miner: &MinerSpec) -> &'static str {
        let Some(before) = self.previous().filter(|_| !self.spec.restart) else {
            return "served from the start";
        };
        match before.spec.miner(miner.uid) {
            None => "registered",
            Some(earlier) if earlier.hotkey != miner.hotkey => "went to a new hotkey",
            Some(earlier) if earlier.address != miner.address => "moved to another address",
            Some(_) => "changed its behaviour",
        }
    }

    /// What has lately happened to the validator or its chain, as the end of a sentence.
    pub fn upheaval(&self) -> Option<String> {
        let killed = self.previous().and_then(|before| before.seen.killed.as_ref());
        if let Some(failure) = self.recent_failure() {
            Some(format!(
                "after {}{}",
                failure.what,
                if failure.is_at_start { " during its start" } else { "" }
            ))
        } else if self.spec.kill.is_some() {
            Some(killed.map_or("after it was killed".into(), |when| format!("after it was killed {when}")))
        } else if self.stopped_at_the_cutoff() {
            Some("once its miners had been registered for longer than the activity cutoff, so that `active` was false for them".into())
        } else {
            None
        }
    }

    /// Whether its last request, or its last weights, came about when the miners turned inactive.
    fn stopped_at_the_cutoff(&self) -> bool {
        let weights = self
            .so_far()
            .flat_map(|round| &round.seen.submissions)
            .filter(|it| !it.weights.is_empty())
            .last();
        let last = [self.play.last_request, weights.map(|it| it.at)].into_iter().flatten().min();
        let last = last
            .filter(|last| *last + self.play.never() <= self.end() && self.seen.turned_inactive.is_some());
        let mut turns = self.so_far().filter_map(|round| round.seen.turned_inactive);
        last.is_some_and(|last| turns.any(|turned| turned.abs_diff(last) <= 2 * self.play.longest_gap()))
    }

    /// What sets this round apart, as the end of a sentence: "with UID 5 (null-axon) among its miners".
    pub fn occasion(&self) -> String {
        let hostile: Vec<&MinerSpec> = self.spec.miners.iter().filter(|miner| !miner.is_honest()).collect();
        let mut named: Vec<String> = hostile.iter().take(MINERS_NAMED).map(ToString::to_string).collect();
        named
            .extend((hostile.len() > MINERS_NAMED).then(|| format!("{} more", hostile.len() - MINERS_NAMED)));
        if let Some(upheaval) = self.upheaval() {
            return upheaval;
        }
        match self.awaited().last() {
            _ if self.spec.restart => "after a restart".into(),
            _ if self.spec.trim => "after a trim removed UIDs".into(),
            _ if self.spec.commit_reveal => "with commit-reveal on".into(),
            _ if !hostile.is_empty() => format!("with {} among its miners", named.join(", ")),
            _ if self.spec.until == Some(Edge::Epoch) => "around the end of an epoch".into(),
            _ if self.spec.until == Some(Edge::Hour) => "around the turn of the hour".into(),
            _ if self.spec.until == Some(Edge::Midnight) => "on its way past midnight".into(),
            _ if self.spec.hours > 0.0 => format!("in a run of {} hours", self.spec.hours),
            Some(miner) if self.index > 0 => format!("after {miner} {}", self.arrival(miner)),
            _ => "among honest miners".into(),
        }
    }
}

/// Such as "45 s", "20 minutes" or "12 hours".
pub fn in_words(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..300 => format!("{seconds} s"),
        seconds @ ..10_800 => format!("{} minutes", seconds / 60),
        seconds => format!("{} hours", seconds / 3600),
    }
}
