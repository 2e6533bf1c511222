//! Preloaded into every process of a program, in front of glibc. Clocks read the shared page. A timed wait posts its
//! deadline there and blocks without limit, until its own event comes or synaptest wakes it.
//!
//! Each exported function has the contract of glibc's of the same name, and that is all that makes it safe to call.

#![no_std]
#![allow(unsafe_op_in_unsafe_fn)]

#[macro_use]
mod system;

mod clocks;
mod drand;
mod files;
#[path = "../src/page.rs"]
mod page;
mod python;
mod random;
mod sockets;
mod timers;
mod waits;
mod writes;

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::SeqCst;

use page::{Page, Slot, WAKE};
use system::{Action, number, raw};

static PAGE: AtomicPtr<Page> = AtomicPtr::new(null_mut());

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *const c_char) = start;

unsafe extern "C" fn start(words: c_int, command: *const *const c_char) {
    const RESTART: c_int = 0x1000_0000;
    forget_deadlines();
    let action =
        Action { handler: timers::on_wake as *const () as usize, mask: [0; 16], flags: RESTART, restorer: 0 };
    next!(sigaction: fn(c_int, *const Action, *mut Action) -> c_int)(WAKE, &action, null_mut());
    // A signal handler may be the first to write, and must not have to look the function up.
    let before = system::errno();
    writes::write(-1, null_mut(), 0);
    if words > 0 {
        python::lead_the_path(*command);
    }
    system::set_errno(before);
    system::__register_atfork(None, None, Some(forget_deadlines), null_mut());
}

/// A new process may find those of the program that it replaced, or of an earlier holder of its id.
unsafe extern "C" fn forget_deadlines() {
    own_slot().due.store(0, SeqCst);
    timers::forget();
}

/// Another library's constructor may read the time before ours has run.
unsafe fn page() -> &'static Page {
    const READ_AND_WRITE: isize = 3;
    if PAGE.load(SeqCst).is_null() {
        let file = raw(number::OPENAT, [files::HERE as isize, page::PATH.as_ptr() as isize, 2, 0, 0, 0]);
        let start = raw(number::MMAP, [0, size_of::<Page>() as isize, READ_AND_WRITE, 1, file, 0]);
        raw(number::CLOSE, [file, 0, 0, 0, 0, 0]);
        if start < 0 {
            let words = b"this process cannot reach synaptest's clock; try --real-time\n";
            raw(number::WRITE, [2, words.as_ptr() as isize, words.len() as isize, 0, 0, 0]);
            system::abort();
        }
        PAGE.store(start as *mut Page, SeqCst);
    }
    &*PAGE.load(SeqCst)
}

unsafe fn own_slot() -> &'static Slot {
    page().slot(raw(number::GETTID, [0; 6]) as u32)
}

// A program that resets every signal would die of its first wait.

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    let new = if signal == WAKE { core::ptr::null() } else { new };
    next!(sigaction: fn(c_int, *const Action, *mut Action) -> c_int)(signal, new, old)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn signal(signal: c_int, handler: *mut c_void) -> *mut c_void {
    if signal == WAKE {
        null_mut()
    } else {
        next!(signal: fn(c_int, *mut c_void) -> *mut c_void)(signal, handler)
    }
}

/// Rust's standard library and Abseil wait through this.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    call: isize,
    a: isize,
    b: isize,
    c: isize,
    d: isize,
    e: isize,
    f: isize,
) -> isize {
    match call {
        number::FUTEX => waits::futex([a, b, c, d, e, f]),
        number::GETRANDOM => random::getrandom(a as *mut u8, b as usize, c as u32),
        number::CLOCK_GETTIME => clocks::clock_gettime(a as c_int, b as *mut _) as isize,
        number::STATX => files::statx(a as c_int, b as *const _, c as c_int, d as u32, e as *mut _) as isize,
        _ => system::call(call, [a, b, c, d, e, f]),
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    system::abort()
}
