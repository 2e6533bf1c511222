//! The report as text for a person: what to fix, then how each target did, then the verdict.

use std::path::Path;

use super::chart::percent;
use super::repeat::Repeat;
use crate::judge::{Consensus, FaultKind};
use crate::process::frame::Frame;
use crate::record::{Finding, FindingStatus, Group, Implementation, Report, RunSummary, Verdict};
use crate::text::excerpt;
use crate::text::output::{Paint, block, count, plain};

/// About two screens in all.
const GROUPS_SHOWN: usize = 6;
/// Those that follow get a line each.
const GROUPS_NAMED: usize = 30;
const FURTHER_PLACES_SHOWN: usize = 3;
const LOG_LINES_SHOWN: usize = 6;
const CONSENSUS_LINES: usize = 2;
const DISPUTED_MINERS_SHOWN: usize = 2;

pub struct Terminal<'a> {
    pub report: &'a Report,
    pub repeat: Repeat<'a>,
    pub paint: Paint,
    /// Every cause in full, with nothing folded or cut.
    pub verbose: bool,
}

pub fn last_line(verdict: Verdict, explanation: &str, paint: Paint) -> String {
    let style = if verdict == Verdict::Passed { Paint::good } else { Paint::bad };
    format!("{}: {}\n", style(paint, &verdict.to_string()), plain(explanation))
}

/// The end of a finding's log, after the team's own frame if that lies further up.
fn last_lines(finding: &Finding) -> String {
    let lines: Vec<String> = finding.log.lines().map(|line| excerpt(line, 200)).collect();
    let end = lines.len().saturating_sub(LOG_LINES_SHOWN);
    let is_own =
        |line: &String| Frame::in_line(line).is_some_and(|it| Some(&*it.site()) == finding.own_site());
    match lines.iter().rposition(is_own) {
        Some(own) if own + 2 < end => {
            [&lines[own..own + 2], &["  …".into()], &lines[end..]].concat().join("\n")
        }
        own => lines[own.unwrap_or(end).min(end)..].join("\n"),
    }
}

