//! Which files in an `--out` folder are ours, and how an earlier run's make way. No other file is ever touched.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::process::log;

pub const FINDINGS: &str = "findings";
/// Goes before the name of what an earlier run left.
pub const PREVIOUS: &str = "previous-";

/// How each file's name ends, and what every release has written near its start.
const MARKS: [(&str, &[&str]); 10] = [
    ("index.html", &["<title>synaptest: ", "Content-Security-Policy"]),
    ("junit.xml", &["<testsuites name=\"synaptest "]),
    ("report.json", &["\"format\":", "\"complete\":", "\"synaptest\":"]),
    ("certificate.json", &["\"format\":", "\"grade\":", "\"implementation\":", "\"suite\":"]),
    ("badge.svg", &["<clipPath id=\"corners\">", ">synaptest "]),
    ("incentives.json", &["\"format\":", "\"strict\":", "\"tables\":"]),
    ("incentives.svg", &["<title>What each strategy earns"]),
    (".json", &["\"format\":", "\"implementation\":", "\"op\":", "\"kind\":", "\"rule\":"]),
    (".toml", &["format = 1\nprotocol = ", "\nwhy = ", "\ncompare = "]),
    (".log", &[log::FIRST_LINE]),
];
const MARKED_BYTES: u64 = 16 << 10;

/// We write no links, so a link is never ours.
pub fn is_ours(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut start = Vec::new();
    let is_read = path.symlink_metadata().is_ok_and(|found| found.is_file())
        && File::open(path).and_then(|file| file.take(MARKED_BYTES).read_to_end(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    let marks = MARKS.iter().find(|(ending, _)| name.ends_with(ending));
    is_read && marks.is_some_and(|(_, marks)| marks.iter().all(|mark| start.contains(mark)))
}

fn refusal(path: &Path) -> Error {
    Error::file(
        path,
        "was not written by synaptest, and is in the way; move it, or give --out another folder",
    )
}

/// Refuses a path that holds anything but a file of ours.
pub fn check_file(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_err() || is_ours(path) { Ok(()) } else { Err(refusal(path)) }
}

/// Refuses a path that holds anything but a real folder.
pub fn check_folder(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_dir()) { Err(refusal(path)) } else { Ok(()) }
}

pub fn write(path: &Path, contents: &str) -> Result<()> {
    check_file(path)?;
    write_atomically(path, contents.as_bytes())
}

pub fn our_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_ours(path)).collect();
    paths.sort();
    paths
}

/// Gives those of these files that are ours the name that says they are an earlier run's. It moves all or none.
pub fn set_aside(folder: &Path, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    let paths = |name: &str| (folder.join(name), folder.join(format!("{PREVIOUS}{name}")));
    let moves: Vec<_> =
        names.into_iter().map(|name| paths(name.as_ref())).filter(|(from, _)| is_ours(from)).collect();
    moves.iter().try_for_each(|(_, to)| check_file(to))?;
    moves.iter().try_for_each(|(from, to)| {
        let moved = fs::create_dir_all(to.parent().unwrap_or(folder)).and_then(|()| fs::rename(from, to));
        moved.map_err(|error| Error::file(from, format_args!("cannot be set aside: {error}")))
    })
}

/// Removes the logs of the run before, and has programs write theirs here.
pub fn begin_logs(folder: &Path) -> Result<()> {
    let logs = folder.join(log::FOLDER);
    check_folder(&logs)?;
    for path in our_files(&logs).iter().filter(|path| path.extension().is_some_and(|it| it == "log")) {
        fs::remove_file(path).map_err(|error| Error::file(path, error))?;
    }
    log::keep_files_in(logs);
    Ok(())
}

/// For a report that is made of others.
pub fn copy_logs(from: &Path, to: &Path) -> Result<()> {
    for path in our_files(&from.join(log::FOLDER)) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let copied = log::new_file(&to.join(log::FOLDER), &name)
            .and_then(|mut copy| std::io::copy(&mut File::open(&path)?, &mut copy));
        copied.map_err(|error| Error::file(&path, format_args!("cannot be copied: {error}")))?;
    }
    Ok(())
}
