//! Ctrl-C and SIGTERM. They only raise a flag: every wait looks at it, so a run winds down, ends its
//! children and writes what it has.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A signal that we were started to ignore, as by `nohup`, stays ignored.
pub fn catch_signals() {
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)) {
        signal_hook::flag::register(signal, Arc::clone(&RAISED)).expect("these signals can be caught");
    }
}

/// Asking the system takes unsafe code. A child inherits what we ignore, and so outlives that signal.
fn is_ignored(signal: i32) -> bool {
    let child = Command::new("/bin/sh").env_clear().args(["-c", &format!("kill -{signal} $$")]).output();
    child.is_ok_and(|child| child.status.success())
}

pub fn interrupted() -> bool {
    RAISED.load(Ordering::Relaxed)
}
