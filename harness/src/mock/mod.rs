//! Miners and a validator on real sockets. What they say comes from `subnet`.

pub mod chain;
pub mod client;
pub mod clock;
pub mod delivery;
mod head;
pub mod miner;
pub mod outage;
pub mod server;
pub mod validator;
pub mod web;
pub mod world;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

use crate::interrupt;

/// Mocks mostly wait, so more threads would only cost memory.
const MAX_THREADS: usize = 4;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(2, usize::from).clamp(2, MAX_THREADS);
    let runtime = Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.expect("threads can be started");
    runtime.spawn(watch_own_delay());
    runtime
});

static HELD_UP_MILLISECONDS: AtomicU64 = AtomicU64::new(0);

async fn watch_own_delay() {
    const TICK: Duration = Duration::from_millis(100);
    loop {
        let due = Instant::now() + TICK;
        tokio::time::sleep_until(due.into()).await;
        HELD_UP_MILLISECONDS
            .fetch_add(due.elapsed().saturating_sub(TICK).as_millis() as u64, Ordering::Relaxed);
    }
}

/// How long the mocks have been too busy to answer at once, in all. No validator is to blame for that.
pub fn time_held_up() -> Duration {
    Duration::from_millis(HELD_UP_MILLISECONDS.load(Ordering::Relaxed))
}

/// Runs a future on the runtime that every mock shares. `None` after an interruption.
pub fn run<T>(future: impl Future<Output = T>) -> Option<T> {
    RUNTIME.block_on(async {
        tokio::select! {
            biased;
            () = interrupt::raised() => None,
            value = future => Some(value),
        }
    })
}

/// The runtime that is always on this machine's network. Its first use has to be from there too.
pub(crate) fn outside() -> &'static Runtime {
    &RUNTIME
}

/// The clock, nudged so that nonces are a few apart: a probe may use the next one too.
pub fn next_nonce() -> i128 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let now = clock::unix_nanos() as u64;
    if clock::is_virtual() {
        // Its readings are far enough apart, and another copy's clock may be days ahead.
        return now.into();
    }
    let next = |last: u64| now.max(last + 4);
    let (Ok(last) | Err(last)) =
        LAST.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |last| Some(next(last)));
    next(last).into()
}

/// A uuid that no other request has had, so that an axon sees a new sender and wants no order of nonces.
pub fn fresh_uuid() -> String {
    let digits = format!("{:08x}{:024x}", std::process::id(), next_nonce());
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}
