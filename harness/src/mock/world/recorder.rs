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
    /// The one play that it records, counted from 0. Without one, it records whichever is the present play.
    play: Option<usize>,
    present: Arc<Mutex<Present>>,
    grown: Arc<Notify>,
}

struct Present {
    play: usize,
    began: Duration,
    trace: Trace,
}

impl Recorder {
    pub(super) fn new(trace: Trace) -> Recorder {
        let present = Mutex::new(Present { play: 0, began: clock::now(), trace });
        Recorder { play: Some(0), present: present.into(), grown: Arc::default() }
    }

    /// For the next play of the same process. This handle records nothing from now on.
    pub(super) fn next(&self, trace: Trace) -> Recorder {
        let mut present = lock(&self.present);
        *present = Present { play: present.play + 1, began: clock::now(), trace };
        Recorder { play: Some(present.play), ..self.clone() }
    }

    /// A handle for what outlasts a play: the chain, and the program's log.
    pub fn lasting(&self) -> Recorder {
        Recorder { play: None, ..self.clone() }
    }

    pub(super) fn play(&self) -> usize {
        self.play.unwrap_or_else(|| lock(&self.present).play)
    }

    pub(super) fn is_over(&self) -> bool {
        self.play() != self.lasting().play()
    }

    pub fn elapsed(&self) -> Duration {
        clock::now() - lock(&self.present).began
    }

    pub fn record(&self, event: Event) {
        if !self.is_over() {
            let at = self.elapsed();
            lock(&self.present).trace.events.push(Timed { at, event });
            self.grown.notify_one();
        }
    }

    /// Looks at the trace so far.
    pub fn read<T>(&self, look: impl FnOnce(&Trace) -> T) -> T {
        look(&lock(&self.present).trace)
    }

    /// Returns once an event has been recorded since it last returned.
    pub async fn grown(&self) {
        self.grown.notified().await;
    }

    pub(super) fn take(&self) -> Trace {
        std::mem::take(&mut lock(&self.present).trace)
    }
}
