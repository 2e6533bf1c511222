//! Reading the time.

use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;

use crate::page;
use crate::page::{SECOND, TICK};
use crate::system::{Timespec, Timeval, call, number};

pub const REALTIME: c_int = 0;
pub const MONOTONIC: c_int = 1;
pub const NEVER: i64 = i64::MAX;

pub unsafe fn now() -> i64 {
    page().now.load(SeqCst)
}

/// What a clock is ahead of the monotonic one.
unsafe fn offset(clock: c_int) -> i64 {
    let is_wall_clock = matches!(clock, REALTIME | 5 | 8 | 11);
    if is_wall_clock { page().epoch.load(SeqCst) } else { 0 }
}

/// The deadline that this reading of a clock stands for.
pub unsafe fn at(clock: c_int, time: *const Timespec) -> i64 {
    match time.as_ref().map_or(NEVER, |time| time.nanoseconds()) {
        NEVER => NEVER,
        time => time.saturating_sub(offset(clock)),
    }
}

/// For a deadline whose clock was chosen elsewhere. The two are decades apart, so its size tells.
pub unsafe fn at_either(time: *const Timespec) -> i64 {
    at(if (*time).nanoseconds() > offset(REALTIME) { REALTIME } else { MONOTONIC }, time)
}

pub unsafe fn after(time: *const Timespec) -> i64 {
    time.as_ref().map_or(NEVER, |time| now().saturating_add(time.nanoseconds()))
}

pub unsafe fn after_milliseconds(time: c_int) -> i64 {
    if time < 0 { NEVER } else { now() + i64::from(time) * 1_000_000 }
}

pub unsafe fn left_until(due: i64) -> i64 {
    due.saturating_sub(now()).max(0)
}

unsafe fn read(clock: c_int) -> i64 {
    page().now.fetch_add(TICK, SeqCst) + TICK + offset(clock)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int {
    let counts_work = !matches!(clock, 0 | 1 | 4..=9 | 11);
    if counts_work {
        return call(number::CLOCK_GETTIME, [clock as isize, time as isize, 0, 0, 0, 0]) as c_int;
    }
    *time = Timespec::of(read(clock));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gettimeofday(time: *mut Timeval, zone: *mut [c_int; 2]) -> c_int {
    time.as_mut().into_iter().for_each(|time| *time = Timeval::of(read(REALTIME)));
    zone.as_mut().into_iter().for_each(|zone| *zone = [0; 2]);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn time(copy: *mut i64) -> i64 {
    let seconds = read(REALTIME) / SECOND;
    copy.as_mut().into_iter().for_each(|copy| *copy = seconds);
    seconds
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timespec_get(time: *mut Timespec, base: c_int) -> c_int {
    clock_gettime(REALTIME, time);
    base
}
