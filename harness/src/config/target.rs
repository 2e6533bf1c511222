//! `[[target]]`: an adapter, a running miner, or programs to run.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::protocols::Catalog;
use crate::subnet::request::Transport;
use crate::targets::Spec;
use crate::targets::program::{ProgramSettings, ProgramSpec};
use crate::targets::running_miner::{Naming, RunningMiner};

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("a target has either a command under `adapter`, or `miner`, `hotkey` and `protocol`")]
    MixedKeys,
    #[error("beside `run-validator` and `run-miner`, a target has only `protocol` and `example`")]
    MixedWithPrograms,
    /// What the same mistake gets on the command line. The keys are spelt like the flags.
    #[error("{}", .0.replace("--", ""))]
    AsFlags(String),
}

fn as_flags(error: impl Display) -> TargetError {
    TargetError::AsFlags(error.to_string())
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TargetEntry {
    adapter: String,
    miner: String,
    hotkey: String,
    protocol: String,
    transport: Option<Transport>,
    key: Option<PathBuf>,
    allow_remote: bool,
    run_validator: Option<String>,
    run_miner: Option<String>,
    example: Option<PathBuf>,
}

impl TargetEntry {
    fn programs(&self, folder: Option<&Path>, settings: &ProgramSettings) -> Option<ProgramSpec> {
        let alone = TargetEntry {
            run_validator: self.run_validator.clone(),
            run_miner: self.run_miner.clone(),
            protocol: self.protocol.clone(),
            example: self.example.clone(),
            ..TargetEntry::default()
        };
        (*self == alone).then(|| ProgramSpec {
            validator: alone.run_validator,
            rivals: Vec::new(),
            is_a_rival: false,
            miner: alone.run_miner,
            protocol: Some(alone.protocol).filter(|name| !name.is_empty()),
            example: alone.example.map(|file| folder.unwrap_or(Path::new("")).join(file)),
            settings: ProgramSettings { folder: folder.map(Path::to_path_buf), ..settings.clone() },
        })
    }

    pub fn spec(
        &self,
        catalog: &Catalog,
        folder: Option<&Path>,
        settings: &ProgramSettings,
    ) -> Result<Spec, TargetError> {
        if self.run_validator.is_some() || self.run_miner.is_some() {
            let spec = self.programs(folder, settings).ok_or(TargetError::MixedWithPrograms)?;
            spec.check(catalog).map_err(as_flags)?;
            return Ok(Spec::Program(spec.into()));
        }
        let command = self.adapter.clone();
        if !command.trim().is_empty()
            && *self == (TargetEntry { adapter: command.clone(), ..Self::default() })
        {
            return Ok(Spec::Adapter { command, folder: folder.map(Path::to_path_buf) });
        } else if !command.is_empty() || [&self.miner, &self.hotkey, &self.protocol].contains(&&String::new())
        {
            return Err(TargetError::MixedKeys);
        }
        let naming = Naming {
            url: &self.miner,
            hotkey: &self.hotkey,
            protocol: &self.protocol,
            transport: self.transport.unwrap_or_default(),
            key: self.key.as_ref().map(|key| folder.unwrap_or(Path::new("")).join(key)),
            allow_remote: self.allow_remote,
        };
        Ok(Spec::Miner(RunningMiner::new(catalog, naming).map_err(as_flags)?.into()))
    }
}
