//! `synaptest.toml`: a project's targets and settings, so that a bare `synaptest check` does the right thing.

mod find;
mod incentives;
mod service;
mod stub;
mod subnet;
mod target;
mod team;

pub use find::find;
pub use incentives::{IncentiveSettings, ROUNDS};
pub use team::Team;

use std::mem::take;
use std::num::{NonZeroU8, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use crate::error::Result;
use crate::files;
use crate::mock::web::AllowedHost;
use crate::protocols::Catalog;
use crate::targets::Spec;
use crate::targets::program::{ProgramSettings, writable_path};
use service::ServiceEntry;
use stub::StubEntry;
use subnet::SubnetEntry;
use target::TargetEntry;

pub const FILE_NAME: &str = "synaptest.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ConfigFile {
    #[serde(rename = "format")]
    _format: u32,
    timeout: Option<Seconds>,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    identical: bool,
    #[serde(default)]
    equivalent: bool,
    #[serde(default)]
    fail_on_skip: bool,
    known_failures: Option<PathBuf>,
    jobs: Option<NonZeroU32>,
    seed: Option<u64>,
    /// [`Team`] reads these two.
    #[serde(rename = "cswon")]
    _cswon: Option<serde::de::IgnoredAny>,
    #[serde(rename = "tasks")]
    _tasks: Option<serde::de::IgnoredAny>,
    #[serde(default)]
    target: Vec<Spanned<TargetEntry>>,
    netuid: Option<Spanned<u16>>,
    program_timeout: Option<Seconds>,
    copies: Option<NonZeroU8>,
    #[serde(default)]
    allow_host: Vec<Spanned<String>>,
    #[serde(default)]
    no_isolation: bool,
    #[serde(default)]
    real_time: bool,
    #[serde(default)]
    writable: Vec<Spanned<PathBuf>>,
    program_memory: Option<Size>,
    program_disk: Option<Size>,
    program_processes: Option<NonZeroU32>,
    #[serde(default)]
    stub: Vec<Spanned<StubEntry>>,
    #[serde(default)]
    service: Vec<Spanned<ServiceEntry>>,
    #[serde(default)]
    subnet: SubnetEntry,
    #[serde(default)]
    incentives: IncentiveSettings,
}

impl ConfigFile {
    /// Takes out the keys that lift the sandbox, and names them.
    fn close_sandbox(&mut self) -> Vec<&'static str> {
        let keys = [
            ("no-isolation", take(&mut self.no_isolation)),
            ("writable", !take(&mut self.writable).is_empty()),
            ("allow-host", !take(&mut self.allow_host).is_empty()),
        ];
        keys.into_iter().filter_map(|(key, was_given)| was_given.then_some(key)).collect()
    }

    fn program_settings(&self, path: &Path, text: &str) -> Result<ProgramSettings> {
        let at = |offset: usize| move |problem: String| files::error_at(path, text, offset, &problem);
        let mut settings = ProgramSettings {
            copies: self.copies,
            is_isolated: !self.no_isolation,
            is_real_time: self.real_time,
            config: Some(path.into()),
            subnet: self.subnet.settings().map_err(|(offset, problem)| at(offset)(problem))?,
            ..ProgramSettings::default()
        };
        if let Some(netuid) = &self.netuid {
            let valid = Some(*netuid.get_ref()).filter(|netuid| (1..4096).contains(netuid));
            settings.netuid =
                valid.ok_or_else(|| at(netuid.span().start)("a netuid is from 1 to 4095".into()))?;
        }
        if let Some(Seconds(timeout)) = self.program_timeout {
            settings.timeout = timeout;
        }
        for host in &self.allow_host {
            let parsed = host.get_ref().parse::<AllowedHost>();
            settings.allowed_hosts.push(parsed.map_err(|error| at(host.span().start)(error.to_string()))?);
        }
        let (folder, limits) = (path.parent().unwrap_or(Path::new("")), &mut settings.limits);
        limits.memory = self.program_memory.map_or(limits.memory, |size| size.0);
        limits.disk = self.program_disk.map_or(limits.disk, |size| size.0);
        limits.processes = self.program_processes.map_or(limits.processes, |count| count.get().into());
        for written in &self.writable {
            let real = writable_path(folder, written.get_ref());
            settings.writable.push(real.map_err(|error| at(written.span().start)(error.to_string()))?);
        }
        for entry in &self.stub {
            settings.stubs.push(entry.get_ref().stub(folder, at(entry.span().start))?);
        }
        for entry in &self.service {
            let service = entry.get_ref().service(folder, &settings.services);
            settings.services.push(service.map_err(at(entry.span().start))?);
        }
        Ok(settings)
    }
}

