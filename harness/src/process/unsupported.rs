//! Systems without namespaces, where programs run only with `--no-isolation`.

use std::fs::File;
use std::io::ErrorKind::Unsupported;
use std::io::Result;
use std::path::Path;

use super::access::Paths;

pub fn gain_privileges() -> Result<()> {
    Err(Unsupported.into())
}

pub fn create_network() -> Result<File> {
    Err(Unsupported.into())
}

pub fn join_network(_: &File) -> Result<()> {
    Err(Unsupported.into())
}

pub fn create_view(
    _: &Paths,
    _: u64,
    _: bool,
    _: impl FnOnce(&Path) -> Result<()>,
) -> Result<(File, Option<File>)> {
    Err(Unsupported.into())
}

pub fn separate_children(_: &File) -> Result<()> {
    Err(Unsupported.into())
}

pub fn confine(_: u64) -> Result<()> {
    Err(Unsupported.into())
}

pub fn adopt_orphans() -> Result<()> {
    Ok(())
}
