//! The SDK encrypts its weights to a round of drand that it works out from the wall clock. A time before drand began
//! makes that round 1, whose signature is public, so the mock chain can open the commit.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::slice;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::system::{Status, Timespec, contains, number, raw};

/// In September 2020.
pub const BEFORE_DRAND: Timespec = Timespec(1_600_000_000, 0);
const LIBRARIES: [&[u8]; 3] = [b"bittensor_drand", b"bittensor_commit_reveal", b"bittensor_core"];
/// In the name of the function that makes a commit of weights, in each of them.
const FUNCTION: &[u8] = b"generate_commit";

/// Places outside those libraries that have read the time before.
static OTHER_CALLERS: [AtomicUsize; 61] = [const { AtomicUsize::new(0) }; 61];

/// `struct dl_phdr_info`, as far as we need it.
#[repr(C)]
#[derive(Clone, Copy)]
struct Library {
    base: usize,
    path: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

/// An address, and the library that holds it.
struct Search(usize, Option<Library>);

// glibc only passes the search on.
#[allow(improper_ctypes)]
unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Library, usize, &mut Search) -> c_int,
        with: &mut Search,
    ) -> c_int;
    fn backtrace(callers: *mut *mut c_void, most: c_int) -> c_int;
}

/// Whether the reading that returns to `caller` is for a commit of weights.
pub unsafe fn is_committing(caller: usize) -> bool {
    let known = &OTHER_CALLERS[caller % OTHER_CALLERS.len()];
    if known.load(Relaxed) == caller {
        return false;
    }
    let mut search = Search(caller, None);
    dl_iterate_phdr(visit, &mut search);
    let is_wanted = |library: &Library| {
        let path = CStr::from_ptr(library.path).to_bytes();
        let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
        LIBRARIES.iter().any(|wanted| name.starts_with(wanted))
    };
    match search.1.filter(is_wanted) {
        // A library with no symbols gets the early time for all its uses.
        Some(library) => is_in_function(&library).unwrap_or(true),
        None => {
            known.store(caller, Relaxed);
            false
        }
    }
}

unsafe extern "C" fn visit(library: &Library, _: usize, Search(address, found): &mut Search) -> c_int {
    const LOADED: u32 = 1;
    let segments = slice::from_raw_parts(library.segments, library.segment_count.into());
    let holds = |it: &Segment| it.kind == LOADED && address.wrapping_sub(library.base + it.address) < it.size;
    *found = segments.iter().any(holds).then_some(*library);
    found.is_some().into()
}

/// Whether [`FUNCTION`] is among our nearest callers. `None` if the library's file does not say where it lies.
unsafe fn is_in_function(library: &Library) -> Option<bool> {
    const READ: isize = 1;
    const PRIVATE: isize = 2;
    let mut callers = [core::ptr::null_mut(); 10];
    backtrace(callers.as_mut_ptr(), callers.len() as c_int);
    let callers = callers.map(|caller| (caller as usize).wrapping_sub(library.base));
    let mut status = Status::default();
    let file = raw(number::OPENAT, [crate::files::HERE as isize, library.path as isize, 0, 0, 0, 0]);
    raw(number::FSTAT, [file, &raw mut status as isize, 0, 0, 0, 0]);
    let start = raw(number::MMAP, [0, status.size as isize, READ, PRIVATE, file, 0]);
    raw(number::CLOSE, [file, 0, 0, 0, 0, 0]);
    if start < 0 {
        return None;
    }
    let found = holds_any(slice::from_raw_parts(start as *const u8, status.size as usize), &callers);
    raw(number::MUNMAP, [start, status.size as isize, 0, 0, 0, 0]);
    found
}

/// Reads the symbol table of a 64-bit ELF file. The loader knows only the exported symbols.
fn holds_any(file: &[u8], addresses: &[usize]) -> Option<bool> {
    const SYMBOL_TABLE: usize = 2;
    let field = |bytes: &[u8], at: usize, size: usize| {
        Some(bytes.get(at..)?.get(..size)?.iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte)))
    };
    let content = |section: &[u8]| file.get(field(section, 24, 8)?..)?.get(..field(section, 32, 8)?);
    let sections = file.get(field(file, 40, 8)?..)?.as_chunks::<64>().0.get(..field(file, 60, 2)?)?;
    let table = sections.iter().find(|section| field(*section, 4, 4) == Some(SYMBOL_TABLE))?;
    let names = content(sections.get(field(table, 40, 4)?)?)?;
    let mut found = None;
    for symbol in content(table)?.as_chunks::<24>().0 {
        let name = names.get(field(symbol, 0, 4)?..)?.split(|byte| *byte == 0).next()?;
        if contains(name, FUNCTION) {
            let (start, size) = (field(symbol, 8, 8)?, field(symbol, 16, 8)?);
            *found.get_or_insert(false) |= addresses.iter().any(|address| address.wrapping_sub(start) < size);
        }
    }
    found
}
