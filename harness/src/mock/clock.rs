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

/// For what nothing announces, such as a port that opens. It looks often at first and later less often, until `end`
/// comes, or `limit` passes in real time, or `factor` times as much by the clock.
pub async fn poll<T>(
    limit: Duration,
    factor: u32,
    end: impl Future<Output = ()>,
    look: impl Fn() -> Option<T>,
) -> Option<T> {
    const FIRST_PAUSE: Duration = Duration::from_millis(50);
    let (began, give_up, mut end) = (now(), tokio::time::Instant::now() + limit, std::pin::pin!(end));
    loop {
        let (seen, waited) = (look(), now() - began);
        if seen.is_some() || tokio::time::Instant::now() >= give_up || waited >= factor * limit {
            return seen;
        }
        tokio::select! {
            () = &mut end => return None,
            () = sleep(FIRST_PAUSE.max(waited / 20)) => {}
            () = tokio::time::sleep_until(give_up) => {}
        }
    }
}

/// While this lives, a reply is on its way, and so the clock does not jump.
pub fn owe() -> Option<Guard> {
    of_programs().map(|clock| clock.owe())
}
