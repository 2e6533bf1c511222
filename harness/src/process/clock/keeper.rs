//! The thread that moves a virtual clock.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use synaptest_clock::{SECOND, wake};

use super::threads::{Cause, Deadline, EventThread, Family, Sleep, Waking, newest_id};
use super::{Member, State, VirtualClock, nanoseconds};

/// Work beyond this, with no rest between, moves the clock by the processor time that it takes. So a thread that
/// spins cannot stop the clock.
const FREE_WORK: i64 = 5 * SECOND;
/// How late a program that is on call may be woken, while no request is with it.
const SLACK: i64 = 3600 * SECOND;
/// A deadline further off than this is a way to say "never".
const FURTHEST: i64 = 366 * 24 * 3600 * SECOND;
/// The kernel cannot tell us when a thread falls asleep, so we look: soon after a step, and then less often.
const LOOKS_APART: [Duration; 2] = [Duration::from_micros(30), Duration::from_millis(8)];
const COUNTS_APART: Duration = Duration::from_millis(250);
/// A signal can come just before the call that it is meant to end.
const WAKINGS_APART: Duration = Duration::from_millis(50);

struct Keeper {
    mocks: EventThread,
    families: BTreeMap<u64, (Member, Family)>,
    /// The programs' processor time at the last count, and what they have used since they last rested.
    processor_time: i64,
    work: i64,
    replies: u64,
    last_look: Instant,
    last_count: Instant,
}

pub fn during<T>(clock: &VirtualClock, work: impl FnOnce() -> T) -> T {
    let (mocks, is_over) = (EventThread::calling(), AtomicBool::new(false));
    let (families, processor_time, replies) = Default::default();
    let mut keeper = Keeper {
        mocks,
        families,
        processor_time,
        work: 0,
        replies,
        last_look: Instant::now(),
        last_count: Instant::now(),
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // Without this each pause is only longer.
            let _ = nix::sys::prctl::set_timerslack(1);
            let mut last_step = Instant::now();
            while !is_over.load(SeqCst) {
                if keeper.look(clock) {
                    last_step = Instant::now();
                }
                std::thread::sleep((last_step.elapsed() / 4).clamp(LOOKS_APART[0], LOOKS_APART[1]));
            }
        });
        scopeguard::defer!(is_over.store(true, SeqCst));
        work()
    })
}

impl Keeper {
    /// Moves the clock as far as it may go, and says whether it leapt.
    fn look(&mut self, clock: &VirtualClock) -> bool {
        self.follow(&clock.state());
        let sleep = self.sleep();
        let real = nanoseconds(std::mem::replace(&mut self.last_look, Instant::now()).elapsed());
        let mut state = clock.state();
        if state.tell_of_tear() {
            return false;
        }
        let is_held = state.holds.values().any(|until| *until > self.last_look);
        let sleep = match sleep {
            _ if state.programs.keys().ne(self.families.keys()) => None,
            Some(_) if is_held => Some(Sleep::InRealTime),
            sleep => sleep,
        };
        let (now, slack) = (state.agree(), if state.relayed == 0 { SLACK } else { 0 });
        let is_quiet = state.owed == 0 && sleep == Some(Sleep::OnTheClock);
        let quiet_at = state
            .awaits_quiet
            .as_ref()
            .filter(|_| is_quiet)
            .map(|it| state.settled_since.saturating_add(it.0));
        let next = self.next_deadline(&state, slack).min(quiet_at.unwrap_or(i64::MAX)).max(now);
        if sleep.is_some() || std::mem::replace(&mut self.replies, state.replies) != state.replies {
            self.work = 0;
        }
        let most = match sleep {
            Some(Sleep::OnTheClock) if next - now < FURTHEST => i64::MAX,
            Some(Sleep::OnTheClock) => 0,
            Some(Sleep::InRealTime) => real,
            None => self.work - FREE_WORK,
        };
        let step = most.min(next - now).max(0);
        if step > 0 {
            self.work -= step.min(self.work);
            state.step_to(now + step);
        }
        let has_woken = self.wake_what_is_due(&mut state, slack, sleep.is_some());
        if !has_woken
            && let Some((_, waiter)) =
                state.awaits_quiet.take_if(|_| quiet_at.is_some_and(|at| at <= now + step))
        {
            let _ = waiter.send(());
        }
        sleep == Some(Sleep::OnTheClock) && most > 0
    }

