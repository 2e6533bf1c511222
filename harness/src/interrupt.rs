//! Ctrl-C and SIGTERM. They only raise a flag: every wait ends on it, so a run winds down, ends its children and
//! writes what it has.

use std::process::Command;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tokio::sync::Notify;

static IS_RAISED: AtomicBool = AtomicBool::new(false);
static RAISED: Notify = Notify::const_new();

/// A signal that we were started to ignore, as by `nohup`, stays ignored. It starts a thread.
pub fn catch_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let caught = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = Signals::new(caught).expect("these signals can be caught");
        std::thread::spawn(move || {
            for _ in signals.forever() {
                IS_RAISED.store(true, Ordering::SeqCst);
                RAISED.notify_waiters();
            }
        });
    });
}

/// Asking the system takes unsafe code. A child inherits what we ignore, and so outlives that signal.
fn is_ignored(signal: i32) -> bool {
    let child = Command::new("/bin/sh").env_clear().args(["-c", &format!("kill -{signal} $$")]).output();
    child.is_ok_and(|child| child.status.success())
}

pub fn interrupted() -> bool {
    IS_RAISED.load(Ordering::SeqCst)
}

/// Returns once we have been interrupted.
pub async fn raised() {
    let notified = RAISED.notified();
    if !interrupted() {
        notified.await;
    }
}
