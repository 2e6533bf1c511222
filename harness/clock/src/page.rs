//! The memory that synaptest shares with the processes of one program. Times are in nanoseconds, and zero is none.

use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicI64, AtomicU8, AtomicU64};

pub const SECOND: i64 = 1_000_000_000;
/// Each reading moves the clock by this much, so that nonces differ and no duration is zero.
pub const TICK: i64 = 1000;
/// The signal that ends a wait. Programs take real-time signals from the other end of their range.
pub const WAKE: i32 = 63;
/// Where a program finds this memory.
pub const PATH: &core::ffi::CStr = c"/.sandbox/clock/page";
/// Where it finds the certificates that it is to trust.
pub const TRUSTED: &core::ffi::CStr = c"/.sandbox/clock/trusted.pem";

/// The stages of [`Writes::tear`].
pub const ARMED: u64 = 1;
pub const TEARING: u64 = 2;
pub const TORN: u64 = 3;

const SLOTS: usize = 1 << 18;
const MARKS: usize = 1 << 18;

/// Most of it is never touched, and so takes no room.
#[repr(C)]
pub struct Page {
    /// On the monotonic clock.
    pub now: AtomicI64,
    /// What the wall clock is ahead of that.
    pub epoch: AtomicI64,
    /// A thread that polls is woken about this often.
    pub grain: AtomicI64,
    pub seed: AtomicU64,
    pub draws: AtomicU64,
    /// Not zero once a file has been opened for writing since the last mark.
    pub has_written: AtomicU64,
    /// Where the last step of the clock ended.
    pub stepped_to: AtomicI64,
    pub marks_made: AtomicU64,
    pub writes: Writes,
    pub marks: [Mark; MARKS],
    slots: [Slot; SLOTS],
}

/// The kernel dates files by the real clock. A file dated before `real`, and after the mark before, was written at `now`.
#[repr(C)]
pub struct Mark {
    pub real: AtomicI64,
    pub now: AtomicI64,
}

/// The regular files that were opened to be written from their start: new ones, and ones that were emptied.
#[repr(C)]
pub struct Writes {
    /// How often that happened.
    pub created: AtomicU64,
    /// Those that had content, by the hash of their path. The entries in use come first.
    pub overwritten: [FileEntry; 256],
    /// How far the order to leave a file half written has got.
    pub tear: AtomicU64,
    /// The file that the order is for, or none for any. Afterwards, the file that was torn.
    pub name: Name,
    /// The latest that were opened since the order and fit it, by device and inode.
    pub to_tear: [FileEntry; 64],
}

#[repr(C)]
pub struct FileEntry {
    pub key: AtomicU64,
    pub count: AtomicU64,
    pub name: Name,
}

/// The last part of a path, up to a zero byte.
#[repr(C)]
pub struct Name([AtomicU8; 256]);

impl Name {
    pub fn set(&self, name: impl Iterator<Item = u8>) {
        self.0.iter().zip(name.chain([0])).for_each(|(place, byte)| place.store(byte, SeqCst));
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.0.iter().map(|byte| byte.load(SeqCst)).take_while(|byte| *byte != 0)
    }
}

/// What one thread waits for.
#[repr(C)]
pub struct Slot {
    /// It may be woken from this moment on.
    pub due: AtomicI64,
    /// It has to be woken by this one.
    pub latest: AtomicI64,
    /// In a process's first thread: when the earliest of its timers goes off.
    pub alarm: AtomicI64,
    /// The `timespec` that the kernel is given. It is far off, until synaptest zeroes it.
    pub limit: [AtomicI64; 2],
    /// How many short waits in a row have run out, and when the first began.
    pub streak: AtomicI64,
    pub streak_began: AtomicI64,
}

impl Page {
    /// `thread` is its id inside the program's own PID namespace.
    pub fn slot(&self, thread: u32) -> &Slot {
        &self.slots[thread as usize % SLOTS]
    }
}
