//! Skips time for a validator that hardly rests, which would need thousands of passes to reach its next weights.
//!
//! Between passes, the clock and the chain jump ahead together. Where there is no such moment, or the time is real,
//! the chain leaps alone. A slow validator jumps by a fixed stride, if its second baseline has shown that it copes.

use std::time::{Duration, Instant};

use crate::judge::program::thresholds::UNHURRIED;
use crate::judge::program::{Play, PlayedRound, lacks_only_time, survey};
use crate::mock::clock;
use crate::mock::world::{MockMetagraph, Recorder};
use crate::subnet::baseline::Span;
use crate::subnet::chain::{BLOCK_TIME_MS, Chain};
use crate::subnet::trace::Event;

const BLOCK: Duration = Duration::from_millis(BLOCK_TIME_MS);
/// A validator that rests this long between passes lives through every moment.
const SLOW: Duration = Duration::from_secs(240);
/// In blocks. More than a tempo and the rate limit.
const SHORTEST_LEAP: u64 = 367;
/// Multiples of the usual epoch lengths, and a divisor of them, for a validator that acts when the block is one.
const ROUND_NUMBER: u64 = 1800;
const SHORT_JUMP: u64 = 20;
/// How long a round that confirms a fault keeps to the shortest jumps.
const FINEST_HOURS: Duration = Duration::from_hours(2);
/// A validator may note the block only after the leap that followed its weights, and then needs another.
const LONGEST_STANDSTILL: Duration = Duration::from_millis(700);
/// The same on a virtual clock, for one that asks nobody.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// In real time. A silence that has cost this much is skipped through, however slow the validator.
const COSTLY_SILENCE: Duration = Duration::from_secs(30);
/// Around an edge that a round is to cross, a jump is one block.
pub const NEAR_AN_EDGE: Duration = BLOCK.saturating_mul(3);
/// A round that drags on for this many passes with no rest gets its time at the cost of a pass now and then.
const PASSES_TO_DRAG: f64 = 40.0;
/// Before a stride. It is under the shortest pause of a validator that gets strides, and more than two blocks.
const REST_BEFORE_A_STRIDE: Duration = Duration::from_secs(25);
const LEAPS_TO_FORCE_A_JUMP: u32 = 4;
/// After so many with no weights, the calm play gets none until the validator's pause has been timed again.
const JUMPS_IN_VAIN: u64 = 4;
/// Some validators set weights only in the last blocks of an epoch.
const BEFORE_AN_EPOCH: u64 = 10;
/// Between two jumps, in a round that waits for passes. A jump makes the validator sync, which costs more than a pass.
const PASSES_APART: f64 = 4.0;
/// A round that is still not over after this many sets of weights waits for passes.
const FEW_SETS: usize = 3;

/// What a round waits for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Need {
    /// A request or a set of weights, which a jump may bring on.
    #[default]
    Progress,
    Passes,
    Time,
}

impl Need {
    fn of(round: &PlayedRound) -> Need {
        let has_a_baseline = round.play.conditions.baseline.is_some();
        let has_set_weights = |heard| round.submissions_after(heard).len() >= FEW_SETS;
        let is_under_way =
            has_a_baseline && round.time_was_up().and(round.all_heard()).is_some_and(has_set_weights);
        if has_a_baseline && lacks_only_time(round.play) {
            Need::Time
        } else if is_under_way || round.length().passes > PASSES_TO_DRAG {
            Need::Passes
        } else {
            Need::Progress
        }
    }
}

