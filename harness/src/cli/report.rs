//! `synaptest report`

use std::path::{Path, PathBuf};

use super::options::ViewOptions;
use super::{Exit, outcome, screen};
use crate::error::{Error, Result};
use crate::files;
use crate::record::changes::Changes;
use crate::record::{Finding, Report, Verdict, known, merge};
use crate::report::repeat::Repeat;
use crate::report::terminal::last_line;
use crate::report::{folder, github, store};
use crate::text::output::{count, plain};

#[derive(clap::Subcommand)]
pub enum ReportCommand {
    /// Join all the shards of a run into the report that one machine would have written
    Merge(Join),
    /// Join whole runs of the same targets, such as a check and a fuzz run
    Combine(Join),
    /// Say what broke and what was fixed between two runs
    Diff {
        #[arg(value_name = "OLD-DIR")]
        old: PathBuf,
        #[arg(value_name = "NEW-DIR")]
        new: PathBuf,
    },
    /// Print a stored report again
    Show {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Print it as Markdown, for a step summary or a comment
        #[arg(long, conflicts_with_all = ["annotations", "json"])]
        markdown: bool,
        /// Print it as annotations for GitHub Actions
        #[arg(long, conflicts_with = "json")]
        annotations: bool,
        #[command(flatten)]
        view: ViewOptions,
    },
    /// Write a list of known failures that covers a report
    KnownFailures {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The file to make [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct Join {
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where to write the joint report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    view: ViewOptions,
}

impl Join {
    fn run(self, join: fn(Vec<(PathBuf, Report)>) -> Result<Report>) -> Result<Exit> {
        let parts =
            self.folders.iter().map(|folder| store::read(folder).map(|report| (folder.clone(), report)));
        let joint = parts.collect::<Result<_>>().and_then(join);
        let (own, others): (Vec<_>, Vec<_>) =
            self.folders.iter().partition(|part| part.canonicalize().ok() == self.out.canonicalize().ok());
        let deliver = |report: Report| {
            others.iter().try_for_each(|part| folder::copy_logs(part, &self.out))?;
            outcome::deliver(&report, Some(&self.out), self.view)
        };
        match joint {
            // There is no earlier verdict to withdraw, or it is one of the parts.
            Err(error) if !store::has_report(&self.out) || own.iter().any(|part| part.exists()) => Err(error),
            // The logs that are there belong to the joint report too.
            Ok(report) if !own.is_empty() => {
                store::begin("report", &self.out, &[]).and_then(|()| deliver(report))
            }
            joint => outcome::record("report", Some(&self.out), &[], || deliver(joint?)),
        }
    }
}

pub fn run(command: ReportCommand) -> Result<Exit> {
    match command {
        ReportCommand::Merge(join) => return join.run(merge::shards),
        ReportCommand::Combine(join) => return join.run(merge::runs),
        ReportCommand::Diff { old, new } => return diff(&old, &new),
        ReportCommand::Show { folder, markdown, annotations, view } => {
            let (report, repeat) = (store::read(&folder)?, Repeat::portable(&folder));
            match (markdown, annotations) {
                (true, _) => screen::print(&github::markdown(&report, repeat)),
                (_, true) => screen::print(&github::annotations(&report, repeat)),
                _ => outcome::show(&report, Some(&folder), None, view),
            }?
        }
        ReportCommand::KnownFailures { folder, out } => {
            let list = known::first_list(&store::read(&folder)?);
            match out {
                None => screen::print(&list),
                Some(path) if path.symlink_metadata().is_ok() => {
                    Err(Error::file(&path, "exists already, and its reasons would be lost"))
                }
                Some(path) => files::write_atomically(&path, list.as_bytes()).and_then(|()| {
                    let name = plain(&path.to_string_lossy());
                    screen::print(&format!(
                        "Wrote {name}. Give each entry its real reason, and pass it as --known-failures.\n"
                    ))
                }),
            }?
        }
    }
    Ok(Exit::Passed)
}

fn diff(old_folder: &Path, new_folder: &Path) -> Result<Exit> {
    let (old, new) = (store::read(old_folder)?, store::read(new_folder)?);
    let (changes, paint, program) = (Changes::between(&old, &new), screen::paint(), screen::program());
    let line = |label: &str, finding: &Finding| {
        let (rule, name) = (paint.bold(&finding.cause.rule), plain(&finding.culprit()));
        format!("{label} {rule} ({}) by {name}: {}\n", finding.level, plain(&finding.whereabouts()))
    };
    let mut out = String::new();
    for finding in &changes.broke {
        let command = Repeat { program: &program, folder: Some(new_folder) }.command(&new, finding);
        out += &format!("{}      $ {}\n", line(&paint.bad("BROKE"), finding), paint.command(&command));
    }
    out.extend(changes.lost.iter().map(|loss| format!("{} {}\n", paint.bad("LOST "), plain(loss))));
    out.extend(changes.fixed.iter().map(|finding| line(&paint.good("FIXED"), finding)));
    out += &format!(
        "{} broke, {} fixed, {} unchanged, {} not tested again\n",
        count(changes.broke.len(), "cause"),
        changes.fixed.len(),
        changes.unchanged,
        changes.untested.len()
    );
    let evidence = changes.evidence(&new);
    if evidence.verdict() == Verdict::Undecided {
        let why = format!("in the new run, {}", evidence.shortfalls().join(", "));
        out += &last_line(Verdict::Undecided, &why, paint);
    }
    screen::print(&out).map(|()| evidence.verdict().into())
}
