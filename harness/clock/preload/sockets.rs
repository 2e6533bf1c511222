//! The time limits that a socket itself has, `SO_RCVTIMEO` and `SO_SNDTIMEO`.

use core::ffi::{c_int, c_void};
use core::ptr::null;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use crate::system::{EAGAIN, Timespec, Timeval, fail, number, raw};
use crate::waits::ppoll;

const SOCKET_LEVEL: c_int = 1;
const DO_NOT_WAIT: c_int = 0x40;

/// A socket option, and the event that it limits the wait for.
type Direction = (c_int, i16);
const IN: Direction = (20, 1);
const OUT: Direction = (21, 4);

type Pointer = *mut c_void;

/// Most processes never set one, and are spared a system call on each read.
static HAS_LIMITS: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
unsafe extern "C" fn setsockopt(
    socket: c_int,
    level: c_int,
    option: c_int,
    value: Pointer,
    size: u32,
) -> c_int {
    HAS_LIMITS.fetch_or(level == SOCKET_LEVEL && (option == IN.0 || option == OUT.0), Relaxed);
    next!(setsockopt: fn(c_int, c_int, c_int, Pointer, u32) -> c_int)(socket, level, option, value, size)
}

/// Waits until the socket is ready. False, with `errno` set, if its limit runs out or a signal comes first.
unsafe fn becomes_ready(socket: c_int, flags: c_int, (option, event): Direction) -> bool {
    #[repr(C)]
    struct Polled(c_int, i16, i16);
    const GET_FLAGS: isize = 3;
    const NON_BLOCKING: isize = 0o4000;
    if !HAS_LIMITS.load(Relaxed) || flags & DO_NOT_WAIT != 0 {
        return true;
    }
    let (mut limit, mut size) = (Timeval(0, 0), size_of::<Timeval>() as u32);
    let (limit_at, size_at) = (&raw mut limit as isize, &raw mut size as isize);
    raw(number::GETSOCKOPT, [socket as isize, SOCKET_LEVEL as isize, option as isize, limit_at, size_at, 0]);
    if limit.nanoseconds() == 0
        || raw(number::FCNTL, [socket as isize, GET_FLAGS, 0, 0, 0, 0]) & NON_BLOCKING != 0
    {
        return true;
    }
    let mut polled = Polled(socket, event, 0);
    match ppoll((&raw mut polled).cast(), 1, &Timespec::of(limit.nanoseconds()), null()) {
        0 => fail(EAGAIN) == 0,
        ready => ready > 0,
    }
}

macro_rules! limited {
    ($($direction:ident $name:ident($($parameter:ident: $kind:ty),*) -> $result:ty, $flags:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(socket: c_int, $($parameter: $kind),*) -> $result {
            let real = next!($name: fn(c_int, $($kind),*) -> $result);
            if becomes_ready(socket, $flags, $direction) { real(socket, $($parameter),*) } else { -1 }
        }
    )*};
}

limited! {
    IN accept(from: Pointer, from_size: Pointer) -> c_int, 0;
    IN accept4(from: Pointer, from_size: Pointer, flags: c_int) -> c_int, 0;
    IN read(bytes: Pointer, size: usize) -> isize, 0;
    IN recv(bytes: Pointer, size: usize, flags: c_int) -> isize, flags;
    IN recvfrom(bytes: Pointer, size: usize, flags: c_int, from: Pointer, from_size: Pointer) -> isize, flags;
    IN recvmsg(message: Pointer, flags: c_int) -> isize, flags;
    OUT send(bytes: Pointer, size: usize, flags: c_int) -> isize, flags;
    OUT sendmsg(message: Pointer, flags: c_int) -> isize, flags;
}