pub struct ChainPace {
    recorder: Recorder,
    pause: Option<Duration>,
    /// Since when that is being timed a second time.
    timed_again: Option<Duration>,
    is_fine: bool,
    /// The round waits for nothing but time. A fault that this hurries is still confirmed at the usual pace.
    drags_on: bool,
    need: Need,
    /// The rounds, passes and sets of weights by which that was last judged.
    judged_at: [usize; 3],
    /// The most that [`ChainPace::passes_apart`] has been since the last jump.
    passes_allowed: f64,
    /// At the last leap or jump.
    last_leap: Progress,
    leaps: u64,
    pub longest_jump: Duration,
    /// How often there was no moment for a jump.
    misses: u32,
    last_request: (Option<Duration>, Instant),
    /// Since when it has asked with no real rest, and its longest gap in that time.
    busy: (Duration, Duration),
    /// A round in which it has stopped taking its usual pause, as one that retries a failed pass does, and its new one.
    shorter_pause: Option<(usize, Duration)>,
    /// Strides count from here, so that the validator wakes at the point of its cycle at which it asks.
    first_request: Option<Duration>,
    /// When the round crosses the edge that it is to cross.
    pub edge: Option<Duration>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    at: Duration,
    passes: f64,
    submissions: usize,
}

fn progress(play: &Play) -> Progress {
    Progress {
        at: play.now,
        passes: play.passes(),
        submissions: play.seen.iter().map(|it| it.submissions.len()).sum(),
    }
}

/// Whether the validator has had far more passes than it needs to do whatever the round waits for.
fn is_overdue(round: &PlayedRound) -> bool {
    match round.time_was_up() {
        None => round.length().passes > PASSES_TO_DRAG,
        Some(moment) => {
            let moment = round.seen.failure.as_ref().map_or(moment, |failure| failure.last.max(moment));
            round.since(moment).covers(round.time_to_pay() + Span::passes(PASSES_TO_DRAG))
        }
    }
}

impl ChainPace {
    pub fn new(play: &Play, recorder: Recorder, is_fine: bool) -> ChainPace {
        let pause = play.conditions.baseline.as_ref().map(|calm| calm.pause).filter(|it| !it.is_zero());
        let (last_leap, leaps, longest_jump, misses, edge) = Default::default();
        ChainPace {
            recorder,
            pause,
            timed_again: None,
            is_fine,
            drags_on: false,
            need: Need::default(),
            judged_at: [0; 3],
            passes_allowed: 0.0,
            last_leap,
            leaps,
            longest_jump,
            misses,
            last_request: (None, Instant::now()),
            busy: Default::default(),
            shorter_pause: None,
            first_request: None,
            edge,
        }
    }

    /// How long the validator rests between passes.
    pub fn pause(&self) -> Duration {
        self.shorter_pause.map(|it| it.1).or(self.pause).unwrap_or_default()
    }

    fn note_a_request(&mut self, play: &Play) {
        let (usual, before) = (play.baseline.pause, self.last_request.0.unwrap_or_default());
        let at = play.last_request.unwrap_or_default();
        self.last_request = (play.last_request, Instant::now());
        self.first_request = self.first_request.or(play.last_request);
        self.busy = if at - before < usual / 4 {
            (self.busy.0, self.busy.1.max(at - before))
        } else {
            (at, Duration::ZERO)
        };
        if usual >= UNHURRIED && at - self.busy.0 > usual {
            self.shorter_pause = Some((play.seen.len(), self.busy.1));
        }
    }

    fn time_the_pause(&mut self, play: &Play) {
        let is_calm = play.conditions.baseline.is_none() && play.conditions.stride.is_zero();
        let is_in_vain =
            self.leaps > JUMPS_IN_VAIN && matches!(&play.seen[..], [it] if it.submissions.is_empty());
        if is_calm && is_in_vain && clock::is_virtual() && self.timed_again.is_none() {
            (self.pause, self.timed_again) = (None, Some(play.now));
        }
        let timed =
            || self.timed_again.map_or_else(|| survey::pause(play), |it| survey::pause_since(play, it));
        self.pause = self.pause.or_else(timed);
    }

