//! The virtual clock of one copy of a validator: its programs, their children, and the mocks that they talk to.
//!
//! Time stands still while anything works, and moves to the next deadline once everything sleeps. The library in
//! `harness/clock` puts each process on it, and the [`keeper`] moves it.

#[cfg(target_os = "linux")]
mod keeper;
#[cfg(target_os = "linux")]
mod threads;
pub(super) mod writes;

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use scopeguard::guard;
use synaptest_clock::{SECOND, Shared, TICK};
use tokio::sync::oneshot;

use super::room::allow_open_files;
use super::usage::{descendants, own_pid, read};

/// The name of the preloaded library's file.
pub const LIBRARY_NAME: &str = "synaptest-clock.so";
/// wandb's helper is written in Go. It only keeps records, so its real time does no harm.
const RECORDER: &str = "wandb-core";
/// What the monotonic clock reads at first, as on a machine that has been up for a while.
const UPTIME: i64 = 1_000_000 * SECOND;
const OPEN_FILES: u64 = 1 << 16;
/// A page that is further ahead than this has been written over.
const MOST_DRIFT: i64 = 3600 * SECOND;
const GRAIN: i64 = SECOND;
const FINEST_GRAIN: i64 = SECOND / 10;

/// A clone is another handle to the same clock.
#[derive(Clone)]
pub struct VirtualClock(Arc<Mutex<State>>);

/// Something that lasts until it is dropped.
pub type Guard = Box<dyn Send + Sync>;

/// Times are in nanoseconds on the monotonic clock. Each map is keyed by the number of an entry.
#[derive(Default)]
struct State {
    now: i64,
    /// What the wall clock is ahead of that.
    epoch: i64,
    grain: i64,
    seed: u64,
    entries: u64,
    programs: BTreeMap<u64, Member>,
    /// The mocks' own waits, by when they end.
    timers: BTreeMap<(i64, u64), oneshot::Sender<()>>,
    /// Until when something outside the clock may be at work.
    holds: BTreeMap<u64, Instant>,
    /// How many requests the mock miners have yet to answer, and since when there has been none.
    owed: usize,
    settled_since: i64,
    /// How many of those are with the user's miner.
    relayed: usize,
    /// Counts the replies of the user's miner. On a real subnet each would have had a machine to itself.
    replies: u64,
    /// Whoever waits for the mocks to have owed nothing for this long.
    awaits_quiet: Option<(i64, oneshot::Sender<()>)>,
    /// Whoever waits for the program of this page to be killed with a file half written.
    awaits_tear: BTreeMap<u64, (Arc<Shared>, oneshot::Sender<String>)>,
}

#[derive(Clone)]
struct Member {
    supervisor: u32,
    page: Arc<Shared>,
    /// It is there only to answer relayed requests, so it may oversleep while there is none.
    is_on_call: bool,
}

fn nanoseconds(time: Duration) -> i64 {
    time.as_nanos().try_into().unwrap_or(i64::MAX)
}

/// Why this machine cannot run a virtual clock, if it cannot.
pub fn obstacle() -> Option<&'static str> {
    let own = |file: &str| std::fs::read(format!("/proc/thread-self/{file}")).is_ok();
    let tracing = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if synaptest_clock::LIBRARY.is_empty() {
        Some("the virtual clock needs Linux with glibc")
    } else if !own("syscall") || !own("children") || own_pid() != std::process::id() || tracing.trim() == "3"
    {
        Some("this kernel does not tell what a thread waits for")
    } else {
        None
    }
}

