//! The sandbox in Linux's own terms: namespaces, mounts and capabilities.

mod confine;
mod mounts;
mod network;
mod view;

pub use confine::{confine, gain_privileges, separate_children};
pub use network::{create_network, join_network};
pub use view::create_view;

pub fn adopt_orphans() -> std::io::Result<()> {
    Ok(nix::sys::prctl::set_child_subreaper(true)?)
}
