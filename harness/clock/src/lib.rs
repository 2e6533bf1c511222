//! All the `unsafe` of synaptest's virtual clock: the library that programs preload, and the memory shared with them.

mod faults;
mod page;

pub use page::{
    ARMED, FileEntry, Mark, Name, PATH, Page, SECOND, Slot, TEARING, TICK, TORN, TRUSTED, Writes,
};

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::ptr::{self, NonNull};

/// Empty on a system that has no virtual clock.
pub static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/clock.so"));

/// It belongs beside the page, where the library has each Python look for it.
pub static SITECUSTOMIZE: &str = include_str!("../preload/sitecustomize.py");

/// A [`Page`] that lies in a file.
pub struct Shared(NonNull<Page>);

// SAFETY: a page holds nothing but atomics.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Shared {
    /// Makes the empty `file` a page of zeros.
    pub fn new(file: &File) -> io::Result<Shared> {
        file.set_len(size_of::<Page>() as u64)?;
        let (rights, file) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
        // SAFETY: a new mapping touches no memory that is in use.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), size_of::<Page>(), rights, libc::MAP_SHARED, file, 0) };
        let page = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED);
        let shared = page.map(Shared).ok_or_else(io::Error::last_os_error)?;
        faults::guard(start as usize).map(|()| shared)
    }
}

impl Deref for Shared {
    type Target = Page;

    fn deref(&self) -> &Page {
        // SAFETY: it stays mapped until we are dropped, and any bytes are a valid page.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        faults::forget(self.0.as_ptr() as usize);
        // SAFETY: every reference to the page has borrowed from us.
        unsafe { libc::munmap(self.0.as_ptr().cast(), size_of::<Page>()) };
    }
}

/// Ends the wait of one thread, or with `None` makes the process look at its timers. Either may have ended.
#[cfg(target_os = "linux")]
pub fn wake(process: u32, thread: Option<u32>) {
    // SAFETY: neither call reads or writes our memory.
    unsafe {
        match thread {
            Some(thread) => libc::syscall(libc::SYS_tgkill, process, thread, page::WAKE),
            None => libc::syscall(libc::SYS_kill, process, page::WAKE),
        };
    }
}
