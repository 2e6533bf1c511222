//! How much memory and how many processes and open files the machine has room for. A container's limits count.

use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::usage::figure;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    pub total: u64,
    pub free: u64,
}

/// A controller, and the files of a control group that give its limit and its use.
type Files = (&'static str, &'static str, &'static str);

impl Room {
    /// In bytes.
    pub fn memory() -> Option<Room> {
        Room::memory_under(Path::new("/"))
    }

    fn memory_under(root: &Path) -> Option<Room> {
        let machine = fs::read_to_string(root.join("proc/meminfo")).ok()?;
        let bytes = |label| Some(figure(&machine, label)? << 10);
        let machine = Room { total: bytes("MemTotal:")?, free: bytes("MemAvailable:")? };
        let versions = [
            ("", "memory.max", "memory.current"),
            ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
        ];
        Some(versions.into_iter().flat_map(|files| of_groups(root, files)).fold(machine, Room::tighter))
    }

    /// Threads count too. `None` where no container limits them.
    pub fn processes() -> Option<Room> {
        let versions = [("", "pids.max", "pids.current"), ("pids", "pids.max", "pids.current")];
        versions.into_iter().flat_map(|files| of_groups(Path::new("/"), files)).reduce(Room::tighter)
    }

    fn tighter(self, other: Room) -> Room {
        Room { total: self.total.min(other.total), free: self.free.min(other.free) }
    }
}

/// Raises our own limit on open files to `needed`. If that is not allowed, it goes as far as it may and fails.
pub fn allow_open_files(needed: u64) -> io::Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    if needed > soft {
        setrlimit(Resource::RLIMIT_NOFILE, needed.min(hard), hard)?;
    }
    if needed > hard {
        let problem = format!("they need {needed} open files and the limit is {hard}; raise `ulimit -n`");
        return Err(io::Error::other(problem));
    }
    Ok(())
}

/// Of our control group and each one above it.
fn of_groups(root: &Path, (controller, limit, used): Files) -> Vec<Room> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let own =
        groups.lines().find_map(|line| line.split_once(':')?.1.strip_prefix(controller)?.strip_prefix(":/"));
    let room = |folder: PathBuf| {
        let number = |name| fs::read_to_string(folder.join(name)).ok()?.trim().parse::<u64>().ok();
        let (total, used) = (number(limit)?, number(used)?);
        // The kernel drops cached files before it runs out.
        let kinds = limit.starts_with("memory").then(|| fs::read_to_string(folder.join("memory.stat")).ok());
        let kinds = kinds.flatten().unwrap_or_default();
        let cached = |kind| figure(&kinds, &format!("total_{kind}")).or(figure(&kinds, kind)).unwrap_or(0);
        let held = used.saturating_sub(cached("inactive_file") + cached("active_file"));
        Some(Room { total, free: total.saturating_sub(held) })
    };
    let top = root.join("sys/fs/cgroup").join(controller);
    own.into_iter()
        .flat_map(|own| Path::new(own).ancestors())
        .filter_map(|group| room(top.join(group)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(files: &[(&str, &str)]) -> Room {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files.iter().chain(&[("proc/meminfo", "MemTotal: 64 kB\nMemAvailable: 32 kB\n")])
        {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        Room::memory_under(root.path()).unwrap()
    }

    #[test]
    fn a_limit_on_any_group_above_ours_counts_and_cached_files_do_not() {
        let second_version = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "1000\n"),
            ("sys/fs/cgroup/job/memory.current", "900\n"),
            ("sys/fs/cgroup/job/memory.stat", "anon 600\ninactive_file 200\nactive_file 100\n"),
        ];
        assert_eq!(memory(&second_version), Room { total: 1000, free: 400 });
        let first_version = [
            ("proc/self/cgroup", "5:pids:/other\n4:memory:/docker/abc\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n"),
        ];
        assert_eq!(memory(&first_version), Room { total: 1000, free: 100 });
        assert_eq!(memory(&[]), Room { total: 64 << 10, free: 32 << 10 });
    }
}
