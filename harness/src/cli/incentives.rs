//! `synaptest incentives`

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::builder::Resettable;

use super::progress::Progress;
use super::targets::TargetOptions;
use super::{Exit, help, screen};
use crate::config::ROUNDS;
use crate::error::{Error, Result};
use crate::files;
use crate::protocols::any;
use crate::record::incentives::{Incentives, Row, Table};
use crate::report::{folder, incentives as views, store};
use crate::run::incentives::{StrategyResult, play};
use crate::subnet::Subnet;
use crate::subnet::strategy::{Strategy, StrategyScenario};
use crate::suite::strategies;
use crate::targets::Target;
use crate::text::output::{self, plain, shell_line};
use crate::text::secrets::mask;

#[derive(clap::Args)]
#[command(mut_args(help::hide_miners))]
#[command(mut_arg("protocol", |flag| flag.requires(Resettable::Reset).help("Only this protocol: pelion or cswon; for a program, also any")))]
pub struct IncentivesArguments {
    /// Only this strategy; repeat it for several
    #[arg(long, value_name = "NAME")]
    strategy: Vec<Strategy>,
    /// Play this scenario file or folder in place of the built-in strategies
    #[arg(long, value_name = "PATH", conflicts_with_all = ["strategy", "rounds"])]
    scenario: Vec<PathBuf>,
    /// How many rounds each strategy plays [default: enough for the protocol's weights to settle]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(ROUNDS))]
    rounds: Option<u16>,
    /// Fail if a strategy earns more than honest work
    #[arg(long)]
    strict: bool,
    /// Write incentives.json, the chart incentives.svg and each strategy's scenario here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print incentives.json in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: TargetOptions,
}

/// A scenario to play, and the file that it came from.
type Planned = (StrategyScenario, Option<PathBuf>);

const RECORD: &str = "incentives.json";
const CHART: &str = "incentives.svg";

pub fn run(arguments: IncentivesArguments) -> Result<Exit> {
    let (Some(out), strict) = (arguments.out.clone(), arguments.strict) else { return play_all(arguments) };
    let write_unfinished = |error: String| {
        let record = Incentives {
            format: files::FORMAT,
            strict,
            constants: None,
            tables: Vec::new(),
            error: Some(error),
        };
        folder::write(&out.join(RECORD), &output::json(&serde_json::json!(record)))
    };
    [RECORD, CHART].iter().try_for_each(|name| folder::check_file(&out.join(name)))?;
    folder::begin_logs(&out)?;
    // Only a run that finished has a chart, and only such a run is worth keeping.
    if out.join(CHART).exists() {
        folder::set_aside(&out, [RECORD, CHART])?;
    }
    write_unfinished(store::UNDER_WAY.into())?;
    play_all(arguments).inspect_err(|error| drop(write_unfinished(screen::describe(error))))
}

fn play_all(mut arguments: IncentivesArguments) -> Result<Exit> {
    let configured = arguments.targets.configure()?.incentives.clone();
    arguments.strict |= configured.strict;
    arguments.rounds = arguments.rounds.or(configured.rounds);
    if arguments.strategy.is_empty() {
        arguments.strategy = configured.strategies;
    }
    let catalog = arguments.targets.catalog()?;
    for name in arguments.targets.protocols().iter().filter(|name| *name != any::PROTOCOL) {
        catalog.subnet(name).map_err(|error| Error::Usage(error.to_string()))?;
    }
    let read = |path: PathBuf| Ok((strategies::read(catalog, &path)?, Some(path)));
    let from_files =
        files::expand(&arguments.scenario, "toml")?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut tables = Vec::new();
    for mut target in arguments.targets.start()? {
        tables.extend(arguments.measure(&mut target, &from_files)?);
    }
    let constants = catalog.settings.own_constants();
    let incentives =
        Incentives { format: files::FORMAT, strict: arguments.strict, constants, tables, error: None };

    let (json, paint) = (output::json(&serde_json::json!(incentives)), screen::paint());
    screen::print(&if arguments.json { json.clone() } else { views::tables(&incentives, paint) })?;
    let mut ending = views::verdict(&incentives, paint);
    if let Some(out) = &arguments.out {
        let chart = out.join(CHART);
        folder::write(&out.join(RECORD), &json)?;
        folder::write(&chart, &views::chart(&incentives))?;
        ending = format!("Chart: {}\n{ending}", plain(&chart.to_string_lossy()));
    }
    if !arguments.json {
        screen::print(&ending)?;
    }
    Ok(incentives.evidence().verdict().into())
}

