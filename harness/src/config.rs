//! `synaptest.toml`: a project's targets and settings, so that a bare `synaptest check` does the right thing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use crate::error::Result;
use crate::suite::file;
use crate::target::Spec;

pub const FILE_NAME: &str = "synaptest.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ConfigFile {
    #[serde(rename = "format")]
    _format: u32,
    timeout: Option<Spanned<f64>>,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    identical: bool,
    #[serde(default)]
    equivalent: bool,
    known_failures: Option<PathBuf>,
    #[serde(default)]
    target: Vec<Spanned<TargetEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetEntry {
    adapter: String,
}

impl TargetEntry {
    fn spec(&self, folder: Option<&Path>) -> std::result::Result<Spec, String> {
        if self.adapter.trim().is_empty() {
            return Err("`adapter` is empty".into());
        }
        Ok(Spec::Adapter { command: self.adapter.clone(), folder: folder.map(Path::to_path_buf) })
    }
}

#[derive(Default)]
pub struct Config {
    pub targets: Vec<Spec>,
    pub timeout: Option<Duration>,
    pub strict: bool,
    pub identical: bool,
    pub equivalent: bool,
    pub known_failures: Option<PathBuf>,
}

impl Config {
    /// Commands and paths in the file are relative to its folder.
    pub fn read(path: &Path) -> Result<Config> {
        let text = file::read_text(path)?;
        let ConfigFile { timeout, strict, identical, equivalent, known_failures, target, .. } =
            file::parse_toml(path, &text)?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let at = |offset: usize| {
            let text = &text;
            move |problem: String| file::error_at(path, text, offset, &problem)
        };
        let targets = target.iter().map(|entry| entry.get_ref().spec(folder).map_err(at(entry.span().start)));
        let timeout = timeout.map(|given| duration(*given.get_ref()).map_err(at(given.span().start)));
        Ok(Config {
            targets: targets.collect::<Result<_>>()?,
            timeout: timeout.transpose()?,
            strict,
            identical,
            equivalent,
            known_failures: known_failures.map(|list| folder.unwrap_or(Path::new("")).join(list)),
        })
    }
}

pub fn duration(seconds: f64) -> std::result::Result<Duration, String> {
    if (0.001..=1e7).contains(&seconds) {
        Ok(Duration::from_secs_f64(seconds))
    } else {
        Err("expected a number of seconds from 0.001 to 10000000".into())
    }
}
