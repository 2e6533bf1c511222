//! What the processes under a supervisor hold, as `/proc` tells it.

use std::fs;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub descriptors: usize,
    /// In bytes. Mapped files are left out, since the kernel can drop them.
    pub memory: u64,
}

impl Usage {
    /// Of all the descendants of `root`. `None` if it has none, or where there is no `/proc`.
    pub fn under(root: u32) -> Option<Usage> {
        Usage::of(descendants(root))
    }

    /// Of `root` too.
    pub fn with(root: u32) -> Option<Usage> {
        Usage::of([descendants(root), vec![root]].concat())
    }

    fn of(pids: Vec<u32>) -> Option<Usage> {
        let each = pids.into_iter().filter_map(Usage::of_one);
        each.reduce(|a, b| Usage { descriptors: a.descriptors + b.descriptors, memory: a.memory + b.memory })
    }

    fn of_one(pid: u32) -> Option<Usage> {
        Some(Usage {
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count(),
            memory: resident_bytes(&read(pid, "status")),
        })
    }
}

/// A file about a process. It is empty if the process has ended.
pub fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into()
}

/// The number that follows `label` at the start of a line.
pub fn figure(text: &str, label: &str) -> Option<u64> {
    text.lines()
        .map(str::split_whitespace)
        .find_map(|mut words| (words.next()? == label).then(|| words.next())?)?
        .parse()
        .ok()
}

pub fn kilobytes(text: &str, labels: [&str; 3]) -> u64 {
    labels.iter().filter_map(|label| figure(text, label)).sum::<u64>() << 10
}

pub fn resident_bytes(status: &str) -> u64 {
    kilobytes(status, ["RssAnon:", "RssShmem:", "VmSwap:"])
}

fn threads(pid: u32) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten()
}

/// Children, their children, and so on.
pub fn descendants(root: u32) -> Vec<u32> {
    let (mut found, mut unvisited) = (Vec::new(), vec![root]);
    while let Some(next) = unvisited.pop() {
        for children in threads(next).filter_map(|it| fs::read_to_string(it.path().join("children")).ok()) {
            let children = children.split_whitespace().filter_map(|pid| pid.parse::<u32>().ok());
            unvisited.extend(children.inspect(|child| found.push(*child)));
        }
    }
    found
}

/// Our number in the `/proc` that we see, which in a container may be that of an outer PID namespace.
pub fn own_pid() -> u32 {
    fs::read_link("/proc/self").ok().and_then(|pid| pid.to_str()?.parse().ok()).unwrap_or(std::process::id())
}

/// The longest that any thread of these processes has been kept waiting for a processor, over its whole life.
pub fn time_starved(root: u32) -> Duration {
    let of_one = |thread: fs::DirEntry| {
        let text = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        text.split_whitespace().nth(1)?.parse().ok().map(Duration::from_nanos)
    };
    descendants(root).into_iter().chain([root]).flat_map(threads).filter_map(of_one).max().unwrap_or_default()
}
