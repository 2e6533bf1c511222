//! Asks the kernel whether threads are asleep. A count kept by the library would miss one that has been woken, and
//! has yet to run.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use nix::libc;
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::{Pid, gettid};
use synaptest_clock::Page;

use super::{RECORDER, nanoseconds};
use crate::process::usage::{descendants, read};

/// Later processors have only the newer forms of these.
const ON_X86: bool = cfg!(target_arch = "x86_64");
const POLL: i64 = if ON_X86 { 7 } else { i64::MIN };
const SELECT: i64 = if ON_X86 { 23 } else { i64::MIN + 1 };
const EPOLL_WAIT: i64 = if ON_X86 { 232 } else { i64::MIN + 2 };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sleep {
    /// Until an event, or a deadline that it has posted.
    OnTheClock,
    /// Until a deadline that the kernel keeps, as in a program that does not load our library.
    InRealTime,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// A thread's own timed wait.
    Wait,
    /// The earliest of a process's timers.
    Alarm,
}

/// It may be woken from `due` on, and has to be by `latest`.
pub struct Deadline<'p> {
    pub cause: Cause,
    pub due: i64,
    pub latest: i64,
    /// Where `due` was read.
    pub posted: &'p AtomicI64,
}

#[derive(Clone, Copy)]
pub struct Waking {
    pub due: i64,
    pub at: Instant,
    pub was_asleep: bool,
}

pub struct Thread {
    pub process: u32,
    pub id: u32,
    /// Inside its own PID namespace.
    pub inner_id: u32,
    /// The last for each [`Cause`].
    pub wakings: [Option<Waking>; 2],
    /// Whether the clock may pass its waits in real time.
    is_a_recorder: bool,
    /// `None` if we may not read it, as for one that has ended.
    call: Option<File>,
    stat: File,
}

/// The text of a file of `/proc` that we keep open.
fn reread<'b>(file: &File, buffer: &'b mut [u8]) -> Option<&'b str> {
    let length = file.read_at(buffer, 0).ok()?;
    // A thread's name may hold any bytes, and what we want comes after it.
    let start = buffer[..length].iter().rposition(|byte| *byte == b')').map_or(0, |at| at + 1);
    Some(str::from_utf8(&buffer[start..length]).ok()?.trim())
}

/// It changes with each thread that is born on this machine. `None` if the kernel does not say.
pub fn newest_id() -> Option<u32> {
    static FILE: LazyLock<Option<File>> = LazyLock::new(|| File::open("/proc/sys/kernel/ns_last_pid").ok());
    reread(FILE.as_ref()?, &mut [0; 16])?.parse().ok()
}

/// What a thread is doing.
enum Activity {
    Working,
    /// In this system call, if that is known, and whether the call has a time limit.
    Asleep(Option<i64>, bool),
}

impl Thread {
    fn open(process: u32, id: u32) -> Option<Thread> {
        let open = |name| File::open(format!("/proc/{process}/task/{id}/{name}")).ok();
        let status = read(process, &format!("task/{id}/status"));
        let ids = status.lines().find(|line| line.starts_with("NSpid:"))?;
        let inner_id = ids.split_whitespace().next_back()?.parse().ok()?;
        let is_a_recorder = status.split_whitespace().nth(1) == Some(RECORDER);
        Some(Thread {
            process,
            id,
            inner_id,
            is_a_recorder,
            wakings: [None; 2],
            call: open("syscall"),
            stat: open("stat")?,
        })
    }

    /// Those that it has posted. A process's first thread stands for its timers.
    pub fn deadlines<'p>(&self, page: &'p Page) -> impl Iterator<Item = Deadline<'p>> + use<'p> {
        let slot = page.slot(self.inner_id);
        let alarm = (self.id == self.process).then_some((Cause::Alarm, &slot.alarm));
        [(Cause::Wait, &slot.due)].into_iter().chain(alarm).filter_map(|(cause, posted)| {
            let due = posted.load(SeqCst);
            let latest = match cause {
                Cause::Wait => slot.latest.load(SeqCst),
                Cause::Alarm => due,
            };
            (due != 0).then_some(Deadline { cause, due, latest, posted })
        })
    }

    /// `None` if it is gone. Neither file tells alone: `stat` says "sleeping" of a thread that has yet to leave the
    /// processor, and `syscall` does not say "running" of one that waits for the disk or is just being woken.
    fn activity(&self) -> Option<Activity> {
        if !reread(&self.stat, &mut [0; 128])?.starts_with(['S', 'Z', 'T', 't']) {
            return Some(Activity::Working);
        }
        let mut buffer = [0; 256];
        let line = self.call.as_ref().and_then(|file| reread(file, &mut buffer));
        if line == Some("running") {
            return Some(Activity::Working);
        }
        let mut words = line.unwrap_or_default().split(' ');
        let call: Option<i64> = words.next().and_then(|word| word.parse().ok());
        let mut argument = |place| {
            words.nth(place).and_then(|word| u64::from_str_radix(word.get(2..)?, 16).ok()).unwrap_or(0)
        };
        let has_limit = match call {
            Some(libc::SYS_nanosleep | libc::SYS_clock_nanosleep | libc::SYS_restart_syscall) => true,
            Some(libc::SYS_futex) => matches!(argument(1) & 0x7f, 0 | 9) && argument(1) != 0,
            Some(EPOLL_WAIT | libc::SYS_epoll_pwait) => argument(3) as i32 > 0,
            Some(libc::SYS_epoll_pwait2) => argument(3) != 0,
            Some(POLL) => argument(2) as i32 > 0,
            Some(libc::SYS_ppoll | libc::SYS_rt_sigtimedwait) => argument(2) != 0,
            Some(SELECT | libc::SYS_pselect6) => argument(4) != 0,
            _ => false,
        };
        Some(Activity::Asleep(call, has_limit))
    }
}

