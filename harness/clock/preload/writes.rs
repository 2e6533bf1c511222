//! Notes which files a program writes anew, and on synaptest's order kills it with one of them half written.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::Ordering::SeqCst;

use crate::page;
use crate::page::{ARMED, FileEntry, TEARING, TORN};
use crate::system::{Status, contains, number, raw};

pub const WRITE_ONLY: c_int = 0o1;
pub const CREATE: c_int = 0o100;
pub const TRUNCATE: c_int = 0o1000;
const APPEND: c_int = 0o2000;
const ACCESS: c_int = 0o3;
const NOT_STATE: [&[u8]; 4] = [b"/dev/", b"/proc/", b"/sys/", b"/.sandbox/clock/"];

type Pointer = *mut c_void;

/// FNV-1a, and never zero.
fn hash(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |sum: u64, byte| (sum ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
        | 1
}

fn identity(status: &Status) -> u64 {
    status.device.rotate_left(32) ^ status.inode
}

unsafe fn regular_file(file: c_int) -> Option<Status> {
    let mut status = Status::default();
    raw(number::FSTAT, [file as isize, &raw mut status as isize, 0, 0, 0, 0]);
    status.is_regular().then_some(status)
}

/// Takes note of what `open` does, which opens `path` and gives a descriptor along with its own result.
pub unsafe fn opening<T>(
    folder: c_int,
    path: *const c_char,
    flags: c_int,
    open: impl FnOnce() -> (c_int, T),
) -> T {
    if flags & ACCESS == 0 || flags & APPEND != 0 || flags & (CREATE | TRUNCATE) == 0 {
        return open().1;
    }
    let mut before = Status::default();
    let existed =
        raw(number::FSTATAT, [folder as isize, path as isize, &raw mut before as isize, 0, 0, 0]) == 0;
    let (file, result) = open();
    if let Some(status) = regular_file(file).filter(|_| !existed || flags & TRUNCATE != 0) {
        note(CStr::from_ptr(path).to_bytes(), &status, before.size > 0);
    }
    result
}

unsafe fn note(path: &[u8], status: &Status, had_content: bool) {
    let (writes, name) = (&page().writes, path.rsplit(|byte| *byte == b'/').next().unwrap_or(path));
    // Python writes `a.pyc` as `a.pyc.1234` first.
    if NOT_STATE.iter().any(|folder| path.starts_with(folder))
        || name.ends_with(b".pyc")
        || contains(name, b".pyc.")
    {
        return;
    }
    let place = writes.created.fetch_add(1, SeqCst) as usize;
    let key = hash(path);
    let is_its = |entry: &&FileEntry| {
        entry.key.load(SeqCst) == key || entry.key.compare_exchange(0, key, SeqCst, SeqCst).is_ok()
    };
    if had_content && let Some(entry) = writes.overwritten.iter().find(is_its) {
        entry.name.set(name.iter().copied());
        entry.count.fetch_add(1, SeqCst);
    }
    let wanted = || writes.name.bytes();
    if writes.tear.load(SeqCst) == ARMED && (wanted().next().is_none() || wanted().eq(name.iter().copied())) {
        let entry = &writes.to_tear[place % writes.to_tear.len()];
        entry.name.set(name.iter().copied());
        entry.key.store(identity(status), SeqCst);
    }
}

/// Cuts a file that is to be torn to half of what has just been written to it, and ends the process.
unsafe fn tear(file: c_int) {
    const SIGKILL: isize = 9;
    let writes = &page().writes;
    if writes.tear.load(SeqCst) == ARMED
        && !matches!(file, 1 | 2)
        && let Some(status) = regular_file(file).filter(|status| status.size > 0)
        && let Some(entry) = writes.to_tear.iter().find(|entry| entry.key.load(SeqCst) == identity(&status))
        && writes.tear.compare_exchange(ARMED, TEARING, SeqCst, SeqCst).is_ok()
    {
        raw(number::FTRUNCATE, [file as isize, status.size as isize / 2, 0, 0, 0, 0]);
        writes.name.set(entry.name.bytes());
        writes.tear.store(TORN, SeqCst);
        raw(number::KILL, [raw(number::GETPID, [0; 6]), SIGKILL, 0, 0, 0, 0]);
    }
}

/// Each names the parameter that is written to.
macro_rules! tearing {
    ($($name:ident($($parameter:ident: $kind:ty),*), $file:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $kind),*) -> isize {
            let written = next!($name: fn($($kind),*) -> isize)($($parameter),*);
            if written > 0 {
                tear($file);
            }
            written
        }
    )*};
}

tearing! {
    write(file: c_int, bytes: Pointer, size: usize), file;
    writev(file: c_int, parts: Pointer, count: c_int), file;
    pwrite(file: c_int, bytes: Pointer, size: usize, at: i64), file;
    pwrite64(file: c_int, bytes: Pointer, size: usize, at: i64), file;
    sendfile(file: c_int, from: c_int, at: Pointer, size: usize), file;
    sendfile64(file: c_int, from: c_int, at: Pointer, size: usize), file;
    copy_file_range(from: c_int, from_at: Pointer, file: c_int, at: Pointer, size: usize, flags: u32), file;
}

// glibc's streams call its own `write`, and not ours.

/// -1 for a stream with no file, or for none.
pub unsafe fn file_of(stream: Pointer) -> c_int {
    if stream.is_null() { -1 } else { next!(fileno: fn(Pointer) -> c_int)(stream) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fflush(stream: Pointer) -> c_int {
    let result = next!(fflush: fn(Pointer) -> c_int)(stream);
    if page().writes.tear.load(SeqCst) == ARMED {
        tear(file_of(stream));
    }
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fclose(stream: Pointer) -> c_int {
    let is_written = || next!(__fwriting: fn(Pointer) -> c_int)(stream) != 0;
    let flushed = if page().writes.tear.load(SeqCst) == ARMED && is_written() { fflush(stream) } else { 0 };
    next!(fclose: fn(Pointer) -> c_int)(stream) | flushed
}
