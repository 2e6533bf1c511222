//! The trace while it is being written.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;

use super::lock;
use crate::mock::clock;
use crate::subnet::trace::{Event, Timed, Trace};

/// A clone is another handle to the same trace.
#[derive(Clone)]
pub struct Recorder {
    began: Duration,
    trace: Arc<Mutex<Trace>>,
    grown: Arc<Notify>,
}

impl Recorder {
    pub(super) fn new(trace: Trace) -> Recorder {
        Recorder { began: clock::now(), trace: Arc::new(trace.into()), grown: Arc::default() }
    }

    pub fn elapsed(&self) -> Duration {
        clock::now() - self.began
    }

    pub fn record(&self, event: Event) {
        lock(&self.trace).events.push(Timed { at: self.elapsed(), event });
        self.grown.notify_one();
    }

    /// Looks at the trace so far.
    pub fn read<T>(&self, look: impl FnOnce(&Trace) -> T) -> T {
        look(&lock(&self.trace))
    }

    /// Returns once an event has been recorded since it last returned.
    pub async fn grown(&self) {
        self.grown.notified().await;
    }

    pub(super) fn take(&self) -> Trace {
        std::mem::take(&mut lock(&self.trace))
    }
}
