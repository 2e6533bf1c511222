//! `synaptest score`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::targets::TargetOptions;
use super::{Exit, help, outcome, screen};
use crate::config::Team;
use crate::error::{Error, Result};
use crate::interrupt::interrupted;
use crate::protocols::cswon::Constants;
use crate::protocols::{Catalog, Settings};
use crate::record::{Counts, RunSummary};
use crate::report::score::{self, ScoreRow};
use crate::run::score::log::{self, LogEntry};
use crate::run::score::{BadEntry, Scoring, Standings, ask};
use crate::targets::Target;
use crate::text::output::{count, plain};

const PUBLISHED: &str = "published";
const OTHER_KEYS_NAMED: usize = 20;

#[derive(clap::Args)]
#[command(mut_args(help::hide_programs_and_miners))]
pub struct ScoreArguments {
    /// One reply, or JSON Lines of them; - for standard input. Each is a reply's body, or
    /// {"reply": …, "node_results": …}
    replies: PathBuf,
    /// Print one line of JSON for each reply, and nothing else
    #[arg(long)]
    json: bool,
    /// Print only the summary for each miner
    #[arg(long, conflicts_with = "json")]
    summary: bool,
    /// Show what your constants change, from the published ones or from those of another synaptest.toml
    #[arg(long, value_name = "published|FILE")]
    compare_with: Option<PathBuf>,
    #[command(flatten)]
    targets: TargetOptions,
}

/// The scoring of a log under one set of constants.
struct Side {
    scoring: Scoring,
    standings: Standings,
}

struct Log {
    now: Side,
    before: Option<Side>,
    targets: Vec<Target>,
    /// For each target: its replies, as cases, and how many of them parted from ours.
    counts: Vec<(Counts, u64)>,
    scored: u64,
    bad: u64,
    other_keys: HashSet<String>,
}

pub fn run(mut arguments: ScoreArguments) -> Result<Exit> {
    let mut log = Log::open(&mut arguments)?;
    let (path, paint) = (&arguments.replies, screen::paint());
    for entry in log::entries(path) {
        let entry = entry.map_err(|error| Error::file(path, error))?;
        match log.add(&entry) {
            _ if interrupted() => break,
            Ok(row) if arguments.json => screen::print(&row.json())?,
            Ok(_) if arguments.summary => {}
            Ok(row) => screen::print(&row.text(paint))?,
            Err(problem) => {
                log.bad += 1;
                screen::note(&format!("error: {}:{}: {problem}", path.display(), entry.line));
                if arguments.json {
                    screen::print(&score::bad_entry_json(entry.line, &problem))?;
                }
            }
        }
    }
    if interrupted() {
        return Err(outcome::interruption());
    } else if log.scored + log.bad == 0 {
        return Err(Error::file(path, "holds no reply"));
    }
    if !arguments.json {
        if log.scored > 1 || arguments.summary {
            let before = log.before.as_ref().map(|side| &side.standings);
            screen::print(&(score::summary(&log.now.standings, before, paint) + "\n"))?;
        }
        screen::print(&log.closing_lines(arguments.targets.catalog()?))?;
    }
    Ok(log.exit())
}

impl Log {
    fn open(arguments: &mut ScoreArguments) -> Result<Log> {
        let catalog = arguments.targets.catalog()?;
        let pool = catalog.settings.pool.ok_or_else(|| {
            Error::Usage("name the file of your tasks with --tasks, or with `tasks` in synaptest.toml".into())
        })?;
        let side = |catalog| Side { scoring: Scoring::new(catalog, pool), standings: Standings::default() };
        let (mut now, mut before, mut targets) = (side(catalog), None, Vec::new());
        if let Some(other) = &arguments.compare_with {
            let old =
                if other == Path::new(PUBLISHED) { Constants::default() } else { Team::read(other)?.cswon };
            // The log's replies claim the old version, and the new one would discard them all.
            let new =
                Constants { scoring_version: old.scoring_version.clone(), ..catalog.settings.cswon.clone() };
            let under = |cswon| side(Catalog::new(Settings { cswon, ..Settings::default() }));
            (now, before) = (under(new), Some(under(old)));
            if arguments.targets.names_any()? {
                return Err(Error::Usage("--compare-with compares constants, and takes no target".into()));
            }
        } else {
            targets = arguments.targets.start_for_calls()?;
        }
        let counts = vec![Default::default(); targets.len()];
        Ok(Log { now, before, counts, targets, scored: 0, bad: 0, other_keys: HashSet::new() })
    }

    fn add(&mut self, entry: &LogEntry) -> std::result::Result<ScoreRow, BadEntry> {
        let score = |side: &mut Side| side.scoring.score(entry).inspect(|scored| side.standings.add(scored));
        let (scored, before) = (score(&mut self.now)?, self.before.as_mut().map(score).transpose()?);
        let opinions: Vec<_> = self.targets.iter_mut().map(|target| ask(target, &scored)).collect();
        for ((counts, parted), opinion) in self.counts.iter_mut().zip(&opinions) {
            *parted += u64::from(opinion.parting.is_some());
            match (opinion.is_judged, opinion.breaks_a_must()) {
                (false, _) => counts.skipped += 1,
                (true, true) => counts.failed += 1,
                (true, false) => counts.passed += 1,
            }
        }
        for key in &scored.other_keys {
            if self.other_keys.len() < OTHER_KEYS_NAMED && self.other_keys.insert(key.clone()) {
                screen::note(&format!(
                    "note: the key `{key}`, first on line {}, plays no part in a score",
                    entry.line
                ));
            }
        }
        self.scored += 1;
        Ok(ScoreRow { scored, before, opinions })
    }

    fn closing_lines(&self, catalog: &Catalog) -> String {
        let replies = |number: u64| if number == 1 { "1 reply".into() } else { format!("{number} replies") };
        let mut lines = Vec::new();
        for (target, (counts, parted)) in self.targets.iter().zip(&self.counts) {
            let (name, judged) = (&target.identity.name, replies(counts.judged()));
            lines.push(format!(
                "{name} answered for {judged}: it parts on {parted}, and breaks a MUST on {}.",
                counts.failed
            ));
        }
        let constants =
            catalog.settings.own_constants().map(|own| format!(", under {own}")).unwrap_or_default();
        let bad = if self.bad > 0 {
            format!("; {} could not be scored", count(self.bad, "line"))
        } else {
            String::new()
        };
        lines.push(format!("Read {}{constants}{bad}.", replies(self.scored)));
        lines.iter().map(|line| plain(line) + "\n").collect()
    }

    /// A discarded reply is a result like any other. Only a target can fail.
    fn exit(&self) -> Exit {
        let ours = Counts { passed: self.scored, skipped: self.bad, unjudged: self.bad, ..Counts::default() };
        let counts: Vec<Counts> = self.counts.iter().map(|(counts, _)| *counts).chain([ours]).collect();
        let has_failure = counts.iter().any(|counts| counts.failed > 0);
        RunSummary { has_failure, counts, fail_on_skip: false, interrupted: false, has_untested: false }
            .verdict()
            .into()
    }
}
