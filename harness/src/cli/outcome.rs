//! How every run ends: the report is written and shown, and its verdict is the exit code.

use std::path::Path;

use super::options::{OutputOptions, ViewOptions};
use super::{Exit, screen};
use crate::error::{Error, Result};
use crate::record::{FindingStatus, OF_THE_REFERENCE, Report, RunSummary, Verdict};
use crate::report::repeat::{Repeat, sufficient_id};
use crate::report::terminal::{Terminal, last_line};
use crate::report::{folder, store};
use crate::targets::Target;
use crate::text::output;

/// Where a finding goes when nothing but its file can repeat it, and there is no `--out`.
const SPARE_FOLDER: &str = "synaptest-out";

/// Does all of a command's work, so that `out` tells of this run however it ends. `more` are the files that it
/// writes beside the report.
pub fn record(
    command: &str,
    out: Option<&Path>,
    more: &[&str],
    run: impl FnOnce() -> Result<Exit>,
) -> Result<Exit> {
    let Some(out) = out else { return run() };
    store::begin(command, out, more)?;
    // If this fails too, the folder still says that there is no verdict.
    folder::begin_logs(out)
        .and_then(|()| run())
        .inspect_err(|error| drop(store::abandon(out, screen::describe(error))))
}

pub fn conclude(mut report: Report, output: &OutputOptions) -> Result<Exit> {
    report.known_failures = output.known.clone();
    report.timeout = output.timeout.map(|timeout| timeout.as_secs_f64());
    deliver(&report, output.out.as_deref(), output.view)
}

pub fn deliver(report: &Report, out: Option<&Path>, view: ViewOptions) -> Result<Exit> {
    // A folder that fails now must not cost the user the summary too.
    let (folder, written) = match out {
        Some(folder) => (out, store::write(report, folder)),
        None => (keep_needed_findings(report, view), Ok(())),
    };
    let page = out.filter(|_| written.is_ok()).map(|folder| folder.join("index.html"));
    show(report, folder, page.as_deref(), view)?;
    written?;
    if view.json && report.verdict() == Verdict::Undecided {
        screen::note(&format!("no verdict: {}", report.explanation()));
    }
    Ok(report.verdict().into())
}

/// `folder` holds the findings' files, and `page` is the page that has just been written.
pub fn show(report: &Report, folder: Option<&Path>, page: Option<&Path>, view: ViewOptions) -> Result<()> {
    let repeat = Repeat { program: &screen::program(), folder };
    screen::print(&match view.json {
        true => output::json(&store::to_json(report, repeat)),
        false => Terminal { report, repeat, paint: screen::paint(), verbose: view.verbose }.summary(page),
    })
}

/// Only what to fix, for a command that has a summary of its own.
pub fn findings(report: &Report, out: Option<&Path>) -> String {
    let folder = out.or_else(|| keep_needed_findings(report, ViewOptions::default()));
    let repeat = Repeat { program: &screen::program(), folder };
    Terminal { report, repeat, paint: screen::paint(), verbose: false }.findings()
}

/// Prints the last line of a command that shows no report.
pub fn end(evidence: &RunSummary, why: &str, targets: &[Target]) -> Result<Exit> {
    let reasons = [evidence.shortfalls(), vec![why.into()]].concat();
    let mut clauses = vec![reasons.join(", "), evidence.extent()];
    clauses.extend(targets.iter().all(|target| target.spec.is_reference()).then(|| OF_THE_REFERENCE.into()));
    screen::print(&last_line(evidence.verdict(), &clauses.join("; "), screen::paint()))?;
    Ok(evidence.verdict().into())
}

fn keep_needed_findings(report: &Report, view: ViewOptions) -> Option<&'static Path> {
    let is_shown = |finding: &&_| view.verbose || view.json || report.status(finding) <= FindingStatus::Warn;
    let mut shown = report.findings.iter().filter(is_shown);
    shown.clone().find(|finding| sufficient_id(finding).is_none())?;
    let folder = Path::new(SPARE_FOLDER);
    if let Err(error) = shown.try_for_each(|finding| store::write_finding(finding, folder)) {
        screen::note(&format!("warning: {error}; name a folder for the findings with --out"));
    }
    Some(folder)
}

pub fn interruption() -> Error {
    Error::Usage("interrupted, so there is no verdict".into())
}
