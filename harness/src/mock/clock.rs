//! The one clock of the mocks. Nothing else in a play reads the time or waits for it.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

/// Since some moment that stays the same.
pub fn now() -> Duration {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed()
}

pub fn unix_nanos() -> i128 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_nanos() as i128)
}

pub async fn sleep(time: Duration) {
    tokio::time::sleep(time).await;
}

/// `None` if the time runs out first.
pub async fn timeout<T>(time: Duration, future: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        value = future => Some(value),
        () = sleep(time) => None,
    }
}
