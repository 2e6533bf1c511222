//! The one clock of the mocks. Nothing else in a play reads the time or waits for it.
//!
//! It is the real one, unless the calling thread serves programs that run on a virtual one.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use crate::process::clock::{Guard, VirtualClock};

thread_local! {
    static VIRTUAL: RefCell<Option<VirtualClock>> = const { RefCell::new(None) };
}

/// Does `work`, which runs an event loop on this thread, by that clock.
pub fn run_on<T>(clock: Option<&VirtualClock>, work: impl FnOnce() -> T) -> T {
    let Some(clock) = clock else { return work() };
    VIRTUAL.set(Some(clock.clone()));
    scopeguard::defer!(VIRTUAL.set(None));
    clock.keep(work)
}

pub fn of_programs() -> Option<VirtualClock> {
    VIRTUAL.with_borrow(Clone::clone)
}

pub fn is_virtual() -> bool {
    VIRTUAL.with_borrow(Option::is_some)
}

/// Since some moment that stays the same.
pub fn now() -> Duration {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    of_programs().map_or_else(|| ORIGIN.elapsed(), |clock| clock.read())
}

pub fn unix_nanos() -> i128 {
    let real = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    of_programs().map_or_else(real, |clock| clock.read()).as_nanos() as i128
}

pub async fn sleep(time: Duration) {
    match of_programs() {
        Some(clock) => clock.sleep(time).await,
        None => tokio::time::sleep(time).await,
    }
}

/// As [`sleep`], for a wait in which programs need not be woken.
pub async fn skip(time: Duration) {
    const TO_CATCH_UP: Duration = Duration::from_secs(1);
    match of_programs().filter(|_| time > TO_CATCH_UP) {
        Some(clock) => {
            clock.jump(time - TO_CATCH_UP);
            clock.sleep(TO_CATCH_UP).await;
        }
        None => sleep(time).await,
    }
}

/// `None` if the time runs out first.
pub async fn timeout<T>(time: Duration, future: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        value = future => Some(value),
        () = sleep(time) => None,
    }
}

/// While this lives, a reply is on its way, and so the clock does not jump.
pub fn owe() -> Option<Guard> {
    of_programs().map(|clock| clock.owe())
}
