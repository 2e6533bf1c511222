//! The times of files, and the opening of them. The kernel dates them by the real clock, and the page's marks say what time it was then.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::Ordering::SeqCst;

use crate::page;
use crate::page::{SECOND, TRUSTED};
use crate::system::{Status, Timespec, call, number, raw};
use crate::writes::{CREATE, TRUNCATE, WRITE_ONLY, file_of, opening};

pub const HERE: c_int = -100;
const NO_FOLLOW: c_int = 0x100;
const WRITING: c_int = 0o103;

/// How the paths end of the bundles that clients read, whatever the environment says.
const BUNDLES: [&[u8]; 6] = [
    b"/certifi/cacert.pem",
    b"/botocore/cacert.pem",
    b"/httplib2/cacerts.txt",
    b"/_credentials/roots.pem",
    b"/ssl/certs/ca-certificates.crt",
    b"/tls/certs/ca-bundle.crt",
];

type Path = *const c_char;

/// `struct statx`, as far as its four times. The upper half of their nanoseconds is reserved, and zero.
#[repr(C)]
pub struct ExtendedStatus([u64; 8], [Timespec; 4]);

unsafe fn translate(time: &mut Timespec) {
    let (page, real) = (page(), time.nanoseconds());
    let marks = page.marks.get(..page.marks_made.load(SeqCst) as usize).unwrap_or_default();
    let passed = marks.partition_point(|mark| mark.real.load(SeqCst) <= real);
    let Some(before) = marks.get(passed.wrapping_sub(1)) else { return };
    let mut real_now = Timespec(0, 0);
    raw(number::CLOCK_GETTIME, [0, &raw mut real_now as isize, 0, 0, 0, 0]);
    // A later time is one that the program has set itself.
    if real <= real_now.nanoseconds() + SECOND {
        let then = marks.get(passed).map_or(&page.stepped_to, |mark| &mark.now).load(SeqCst);
        // This keeps the files of one step in order.
        let order = (real - before.real.load(SeqCst)) / 100_000;
        *time = Timespec::of(then + page.epoch.load(SeqCst) + order);
    }
}

unsafe fn translated(result: isize, times: impl FnOnce() -> &'static mut [Timespec]) -> c_int {
    if result == 0 {
        times().iter_mut().for_each(|time| translate(time));
    }
    result as c_int
}

unsafe fn status_at(folder: c_int, path: Path, status: *mut Status, flags: c_int) -> c_int {
    let result =
        call(number::FSTATAT, [folder as isize, path as isize, status as isize, flags as isize, 0, 0]);
    translated(result, || &mut (*status).times)
}

unsafe fn status_of(file: c_int, status: *mut Status) -> c_int {
    translated(call(number::FSTAT, [file as isize, status as isize, 0, 0, 0, 0]), || &mut (*status).times)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn statx(
    folder: c_int,
    path: Path,
    flags: c_int,
    wanted: u32,
    status: *mut ExtendedStatus,
) -> c_int {
    let arguments = [folder as isize, path as isize, flags as isize, wanted as isize, status as isize, 0];
    translated(call(number::STATX, arguments), || &mut (*status).1)
}

/// Has synaptest make a mark before the clock moves on.
unsafe fn note(is_writing: bool) {
    page().has_written.fetch_or(is_writing.into(), SeqCst);
}

/// Whoever reads a bundle of certificates gets the one that has the stubs' authority too.
unsafe fn or_trusted(path: Path, is_writing: bool) -> Path {
    let is_its_end = |end: &&[u8]| {
        let name = CStr::from_ptr(path).to_bytes();
        name.iter().rev().take(end.len()).eq(end.iter().rev())
    };
    if !is_writing && !path.is_null() && BUNDLES.iter().any(is_its_end) { TRUSTED.as_ptr() } else { path }
}

/// glibc has each of these under several names, and those with `x` take a version first.
macro_rules! named {
    ($([$($name:ident)+] $parameters:tt -> $result:ty $body:block)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters -> $result $body
    )+)*};
}

named! {
    [stat stat64] (path: Path, status: *mut Status) -> c_int { status_at(HERE, path, status, 0) }
    [lstat lstat64] (path: Path, status: *mut Status) -> c_int { status_at(HERE, path, status, NO_FOLLOW) }
    [fstat fstat64] (file: c_int, status: *mut Status) -> c_int { status_of(file, status) }
    [fstatat fstatat64] (folder: c_int, path: Path, status: *mut Status, flags: c_int) -> c_int {
        status_at(folder, path, status, flags)
    }
    [__xstat __xstat64] (_: c_int, path: Path, status: *mut Status) -> c_int { status_at(HERE, path, status, 0) }
    [__lxstat __lxstat64] (_: c_int, path: Path, status: *mut Status) -> c_int {
        status_at(HERE, path, status, NO_FOLLOW)
    }
    [__fxstat __fxstat64] (_: c_int, file: c_int, status: *mut Status) -> c_int { status_of(file, status) }
    [__fxstatat __fxstatat64] (_: c_int, folder: c_int, path: Path, status: *mut Status, flags: c_int) -> c_int {
        status_at(folder, path, status, flags)
    }
    [openat openat64] (folder: c_int, path: Path, flags: c_int, mode: u32) -> c_int {
        note(flags & WRITING != 0);
        let path = or_trusted(path, flags & WRITING != 0);
        opening(folder, path, flags, || {
            let file = call(number::OPENAT, [folder as isize, path as isize, flags as isize, mode as isize, 0, 0]);
            (file as c_int, file as c_int)
        })
    }
    [open open64] (path: Path, flags: c_int, mode: u32) -> c_int { openat(HERE, path, flags, mode) }
    [fopen fopen64] (path: Path, mode: *const u8) -> *mut c_void {
        note(*mode != b'r');
        let path = or_trusted(path, *mode != b'r');
        let flags = if *mode == b'w' { WRITE_ONLY | CREATE | TRUNCATE } else { 0 };
        opening(HERE, path, flags, || {
            let stream = next!(fopen: fn(Path, *const u8) -> *mut c_void)(path, mode);
            (file_of(stream), stream)
        })
    }
    [mkdir] (path: Path, mode: u32) -> c_int {
        note(true);
        next!(mkdir: fn(Path, u32) -> c_int)(path, mode)
    }
}
