//! `synaptest adapter`

use std::io::{ErrorKind, stderr, stdin, stdout};
use std::path::PathBuf;

use super::Exit;
use crate::config::Team;
use crate::error::{Error, Result};
use crate::protocols::{Catalog, Settings};
use crate::targets::reference;

#[derive(clap::Args)]
pub struct AdapterArguments {
    /// Score by the constants in this synaptest.toml [default: the published ones]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(AdapterArguments { config }: AdapterArguments) -> Result<Exit> {
    let cswon = config.as_deref().map(Team::read).transpose()?.unwrap_or_default().cswon;
    let catalog = Catalog::new(Settings { cswon, ..Settings::default() });
    match reference::serve(stdin().lock(), stdout().lock(), stderr(), &mut |request| {
        reference::answer(catalog, request)
    }) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Usage(error.to_string())),
        _ => Ok(Exit::Passed),
    }
}