impl VirtualClock {
    /// It starts at the real time.
    pub fn start() -> VirtualClock {
        // The keeper holds two files for each thread. If this fails, the present limit may still do.
        let _ = allow_open_files(OPEN_FILES);
        let epoch = nanoseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()) - UPTIME;
        VirtualClock(Arc::new(Mutex::new(State { now: UPTIME, epoch, grain: GRAIN, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn until_dropped(&self, undo: impl FnOnce(&mut State) + Send + Sync + 'static) -> Guard {
        Box::new(guard(self.clone(), move |clock| undo(&mut clock.state())))
    }

    /// Since 1970. No two readings are the same.
    pub fn read(&self) -> Duration {
        let mut state = self.state();
        state.now = state.agree() + TICK;
        Duration::from_nanos((state.now + state.epoch) as u64)
    }

    /// Moves ahead at once, as if the machine had slept.
    pub fn jump(&self, time: Duration) {
        let mut state = self.state();
        let to = state.agree() + nanoseconds(time);
        state.step_to(to);
    }

    /// For the programs that start from now on. A seed of zero leaves their random numbers alone.
    pub fn set(&self, seed: u64, is_fine: bool) {
        let mut state = self.state();
        (state.seed, state.grain) = (seed, if is_fine { FINEST_GRAIN } else { GRAIN });
    }

    /// So that the next program draws other numbers than the last.
    pub fn change_the_seed(&self) {
        let mut state = self.state();
        state.seed = state.seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    /// Puts the processes that share `page` on the clock. `start` starts them, and gives their supervisor's id too.
    pub fn enrol<T, E>(
        &self,
        page: &Arc<Shared>,
        is_on_call: bool,
        start: impl FnOnce() -> Result<(u32, T), E>,
    ) -> Result<(T, Guard), E> {
        let mut state = self.state();
        let now = state.agree();
        page.now.fetch_max(now, SeqCst);
        page.epoch.store(state.epoch, SeqCst);
        page.grain.store(state.grain, SeqCst);
        // A miner that drew what its validator draws would guess every answer.
        page.seed.store(if is_on_call { state.seed.wrapping_mul(3) } else { state.seed }, SeqCst);
        writes::reset(&page.writes);
        mark_files(page, true);
        page.stepped_to.store(now, SeqCst);
        let ((supervisor, started), entry) = (start()?, state.entry());
        state.programs.insert(entry, Member { supervisor, page: Arc::clone(page), is_on_call });
        Ok((started, self.until_dropped(move |state| drop(state.programs.remove(&entry)))))
    }

    pub async fn sleep(&self, time: Duration) {
        let (sender, woken) = oneshot::channel();
        let _entry = {
            let mut state = self.state();
            let key = (state.agree().saturating_add(nanoseconds(time)), state.entry());
            state.timers.insert(key, sender);
            self.until_dropped(move |state| drop(state.timers.remove(&key)))
        };
        // The sender goes only with our own entry.
        let _ = woken.await;
    }

    /// Returns at a moment when everything sleeps, and no reply has been owed for `time`.
    pub async fn quiet(&self, time: Duration) {
        let (sender, woken) = oneshot::channel();
        self.state().awaits_quiet = Some((nanoseconds(time), sender));
        let _entry = self.until_dropped(|state| state.awaits_quiet = None);
        let _ = woken.await;
    }

    /// Gives the name of the torn file, before the clock has moved on.
    pub(super) async fn torn(&self, page: &Arc<Shared>) -> String {
        let (sender, told) = oneshot::channel();
        let _entry = {
            let mut state = self.state();
            let entry = state.entry();
            state.awaits_tear.insert(entry, (Arc::clone(page), sender));
            self.until_dropped(move |state| drop(state.awaits_tear.remove(&entry)))
        };
        // The sender goes only with our own entry.
        told.await.unwrap_or_default()
    }

    /// Says that a mock owes a reply.
    pub fn owe(&self) -> Guard {
        self.state().owed += 1;
        self.until_dropped(|state| (state.owed, state.settled_since) = (state.owed - 1, state.agree()))
    }

    /// Says that the user's miner is working on a request.
    pub fn relay(&self) -> Guard {
        self.state().relayed += 1;
        self.until_dropped(|state| (state.relayed, state.replies) = (state.relayed - 1, state.replies + 1))
    }

    /// Keeps the clock to real speed, for at most this long.
    pub fn hold(&self, longest: Duration) -> Guard {
        let mut state = self.state();
        let entry = state.entry();
        state.holds.insert(entry, Instant::now() + longest);
        self.until_dropped(move |state| _ = state.holds.remove(&entry))
    }

    /// The name of a process that uses the network and goes round our library, so that it sees the real time.
    pub fn outsider(&self) -> Option<String> {
        let has_a_socket = |pid: &u32| {
            let files = std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
            files
                .filter_map(|it| it.path().read_link().ok())
                .any(|it| it.to_string_lossy().starts_with("socket:"))
        };
        // One that is just starting has the loader, and not yet the library.
        let lacks_it = |pid: &u32| {
            let maps = read(*pid, "maps");
            !maps.is_empty()
                && !maps.contains(LIBRARY_NAME)
                && (maps.contains("libc.so") || !maps.contains("ld-linux"))
        };
        // Go's runtime goes round glibc even where it loads it. Its build note is in the first page of the file.
        let is_go = |pid: &u32| {
            let mut start = [0; 4096];
            let read =
                std::fs::File::open(format!("/proc/{pid}/exe")).and_then(|mut it| it.read_exact(&mut start));
            read.is_ok() && memchr::memmem::find(&start, b"\x04\0\0\0Go\0\0").is_some()
        };
        let supervisors: Vec<u32> = self.state().programs.values().map(|it| it.supervisor).collect();
        let found = supervisors
            .into_iter()
            .flat_map(descendants)
            .filter(has_a_socket)
            .filter(|pid| read(*pid, "comm").trim() != RECORDER)
            .find(|pid| lacks_it(pid) || is_go(pid))?;
        Some(read(found, "comm").trim().into())
    }

    /// Keeps the clock going during `work`, which has to run the mocks' event loop on the calling thread.
    pub fn keep<T>(&self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_os = "linux")]
        return keeper::during(self, work);
        #[cfg(not(target_os = "linux"))]
        work()
    }
}

impl State {
    fn entry(&mut self) -> u64 {
        self.entries += 1;
        self.entries
    }

    /// Each reading moves its own program's page a little, so the latest of them is the time.
    fn agree(&mut self) -> i64 {
        let readings = self.programs.values().map(|it| it.page.now.load(SeqCst));
        self.now = readings.filter(|it| *it < self.now + MOST_DRIFT).fold(self.now, i64::max);
        self.programs.values().for_each(|it| _ = it.page.now.fetch_max(self.now, SeqCst));
        self.now
    }

    /// Says whether anyone was waiting to hear of one.
    #[cfg(target_os = "linux")]
    fn tell_of_tear(&mut self) -> bool {
        let torn = self
            .awaits_tear
            .iter()
            .find_map(|(entry, (page, _))| Some((*entry, writes::torn(&page.writes)?)));
        torn.and_then(|(entry, name)| self.awaits_tear.remove(&entry)?.1.send(name).ok()).is_some()
    }

    fn step_to(&mut self, time: i64) {
        for Member { page, .. } in self.programs.values() {
            mark_files(page, page.has_written.swap(0, SeqCst) != 0);
            page.stepped_to.store(time, SeqCst);
        }
        self.now = self.now.max(time);
        self.agree();
    }
}

/// Notes that the files dated until now were written before the coming step. That is done now and then for files that
/// stay open, and exactly for one that has just been opened.
fn mark_files(page: &Shared, is_exact: bool) {
    use nix::time::ClockId;
    const MARKS_APART: i64 = SECOND / 20;
    #[cfg(target_os = "linux")]
    const OF_FILES: ClockId = ClockId::CLOCK_REALTIME_COARSE;
    #[cfg(not(target_os = "linux"))]
    const OF_FILES: ClockId = ClockId::CLOCK_REALTIME;
    let read = |clock: ClockId| clock.now().map_or(i64::MAX, |time| nanoseconds(time.into()));
    let (made, began) = (page.marks_made.load(SeqCst) as usize, read(ClockId::CLOCK_REALTIME));
    let last = page.marks.get(made.wrapping_sub(1)).map_or(0, |mark| mark.real.load(SeqCst));
    let Some(mark) = page.marks.get(made).filter(|_| is_exact || began.saturating_sub(last) > MARKS_APART)
    else {
        return;
    };
    // The kernel's clock for files moves only every few milliseconds.
    while is_exact && (began - MARKS_APART..began).contains(&read(OF_FILES)) {
        std::thread::sleep(Duration::from_micros(500));
    }
    mark.real.store(read(OF_FILES), SeqCst);
    mark.now.store(page.stepped_to.load(SeqCst), SeqCst);
    page.marks_made.fetch_add(1, SeqCst);
}
