//! How long a run keeps trying a target that dies or hangs. Each loss costs one case and some time; when
//! the time adds up, the verdict is long since a failure and the rest of that operation is skipped.

use std::collections::HashMap;
use std::time::Duration;

use crate::judge::Reply;

/// Losses in a row, from the very first request, after which nothing else is expected. Cases come in a
/// mixed order, so that this does not happen to a target that fails on one kind of input.
const HOPELESS: u32 = 16;
/// What the losses of one operation may cost.
const LOST_TIME_LIMIT: Duration = Duration::from_secs(45);
const SHORTEST_WAIT: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Record {
    answered: bool,
    losses: u32,
    hangs: u32,
    lost_time: Duration,
}

impl Record {
    fn is_hopeless(&self) -> bool {
        !self.answered && self.losses + self.hangs >= HOPELESS
    }
}

pub struct Patience {
    timeout: Duration,
    overall: Record,
    by_op: HashMap<String, Record>,
}

impl Patience {
    pub fn new(timeout: Duration) -> Patience {
        Patience { timeout, overall: Record::default(), by_op: HashMap::new() }
    }

    pub fn has_given_up(&self, op: &str) -> bool {
        self.overall.is_hopeless()
            || self
                .by_op
                .get(op)
                .is_some_and(|record| record.is_hopeless() || record.lost_time > LOST_TIME_LIMIT)
    }

    /// Once an operation has hung a few times, waiting the full time again would say nothing new.
    pub fn wait_for(&self, op: &str) -> Duration {
        let has_hung =
            self.by_op.get(op).is_some_and(|record| self.timeout * record.hangs >= Duration::from_secs(5));
        if has_hung || (self.overall.hangs > 0 && !self.overall.answered) {
            (self.timeout / 10).max(SHORTEST_WAIT).min(self.timeout)
        } else {
            self.timeout
        }
    }

    /// `lost_time` is given if the reply cost the process.
    pub fn note(&mut self, op: &str, reply: &Reply, lost_time: Option<Duration>) {
        for record in [&mut self.overall, self.by_op.entry(op.into()).or_default()] {
            record.answered |= lost_time.is_none();
            record.losses += u32::from(lost_time.is_some());
            record.hangs += u32::from(matches!(reply, Reply::Hang(_)));
            record.lost_time += lost_time.unwrap_or_default();
        }
    }
}
