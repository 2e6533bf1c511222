//! Decides which of a client's calls to the mock chain fail, and records what it calls.

use std::collections::HashMap;
use std::time::Duration;

use super::clock;
use crate::subnet::chain::CallKind;
use crate::subnet::scenario::{ChainCall, ChainFault, FailureMode};
use crate::subnet::trace::Event;

/// A call may never again follow the one that it followed. After this many extrinsics it fails wherever it comes.
const EXTRINSICS_TO_WAIT_FOR_ITS_PLACE: u16 = 2;
/// What a client keeps in its caches makes some places rare.
const TIMES_IN_A_FURTHER_PLACE: usize = 4;
/// Connections are turned away until both of these have been reached, which is more than a client that gives up tries.
const LEAST_TURNED_AWAY: (u16, Duration) = (30, Duration::from_mins(10));
/// Or until either of these has, for a client that never rests and for one that backs off.
const MOST_TURNED_AWAY: (u16, Duration) = (300, LONGEST_OUTAGE);
pub const LONGEST_OUTAGE: Duration = Duration::from_hours(2);
/// More than a client tries before it gives up. A stock one keeps the connection, so this cannot last for ever.
pub const UNHEARD_WHEN_MUTE: u16 = 8;
const MAX_CALLS: usize = 1024;

#[derive(Default)]
pub struct Outages {
    armed: Option<ChainFault>,
    /// Since it was armed.
    extrinsics: u16,
    /// How many connections have been turned away, and since when.
    turning_away: Option<(u16, Duration)>,
    previous: String,
    /// How often each call has been made, while they are being counted.
    counts: Option<HashMap<ChainCall, usize>>,
    record: Option<Box<dyn Fn(Event) + Send>>,
}

impl Outages {
    pub fn record_with(&mut self, record: impl Fn(Event) + Send + 'static) {
        self.record = Some(Box::new(record));
    }

    /// From now on, each call is recorded once it has been repeated.
    pub fn count_calls(&mut self) {
        self.counts.get_or_insert_default();
    }

    /// Ends whatever was failing, but for a connection that has gone mute.
    pub fn arm(&mut self, fault: Option<ChainFault>) {
        let is_at_once =
            fault.as_ref().is_some_and(|it| it.fault == FailureMode::TurnAway && it.call.is_none());
        self.turning_away = is_at_once.then(|| (0, clock::now()));
        (self.armed, self.extrinsics) = (fault.filter(|_| !is_at_once), 0);
    }

    /// Whether this try to connect, or to use a connection, fails.
    pub fn turns_away(&mut self) -> bool {
        self.turning_away.take_if(|&mut (tries, since)| {
            let (time, least, most) = (clock::now() - since, LEAST_TURNED_AWAY, MOST_TURNED_AWAY);
            (tries >= least.0 && time >= least.1) || tries >= most.0 || time >= most.1
        });
        let Some((tries, _)) = &mut self.turning_away else { return false };
        *tries += 1;
        self.tell(Event::ChainFailed { how: FailureMode::TurnAway, call: None });
        true
    }

    /// How a call fails, if it does. Naming a call costs as much as answering it, so that is done only when needed.
    pub fn meet(&mut self, call: impl FnOnce() -> Option<(String, CallKind)>) -> Option<FailureMode> {
        if self.turns_away() {
            return Some(FailureMode::Drop);
        } else if self.armed.is_none() && self.counts.is_none() {
            self.previous.clear();
            return None;
        }
        let (name, kind) = call()?;
        let call = ChainCall { after: std::mem::replace(&mut self.previous, name.clone()), name, kind };
        if let Some(counts) = self.counts.as_mut().filter(|counts| counts.len() < MAX_CALLS) {
            let count = *counts.entry(call.clone()).and_modify(|count| *count += 1).or_insert(1);
            let is_known =
                counts.iter().any(|(other, count)| other.name == call.name && *other != call && *count >= 2);
            if count == if is_known { TIMES_IN_A_FURTHER_PLACE } else { 2 } {
                self.tell(Event::Called(call.clone()));
            }
        }
        self.extrinsics = self.extrinsics.saturating_add((kind == CallKind::Extrinsic).into());
        let armed = self.armed.as_mut().filter(|armed| armed.is_for(&call))?;
        if armed.after.as_ref().is_some_and(|it| *it != call.after)
            && self.extrinsics < EXTRINSICS_TO_WAIT_FOR_ITS_PLACE
        {
            return None;
        }
        let how = armed.fault;
        (armed.times, armed.after, self.extrinsics) = (armed.times.saturating_sub(1), None, 0);
        self.armed.take_if(|armed| armed.times == 0);
        self.turning_away = (how == FailureMode::TurnAway).then(|| (0, clock::now()));
        self.tell(Event::ChainFailed { how, call: Some(call.name) });
        Some(how)
    }

    pub fn tell(&self, event: Event) {
        self.record.iter().for_each(|record| record(event.clone()));
    }
}
