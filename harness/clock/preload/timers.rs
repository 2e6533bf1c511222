//! Alarms and timers. Each is kept here until synaptest says that it is due, and only then given to the kernel.

use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::AtomicI64;
use core::sync::atomic::Ordering::SeqCst;

use crate::clocks::{after, at_either, left_until, now};
use crate::page;
use crate::page::SECOND;
use crate::system::{EAGAIN, Timespec, Timeval, call, errno, fail, number, raw, set_errno};

const SIGALRM: isize = 14;
const MOST_TIMERS: usize = 256;

/// An interval and a first expiry.
type Setting = [Timespec; 2];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Alarm = 1,
    File,
    Posix,
}

/// A signal handler reads these, so there is no lock.
struct Timer {
    /// Zero while the entry is free.
    kind: AtomicI64,
    id: AtomicI64,
    due: AtomicI64,
    interval: AtomicI64,
}

static TIMERS: [Timer; MOST_TIMERS] = [const {
    Timer {
        kind: AtomicI64::new(0),
        id: AtomicI64::new(0),
        due: AtomicI64::new(0),
        interval: AtomicI64::new(0),
    }
}; MOST_TIMERS];

pub unsafe fn forget() {
    TIMERS.iter().for_each(|timer| timer.kind.store(0, SeqCst));
    post_earliest();
}

fn running() -> impl Iterator<Item = &'static Timer> {
    TIMERS.iter().filter(|timer| timer.kind.load(SeqCst) != 0 && timer.due.load(SeqCst) != 0)
}

unsafe fn post_earliest() {
    let earliest = || running().map(|timer| timer.due.load(SeqCst)).min().unwrap_or(0);
    let alarm = &page().slot(raw(number::GETPID, [0; 6]) as u32).alarm;
    // Another thread may set a timer meanwhile.
    while let wanted = earliest()
        && alarm.swap(wanted, SeqCst) != wanted
    {}
}

/// Arms the kernel's own timer, or with a zero setting only checks that there is one.
unsafe fn set_real(kind: i64, id: i64, setting: &Setting) -> c_int {
    if kind == Kind::File as i64 {
        call(number::TIMERFD_SETTIME, [id as isize, 0, setting.as_ptr() as isize, 0, 0, 0]) as c_int
    } else {
        next!(timer_settime: fn(i64, c_int, *const Setting, *mut Setting) -> c_int)(
            id,
            0,
            setting,
            null_mut(),
        )
    }
}

pub unsafe extern "C" fn on_wake(_: c_int) {
    let (before, mut has_fired) = (errno(), false);
    for timer in running() {
        let (kind, due, interval) =
            (timer.kind.load(SeqCst), timer.due.load(SeqCst), timer.interval.load(SeqCst));
        let late = now() - due;
        let next = if interval > 0 { (now() - late % interval).saturating_add(interval) } else { 0 };
        if late < 0 || timer.due.compare_exchange(due, next, SeqCst, SeqCst).is_err() {
            continue;
        }
        has_fired = true;
        let is_gone = if kind == Kind::Alarm as i64 {
            raw(number::KILL, [raw(number::GETPID, [0; 6]), SIGALRM, 0, 0, 0, 0]) < 0
        } else {
            set_real(kind, timer.id.load(SeqCst), &[Timespec(0, 0), Timespec(0, 1)]) < 0
        };
        if is_gone || next == 0 {
            timer.due.store(0, SeqCst);
            timer.kind.store(0, SeqCst);
        }
        // The program's handler may run at once, and need not return.
        post_earliest();
    }
    if !has_fired && running().next().is_some() {
        post_earliest();
    }
    set_errno(before);
}

fn find(kind: Kind, id: i64) -> Option<&'static Timer> {
    running().find(|timer| timer.kind.load(SeqCst) == kind as i64 && timer.id.load(SeqCst) == id)
}

unsafe fn get(kind: Kind, id: i64) -> Setting {
    let of = |timer: &Timer| [timer.interval.load(SeqCst), left_until(timer.due.load(SeqCst)).max(1000)];
    find(kind, id).map_or([0; 2], of).map(Timespec::of)
}

unsafe fn set(kind: Kind, id: i64, flags: c_int, [interval, first]: Setting, old: *mut Setting) -> c_int {
    if kind != Kind::Alarm && set_real(kind as i64, id, &Setting::default()) < 0 {
        return -1;
    }
    old.as_mut().into_iter().for_each(|old| *old = get(kind, id));
    if let Some(timer) = find(kind, id) {
        timer.due.store(0, SeqCst);
        timer.kind.store(0, SeqCst);
    }
    if first.nanoseconds() != 0 {
        let claim = |timer: &&Timer| timer.kind.compare_exchange(0, kind as i64, SeqCst, SeqCst).is_ok();
        let Some(timer) = TIMERS.iter().find(claim) else { return fail(EAGAIN) as c_int };
        timer.id.store(id, SeqCst);
        timer.interval.store(interval.nanoseconds(), SeqCst);
        timer.due.store(if flags & 1 == 0 { after(&first) } else { at_either(&first).max(1) }, SeqCst);
    }
    post_earliest();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn alarm(seconds: u32) -> u32 {
    let mut old = Setting::default();
    set(Kind::Alarm, 0, 0, [Timespec(0, 0), Timespec(seconds.into(), 0)], &mut old);
    (old[1].nanoseconds() as u64).div_ceil(SECOND as u64) as u32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getitimer(which: c_int, setting: *mut [Timeval; 2]) -> c_int {
    if which != 0 {
        return next!(getitimer: fn(c_int, *mut [Timeval; 2]) -> c_int)(which, setting);
    }
    let present = get(Kind::Alarm, 0).map(|time| Timeval::of(time.nanoseconds()));
    setting.as_mut().into_iter().for_each(|setting| *setting = present);
    0
}

/// The other kinds count work.
#[unsafe(no_mangle)]
unsafe extern "C" fn setitimer(which: c_int, new: *const [Timeval; 2], old: *mut [Timeval; 2]) -> c_int {
    if which != 0 {
        return next!(setitimer: fn(c_int, *const [Timeval; 2], *mut [Timeval; 2]) -> c_int)(which, new, old);
    }
    let new = new.as_ref().copied().unwrap_or_default().map(|time| Timespec::of(time.nanoseconds()));
    getitimer(which, old);
    set(Kind::Alarm, 0, 0, new, null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timerfd_settime(
    file: c_int,
    flags: c_int,
    new: *const Setting,
    old: *mut Setting,
) -> c_int {
    set(Kind::File, file.into(), flags, *new, old)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timerfd_gettime(file: c_int, setting: *mut Setting) -> c_int {
    *setting = get(Kind::File, file.into());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timer_settime(
    timer: i64,
    flags: c_int,
    new: *const Setting,
    old: *mut Setting,
) -> c_int {
    set(Kind::Posix, timer, flags, *new, old)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timer_gettime(timer: i64, setting: *mut Setting) -> c_int {
    *setting = get(Kind::Posix, timer);
    0
}
