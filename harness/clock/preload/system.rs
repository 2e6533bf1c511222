//! The little of Linux and glibc that the library needs.

use core::arch::asm;
use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use crate::page::SECOND;

pub const EINTR: c_int = 4;
pub const EAGAIN: c_int = 11;
pub const EINVAL: c_int = 22;
pub const ETIMEDOUT: c_int = 110;

macro_rules! numbers {
    ($($name:ident $on_x86:literal $on_arm:literal,)*) => {
        pub mod number {
            $(pub const $name: isize = if cfg!(target_arch = "x86_64") { $on_x86 } else { $on_arm };)*
        }
    };
}

numbers! {
    CLOCK_GETTIME 228 113, CLOSE 3 57, FCNTL 72 25, FSTAT 5 80, FSTATAT 262 79, FTRUNCATE 77 46, FUTEX 202 98,
    GETPID 39 172, GETRANDOM 318 278, GETSOCKOPT 55 209, GETTID 186 178, KILL 62 129, MMAP 9 222, MPROTECT 10 226,
    OPENAT 257 56, SIGPROCMASK 14 135, STATX 332 291, TIMERFD_SETTIME 286 86, WRITE 1 64,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Timespec(pub i64, pub i64);

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Timeval(pub i64, pub i64);

/// `struct stat`.
#[repr(C)]
#[derive(Default)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    /// The mode is one of these, and which depends on the processor.
    words: [u32; 8],
    pub size: i64,
    blocks: [u64; 2],
    pub times: [Timespec; 3],
    reserved: [u64; 3],
}

impl Status {
    pub fn is_regular(&self) -> bool {
        self.words[if cfg!(target_arch = "x86_64") { 2 } else { 0 }] & 0o170_000 == 0o100_000
    }
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window == part)
}

pub type Signals = [u64; 16];

#[repr(C)]
pub struct Action {
    pub handler: usize,
    pub mask: Signals,
    pub flags: c_int,
    pub restorer: usize,
}

impl Timespec {
    pub fn of(nanoseconds: i64) -> Timespec {
        Timespec(nanoseconds / SECOND, nanoseconds % SECOND)
    }

    pub fn nanoseconds(self) -> i64 {
        self.0.saturating_mul(SECOND).saturating_add(self.1)
    }
}

impl Timeval {
    pub fn of(nanoseconds: i64) -> Timeval {
        Timeval(nanoseconds / SECOND, nanoseconds % SECOND / 1000)
    }

    pub fn nanoseconds(self) -> i64 {
        Timespec(self.0, self.1 * 1000).nanoseconds()
    }
}

type Hook = Option<unsafe extern "C" fn()>;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub safe fn abort() -> !;
    pub fn __register_atfork(before: Hook, in_parent: Hook, in_child: Hook, library: *mut c_void) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn dlsym(library: isize, name: *const c_char) -> *mut c_void;
    fn dlvsym(library: isize, name: *const c_char, version: *const c_char) -> *mut c_void;
}

/// The function that ours of this name stands in front of.
macro_rules! next {
    ($name:ident: fn($($parameter:ty),*) -> $result:ty) => {{
        static FOUND: core::sync::atomic::AtomicPtr<core::ffi::c_void> =
            core::sync::atomic::AtomicPtr::new(core::ptr::null_mut());
        core::mem::transmute::<*mut core::ffi::c_void, unsafe extern "C" fn($($parameter),*) -> $result>(
            $crate::system::find(&FOUND, concat!(stringify!($name), "\0")),
        )
    }};
}

pub unsafe fn find(found: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
    const NEXT: isize = -1;
    if found.load(Relaxed).is_null() {
        // Asked for no version, an older glibc gives the first of a function's two, which has other types.
        let has_two =
            cfg!(target_arch = "x86_64") && (name.starts_with("pthread_cond") || name == "timer_settime\0");
        let version = if name.starts_with("timer") { c"GLIBC_2.3.3" } else { c"GLIBC_2.3.2" };
        let name = name.as_ptr().cast();
        found.store(if has_two { dlvsym(NEXT, name, version.as_ptr()) } else { dlsym(NEXT, name) }, Relaxed);
    }
    found.load(Relaxed)
}

pub unsafe fn errno() -> c_int {
    *__errno_location()
}

pub unsafe fn set_errno(error: c_int) {
    *__errno_location() = error;
}

pub unsafe fn fail(error: c_int) -> isize {
    set_errno(error);
    -1
}

/// A system call that fails as glibc's do.
pub unsafe fn call(number: isize, arguments: [isize; 6]) -> isize {
    match raw(number, arguments) {
        error @ -4095..0 => fail(-error as c_int),
        result => result,
    }
}

/// A system call that leaves `errno` alone. An allocator may call us while it starts, and `dlsym` would call it back.
pub unsafe fn raw(number: isize, [a, b, c, d, e, f]: [isize; 6]) -> isize {
    let result;
    #[cfg(target_arch = "x86_64")]
    asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
        in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
    #[cfg(target_arch = "aarch64")]
    asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d,
        in("x4") e, in("x5") f, options(nostack));
    result
}