impl IncentivesArguments {
    /// The protocols under which a target sets weights, of those that are asked for.
    fn subnets(&self, target: &Target) -> Vec<&'static Subnet> {
        if let Some(validator) = target.validator() {
            return vec![validator.survey().protocol.unwrap_or(&any::SUBNET)];
        }
        let names = self.targets.protocols();
        let is_wanted =
            |subnet: &&Subnet| names.is_empty() || names.iter().any(|name| name == subnet.protocol);
        target.catalog.subnets().filter(is_wanted).filter(|subnet| target.offers(subnet.round_op)).collect()
    }

    /// Those of the `files` that are for this protocol, or else the built-in strategies.
    fn plan(&self, subnet: &'static Subnet, files: &[Planned]) -> Vec<Planned> {
        if !self.scenario.is_empty() {
            return files.iter().filter(|(scenario, _)| scenario.subnet == subnet).cloned().collect();
        }
        let settled = (subnet.strategies.settling_rounds() as i64).clamp(ROUNDS.start, ROUNDS.end - 1);
        let rounds = self.rounds.map_or(settled as usize, usize::from);
        let is_wanted = |strategy: &Strategy| self.strategy.is_empty() || self.strategy.contains(strategy);
        let wanted = Strategy::ALL.into_iter().filter(is_wanted);
        wanted.filter_map(|strategy| Some((strategy.scenario(subnet, rounds)?, None))).collect()
    }

    /// One table for each protocol of the target.
    fn measure(&self, target: &mut Target, files: &[Planned]) -> Result<Vec<Table>> {
        let (subnets, name) = (self.subnets(target), target.identity.name.clone());
        let plans: Vec<Vec<Planned>> = subnets.iter().map(|subnet| self.plan(subnet, files)).collect();
        let (total, done) = (plans.iter().map(Vec::len).sum::<usize>(), AtomicUsize::new(0));
        if subnets.is_empty() {
            return Err(Error::Usage(format!(
                "{name} sets no weights to game: an adapter needs the protocol's `round` operation for that"
            )));
        } else if total == 0 {
            return Err(Error::Usage(format!("none of these strategies is for the protocol of {name}")));
        }
        for (scenario, _) in plans.iter().flatten().filter(|(_, file)| file.is_none()) {
            self.out.iter().try_for_each(|out| folder::check_file(&scenario_path(scenario, out)))?;
        }
        let progress = Progress::start("playing");
        let on_done = || {
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            progress.show(done as f64 / total as f64, format!("{done} of {total} strategies"));
        };
        let mut tables = Vec::new();
        for (subnet, plan) in subnets.into_iter().zip(plans).filter(|(_, plan)| !plan.is_empty()) {
            let (scenarios, paths): (Vec<_>, Vec<_>) = plan.into_iter().unzip();
            let results = play(target, &scenarios, &on_done).into_iter().zip(paths);
            tables.push(Table {
                implementation: name.clone(),
                version: target.identity.version.clone(),
                protocol: subnet.protocol,
                strategies: results
                    .map(|(result, path)| self.row(target, result, path))
                    .collect::<Result<_>>()?,
            });
        }
        Ok(tables)
    }

    fn row(&self, target: &Target, result: StrategyResult, path: Option<PathBuf>) -> Result<Row> {
        let StrategyResult { played, earnings } = result;
        let rounds = played.scenario.played().count();
        let path = match (path, &self.out) {
            // A scenario file has to name a protocol that we know.
            (None, Some(folder)) if played.subnet.protocol != any::PROTOCOL => {
                Some(write_scenario(&played, folder)?)
            }
            (path, _) => path,
        };
        let mut words = vec![screen::program(), "incentives".into()];
        match path {
            Some(path) => words.extend(["--scenario".into(), path.to_string_lossy().into()]),
            None => {
                words.extend(["--strategy".into(), played.name.clone()]);
                words.extend(self.rounds.iter().flat_map(|rounds| ["--rounds".into(), rounds.to_string()]));
                if !target.spec.arguments().contains(&"--protocol".into()) {
                    words.extend(["--protocol".into(), played.subnet.protocol.into()]);
                }
            }
        }
        words.extend(target.spec.arguments());
        let settings = &target.catalog.settings;
        if let Some(config) = settings.config.as_ref().filter(|_| !words.contains(&"--config".into())) {
            words.extend(["--config".into(), config.clone()]);
        }
        words.extend(settings.pool.iter().flat_map(|pool| ["--tasks".into(), pool.file.clone()]));
        Ok(Row {
            name: played.name,
            why: played.why,
            rounds,
            outcome: earnings.as_ref().ok().map(|earnings| earnings.outcome()),
            problem: earnings.as_ref().err().map(|problem| mask(&problem.to_string())),
            earnings: earnings.ok(),
            repeat: shell_line(words),
        })
    }
}

fn scenario_path(played: &StrategyScenario, out: &Path) -> PathBuf {
    out.join("strategies").join(played.subnet.protocol).join(format!("{}.toml", played.name))
}

fn write_scenario(played: &StrategyScenario, out: &Path) -> Result<PathBuf> {
    let path = scenario_path(played, out);
    folder::write(&path, &strategies::render(played))?;
    Ok(path)
}
