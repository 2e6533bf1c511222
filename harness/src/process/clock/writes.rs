//! What the preloaded library has seen a program write, and the order to kill it with a file half written.
//!
//! The program can write anything into its page, so nothing here trusts it.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::SeqCst;

use synaptest_clock::{ARMED, Name, TORN, Writes};

/// What happens only once is a part of starting up, and will not happen again.
const OFTEN: u64 = 2;

/// Each start of a program begins with nothing seen, and with no order.
pub fn reset(writes: &Writes) {
    let entries = writes.overwritten.iter().chain(&writes.to_tear);
    let numbers = entries.flat_map(|entry| [&entry.key, &entry.count]).chain([&writes.created, &writes.tear]);
    numbers.filter(|number| number.load(SeqCst) != 0).for_each(|number| number.store(0, SeqCst));
}

/// Safe to print.
fn text(name: &Name) -> String {
    String::from_utf8_lossy(&name.bytes().collect::<Vec<u8>>()).replace(char::is_control, "\u{fffd}")
}

pub fn overwritten(writes: &Writes) -> Vec<String> {
    let entries =
        writes.overwritten.iter().map(|entry| (Reverse(entry.count.load(SeqCst)), text(&entry.name)));
    // A name that we had to change could not be given back in an order.
    let mut entries: Vec<_> = entries
        .filter(|(count, name)| count.0 >= OFTEN && !name.is_empty() && !name.contains('\u{fffd}'))
        .collect();
    entries.sort();
    let mut names = Vec::new();
    for (_, name) in entries {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

pub fn creates_files(writes: &Writes) -> bool {
    writes.created.load(SeqCst) >= OFTEN
}

pub fn tear(writes: &Writes, name: Option<&str>) {
    writes.tear.store(0, SeqCst);
    writes.to_tear.iter().for_each(|entry| entry.key.store(0, SeqCst));
    writes.name.set(name.unwrap_or_default().bytes());
    writes.tear.store(ARMED, SeqCst);
}

pub fn torn(writes: &Writes) -> Option<String> {
    (writes.tear.load(SeqCst) == TORN).then(|| text(&writes.name))
}