fn reading(clock: ClockId) -> i64 {
    clock.now().map_or(0, |time| nanoseconds(time.into()))
}

/// The thread of ours on which the mocks run.
pub struct EventThread(Option<Thread>);

impl EventThread {
    pub fn calling() -> EventThread {
        EventThread(Thread::open(std::process::id(), gettid().as_raw() as u32))
    }

    /// Whether it waits for events, and for nothing else.
    pub fn is_idle(&self) -> bool {
        let activity = self.0.as_ref().and_then(Thread::activity);
        matches!(
            activity,
            Some(Activity::Asleep(Some(EPOLL_WAIT | libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2), _))
        )
    }

    pub fn processor_time(&self) -> i64 {
        // As `pthread_getcpuclockid` makes it.
        self.0.as_ref().map_or(0, |thread| reading(ClockId::from_raw(!(thread.id as i32) << 3 | 6)))
    }
}

/// A supervisor and all that runs under it.
pub struct Family {
    supervisor: u32,
    pub threads: Vec<Thread>,
    /// The processor time of each process. The supervisor's is last.
    clocks: Vec<ClockId>,
    /// What [`newest_id`] said when they were listed, unless one of them has gone since.
    listed_at: Option<u32>,
    /// Its processor time and the mocks', when it was last seen asleep on the clock. Only they and we can wake it.
    pub asleep_at: Option<((i64, i64), i64)>,
}

impl Family {
    pub fn of(supervisor: u32) -> Family {
        Family { supervisor, threads: Vec::new(), clocks: Vec::new(), listed_at: None, asleep_at: None }
    }

    /// Says whether its threads have changed.
    pub fn update(&mut self, newest: Option<u32>, page: &Page) -> bool {
        if std::mem::replace(&mut self.listed_at, newest) == newest && newest.is_some() {
            return false;
        }
        self.asleep_at = None;
        let suspect = self.threads.first().map(|thread| thread.id);
        let (mut earlier, mut has_grown) = (std::mem::take(&mut self.threads), false);
        self.clocks.clear();
        for process in descendants(self.supervisor).into_iter().chain([self.supervisor]) {
            self.clocks.extend(clock_getcpuclockid(Pid::from_raw(process as i32)));
            let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
            for id in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
                let known = earlier.iter().position(|it| it.id == id).map(|at| earlier.swap_remove(at));
                has_grown |= known.is_none();
                let thread = known.or_else(|| Thread::open(process, id));
                self.listed_at = self.listed_at.filter(|_| thread.is_some());
                self.threads.extend(thread);
            }
        }
        for gone in earlier.iter().filter(|gone| self.threads.iter().all(|it| it.inner_id != gone.inner_id)) {
            let slot = page.slot(gone.inner_id);
            [&slot.due, &slot.alarm, &slot.streak].iter().for_each(|posted| posted.store(0, SeqCst));
        }
        let has_changed = has_grown || !earlier.is_empty();
        if has_changed {
            self.listed_at = None;
        }
        // Whichever worked last stays first.
        let first = self.threads.iter().position(|thread| Some(thread.id) == suspect);
        first.into_iter().for_each(|at| self.threads.swap(0, at));
        has_changed
    }

    /// A quick look at the thread that was last seen working.
    pub fn still_works(&self) -> bool {
        self.threads.first().is_some_and(|thread| matches!(thread.activity(), Some(Activity::Working)))
    }

    /// That of the program, and that of its supervisor.
    pub fn processor_time(&self) -> (i64, i64) {
        let sum = |(ours, programs): (&ClockId, &[ClockId])| {
            (programs.iter().copied().map(reading).sum(), reading(*ours))
        };
        self.clocks.split_last().map_or((0, 0), sum)
    }

    /// `None` if any of it works. `mocks` is their processor time.
    pub fn sleep(&mut self, page: &Page, mocks: i64) -> Option<Sleep> {
        let used = Some((self.processor_time(), mocks));
        if self.asleep_at == used {
            return Some(Sleep::OnTheClock);
        }
        let mut sleep = Sleep::OnTheClock;
        for (at, thread) in self.threads.iter().enumerate() {
            match thread.activity() {
                Some(Activity::Asleep(_, has_limit)) => {
                    let is_posted = page.slot(thread.inner_id).due.load(SeqCst) != 0;
                    if has_limit && !is_posted && thread.process != self.supervisor && !thread.is_a_recorder {
                        sleep = Sleep::InRealTime;
                    }
                }
                None => {
                    self.update(None, page);
                    return None;
                }
                Some(Activity::Working) => {
                    // It is the likeliest to be working next time too.
                    self.threads.swap(0, at);
                    return None;
                }
            }
        }
        self.asleep_at = used.filter(|_| sleep == Sleep::OnTheClock);
        Some(sleep)
    }
}
