//! The few kinds of mount that a sandbox is made of.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sys::statvfs::{FsFlags, statvfs};

const NONE: Option<&str> = None;

pub struct Mount {
    pub point: PathBuf,
    pub kind: String,
}

/// Those of the calling thread, oldest first.
pub fn list() -> io::Result<Vec<Mount>> {
    let table = fs::read("/proc/thread-self/mounts")?;
    let mount = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ').skip(1);
        Some(Mount { point: unescape(fields.next()?), kind: String::from_utf8_lossy(fields.next()?).into() })
    };
    Ok(table.split(|&byte| byte == b'\n').filter_map(mount).collect())
}

/// The kernel writes a space as `\040`.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte: u8, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}

/// Keeps every later mount of this namespace from showing outside.
pub fn make_private() -> io::Result<()> {
    Ok(mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?)
}

pub fn new(kind: &str, at: &Path, options: &str) -> io::Result<()> {
    mount(Some(kind), at, Some(kind), MsFlags::MS_NOSUID, Some(options)).map_err(failed(kind, at))
}

pub fn bind(source: &Path, at: &Path) -> io::Result<()> {
    mount(Some(source), at, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE).map_err(failed("a copy", source))
}

/// Makes one mount read-only. A user namespace may not clear its other flags, so they are given again.
pub fn protect(at: &Path) -> io::Result<()> {
    let present = statvfs(at).map_err(failed("a read-only copy", at))?.flags();
    let mut flags = MsFlags::MS_BIND | MsFlags::MS_REMOUNT | MsFlags::MS_RDONLY | MsFlags::MS_NOSUID;
    flags.set(MsFlags::MS_NODEV, present.contains(FsFlags::ST_NODEV));
    flags.set(MsFlags::MS_NOEXEC, present.contains(FsFlags::ST_NOEXEC));
    mount(NONE, at, NONE, flags, NONE).map_err(failed("a read-only copy", at))
}

/// Binds `source` with all that is mounted inside it, read-only.
pub fn bind_protected(source: &Path, at: &Path) -> io::Result<()> {
    bind(source, at)?;
    for inner in list()?.iter().filter(|mount| mount.point.starts_with(at)) {
        match protect(&inner.point) {
            // What we cannot reach, or what another mount covers, a program cannot reach either.
            Err(_) if inner.point != at && !inner.point.exists() => {}
            done => done?,
        }
    }
    Ok(())
}

/// Shows `lower` at `at`. With `work`, changes go to `other`; without, `other` lies under it and nothing changes.
pub fn overlay(lower: &Path, other: &Path, work: Option<&Path>, at: &Path) -> io::Result<()> {
    // By descriptor, since a path may hold the options' own separators.
    let held: File = OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(lower)?;
    let (named, other) = (format!("/proc/self/fd/{}", held.as_raw_fd()), other.display());
    let options = match work {
        Some(work) => format!("userxattr,lowerdir={named},upperdir={other},workdir={}", work.display()),
        None => format!("userxattr,lowerdir={named}:{other}"),
    };
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV;
    mount(Some("overlay"), at, Some("overlay"), flags, Some(&*options)).map_err(failed("an overlay", lower))
}

fn failed(what: &str, path: &Path) -> impl FnOnce(nix::Error) -> io::Error {
    move |error| io::Error::other(format!("cannot mount {what} for {}: {}", path.display(), error.desc()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mount_point_may_hold_spaces_and_backslashes() {
        assert_eq!(super::unescape(br"/media/My\040Disk\134x").to_str(), Some(r"/media/My Disk\x"));
    }
}
