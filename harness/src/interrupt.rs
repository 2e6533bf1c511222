//! Ctrl-C and SIGTERM. They only raise a flag: every wait looks at it, so a run winds down, ends its
//! children and writes what it has.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch_signals() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&RAISED)).expect("these signals can be caught");
    }
}

pub fn interrupted() -> bool {
    RAISED.load(Ordering::Relaxed)
}
