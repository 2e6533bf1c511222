//! Waits that have a time limit.

use core::ffi::{c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::SeqCst;

use crate::clocks::{MONOTONIC, NEVER, REALTIME, after, after_milliseconds, at, at_either, left_until, now};
use crate::page::{SECOND, Slot, WAKE};
use crate::system::{
    EAGAIN, EINTR, EINVAL, ETIMEDOUT, Signals, Timespec, Timeval, call, errno, fail, number, raw, set_errno,
};
use crate::{own_slot, page};

/// In the year 2223, on either clock.
const FAR_OFF: i64 = 8_000_000_000;
/// A thread polls once its short waits have all run out for this long, or this often.
const TIME_TO_POLL: i64 = 15 * SECOND;
const WAITS_TO_POLL: i64 = 2000;
const WAKE_BIT: u64 = 1 << (WAKE - 1);
static NO_TIME: Timespec = Timespec(0, 0);

type Pointer = *mut c_void;

/// How long the real call is to wait.
#[derive(Clone, Copy)]
struct Limit {
    blocks: bool,
    /// For a call that takes a moment, and reads it again after a signal.
    moment: *const Timespec,
}

impl Limit {
    fn length(self) -> *const Timespec {
        if self.blocks { null() } else { &NO_TIME }
    }

    fn milliseconds(self) -> c_int {
        -c_int::from(self.blocks)
    }
}

unsafe fn post(slot: &Slot, start: i64, due: i64) {
    let grain = page().grain.load(SeqCst);
    let is_short = due - start < grain / 100 * 99;
    if !is_short || slot.streak.load(SeqCst) == 0 {
        slot.streak.store(0, SeqCst);
        slot.streak_began.store(start, SeqCst);
    }
    let polls =
        slot.streak.load(SeqCst) >= WAITS_TO_POLL || start - slot.streak_began.load(SeqCst) >= TIME_TO_POLL;
    let unblock = WAKE_BIT;
    raw(number::SIGPROCMASK, [1, &raw const unblock as isize, 0, 8, 0, 0]);
    slot.limit[0].store(FAR_OFF, SeqCst);
    // Pollers may be woken anywhere in a range, so that many share one step of the clock.
    slot.latest.store(if polls { start + grain / 100 * 101 } else { due }, SeqCst);
    slot.due.store(if polls { due.max(start + grain / 2) } else { due }, SeqCst);
}

/// Makes `call` until it has a result of its own, or `due` has come. `is_cut_short` tells a result that our waking
/// may have caused.
unsafe fn wait<T: Copy>(due: i64, mut call: impl FnMut(Limit) -> T, is_cut_short: impl Fn(T) -> bool) -> T {
    if due == NEVER {
        return call(Limit { blocks: true, moment: &Timespec(FAR_OFF, 0) });
    }
    loop {
        let start = now();
        if due <= start {
            return call(Limit { blocks: false, moment: &NO_TIME });
        }
        let slot = own_slot();
        post(slot, start, due);
        let result = call(Limit { blocks: true, moment: slot.limit.as_ptr().cast() });
        slot.due.store(0, SeqCst);
        if slot.limit[0].load(SeqCst) != 0 || !is_cut_short(result) {
            slot.streak.store(0, SeqCst);
            return result;
        }
        slot.streak.fetch_add(1, SeqCst);
    }
}

/// For a call that a signal makes fail.
unsafe fn wait_for_signal(due: i64, call: impl FnMut(Limit) -> c_int) -> c_int {
    wait(due, call, |result| result < 0 && errno() == EINTR)
}

unsafe fn wakeable(mask: *const Signals) -> Option<Signals> {
    let mut mask = *mask.as_ref()?;
    mask[0] &= !WAKE_BIT;
    Some(mask)
}

fn pointer(mask: &Option<Signals>) -> *const Signals {
    mask.as_ref().map_or(null(), |mask| mask)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppoll(
    files: Pointer,
    count: usize,
    time: *const Timespec,
    mask: *const Signals,
) -> c_int {
    let (real, mask) =
        (next!(ppoll: fn(Pointer, usize, *const Timespec, *const Signals) -> c_int), wakeable(mask));
    wait_for_signal(after(time), |limit| real(files, count, limit.length(), pointer(&mask)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn poll(files: Pointer, count: usize, time: c_int) -> c_int {
    let real = next!(poll: fn(Pointer, usize, c_int) -> c_int);
    wait_for_signal(after_milliseconds(time), |limit| real(files, count, limit.milliseconds()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __poll_chk(files: Pointer, count: usize, time: c_int, _: usize) -> c_int {
    poll(files, count, time)
}

unsafe fn epoll(set: c_int, events: Pointer, count: c_int, due: i64, mask: *const Signals) -> c_int {
    let (real, mask) =
        (next!(epoll_pwait: fn(c_int, Pointer, c_int, c_int, *const Signals) -> c_int), wakeable(mask));
    wait_for_signal(due, |limit| real(set, events, count, limit.milliseconds(), pointer(&mask)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn epoll_wait(set: c_int, events: Pointer, count: c_int, time: c_int) -> c_int {
    epoll(set, events, count, after_milliseconds(time), null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn epoll_pwait(
    set: c_int,
    events: Pointer,
    count: c_int,
    time: c_int,
    mask: *const Signals,
) -> c_int {
    epoll(set, events, count, after_milliseconds(time), mask)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn epoll_pwait2(
    set: c_int,
    events: Pointer,
    count: c_int,
    time: *const Timespec,
    mask: *const Signals,
) -> c_int {
    epoll(set, events, count, after(time), mask)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pselect(
    count: c_int,
    read: Pointer,
    write: Pointer,
    error: Pointer,
    time: *const Timespec,
    mask: *const Signals,
) -> c_int {
    let real = next!(pselect: fn(c_int, Pointer, Pointer, Pointer, *const Timespec, *const Signals) -> c_int);
    let mask = wakeable(mask);
    wait_for_signal(after(time), |limit| real(count, read, write, error, limit.length(), pointer(&mask)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn select(
    count: c_int,
    read: Pointer,
    write: Pointer,
    error: Pointer,
    time: *mut Timeval,
) -> c_int {
    let Some(time) = time.as_mut() else { return pselect(count, read, write, error, null(), null()) };
    let length = Timespec::of(time.nanoseconds());
    let (due, ready) = (after(&length), pselect(count, read, write, error, &length, null()));
    *time = Timeval::of(left_until(due));
    ready
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigtimedwait(wanted: *const Signals, about: Pointer, time: *const Timespec) -> c_int {
    let (real, wanted) =
        (next!(sigtimedwait: fn(*const Signals, Pointer, *const Timespec) -> c_int), wakeable(wanted));
    wait_for_signal(after(time), |limit| real(pointer(&wanted), about, limit.length()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_nanosleep(
    clock: c_int,
    is_moment: c_int,
    time: *const Timespec,
    rest: *mut Timespec,
) -> c_int {
    if time.as_ref().is_none_or(|time| time.0 < 0 || !(0..SECOND).contains(&time.1)) {
        return EINVAL;
    }
    let (due, real) =
        (if is_moment == 0 { after(time) } else { at(clock, time) }, next!(pause: fn() -> c_int));
    let before = errno();
    if wait_for_signal(due, |limit| if limit.blocks { real() } else { 0 }) == 0 {
        set_errno(before);
        return 0;
    }
    rest.as_mut()
        .filter(|_| is_moment == 0)
        .into_iter()
        .for_each(|rest| *rest = Timespec::of(left_until(due)));
    EINTR
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanosleep(time: *const Timespec, rest: *mut Timespec) -> c_int {
    match clock_nanosleep(MONOTONIC, 0, time, rest) {
        0 => 0,
        error => fail(error) as c_int,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn usleep(time: u32) -> c_int {
    nanosleep(&Timespec::of(i64::from(time) * 1000), null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sleep(time: u32) -> u32 {
    let mut rest = Timespec(0, 0);
    nanosleep(&Timespec(time.into(), 0), &mut rest);
    rest.0 as u32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_clockwait(semaphore: Pointer, clock: c_int, time: *const Timespec) -> c_int {
    let real = next!(sem_timedwait: fn(Pointer, *const Timespec) -> c_int);
    wait(at(clock, time), |limit| real(semaphore, limit.moment), |result| result < 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sem_timedwait(semaphore: Pointer, time: *const Timespec) -> c_int {
    sem_clockwait(semaphore, REALTIME, time)
}

/// Waiting again could miss a notification, and a caller has to expect to be woken for nothing.
unsafe fn wait_on_condition(condition: Pointer, mutex: Pointer, due: i64) -> c_int {
    let real = next!(pthread_cond_timedwait: fn(Pointer, Pointer, *const Timespec) -> c_int);
    let mut first = None;
    let result = wait(
        due,
        |limit| match first {
            None => *first.insert(real(condition, mutex, limit.moment)),
            Some(result) => {
                if limit.blocks {
                    0
                } else {
                    result
                }
            }
        },
        |result| result == ETIMEDOUT,
    );
    if result == ETIMEDOUT && now() < due { 0 } else { result }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_clockwait(
    condition: Pointer,
    mutex: Pointer,
    clock: c_int,
    time: *const Timespec,
) -> c_int {
    wait_on_condition(condition, mutex, at(clock, time))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_cond_timedwait(
    condition: Pointer,
    mutex: Pointer,
    time: *const Timespec,
) -> c_int {
    wait_on_condition(condition, mutex, at_either(time))
}

/// Each of these has one form that names its clock, and one for the wall clock.
macro_rules! timed {
    ($($on_clock:ident $timed:ident($($parameter:ident),+);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $on_clock($($parameter: Pointer,)+ clock: c_int, time: *const Timespec) -> c_int {
            let real = next!($timed: fn($(timed!(@type $parameter),)+ *const Timespec) -> c_int);
            wait(at(clock, time), |limit| real($($parameter,)+ limit.moment), |result| result == ETIMEDOUT)
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $timed($($parameter: Pointer,)+ time: *const Timespec) -> c_int {
            $on_clock($($parameter,)+ REALTIME, time)
        }
    )*};
    (@type $parameter:ident) => { Pointer };
}

timed! {
    pthread_mutex_clocklock pthread_mutex_timedlock(mutex);
    pthread_rwlock_clockrdlock pthread_rwlock_timedrdlock(lock);
    pthread_rwlock_clockwrlock pthread_rwlock_timedwrlock(lock);
    pthread_clockjoin_np pthread_timedjoin_np(thread, outcome);
}

pub unsafe fn futex(arguments @ [word, operation, expected, time, _, bits]: [isize; 6]) -> isize {
    const WAIT: isize = 0;
    const WAIT_BITSET: isize = 9;
    const PRIVATE: isize = 128;
    const ON_WALL_CLOCK: isize = 256;
    let clock = if operation & ON_WALL_CLOCK == 0 { MONOTONIC } else { REALTIME };
    let (due, bits) = match operation & (PRIVATE - 1) {
        WAIT if time != 0 => (after(time as *const _), -1),
        WAIT_BITSET if time != 0 => (at(clock, time as *const _), bits),
        _ => return call(number::FUTEX, arguments),
    };
    let operation = WAIT_BITSET | operation & PRIVATE;
    let real =
        |limit: Limit| call(number::FUTEX, [word, operation, expected, limit.moment as isize, 0, bits]);
    wait(due, real, |result| result < 0 && errno() != EAGAIN)
}
