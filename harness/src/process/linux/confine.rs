//! Who holds which rights. synaptest gains them, lends some to a supervisor, and that gives all up before the
//! program starts.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use nix::mount::{MntFlags, umount2};
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::{chdir, getegid, geteuid, pivot_root};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::mounts;
use super::view::ROOT;

const NEEDED: CapabilitySet = CapabilitySet::SYS_ADMIN
    .union(CapabilitySet::NET_ADMIN)
    .union(CapabilitySet::SYS_CHROOT)
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::SETFCAP);
/// From this version of Linux on, each PID namespace has its own `pid_max`. Before, it is the whole machine's.
const OWN_PID_MAX: [u32; 2] = [6, 14];
/// The kernel never hands these out twice.
const RESERVED_PIDS: u64 = 300;

pub fn gain_privileges() -> io::Result<()> {
    // In a user namespace, root would lose its right to other users' files.
    if thread::capabilities(None)?.effective.contains(NEEDED) { Ok(()) } else { enter_user_namespace() }
}

/// We keep our own ids there, so that the programs we start have no capabilities unless we lend them.
fn enter_user_namespace() -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    unshare(CloneFlags::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Makes the next child of this thread the first process of new namespaces, with the right to [`confine`] itself.
pub fn separate_children(view: &File) -> io::Result<()> {
    unshare(CloneFlags::CLONE_FS)?;
    setns(view, CloneFlags::CLONE_NEWNS)?;
    unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC)?;
    thread::set_capabilities(None, CapabilitySets { inheritable: NEEDED, ..thread::capabilities(None)? })?;
    NEEDED.iter().try_for_each(|lent| Ok(thread::configure_capability_in_ambient_set(lent, true)?))
}

/// Makes the view this process's root, and gives up every right. It must have one thread.
pub fn confine(most_processes: u64) -> io::Result<()> {
    assert_eq!(std::process::id(), 1, "only the first process of a PID namespace has mounts of its own");
    mount_proc(most_processes)?;
    chdir(ROOT)?;
    pivot_root(".", ".")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    // A namespace of its own owns none of the mounts, and counts the program's processes apart from the user's.
    enter_user_namespace()?;
    let most = most_processes.min(getrlimit(Resource::RLIMIT_NPROC)?.1);
    setrlimit(Resource::RLIMIT_NPROC, most, most)?;
    // A core dump would be handed to a program outside.
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    // It has no terminal to type into.
    nix::unistd::setsid()?;
    close_inherited_files()?;
    for number in 0..u64::BITS {
        // This fails only past the last capability that the kernel knows.
        let _ = thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << number));
    }
    // A program cannot trace a process that has a capability which it lacks. This one is of no use, and is not passed on.
    let (none, permitted) = (CapabilitySet::empty(), CapabilitySet::WAKE_ALARM);
    thread::set_capabilities(None, CapabilitySets { effective: none, permitted, inheritable: none })?;
    Ok(thread::set_no_new_privs(true)?)
}

fn mount_proc(most_processes: u64) -> io::Result<()> {
    let proc = Path::new(ROOT).join("proc");
    // Containers forbid a new one, and the old misleads only a program that looks itself up by number.
    if mounts::new("proc", &proc, "").is_err() {
        mounts::bind("/proc".as_ref(), &proc)?;
    } else if kernel_version()? >= OWN_PID_MAX.to_vec() {
        // The limit on a user's processes does not bind root, but this does. It fails if it is past the machine's.
        let _ = fs::write(proc.join("sys/kernel/pid_max"), (most_processes + RESERVED_PIDS).to_string());
    }
    // Root needs no capability to change the kernel's settings.
    for entry in fs::read_dir(&proc)?.flatten() {
        let is_process = entry.file_name().to_string_lossy().parse::<u32>().is_ok();
        let can_change = |it: fs::Metadata| it.is_dir() || (it.is_file() && !it.permissions().readonly());
        if !is_process && entry.metadata().is_ok_and(can_change) {
            mounts::bind_protected(&entry.path(), &entry.path())?;
        }
    }
    Ok(())
}

fn kernel_version() -> io::Result<Vec<u32>> {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    Ok(release.split(['.', '-']).take(2).map_while(|part| part.parse().ok()).collect())
}

/// Whatever started synaptest may have left files of the outside open.
fn close_inherited_files() -> io::Result<()> {
    let open = fs::read_dir("/proc/self/fd")?.flatten();
    let numbers: Vec<i32> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // One of them was the listing itself, and is closed already.
    for number in numbers.into_iter().filter(|number| *number > 2) {
        let _ = nix::unistd::close(number);
    }
    Ok(())
}