impl Terminal<'_> {
    /// `page` is where the HTML report has just been written.
    pub fn summary(&self, page: Option<&Path>) -> String {
        let page =
            page.map(|path| format!("Report: {}\n", plain(&path.to_string_lossy()))).unwrap_or_default();
        let verdict = last_line(self.report.verdict(), &self.report.explanation(), self.paint);
        let error = self.report.error.as_ref().map(|error| block(error, "| ")).unwrap_or_default();
        [
            error,
            self.findings(),
            self.stale(),
            self.implementations(),
            self.agreement(),
            "\n".into(),
            page,
            verdict,
        ]
        .concat()
    }

    fn label(&self, status: Option<FindingStatus>) -> String {
        let style = match status {
            None => Paint::good,
            Some(FindingStatus::Fail) => Paint::bad,
            Some(FindingStatus::Warn) => Paint::doubtful,
            Some(FindingStatus::Known | FindingStatus::Open) => Paint::faint,
        };
        style(self.paint, &format!("{:5}", status.map_or("pass", FindingStatus::word).to_uppercase()))
    }

    pub fn findings(&self) -> String {
        let (of_the_sdk, others): (Vec<_>, Vec<_>) =
            self.report.groups().into_iter().partition(|group| self.report.is_sdk_warning(group));
        let mut out = self.listed(&others);
        if !of_the_sdk.is_empty() {
            out += &format!("{}\n\n", self.paint.bold("Warnings that come from the SDK itself"));
            out += &self.listed(&of_the_sdk);
        }
        out
    }

    fn listed(&self, groups: &[Group]) -> String {
        if self.verbose {
            let each =
                groups.iter().flat_map(|group| group.findings.iter().map(|&finding| (group.status, finding)));
            return each
                .map(|(status, finding)| self.group(&Group { status, findings: vec![finding] }))
                .collect();
        }
        let pressing: Vec<&Group> =
            groups.iter().filter(|group| group.status <= FindingStatus::Warn).collect();
        let mut out: String = pressing.iter().take(GROUPS_SHOWN).map(|group| self.group(group)).collect();
        let rest = &pressing[pressing.len().min(GROUPS_SHOWN)..];
        for Group { status, findings } in rest.iter().take(GROUPS_NAMED) {
            let Finding { cause, level, .. } = findings[0];
            let culprit = findings[0].culprit();
            let what = format!("{} ({level}) by {culprit}: {}", cause.rule, findings[0].whereabouts());
            out += &format!("{} {}\n", self.label(Some(*status)), plain(&what));
        }
        if rest.len() > GROUPS_NAMED {
            out += &format!("… and {} more.\n", rest.len() - GROUPS_NAMED);
        }
        if !rest.is_empty() {
            out += "See these in full with --verbose, or in the report that --out writes.\n\n";
        }
        out
    }

    fn group(&self, group: &Group) -> String {
        let (paint, first, further) = (self.paint, group.findings[0], &group.findings[1..]);
        let cause =
            |finding: &Finding| format!("{}, {}", finding.whereabouts(), count(finding.cases, "case"));
        let mut out = format!(
            "{} {} ({}) by {}\n      {}\n      {}: {}\n",
            self.label(Some(group.status)),
            paint.bold(&first.cause.rule),
            first.level,
            paint.bold(&first.culprit()),
            paint.faint(self.report.statement(first)),
            plain(&cause(first)),
            plain(&excerpt(&first.message, 500)),
        );
        if matches!(first.cause.kind, FaultKind::Crash | FaultKind::Hang) {
            out += &block(&last_lines(first), "      | ");
        }
        if let Some(remedy) = self.report.sdk_remedy(first) {
            out += &format!("      {remedy}\n");
        }
        for finding in further.iter().take(FURTHER_PLACES_SHOWN) {
            out += &format!("      also {}\n", plain(&cause(finding)));
        }
        if further.len() > FURTHER_PLACES_SHOWN {
            out += &format!("      and {}\n", count(further.len() - FURTHER_PLACES_SHOWN, "more place"));
        }
        if let Some(entry) = self.report.known(first) {
            out += &format!("      known: {}\n", plain(&entry.reason));
        }
        out + &format!("      $ {}\n\n", paint.command(&self.repeat.command(self.report, first)))
    }

    fn stale(&self) -> String {
        let describe = |entry| {
            format!(
                "{} {}\n      This known failure now passes, or matches nothing. Take it off the list.\n\n",
                self.paint.bad("STALE"),
                plain(&format!("{entry}"))
            )
        };
        self.report.stale().map(describe).collect()
    }

    fn implementations(&self) -> String {
        let describe = |it: &Implementation| {
            let status = self.report.status_of(it);
            let has_failure = status == Some(FindingStatus::Fail);
            let label = match (RunSummary { has_failure, counts: vec![it.counts], ..self.report.evidence() })
                .verdict()
            {
                Verdict::Failed => self.label(Some(FindingStatus::Fail)),
                Verdict::Undecided if it.counts.judged() == 0 => self.paint.doubtful("IDLE "),
                Verdict::Undecided => self.paint.doubtful("PART "),
                Verdict::Passed => self.label(status),
            };
            let mut out =
                format!("{} {} {}: {}\n", label, self.paint.bold(&it.name), plain(&it.version), it.counts);
            if !it.not_covered.is_empty() {
                out += &format!("      not covered: {}\n", plain(&it.not_covered.join(", ")));
            }
            if !it.hosts.is_empty() {
                out += &format!("      hosts tried: {}\n", plain(&it.hosts_tried()));
            }
            out.extend(it.remarks().iter().map(|remark| format!("      {}\n", plain(remark))));
            out.extend(self.consensus(it).iter().map(|line| format!("      {}\n", plain(line))));
            out
        };
        self.report.implementations.iter().map(describe).collect()
    }

    /// For the cases with the least trust.
    fn consensus(&self, it: &Implementation) -> Vec<String> {
        let mut cases = Vec::from_iter(&it.consensus);
        cases.sort_by(|a, b| a.least_trust().total_cmp(&b.least_trust()));
        let line = |Consensus { case, validators, parted_on }: &Consensus| {
            let case = if it.consensus.len() > 1 { format!(" in {case}") } else { String::new() };
            let trust = Vec::from_iter(validators.iter().map(|it| format!("{} {:.2}", it.name, it.trust)));
            let mut line = format!("validator trust{case}: {}", trust.join(", "));
            for (at, miner) in parted_on.iter().take(DISPUTED_MINERS_SHOWN).enumerate() {
                let shares = Vec::from_iter(miner.shares.iter().map(percent)).join(", ");
                let start = if at == 0 { "they part on" } else { "on" };
                line += &format!("; {start} UID {} ({}): {shares}", miner.uid, miner.conduct);
            }
            if parted_on.len() > DISPUTED_MINERS_SHOWN {
                line += &format!("; and on {} more", parted_on.len() - DISPUTED_MINERS_SHOWN);
            }
            line
        };
        cases.into_iter().take(if self.verbose { usize::MAX } else { CONSENSUS_LINES }).map(line).collect()
    }

    fn agreement(&self) -> String {
        let describe = |pair: &crate::record::Agreement| {
            let [first, second] = pair.between.each_ref().map(|name| self.paint.bold(name));
            format!(
                "  {}  {first} and {second} {}\n",
                if pair.differing > 0 { "!=" } else { "==" },
                pair.outcome()
            )
        };
        self.report.agreement.iter().map(describe).collect()
    }
}
