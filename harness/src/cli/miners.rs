//! The flags that name running miners.

use std::path::PathBuf;

use super::help;
use crate::error::{Error, Result};
use crate::protocols::Catalog;
use crate::subnet::request::Transport;
use crate::targets::running_miner::{Naming, RunningMiner};

#[derive(clap::Args)]
#[command(next_help_heading = help::MINERS, group(clap::ArgGroup::new("has_protocol").multiple(true)))]
pub struct MinerOptions {
    /// A running miner to test, such as http://127.0.0.1:8091; repeat it for several
    #[arg(long, value_name = "URL", requires_all = ["hotkey", "protocol"], group = "has_protocol")]
    miner: Vec<String>,
    /// That miner's hotkey; one for each --miner, or one for all
    #[arg(long, value_name = "SS58", requires = "miner")]
    hotkey: Vec<String>,
    /// The protocol of a miner or a program: pelion or cswon; for a program, also any
    #[arg(long, value_name = "NAME", requires = "has_protocol", help_heading = help::TARGETS)]
    pub protocol: Vec<String>,
    /// How requests to it are signed: sdk10 or btauth [default: sdk10]
    #[arg(long, value_name = "NAME", requires = "miner", value_parser = Transport::named)]
    transport: Vec<Transport>,
    /// The validator's key: a Bittensor hotkey file, or //Alice, //Bob or //Charlie [default: //Alice]
    #[arg(long, value_name = "FILE", requires = "miner")]
    key: Option<PathBuf>,
    /// Allow a miner that is not on loopback. Probe only miners that are yours
    #[arg(long, requires = "miner")]
    allow_remote: bool,
}

impl MinerOptions {
    /// The value of a flag for the miner at a position.
    fn of<'a, T>(&self, flag: &str, values: &'a [T], at: usize) -> Result<Option<&'a T>> {
        match values.len() {
            0 | 1 => Ok(values.first()),
            given if given == self.miner.len() => Ok(values.get(at)),
            _ => Err(Error::Usage(format!("give {flag} once, or once for each --miner"))),
        }
    }

    pub fn specs(&self, catalog: &Catalog) -> Result<Vec<RunningMiner>> {
        let spec = |(at, url): (usize, &String)| {
            RunningMiner::new(
                catalog,
                Naming {
                    url,
                    hotkey: self.of("--hotkey", &self.hotkey, at)?.map_or("", String::as_str),
                    protocol: self.of("--protocol", &self.protocol, at)?.map_or("", String::as_str),
                    transport: self.of("--transport", &self.transport, at)?.copied().unwrap_or_default(),
                    key: self.key.clone(),
                    allow_remote: self.allow_remote,
                },
            )
        };
        self.miner.iter().enumerate().map(spec).collect()
    }
}
