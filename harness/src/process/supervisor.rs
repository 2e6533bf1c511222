//! The process between synaptest and a program, which leaves nothing of the program behind.
//!
//! Each byte on its standard input is a signal to pass on. That input ends when synaptest does, however it
//! ends, and then the supervisor kills every descendant, those that made themselves daemons included.
//! The program's output goes to its standard error. On its standard output it says which cap the program reached.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::isolation::FRESH;
use super::limits::{ResourceLimits, Watch, backstop};
use super::system;
use super::usage::descendants;

/// As a shell does, we report a death by signal as this plus the signal's number.
pub const SIGNALLED: i32 = 128;
/// In this time a program can fill about a hundred megabytes for each core.
const LOOKS_APART: Duration = Duration::from_millis(100);

#[derive(Clone, Serialize, Deserialize)]
pub struct Orders {
    /// For the shell.
    pub command: String,
    pub limits: ResourceLimits,
    pub is_isolated: bool,
    pub earlier_starts: u32,
}

/// Runs the command in `folder`. Gives its exit status, and the cap that it reached.
pub fn supervise(orders: &Orders, folder: &Path, writable: &[PathBuf]) -> io::Result<(u8, Option<String>)> {
    static IS_STOPPING: AtomicBool = AtomicBool::new(false);
    static REACHED: OnceLock<String> = OnceLock::new();
    system::adopt_orphans()?;
    if orders.is_isolated {
        system::confine(backstop(orders.limits.processes))?;
        skip_ids(orders.earlier_starts);
    } else {
        // In a session of its own, it outlives whatever is done to ours, and can clean up.
        nix::unistd::setsid()?;
    }
    // If memory runs out all the same, the kernel is to kill the program and nothing of the user's.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let watch = Arc::new(Watch::start(orders.limits, orders.is_isolated.then_some(FRESH.as_ref()), writable));
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &orders.command]).current_dir(folder).stdin(Stdio::null()).stdout(io::stderr());
    let shell = Pid::from_raw(shell.process_group(0).spawn()?.id() as i32);
    std::thread::spawn(move || {
        for number in io::stdin().lock().bytes().map_while(Result::ok) {
            IS_STOPPING.store(true, Ordering::SeqCst);
            signal_all(shell, Signal::try_from(i32::from(number)).unwrap_or(Signal::SIGKILL));
        }
        IS_STOPPING.store(false, Ordering::SeqCst);
        signal_all(shell, Signal::SIGKILL);
    });
    let watching = Arc::clone(&watch);
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(LOOKS_APART);
            if let Some(cap) = watching.reached() {
                REACHED.get_or_init(|| cap);
                signal_all(shell, Signal::SIGKILL);
            }
        }
    });
    let mut shell_status = None;
    while let Ok(ended) = wait() {
        match ended {
            WaitStatus::Exited(pid, code) if pid == shell => shell_status = Some(code),
            WaitStatus::Signaled(pid, signal, _) if pid == shell => {
                shell_status = Some(SIGNALLED + signal as i32)
            }
            _ => {}
        }
        // A shell dies of a signal at once, while its program may still be saving its state.
        if shell_status.is_some() && !IS_STOPPING.load(Ordering::SeqCst) {
            signal_all(shell, Signal::SIGKILL);
        }
    }
    let was_killed = shell_status == Some(SIGNALLED + Signal::SIGKILL as i32);
    // It may have died of a full disk between two looks.
    let reached = REACHED.get().cloned().or_else(|| watch.reached());
    let reached = reached.or_else(|| watch.killed_for_memory().filter(|_| was_killed));
    Ok((shell_status.unwrap_or(1) as u8, reached))
}

/// A fresh PID namespace counts from 1, so a program would find its own id in the lock file of its last start.
/// Threads use ids up, which works even in a container, where `ns_last_pid` is read-only.
fn skip_ids(earlier_starts: u32) {
    const IDS_APART: u32 = 100;
    const DIFFERENT_STARTS: u32 = 8;
    for _ in 0..earlier_starts % DIFFERENT_STARTS * IDS_APART {
        // If none can be made, the ids are only less different.
        let _ = std::thread::Builder::new().spawn(|| ()).map(|thread| thread.join());
    }
}

fn signal_all(group: Pid, signal: Signal) {
    // Each of these fails only if there is nothing left to signal.
    let _ = killpg(group, signal);
    if signal != Signal::SIGKILL {
        return;
    }
    if std::process::id() == 1 {
        // We are the first process of a PID namespace, where -1 means all the others in it.
        let _ = kill(Pid::from_raw(-1), signal);
    } else {
        for pid in descendants(std::process::id()) {
            let _ = kill(Pid::from_raw(pid as i32), signal);
        }
    }
}