    fn follow(&mut self, state: &State) {
        self.families.retain(|entry, _| state.programs.contains_key(entry));
        for (entry, member) in &state.programs {
            self.families.entry(*entry).or_insert_with(|| (member.clone(), Family::of(member.supervisor)));
        }
    }

    /// `None` if anything works. Each thread was seen asleep, none was born and none ran meanwhile, so all slept at once.
    fn sleep(&mut self) -> Option<Sleep> {
        if self.last_count.elapsed() > COUNTS_APART {
            self.count_work();
        }
        // The program that started last is the likeliest to work.
        if self.families.values().rev().any(|(_, family)| family.still_works()) || !self.mocks.is_idle() {
            return None;
        }
        let (before, newest, mut sleep) = (self.used(), newest_id(), Sleep::OnTheClock);
        let mocks = self.mocks.processor_time();
        for (member, family) in self.families.values_mut().rev() {
            sleep = sleep.max(family.sleep(&member.page, mocks)?);
            // Only now, since a thread that was making another has finished.
            if family.update(newest, &member.page) {
                return None;
            }
            // A child that we never knew of may have woken its parent and gone, before the list was made.
            sleep = sleep.max(family.sleep(&member.page, mocks)?);
        }
        (self.used() == before && self.mocks.is_idle()).then(|| {
            (self.processor_time, self.last_count) = (before.0, Instant::now());
            sleep
        })
    }

    /// The processor time of the programs, and our own.
    fn used(&self) -> (i64, i64) {
        let each = self.families.values().map(|(_, family)| family.processor_time());
        each.fold((0, self.mocks.processor_time()), |sum, (programs, ours)| (sum.0 + programs, sum.1 + ours))
    }

    /// Work on many processors at once counts as the real time that it takes.
    fn count_work(&mut self) {
        self.families.values_mut().for_each(|(member, family)| _ = family.update(None, &member.page));
        let (used, real) = (self.used().0, std::mem::replace(&mut self.last_count, Instant::now()).elapsed());
        self.work += (used - std::mem::replace(&mut self.processor_time, used)).clamp(0, nanoseconds(real));
    }

    fn next_deadline(&self, state: &State, slack: i64) -> i64 {
        let of_programs = self.families.values().flat_map(|(member, family)| {
            let deadlines = family.threads.iter().flat_map(|thread| thread.deadlines(&member.page));
            deadlines.map(move |it| it.latest.saturating_add(if member.is_on_call { slack } else { 0 }))
        });
        of_programs.chain(state.timers.keys().next().map(|key| key.0)).min().unwrap_or(i64::MAX)
    }

    /// Says whether anything was.
    fn wake_what_is_due(&mut self, state: &mut State, slack: i64, all_sleep: bool) -> bool {
        let mut has_woken = false;
        while let Some(timer) = state.timers.first_entry().filter(|timer| timer.key().0 <= state.now) {
            has_woken |= timer.remove().send(()).is_ok();
        }
        // The mocks go first. After a jump they close idle connections, as they would have long before.
        if has_woken || !(all_sleep || self.mocks.is_idle()) {
            return has_woken;
        }
        for (member, family) in self.families.values_mut() {
            let until = state.now - if member.is_on_call { slack } else { 0 };
            for thread in &mut family.threads {
                for Deadline { cause, due, posted, .. } in
                    thread.deadlines(&member.page).filter(|it| it.due <= until)
                {
                    let last = thread.wakings[cause as usize].filter(|last| last.due == due);
                    if all_sleep && last.is_some_and(|last| last.was_asleep) {
                        // It has left that wait without a word, as a signal handler that jumps does.
                        posted.store(0, SeqCst);
                    } else if all_sleep || last.is_none_or(|last| last.at.elapsed() > WAKINGS_APART) {
                        thread.wakings[cause as usize] =
                            Some(Waking { due, at: self.last_look, was_asleep: all_sleep });
                        match cause {
                            Cause::Wait => {
                                member.page.slot(thread.inner_id).limit[0].store(0, SeqCst);
                                wake(thread.process, Some(thread.id));
                            }
                            Cause::Alarm => wake(thread.process, None),
                        }
                        (family.asleep_at, has_woken) = (None, true);
                    }
                }
            }
        }
        has_woken
    }
}
