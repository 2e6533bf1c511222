//! Builds the tree of files that a program gets as its root.
//!
//! Even read-only folders are overlays. A plain read-only mount would still let a program connect to the sockets and
//! write to the pipes in it, but through an overlay they lead nowhere. An overlay cannot span mounts, so a folder
//! with mounts inside is rebuilt entry by entry.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use nix::sched::{CloneFlags, unshare};

use super::mounts::{self, Mount};
use crate::process::access::{Access, Paths};
use crate::process::clock::LIBRARY_NAME;
use crate::process::isolation::{FRESH, HOME, TEMPORARY};

/// All that a program writes lies in one file system. We mount it over a folder that every Linux has and that no
/// program is shown, so that nothing has to be made on the real disk.
const STORE: &str = "/dev/pts";
pub const ROOT: &str = "/dev/pts/root";
const PRELOAD_LIST: &str = "/etc/ld.so.preload";
/// Each file takes about this much of the kernel's memory, even an empty one.
const BYTES_PER_FILE: u64 = 4096;
/// Validators may use graphics cards, but no disks and no terminals.
const DEVICES: [&str; 5] = ["null", "zero", "full", "random", "urandom"];
const GRAPHICS: [&str; 4] = ["nvidia", "dri", "kfd", "dxg"];
/// These cannot lie under an overlay, and cannot hold a socket either.
const PLAIN_DISKS: [&str; 3] = ["vfat", "exfat", "ntfs3"];
/// Looking into one would mount it, or shows the kernel rather than files.
const NOT_FILES: [&str; 6] = ["autofs", "proc", "sysfs", "nsfs", "rpc_pipefs", "devtmpfs"];
/// A larger file beside a mount point stays read-only.
const MOST_BYTES_COPIED: u64 = 1 << 20;

/// Makes a mount namespace for the calling thread, in which [`ROOT`] lacks only its `/proc`. Gives it with the
/// file for the page of a virtual clock.
pub fn create_view(
    paths: &Paths,
    most_bytes: u64,
    has_clock: bool,
    furnish: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<(File, Option<File>)> {
    unshare(CloneFlags::CLONE_NEWNS)?;
    mounts::make_private()?;
    let mut tree = Tree { mounts: mounts::list()?, paths, made: 0, to_protect: Vec::new() };
    let files = most_bytes / BYTES_PER_FILE;
    mounts::new("tmpfs", STORE.as_ref(), &format!("size={most_bytes},nr_inodes={files},mode=700"))?;
    tree.build_root()?;
    for (path, access) in &paths.exceptions {
        tree.apply(path, access)?;
    }
    furnish(&inside(HOME))?;
    let page = has_clock.then(|| add_clock(paths.trusted.as_deref())).transpose()?;
    tree.to_protect.iter().try_for_each(|at| mounts::protect(at))?;
    Ok((File::open("/proc/thread-self/ns/mnt")?, page))
}

/// Has every process load our library, whatever its environment. Its files are mounts, which cannot be deleted, on a
/// disk that the program's own files do not fill.
fn add_clock(trusted: Option<&Path>) -> io::Result<File> {
    let page = Path::new(OsStr::from_bytes(synaptest_clock::PATH.to_bytes()));
    let (library, list) = (page.with_file_name(LIBRARY_NAME), Path::new(STORE).join("preload"));
    let folder = inside(page.parent().unwrap_or(page));
    fs::create_dir(&folder)?;
    mounts::new("tmpfs", &folder, &format!("size={}", 2 * size_of::<synaptest_clock::Page>()))?;
    fs::write(inside(&library), synaptest_clock::LIBRARY)?;
    mounts::bind_protected(&inside(&library), &inside(&library))?;
    let hook = folder.join("sitecustomize.py");
    fs::write(&hook, synaptest_clock::SITECUSTOMIZE)?;
    mounts::bind_protected(&hook, &hook)?;
    if let Some(trusted) = trusted {
        let bundle = inside(OsStr::from_bytes(synaptest_clock::TRUSTED.to_bytes()));
        make_like(trusted, &bundle)?;
        mounts::bind_protected(trusted, &bundle)?;
    }
    fs::write(&list, library.as_os_str().as_bytes())?;
    if inside(PRELOAD_LIST).exists() {
        mounts::bind_protected(&list, &inside(PRELOAD_LIST))?;
    }
    let file = File::create_new(inside(page))?;
    mounts::bind(&inside(page), &inside(page)).map(|()| file)
}

fn inside(path: impl AsRef<Path>) -> PathBuf {
    Path::new(ROOT).join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
}

struct Tree<'p> {
    mounts: Vec<Mount>,
    paths: &'p Paths,
    made: usize,
    /// Folders of our own, which become read-only once nothing more is to be made in them.
    to_protect: Vec<PathBuf>,
}

