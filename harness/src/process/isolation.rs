//! The network and the files that a program is shut in with.
//!
//! A namespace belongs to a thread, and a socket to the namespace of the thread that made it. So synaptest
//! stays outside, and steps in only to open sockets and to start a program.

use std::cell::Cell;
use std::fs::{self, File};
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;

use synaptest_clock::Shared;

use super::access::Paths;
use super::system;

/// Where a program finds its fresh folders.
pub const FRESH: &str = "/.sandbox";
pub const HOME: &str = "/.sandbox/home";
pub const TEMPORARY: &str = "/.sandbox/tmp";

/// Every address with this first byte counts as public, and in an isolated network leads to that network itself.
pub const PUBLIC_NETWORK: u8 = 11;
/// What a program there learns when it asks for its own address.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(PUBLIC_NETWORK, 0, 0, 1);

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Whether the calling thread is in an isolated network. Anywhere else, [`PUBLIC_NETWORK`] belongs to strangers.
pub fn is_inside() -> bool {
    IS_INSIDE.get()
}

/// Where a program and its mocks talk to each other.
pub struct Network {
    namespace: Option<File>,
}

impl Network {
    pub fn of_this_machine() -> Network {
        Network { namespace: None }
    }

    /// Needs [`gain_privileges`].
    pub fn isolated() -> io::Result<Network> {
        Ok(Network { namespace: Some(on_new_thread(system::create_network)?) })
    }

    pub fn is_isolated(&self) -> bool {
        self.namespace.is_some()
    }

    /// Does `work` on a thread inside the network. The sockets that it opens stay there.
    pub fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        on_new_thread(|| {
            if let Some(namespace) = &self.namespace {
                system::join_network(namespace).expect("we may enter a namespace that we made");
                IS_INSIDE.set(true);
            }
            work()
        })
    }

    /// As [`Network::enter`], on the calling thread, which has to be inside a network of ours too.
    pub fn visit<T>(&self, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let Some(namespace) = &self.namespace else { return work() };
        let own = File::open("/proc/thread-self/ns/net")?;
        system::join_network(namespace)?;
        let done = work();
        system::join_network(&own).and(done)
    }

    /// Starts a supervisor inside the network. With a view, it is the first process of a PID namespace, so that
    /// the kernel ends all its descendants with it.
    pub fn spawn(&self, command: &mut Command, view: Option<&View>) -> io::Result<Child> {
        self.enter(|| {
            view.map(|view| system::separate_children(&view.namespace)).transpose()?;
            command.spawn()
        })
    }
}

/// The files as one copy of a program sees them. What it writes is kept in memory, until this is dropped.
pub struct View {
    namespace: File,
    /// Through which its processes read a virtual clock, if they do.
    pub page: Option<Arc<Shared>>,
}

impl View {
    /// Needs [`gain_privileges`]. `furnish` fills the fresh home.
    pub fn new(
        paths: &Paths,
        most_bytes: u64,
        has_clock: bool,
        furnish: impl FnOnce(&Path) -> io::Result<()> + Send,
    ) -> io::Result<View> {
        let (namespace, page) = on_new_thread(|| system::create_view(paths, most_bytes, has_clock, furnish))?;
        Ok(View { namespace, page: page.as_ref().map(Shared::new).transpose()?.map(Arc::new) })
    }
}

/// Gains the right to make namespaces. Linux grants it only to a process that has one thread.
pub fn gain_privileges() -> io::Result<()> {
    system::gain_privileges()
}

/// Why this machine most likely refuses a sandbox, and the command that mends it.
pub fn remedy() -> (&'static str, &'static str) {
    remedy_for(cfg!(target_os = "linux"), |path| Some(fs::read_to_string(path).ok()?.trim().into()))
}

fn remedy_for(is_linux: bool, read: impl Fn(&str) -> Option<String>) -> (&'static str, &'static str) {
    const CONTAINER: &str = "docker run --rm -it --security-opt seccomp=unconfined --security-opt apparmor=unconfined \
                             -v \"$PWD:/project\" -w /project python:3.11 bash";
    let is = |setting: &str, value: &str| read(&format!("/proc/sys/{setting}")).is_some_and(|it| it == value);
    let is_container = ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| read(marker).is_some());
    if !is_linux {
        ("Only Linux has what it takes. Run synaptest in a Linux container:", CONTAINER)
    } else if is("user/max_user_namespaces", "0") {
        (
            "User namespaces are turned off here. To turn them on:",
            "sudo sysctl user.max_user_namespaces=16384",
        )
    } else if is("user/max_net_namespaces", "0") {
        (
            "Network namespaces are turned off here. To turn them on:",
            "sudo sysctl user.max_net_namespaces=16384",
        )
    } else if is_container && read("/proc/self/status").is_some_and(|status| status.contains("Seccomp:\t2")) {
        ("This container forbids namespaces. Start it with the two security options in:", CONTAINER)
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        (
            "Ubuntu restricts user namespaces. To allow them until the next boot:",
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
        )
    } else if is("kernel/unprivileged_userns_clone", "0") {
        (
            "User namespaces are for root alone here. To allow them:",
            "sudo sysctl kernel.unprivileged_userns_clone=1",
        )
    } else {
        (
            "It takes Linux 5.14 with user namespaces, and an ordinary user or root with its usual rights, as in:",
            CONTAINER,
        )
    }
}

fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let result = std::thread::scope(|scope| scope.spawn(work).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use super::remedy_for;

    #[test]
    fn each_kind_of_machine_gets_its_own_command() {
        let command = |is_linux, files: &[(&str, &str)]| {
            remedy_for(is_linux, |path| Some(files.iter().find(|file| file.0 == path)?.1.into())).1
        };
        let ubuntu = ("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1");
        let docker = [("/.dockerenv", ""), ("/proc/self/status", "Seccomp:\t2\n"), ubuntu];
        assert_eq!(command(true, &[ubuntu]), "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0");
        assert!(command(true, &docker).contains("--security-opt seccomp=unconfined"));
        assert!(command(false, &[]).starts_with("docker run"));
    }
}
