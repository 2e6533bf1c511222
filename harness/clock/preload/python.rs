//! Has Python run our `sitecustomize.py`. A variable of synaptest's would not do, since commands set their own.

use core::ffi::{CStr, c_char, c_int};

use crate::page::PATH;

const VARIABLE: &CStr = c"PYTHONPATH";

/// `program` is the first word of the process's command.
pub unsafe fn lead_the_path(program: *const c_char) {
    let last_slash = |path: &[u8]| path.iter().rposition(|byte| *byte == b'/');
    let program = CStr::from_ptr(program).to_bytes();
    if !program[last_slash(program).map_or(0, |at| at + 1)..].starts_with(b"python") {
        return;
    }
    let ours = &PATH.to_bytes()[..last_slash(PATH.to_bytes()).unwrap_or(0)];
    let own = next!(getenv: fn(*const c_char) -> *const c_char)(VARIABLE.as_ptr());
    let own = if own.is_null() { &[] } else { CStr::from_ptr(own).to_bytes() };
    let mut path = [0; 4096];
    // It is there already if a launcher named `python` has only passed the command on.
    if own.starts_with(ours) || ours.len() + own.len() + 2 > path.len() {
        return;
    }
    let joined = ours.iter().chain(b":".iter().filter(|_| !own.is_empty())).chain(own);
    path.iter_mut().zip(joined).for_each(|(to, from)| *to = *from);
    next!(setenv: fn(*const c_char, *const u8, c_int) -> c_int)(VARIABLE.as_ptr(), path.as_ptr(), 1);
}