impl Tree<'_> {
    fn build_root(&mut self) -> io::Result<()> {
        for own in ["/proc", "/sys", "/dev/pts", "/dev/shm", HOME, TEMPORARY] {
            fs::create_dir_all(inside(own))?;
        }
        mounts::bind(ROOT.as_ref(), ROOT.as_ref())?;
        let is_private = self.paths.exceptions.get(Path::new("/")) == Some(&Access::Private);
        self.to_protect.extend((!is_private).then(|| ROOT.into()));
        self.fill("/".as_ref(), is_private)?;
        // One mount for both, so that a temporary file can be renamed into the home.
        mounts::bind(&inside(FRESH), &inside(FRESH))?;
        mounts::bind_protected("/sys".as_ref(), &inside("/sys"))?;
        self.add_devices()
    }

    fn add_devices(&mut self) -> io::Result<()> {
        for entry in fs::read_dir("/dev")?.flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            if DEVICES.contains(&&*name) || GRAPHICS.iter().any(|start| name.starts_with(start)) {
                make_like(&path, &inside(&path))?;
                mounts::bind_protected(&path, &inside(&path))?;
            }
        }
        mounts::new("devpts", &inside("/dev/pts"), "newinstance,ptmxmode=666")?;
        let links = [
            ("ptmx", "pts/ptmx"),
            ("fd", "/proc/self/fd"),
            ("stdin", "fd/0"),
            ("stdout", "fd/1"),
            ("stderr", "fd/2"),
        ];
        links.iter().try_for_each(|(name, target)| symlink(target, inside("/dev").join(name)))
    }

    fn apply(&mut self, path: &Path, access: &Access) -> io::Result<()> {
        let at = inside(path);
        if path.parent().is_none() {
            return Ok(());
        } else if !at.exists() {
            // It lies in a folder that is hidden, or that we may not list.
            if matches!(access, Access::Hidden | Access::Replaced(_)) {
                return Ok(());
            }
            make_like(path, &at)?;
        }
        self.to_protect.retain(|covered| !covered.starts_with(&at));
        match access {
            Access::Private => self.show(path, true),
            Access::Writable => mounts::bind(path, &at),
            Access::Replaced(other) => mounts::bind_protected(other, &at),
            Access::Hidden if at.is_dir() => {
                self.to_protect.push(at.clone());
                mounts::bind(&self.new_folder(0o555)?, &at)
            }
            Access::Hidden => {
                let blank = self.new_folder(0o700)?.join("blank");
                File::create(&blank)?.set_permissions(Permissions::from_mode(0o000))?;
                mounts::bind_protected(&blank, &at)
            }
        }
    }

    /// Shows the real folder `path` at its own place, with a layer to write in if `is_private`.
    fn show(&mut self, path: &Path, is_private: bool) -> io::Result<()> {
        let (at, own) = (inside(path), self.new_folder(0o700)?);
        if let Ok(name) = Path::new(PRELOAD_LIST).strip_prefix(path)
            && name.iter().count() == 1
        {
            File::create(own.join(name))?;
        }
        fs::set_permissions(&own, Permissions::from_mode(mode_for_owner(path)))?;
        if self.mounts.iter().any(|mount| mount.point != path && mount.point.starts_with(path)) {
            mounts::bind(&own, &at)?;
            self.to_protect.extend((!is_private).then_some(at));
            return self.fill(path, is_private);
        }
        let work = is_private.then(|| self.new_folder(0o700)).transpose()?;
        mounts::overlay(path, &own, work.as_deref(), &at)
    }

    fn fill(&mut self, folder: &Path, is_private: bool) -> io::Result<()> {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, at, kind) = (entry.path(), inside(entry.path()), entry.file_type()?);
            let mounted = self.mounts.iter().rfind(|mount| mount.point == path).map_or("", |it| &it.kind);
            if at.exists() || NOT_FILES.contains(&mounted) {
                continue;
            }
            // Whatever cannot be shown is left out, which is safe. An exception that needs it fails later.
            let _ = if kind.is_symlink() {
                fs::read_link(&path).and_then(|target| symlink(target, &at))
            } else if kind.is_dir() && !PLAIN_DISKS.contains(&mounted) {
                fs::create_dir(&at).and_then(|()| self.show(&path, is_private))
            } else if !path.metadata().is_ok_and(|it| it.is_dir() || it.is_file()) {
                continue;
            } else if is_private
                && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_BYTES_COPIED)
            {
                fs::copy(&path, &at).map(drop)
            } else {
                make_like(&path, &at)?;
                Ok(mounts::bind_protected(&path, &at)?)
            };
        }
        Ok(())
    }

    fn new_folder(&mut self, mode: u32) -> io::Result<PathBuf> {
        self.made += 1;
        let folder = Path::new(STORE).join(self.made.to_string());
        fs::create_dir(&folder)?;
        fs::set_permissions(&folder, Permissions::from_mode(mode))?;
        Ok(folder)
    }
}

/// Our stand-in for a folder belongs to the user, so its owner gets only the rights that the user has to the real one.
fn mode_for_owner(path: &Path) -> u32 {
    let Ok(real) = path.metadata() else { return 0o555 };
    let (user, groups) = (nix::unistd::geteuid(), nix::unistd::getgroups().unwrap_or_default());
    let is_member = groups.iter().chain([&nix::unistd::getegid()]).any(|group| group.as_raw() == real.gid());
    let rights = match real.mode() {
        _ if user.is_root() => 7,
        mode if real.uid() == user.as_raw() => mode >> 6 & 7,
        mode if is_member => mode >> 3 & 7,
        mode => mode & 7,
    };
    real.mode() & 0o7077 | rights << 6
}

/// Makes an empty folder or file to mount `real` on.
fn make_like(real: &Path, at: &Path) -> io::Result<()> {
    fs::create_dir_all(if real.is_dir() { at } else { at.parent().unwrap_or(at) })?;
    if real.is_dir() { Ok(()) } else { File::create(at).map(drop) }
}