    /// Leaps if it is time to, and says when to call it again at the latest.
    pub fn keep(&mut self, play: &Play, metagraph: &MockMetagraph) -> Duration {
        self.time_the_pause(play);
        self.shorter_pause.take_if(|(round, _)| *round != play.seen.len());
        if play.last_request != self.last_request.0 {
            self.note_a_request(play);
        }
        let (now, last) = (progress(play), self.last_leap);
        let stand = [play.seen.len(), now.passes as usize, now.submissions];
        if let Some(round) = play.latest().filter(|_| std::mem::replace(&mut self.judged_at, stand) != stand)
        {
            self.need = Need::of(&round);
        }
        let is_hurried = self.need == Need::Time && !self.is_fine && self.pause() >= UNHURRIED;
        self.drags_on = is_hurried
            || play.conditions.baseline.as_ref().and(play.latest()).is_some_and(|it| is_overdue(&it));
        self.passes_allowed = self.passes_allowed.max(self.passes_apart(play));
        if !clock::is_virtual() {
            if now.submissions > last.submissions || play.now >= last.at + LONGEST_STANDSTILL {
                self.leap(now, metagraph);
            }
            return self.last_leap.at + LONGEST_STANDSTILL;
        } else if !self.is_restless(play) {
            self.last_leap = now;
        } else if now.passes >= last.passes + self.passes_allowed + 1.0 && !self.takes_strides(play) {
            self.misses += 1;
            self.make_do(play, metagraph);
        }
        play.now + LONGEST_SILENCE
    }

    /// The passes from one jump to the next.
    fn passes_apart(&self, play: &Play) -> f64 {
        let takes_long_jumps = !play.conditions.has_a_watchdog
            && !self.is_fine
            && self.edge.is_none()
            && play.conditions.stride.is_zero()
            && self.pause() < UNHURRIED;
        if takes_long_jumps && self.need == Need::Passes { PASSES_APART } else { 1.0 }
    }

    /// One that rests long counts too once its round waits for nothing but time.
    fn is_restless(&self, play: &Play) -> bool {
        (self.pause.is_some() && self.pause() < SLOW) || self.drags_on || self.takes_strides(play)
    }

    fn takes_strides(&self, play: &Play) -> bool {
        let is_calm = play.latest().is_some_and(|round| !round.is_in_an_outage()) && !self.drags_on;
        !play.conditions.stride.is_zero() && self.first_request.is_some() && is_calm
    }

    /// If a jump is due: how long no reply must have been owed before it.
    pub fn quiet_for_a_jump(&self, play: &Play) -> Option<Duration> {
        // While a program starts, it may wait with a time limit for a helper of its own.
        let since = self.last_leap.at.max(play.started);
        let has_started =
            play.last_request > Some(play.started) || play.now >= play.started + LONGEST_SILENCE;
        let is_costly = has_started && self.last_request.1.elapsed() > COSTLY_SILENCE;
        let has_asked = play.last_request > Some(since)
            && play.passes() + 1.0 > self.last_leap.passes + self.passes_apart(play) - 0.01;
        let is_due = has_asked || play.now >= since + LONGEST_SILENCE;
        let rest = match self.takes_strides(play) {
            true => self.shorter_pause.map_or(REST_BEFORE_A_STRIDE, |it| REST_BEFORE_A_STRIDE.min(it.1 / 2)),
            false => self.pause().min(SLOW) / 2u32.saturating_pow(self.misses + 1),
        };
        (clock::is_virtual() && (is_costly || (self.is_restless(play) && is_due))).then_some(rest)
    }

    pub fn jump(&mut self, play: &Play, metagraph: &MockMetagraph) {
        let time = match self.first_request.filter(|_| self.takes_strides(play)) {
            Some(first) => {
                let stride = play.conditions.stride;
                stride - Duration::from_nanos(((play.now - first).as_nanos() % stride.as_nanos()) as u64)
            }
            None => self.length_of_a_jump(play, metagraph, self.is_fine),
        };
        self.jump_by(time, play);
    }

    fn jump_by(&mut self, time: Duration, play: &Play) {
        clock::of_programs().iter().for_each(|clock| clock.jump(time));
        self.recorder.record(Event::Jumped);
        (self.longest_jump, self.passes_allowed) = (self.longest_jump.max(time), 0.0);
        self.last_leap = Progress { at: play.now + time, ..progress(play) };
    }

