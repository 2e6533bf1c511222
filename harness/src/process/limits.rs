//! The caps on a program's memory, processes and files, which its supervisor watches.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use nix::sys::statvfs::statvfs;
use serde::{Deserialize, Serialize};

use super::room::Room;
use super::usage::{descendants, figure, kilobytes, own_pid, read, resident_bytes};

/// Libraries start several threads for each core.
const PROCESSES_PER_CORE: u64 = 32;
const LEAST_PROCESSES: u64 = 2048;
/// This part of the machine is kept free, so that the kernel never has to choose whom to kill.
const RESERVED_PART: u64 = 10;
/// Eight validators and their miners leave each this part. One that holds less did not cause a shortage.
const FAIR_PART: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceLimits {
    /// In bytes, as `disk` is.
    pub memory: u64,
    pub disk: u64,
    /// Threads count too.
    pub processes: u64,
}

impl Default for ResourceLimits {
    fn default() -> ResourceLimits {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        ResourceLimits {
            memory: 8 << 30,
            disk: 4 << 30,
            processes: LEAST_PROCESSES.max(PROCESSES_PER_CORE * cores),
        }
    }
}

/// Where the kernel itself refuses more. It lies past the cap, so that we see the cap reached before a call fails.
pub fn backstop(cap: u64) -> u64 {
    cap.saturating_add(cap / 2)
}

/// Looks at the descendants of this process.
pub struct Watch {
    limits: ResourceLimits,
    /// A folder on the file system that holds what the program writes in private.
    private: Option<PathBuf>,
    /// Paths where it really writes, each with how full its disk was at first.
    writable: Vec<(PathBuf, u64)>,
    kills_at_first: u64,
}

impl Watch {
    pub fn start(limits: ResourceLimits, private: Option<&Path>, writable: &[PathBuf]) -> Watch {
        let writable = writable.iter().map(|path| (path.clone(), bytes_used(path))).collect();
        Watch { limits, private: private.map(Into::into), writable, kills_at_first: kills_for_memory() }
    }

    /// The cap that the program has reached, in words that follow its name.
    pub fn reached(&self) -> Option<String> {
        let ResourceLimits { memory: most_memory, disk, processes: most_processes } = self.limits;
        let pids = descendants(own_pid());
        let statuses: Vec<String> = pids.iter().map(|pid| read(*pid, "status")).collect();
        let processes: u64 = statuses.iter().filter_map(|status| figure(status, "Threads:")).sum();
        let memory: u64 = statuses.iter().map(|status| resident_bytes(status)).sum();
        // Forked workers share most of their pages. Telling takes time, so we do it only when it matters.
        let shared_out =
            |pid: &u32| kilobytes(&read(*pid, "smaps_rollup"), ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]);
        let private = self.private.as_deref().map_or(0, bytes_used);
        let cap = |what: String, key: &str| {
            format!("reached its cap of {what}; `{key}` in synaptest.toml raises it")
        };
        Some(if processes > most_processes {
            cap(format!("{most_processes} processes and threads"), "program-processes")
        } else if memory > most_memory && pids.iter().map(shared_out).sum::<u64>() > most_memory {
            cap(format!("{} of memory", ByteSize(most_memory)), "program-memory")
        } else if private + self.really_written(&pids) > disk {
            cap(format!("{} of files on disk", ByteSize(disk)), "program-disk")
        } else if Room::memory().is_some_and(|room| is_crowding(room, memory + private)) {
            short_of("memory", ByteSize(memory + private))
        } else if Room::processes().is_some_and(|room| is_crowding(room, processes)) {
            short_of("processes", processes)
        } else {
            return None;
        })
    }

    /// For a program that something outside has killed.
    pub fn killed_for_memory(&self) -> Option<String> {
        (kills_for_memory() > self.kills_at_first).then(|| {
            "reached the cap on memory that this machine or its container sets, and was killed".into()
        })
    }

    /// Others fill a disk too, and a program may write one file again and again. So the lesser figure counts.
    fn really_written(&self, pids: &[u32]) -> u64 {
        let growth =
            self.writable.iter().map(|(path, before)| bytes_used(path).saturating_sub(*before)).max();
        let written = |pid: &u32| figure(&read(*pid, "io"), "wchar:");
        growth.map_or(0, |growth| growth.min(pids.iter().chain([&own_pid()]).filter_map(written).sum()))
    }
}

fn is_crowding(room: Room, held: u64) -> bool {
    let reserve = room.total / RESERVED_PART;
    room.free < reserve / 4 || (room.free < reserve && held > room.total / FAIR_PART)
}

fn short_of(what: &str, held: impl std::fmt::Display) -> String {
    format!(
        "reached the cap on {what} that this machine or its container sets, holding {held}; fewer --copies leave each more"
    )
}

/// Of the whole file system, counting a block for each file.
#[allow(clippy::unnecessary_cast, reason = "the counts are narrower on macOS")]
fn bytes_used(path: &Path) -> u64 {
    statvfs(path).map_or(0, |disk| {
        let (blocks, files) = (disk.blocks() - disk.blocks_free(), disk.files() - disk.files_free());
        blocks.max(files) as u64 * disk.fragment_size() as u64
    })
}

fn kills_for_memory() -> u64 {
    std::fs::read_to_string("/proc/vmstat").ok().and_then(|text| figure(&text, "oom_kill")).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn when_the_machine_runs_short_the_large_programs_are_stopped_first() {
        let with_free = |free| Room { total: 1000, free };
        assert!(!is_crowding(with_free(150), 800));
        assert!(is_crowding(with_free(90), 110) && !is_crowding(with_free(90), 10));
        assert!(is_crowding(with_free(20), 10));
    }
}
