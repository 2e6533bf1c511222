//! The SDK encrypts weights and commitments to a future round of drand, whose public key is a constant in its library.
//! We put the mock beacon's key there, in this process's memory, so that the mock chain can open them.

use core::arch::naked_asm;
use core::ffi::{CStr, c_char, c_int};
use core::slice;
use core::sync::atomic::Ordering::SeqCst;

use crate::page;
use crate::system::{number, raw};

const LIBRARIES: [&[u8]; 3] = [b"bittensor_drand", b"bittensor_commit_reveal", b"bittensor_core"];
const QUICKNET_KEY: &[u8; 192] = b"\
    83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451\
    0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a";
/// The generator of G2, so its secret is 1.
const MOCK_KEY: &[u8; 192] = b"\
    93e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e\
    024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8";

/// `struct dl_phdr_info`, as far as we need it.
#[repr(C)]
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

unsafe extern "C" {
    fn dl_iterate_phdr(visit: unsafe extern "C" fn(&Library, usize, usize) -> c_int, with: usize) -> c_int;
    fn memmem(text: *const u8, size: usize, part: *const u8, part_size: usize) -> *mut u8;
    safe fn getpagesize() -> c_int;
}

/// A hook for profilers, which every library calls as it is loaded. Standing in front of `dlopen` would change where
/// glibc looks for libraries. This passes on the address that it returns to.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __gmon_start__() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rdi, [rsp]", "jmp {}", sym on_load);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, x30", "b {}", sym on_load);
}

unsafe extern "C" fn on_load(caller: usize) {
    dl_iterate_phdr(visit, caller);
}

/// Ends the search at the library that holds `caller`.
unsafe extern "C" fn visit(library: &Library, _: usize, caller: usize) -> c_int {
    const LOADED: u32 = 1;
    let segments = slice::from_raw_parts(library.segments, library.segment_count.into());
    let segments = segments.iter().filter(|it| it.kind == LOADED);
    if !segments.clone().any(|it| caller.wrapping_sub(library.base + it.address) < it.size) {
        return 0;
    }
    let path = CStr::from_ptr(library.path).to_bytes();
    let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
    // With no seed the program may reach a real host, and must not send it what anyone can open.
    if LIBRARIES.iter().any(|wanted| name.starts_with(wanted)) && page().seed.load(SeqCst) != 0 {
        segments.for_each(|segment| replace_key(library.base + segment.address, segment));
    }
    1
}

unsafe fn replace_key(start: usize, segment: &Segment) {
    const READ: isize = 1;
    const WRITE: isize = 2;
    const EXECUTE: isize = 4;
    // Constants lie in a segment that cannot be written.
    let rights = match segment.flags {
        0b100 => READ,
        0b101 => READ | EXECUTE,
        _ => return,
    };
    let (mut from, end, size) = (start, start + segment.file_size, QUICKNET_KEY.len());
    loop {
        let key = memmem(from as *const u8, end - from, QUICKNET_KEY.as_ptr(), size);
        if key.is_null() {
            return;
        }
        from = key as usize + size;
        let first = key as usize & !(getpagesize() as usize - 1);
        let allow =
            |rights| raw(number::MPROTECT, [first as isize, (from - first) as isize, rights, 0, 0, 0]);
        if allow(rights | WRITE) == 0 {
            key.copy_from(MOCK_KEY.as_ptr(), size);
            allow(rights);
        }
    }
}