#[derive(Default)]
pub struct Config {
    pub targets: Vec<Spec>,
    pub timeout: Option<Duration>,
    pub strict: bool,
    pub identical: bool,
    pub equivalent: bool,
    pub fail_on_skip: bool,
    pub known_failures: Option<PathBuf>,
    pub jobs: Option<NonZeroU32>,
    pub seed: Option<u64>,
    pub programs: ProgramSettings,
    /// The keys that would lift the sandbox, in a file that has no say in that.
    pub overruled: Vec<&'static str>,
    pub incentives: IncentiveSettings,
}

impl Config {
    /// Commands and paths in the file are relative to its folder.
    pub fn read(catalog: &Catalog, path: &Path) -> Result<Config> {
        Config::read_as(catalog, path, false)
    }

    /// For the file that [`find`] gives. One in a folder above may have been forgotten, so it cannot lift the sandbox.
    pub fn read_found(catalog: &Catalog, path: &Path) -> Result<Config> {
        Config::read_as(catalog, path, path != Path::new(FILE_NAME))
    }

    fn read_as(catalog: &Catalog, path: &Path, is_inherited: bool) -> Result<Config> {
        let text = files::read_text(path)?;
        let mut file: ConfigFile = files::parse_toml(path, &text)?;
        let overruled = if is_inherited { file.close_sandbox() } else { Vec::new() };
        let programs = ProgramSettings { is_inherited, ..file.program_settings(path, &text)? };
        let ConfigFile { timeout, strict, identical, equivalent, known_failures, target, .. } = file;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let spec = |entry: &Spanned<TargetEntry>| {
            let spec = entry.get_ref().spec(catalog, folder, &programs);
            spec.map_err(|error| files::error_at(path, &text, entry.span().start, error))
        };
        Ok(Config {
            targets: target.iter().map(spec).collect::<Result<_>>()?,
            timeout: timeout.map(|seconds| seconds.0),
            strict,
            identical,
            equivalent,
            fail_on_skip: file.fail_on_skip,
            jobs: file.jobs,
            seed: file.seed,
            incentives: file.incentives,
            known_failures: known_failures.map(|list| folder.unwrap_or(Path::new("")).join(list)),
            programs,
            overruled,
        })
    }
}

/// A time limit or a time to run for.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

#[derive(Debug, thiserror::Error)]
#[error("expected a number of seconds from 0.001 to 10000000")]
pub struct SecondsError;

impl TryFrom<f64> for Seconds {
    type Error = SecondsError;

    fn try_from(seconds: f64) -> std::result::Result<Seconds, SecondsError> {
        (0.001..=1e7)
            .contains(&seconds)
            .then(|| Seconds(Duration::from_secs_f64(seconds)))
            .ok_or(SecondsError)
    }
}

/// A number of bytes, written as "8GiB".
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Size(u64);

impl TryFrom<String> for Size {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Size, Self::Error> {
        let bytes =
            text.parse::<bytesize::ByteSize>().ok().filter(|size| (1 << 20..1 << 50).contains(&size.0));
        bytes.map(|size| Size(size.0)).ok_or(r#"expected a size of at least 1 MiB, such as "8GiB""#)
    }
}

#[cfg(test)]
mod tests;
