//! Random bytes that follow from a seed, if the page has one.

use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;

use crate::page;
use crate::system::{call, number};

/// SplitMix64's finaliser.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn getrandom(bytes: *mut u8, size: usize, flags: u32) -> isize {
    let seed = page().seed.load(SeqCst);
    if seed == 0 || size == 0 {
        return call(number::GETRANDOM, [bytes as isize, size as isize, flags as isize, 0, 0, 0]);
    }
    let draw = mix(mix(seed) ^ page().draws.fetch_add(1, SeqCst));
    for at in 0..size {
        *bytes.add(at) = mix(draw.wrapping_add((at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))) as u8;
    }
    size as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getentropy(bytes: *mut u8, size: usize) -> c_int {
    getrandom(bytes, size, 0).min(0) as c_int
}
