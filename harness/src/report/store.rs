//! The folder that `--out` names.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::folder::{self, FINDINGS, PREVIOUS};
use super::repeat::Repeat;
use super::{html, junit};
use crate::error::{Error, Result};
use crate::files;
use crate::model::Level;
use crate::record::{Finding, Implementation, Report, Verdict};
use crate::text::output;

const RECORD: &str = "report.json";
/// The record goes last, so that it never speaks of a file that is not there.
const VIEWS: [&str; 3] = ["index.html", "junit.xml", RECORD];
pub const CERTIFICATE: &str = "certificate.json";
pub const BADGE: &str = "badge.svg";
/// The error of a record while its run goes on, which is all that a killed run leaves.
pub const UNDER_WAY: &str = "The run is still going, or it was killed.\n";
/// More than most reports need.
const RESERVE_BYTES: usize = 1 << 20;

/// Finds an unwritable folder or a full disk before the run, not after it.
pub fn check_writable(folder: &Path) -> Result<()> {
    let probe = |folder: &Path, bytes: usize| {
        let written = fs::create_dir_all(folder)
            .and_then(|()| tempfile::NamedTempFile::new_in(folder))
            .and_then(|mut probe| probe.write_all(&vec![b' '; bytes]));
        written.map_err(|error| Error::file(folder, format_args!("cannot hold a report: {error}")))
    };
    probe(folder, RESERVE_BYTES)?;
    probe(&folder.join(FINDINGS), 1)
}

/// Sets aside what the run before left, and says that there is no verdict yet. `more` are the files that
/// the command writes beside its report.
pub fn begin(command: &str, folder: &Path, more: &[&str]) -> Result<()> {
    VIEWS.iter().chain(more).try_for_each(|name| folder::check_file(&folder.join(name)))?;
    for name in [FINDINGS, &format!("{PREVIOUS}{FINDINGS}"), crate::process::log::FOLDER] {
        folder::check_folder(&folder.join(name))?;
    }
    // A run without a verdict does not push out the last one that had one.
    let is_kept = !read_record(folder).is_ok_and(|(earlier, _)| !has_verdict(&earlier));
    let names = [CERTIFICATE, BADGE].into_iter().chain(VIEWS.into_iter().filter(|_| is_kept));
    let findings = folder::our_files(&folder.join(FINDINGS));
    let findings = findings.iter().filter_map(|path| path.file_name()?.to_str());
    let findings =
        findings.filter(|name| Finding::is_file_name(name)).map(|name| format!("{FINDINGS}/{name}"));
    folder::set_aside(folder, names.map(String::from).chain(findings))?;
    check_writable(folder)?;
    write(&Report::unfinished(command, UNDER_WAY.into()), folder)
}

/// Says why the run has no results, unless it has written them.
pub fn abandon(folder: &Path, error: String) -> Result<()> {
    match read_record(folder)?.0 {
        report if report.error.as_deref() != Some(UNDER_WAY) => Ok(()),
        report => write(&Report { error: Some(error), ..report }, folder),
    }
}

pub fn has_report(folder: &Path) -> bool {
    folder::is_ours(&folder.join(RECORD))
}

/// Where a finding's file is now, if a later run has set it aside.
pub fn locate_finding(path: &Path) -> PathBuf {
    let aside = path.parent().filter(|parent| parent.ends_with(FINDINGS) && !path.exists()).map(|parent| {
        parent.with_file_name(format!("{PREVIOUS}{FINDINGS}")).join(path.file_name().unwrap_or_default())
    });
    aside.filter(|aside| aside.exists()).unwrap_or_else(|| path.into())
}

pub fn write_finding(finding: &Finding, folder: &Path) -> Result<()> {
    folder::check_folder(&folder.join(FINDINGS))?;
    folder::write(&folder.join(finding.file()), &output::json(&files::clipped(json!(finding))))
}

pub fn write(report: &Report, folder: &Path) -> Result<()> {
    report.findings.iter().try_for_each(|finding| write_finding(finding, folder))?;
    let repeat = Repeat::portable(folder);
    let contents =
        [html::render(report, repeat), junit::render(report, repeat), output::json(&to_json(report, repeat))];
    let unwritable = |error| Error::file(folder, format_args!("cannot hold the report: {error}"));
    // All three are drafted before any is replaced, so a full disk leaves the old report whole.
    let drafts =
        fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).map_err(unwritable)?;
    for (name, content) in VIEWS.iter().zip(contents) {
        fs::write(drafts.path().join(name), content).map_err(unwritable)?;
    }
    VIEWS.iter().try_for_each(|name| folder::check_file(&folder.join(name)))?;
    VIEWS
        .iter()
        .try_for_each(|name| fs::rename(drafts.path().join(name), folder.join(name)).map_err(unwritable))
}

fn has_verdict(report: &Report) -> bool {
    report.complete && report.verdict() != Verdict::Undecided
}

pub fn to_json(report: &Report, repeat: Repeat) -> Value {
    let summary = |finding: &Finding| {
        let mut summary = json!(finding);
        if let Some(keys) = summary.as_object_mut() {
            keys.retain(|key, _| {
                ![
                    "format", "input", "prelude", "pinned", "expected", "actual", "other", "log", "timeline",
                    "trace",
                ]
                .contains(&&**key)
            });
        }
        summary["status"] = report.status(finding).word().into();
        summary["file"] = finding.file().into();
        summary["repeat"] = repeat.command(report, finding).into();
        summary
    };
    let mut record = json!(report);
    record["verdict"] = report.verdict().to_string().to_lowercase().into();
    record["stale"] = json!(report.stale().collect::<Vec<_>>());
    record["findings"] = report.findings.iter().map(summary).collect();
    record
}

/// What the record says of a finding. A later run may have rewritten its file with other figures.
#[derive(Deserialize)]
struct Summary {
    file: String,
    cases: u64,
    level: Level,
}

fn read_record(folder: &Path) -> Result<(Report, Vec<Summary>)> {
    #[derive(Deserialize)]
    struct Index {
        findings: Vec<Summary>,
    }
    let path = folder.join(RECORD);
    let text = files::read_text(&path)?;
    Ok((files::parse_json(&path, &text)?, files::parse_json::<Index>(&path, &text)?.findings))
}

/// Reports without the key `unjudged` list what synaptest left among the target's own skips.
fn separate_unjudged(it: &mut Implementation) {
    const OURS: [&str; 3] = ["not run, because the ", "slow, and not waited for", "held back, because "];
    let is_older = it.counts.unjudged == 0 && it.rules.values().all(|counts| counts.skipped == 0);
    if is_older {
        let is_ours = |why: &String, _: &mut u64| OURS.iter().any(|start| why.starts_with(start));
        it.skips.unjudged.extend(it.skips.declined.extract_if(.., is_ours));
        it.counts.unjudged = it.skips.unjudged.values().sum();
    }
}

pub fn read(folder: &Path) -> Result<Report> {
    if folder.is_file() {
        return Err(Error::file(folder, "is a file; name the folder that holds report.json"));
    }
    let (mut report, summaries) = read_record(folder)?;
    for it in &mut report.implementations {
        it.reference |= it.arguments.is_empty();
        separate_unjudged(it);
    }
    for Summary { file, cases, level } in summaries {
        if file.strip_prefix("findings/").is_none_or(|name| name.contains('/')) {
            return Err(Error::file(
                &folder.join(RECORD),
                format_args!("`{file}` is not a file in findings/"),
            ));
        }
        report.findings.push(Finding { cases, level, ..Finding::read(report.catalog, &folder.join(file))? });
    }
    Ok(report)
}
