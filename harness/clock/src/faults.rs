//! A program can shorten the file of its page, and our next look at it would then end us with `SIGBUS`. A sealed
//! file cannot be given a path, so instead we put memory of our own in the page's place and carry on.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::{io, mem, ptr};

use libc::{SIGBUS, c_int, c_void, sigaction, siginfo_t};

use crate::Page;

/// Where each page starts. A signal handler reads these, so there is no lock.
static PAGES: [AtomicUsize; 4096] = [const { AtomicUsize::new(0) }; 4096];
static EARLIER_ACTION: OnceLock<sigaction> = OnceLock::new();

pub fn guard(start: usize) -> io::Result<()> {
    // SAFETY: zeros are a valid action, and the handler makes only system calls.
    EARLIER_ACTION.get_or_init(|| unsafe {
        let (mut action, mut earlier): (sigaction, sigaction) = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        sigaction(SIGBUS, &action, &mut earlier);
        earlier
    });
    replace(0, start).then_some(()).ok_or(io::Error::other("too many programs are on the clock"))
}

pub fn forget(start: usize) {
    replace(start, 0);
}

fn replace(old: usize, new: usize) -> bool {
    PAGES.iter().any(|entry| entry.compare_exchange(old, new, SeqCst, SeqCst).is_ok())
}

/// The access that failed is made again when this returns.
unsafe extern "C" fn on_fault(_: c_int, about: *const siginfo_t, _: *mut c_void) {
    let (rights, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED);
    // SAFETY: the kernel gives a valid `about`. Only a page of ours is replaced, and zeros are a valid page.
    unsafe {
        let address = (*about).si_addr() as usize;
        let mut starts = PAGES.iter().map(|start| start.load(SeqCst));
        let is_mended =
            starts.find(|start| *start != 0 && address.wrapping_sub(*start) < size_of::<Page>()).is_some_and(
                |start| libc::mmap(start as _, size_of::<Page>(), rights, kind, -1, 0) != libc::MAP_FAILED,
            );
        if !is_mended && let Some(earlier) = EARLIER_ACTION.get() {
            sigaction(SIGBUS, earlier, ptr::null_mut());
        }
    }
}
