//! The flags that name targets, and how `synaptest.toml` fills in for them.

use std::time::Duration;

use clap::Args;

use super::help;
use super::options::{OutputOptions, VerdictOptions, seconds};
use super::programs::{ProgramOptions, prepare_isolation};
use super::project::ProjectOptions;
use crate::config::{self, Config};
use crate::error::Result;
use crate::protocols::Catalog;
use crate::record::known;
use crate::report::store;
use crate::run::Criteria;
use crate::targets::{Spec, Target};
use crate::text::output::plain;
use crate::text::suggestion;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
#[command(next_help_heading = help::TARGETS)]
#[command(mut_arg("config", |flag| flag.help(
    "Take targets and settings from this file [default: the nearest synaptest.toml; with an adapter or a miner \
     named, only its constants and tasks]"
)))]
pub struct TargetOptions {
    /// An adapter to test, as a shell command line; repeat it for several
    #[arg(long, value_name = "COMMAND")]
    adapter: Vec<String>,
    /// The limit for one request; ten times this for the greeting [default: 5; for a miner, its protocol's deadline]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub project: ProjectOptions,
    #[command(flatten)]
    programs: ProgramOptions,
    #[command(flatten)]
    miners: super::miners::MinerOptions,
    #[arg(skip)]
    configured: Config,
}

impl TargetOptions {
    /// The protocols that this run is judged under.
    pub fn catalog(&self) -> Result<&'static Catalog> {
        self.project.catalog()
    }

    /// The values of `--protocol`.
    pub fn protocols(&self) -> &[String] {
        &self.miners.protocol
    }

    /// The targets on the command line.
    fn named(&self) -> Result<Vec<Spec>> {
        Ok(self
            .adapter
            .iter()
            .map(|command| Spec::Adapter { command: command.clone(), folder: None })
            .chain(self.miners.specs(self.catalog()?)?.into_iter().map(|miner| Spec::Miner(miner.into())))
            .chain(self.programs.specs(self.catalog()?, &self.miners.protocol, &self.configured.programs)?)
            .collect())
    }

    /// Whether the command line asks for any target.
    pub fn are_given(&self) -> Result<bool> {
        Ok(self.project.config.is_some() || self.names_any()?)
    }

    pub fn names_any(&self) -> Result<bool> {
        Ok(!self.named()?.is_empty())
    }

    /// Reads the configuration, if it has a say.
    pub fn configure(&mut self) -> Result<&Config> {
        self.read_config()?;
        prepare_isolation(&self.specs()?, &self.configured)?;
        Ok(&self.configured)
    }

    /// For the commands that only make calls, which no program or miner answers. It starts none if none is left.
    pub fn start_for_calls(&mut self) -> Result<Vec<Target>> {
        self.configure_for_calls()?;
        if self.configured.targets.is_empty() && !self.names_any()? { Ok(Vec::new()) } else { self.start() }
    }

    /// Leaves out the file's programs and miners, and says whether they were all the targets.
    pub fn configure_for_calls(&mut self) -> Result<bool> {
        if self.programs.are_given() {
            let problem = "this command runs no program; leave out --run-validator and --run-miner";
            return Err(crate::error::Error::Usage(problem.into()));
        }
        self.read_config()?;
        let had_any = !self.configured.targets.is_empty();
        self.configured.targets.retain(|spec| !matches!(spec, Spec::Program(_) | Spec::Miner(_)));
        Ok(had_any && self.configured.targets.is_empty() && !self.names_any()?)
    }

    fn read_config(&mut self) -> Result<()> {
        if let Some(path) = &self.project.config {
            self.configured = Config::read(self.catalog()?, path)?;
        } else if (self.named()?.is_empty() || self.programs.are_given())
            && let Some(path) = config::find()?
        {
            self.configured = Config::read_found(self.catalog()?, &path)?;
        }
        Ok(())
    }

    /// The limit for one request, if one is given.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout.or(self.configured.timeout)
    }

    /// Sets the limit for one request, unless the user has set one.
    pub fn default_timeout(&mut self, timeout: Duration) {
        self.configured.timeout.get_or_insert(timeout);
    }

    /// What the configuration says, once it has been read.
    pub fn configured(&self) -> &Config {
        &self.configured
    }

    fn specs(&self) -> Result<Vec<Spec>> {
        let mut choices = [self.named()?, self.configured.targets.clone()].into_iter();
        let mut specs = choices.find(|specs| !specs.is_empty()).unwrap_or_else(|| vec![Spec::Reference]);
        for spec in &mut specs {
            if let Spec::Program(spec) = spec {
                self.programs.apply(&mut spec.settings);
            }
        }
        Ok(specs)
    }

    pub fn start(&self) -> Result<Vec<Target>> {
        let mut targets = self.start_what_will()?;
        let failure = targets.iter_mut().flat_map(Target::take_failures).next();
        failure.map_or(Ok(targets), Err)
    }

    /// A validator may be left without its miner, or the reverse. From here on there are children to end, so signals no
    /// longer end us at once.
    pub fn start_what_will(&self) -> Result<Vec<Target>> {
        crate::interrupt::catch_signals();
        let specs = self.specs()?;
        if specs == [Spec::Reference] {
            super::screen::note(
                "note: no target is named, so this tests the built-in reference; `synaptest --help` says how to test your own code",
            );
        }
        // A miner gets as long as its protocol's validators wait.
        let deadlines = specs.iter().filter_map(|spec| match spec {
            Spec::Miner(miner) => Some(Duration::from_secs_f64(miner.subnet.timeout_seconds)),
            _ => None,
        });
        let timeout = self.timeout().or(deadlines.max()).unwrap_or(DEFAULT_TIMEOUT);
        let targets = Target::start_all(self.catalog()?, &specs, timeout)?;
        let catalog = self.catalog()?;
        for identity in targets.iter().map(|target| &target.identity) {
            for op in identity.ops.iter().filter(|op| catalog.any_operation(op).is_none()) {
                let hint = suggestion(op, catalog.operation_names());
                super::screen::note(&plain(&format!(
                    "note: {} offers `{op}`, which is no operation{hint}",
                    identity.name
                )));
            }
        }
        Ok(targets)
    }

    /// For the commands that are about a single implementation.
    pub fn start_one(&self, command: &str) -> Result<Target> {
        match self.specs()?.len() {
            1 => Ok(self.start()?.remove(0)),
            many => Err(crate::error::Error::Usage(format!("{command} takes one target, not {many}"))),
        }
    }
}

/// Reads the files that a run rests on and tries `--out`, so that no mistake waits for the end of the run.
pub fn settle(
    targets: &mut TargetOptions,
    verdict: &mut VerdictOptions,
    output: &mut OutputOptions,
) -> Result<Criteria> {
    let (catalog, config) = (targets.catalog()?, targets.configure()?);
    verdict.configure(config);
    if let Some(list) = output.known_failures.as_ref().or(config.known_failures.as_ref()) {
        output.known = known::read(catalog, list)?;
    }
    output.timeout = targets.timeout();
    output.out.as_deref().map_or(Ok(()), store::check_writable)?;
    Ok(Criteria { strictness: verdict.strictness(), known: output.known.clone() })
}