    fn length_of_a_jump(&mut self, play: &Play, metagraph: &MockMetagraph, is_fine: bool) -> Duration {
        let is_unhurried = (self.pause() >= UNHURRIED && !self.drags_on) || play.conditions.has_a_watchdog;
        // An outage is to last for many passes.
        let is_short = is_fine || is_unhurried || play.latest().is_some_and(|round| round.is_in_an_outage());
        let block = metagraph.server.with(|chain| chain.block());
        let is_silent =
            play.last_request <= Some(self.last_leap.at) && self.last_request.1.elapsed() > COSTLY_SILENCE;
        self.leaps += 1;
        // The baseline has shown that it copes with longer jumps still.
        let drags = !is_unhurried && play.latest().is_some_and(|it| it.length().time > FINEST_HOURS);
        let least = match (drags, self.need) {
            (false, _) => SHORT_JUMP / 2,
            // Under an hour, so that it lives through every hour of the day, each time at another minute.
            (true, Need::Time) => 13 * SHORT_JUMP,
            (true, _) => 5 * SHORT_JUMP,
        };
        let blocks = match is_short && !is_silent {
            true => (block + least).next_multiple_of(SHORT_JUMP) - block,
            false => metagraph.server.with(|chain| self.blocks_ahead(chain)),
        };
        let stated = play
            .latest()
            .filter(|it| it.length().passes < it.spec.repeat.into())
            .and_then(|it| it.spec.blocks_per_pass);
        // These land on no round number, as real passes seldom do.
        let is_odd = |blocks: &u64| [2, 5].iter().all(|divisor| !(block + blocks).is_multiple_of(*divisor));
        let blocks = stated.and_then(|least| (least.into()..).find(is_odd)).unwrap_or(blocks);
        let to_the_edge = self.edge.map(|edge| edge.saturating_sub(play.now + NEAR_AN_EDGE).max(BLOCK));
        (BLOCK * blocks as u32).min(to_the_edge.unwrap_or(Duration::MAX))
    }

    /// For a validator that always has a request on its way, which a whole jump would time out.
    fn make_do(&mut self, play: &Play, metagraph: &MockMetagraph) {
        let Some(round) = play.latest() else { return };
        if self.edge.is_some() || (self.drags_on && self.misses.is_multiple_of(LEAPS_TO_FORCE_A_JUMP)) {
            let time = self.length_of_a_jump(play, metagraph, false);
            return self.jump_by(time, play);
        }
        self.leap(progress(play), metagraph);
        // Neurons remember the block for some seconds.
        let deadline = round.seen.requests.values().filter_map(|it| it.last()).map(|it| it.deadline).min();
        clock::of_programs()
            .iter()
            .for_each(|clock| clock.jump((deadline.unwrap_or_default() / 4).min(BLOCK)));
    }

    fn leap(&mut self, progress: Progress, metagraph: &MockMetagraph) {
        (self.last_leap, self.leaps, self.passes_allowed) = (progress, self.leaps + 1, 0.0);
        metagraph.server.with(|chain| chain.advance(self.blocks_ahead(chain)));
    }

    /// They land on a round number, just before the end of an epoch, and all over one.
    fn blocks_ahead(&self, chain: &Chain) -> u64 {
        match self.leaps % 4 {
            0 => (chain.block() + SHORTEST_LEAP).next_multiple_of(ROUND_NUMBER) - chain.block(),
            2 if u64::from(chain.hyperparameters.tempo) < ROUND_NUMBER => {
                let (left, epoch) = (chain.blocks_until_epoch(), u64::from(chain.hyperparameters.tempo));
                let further = (SHORTEST_LEAP + BEFORE_AN_EPOCH).saturating_sub(left).next_multiple_of(epoch);
                left + further - BEFORE_AN_EPOCH
            }
            _ => SHORTEST_LEAP + self.leaps * 53 % 360,
        }
    }
}
