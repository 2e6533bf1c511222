//! The views for GitHub Actions: annotations, and a step summary in Markdown.

use super::repeat::Repeat;
use crate::record::{FindingStatus, Report};
use crate::text::excerpt;
use crate::text::output::{block, code_span, count, plain};

/// GitHub shows ten annotations of each level for a step.
const ANNOTATIONS_SHOWN: usize = 10;
/// Keeps a summary well inside GitHub's limit of 1 MiB.
const GROUPS_SHOWN: usize = 50;

fn annotation(level: &str, title: &str, lines: &[&str]) -> String {
    let escape = |text: &str| plain(text).replace('%', "%25");
    let title = escape(title).replace(':', "%3A").replace(',', "%2C");
    let lines: Vec<String> = lines.iter().map(|line| escape(line)).collect();
    format!("::{level} title={title}::{}\n", lines.join("%0A"))
}

pub fn annotations(report: &Report, repeat: Repeat) -> String {
    let (groups, mut out) = (report.groups(), String::new());
    for (status, level) in [(FindingStatus::Fail, "error"), (FindingStatus::Warn, "warning")] {
        for group in groups.iter().filter(|group| group.status == status).take(ANNOTATIONS_SHOWN) {
            let first = group.findings[0];
            let title = format!("{} breaks {}", first.culprit(), first.cause.rule);
            let message = format!("{}: {}", first.whereabouts(), excerpt(&first.message, 500));
            let (remedy, command) = (report.sdk_remedy(first), repeat.command(report, first));
            let lines = [report.statement(first), &message].into_iter().chain(remedy.as_deref());
            out += &annotation(level, &title, &Vec::from_iter(lines.chain([&*command])));
        }
    }
    for entry in report.stale().take(ANNOTATIONS_SHOWN) {
        out += &annotation("error", "A known failure now passes, or matches nothing", &[&entry.to_string()]);
    }
    if let Some(error) = &report.error {
        out += &annotation("error", "The run did not finish", &Vec::from_iter(error.lines()));
    } else if !report.evidence().shortfalls().is_empty() && !report.evidence().has_failure {
        out += &annotation("error", &report.verdict().to_string(), &[&report.explanation()]);
    }
    out
}

pub fn markdown(report: &Report, repeat: Repeat) -> String {
    let (word, rest) = (report.verdict(), report.explanation());
    let mut out = format!("## synaptest: {word}\n\n{rest}\n\n");
    out.extend(report.error.iter().map(|error| block(error, "    | ") + "\n"));
    for it in &report.implementations {
        out += &format!("- {}: {}", code_span(&format!("{} {}", it.name, it.version)), it.counts);
        if !it.not_covered.is_empty() {
            out += &format!("; {} not covered", count(it.not_covered.len(), "operation"));
        }
        out += "\n";
        out.extend(it.remarks().iter().map(|remark| format!("  - {}\n", code_span(remark))));
    }
    for pair in &report.agreement {
        out += &format!(
            "- {} and {} {}\n",
            code_span(&pair.between[0]),
            code_span(&pair.between[1]),
            pair.outcome()
        );
    }
    for entry in report.stale().take(GROUPS_SHOWN) {
        out += &format!("- **Stale** known failure: {}\n", code_span(&entry.to_string()));
    }
    let mut groups = report.groups();
    groups.retain(|group| group.status <= FindingStatus::Warn);
    for group in groups.iter().take(GROUPS_SHOWN) {
        let first = group.findings[0];
        out += &format!(
            "\n### {} {} ({}) by {}\n\n{}\n\n{}, starting with {}\n\n{}    {}\n",
            group.status.word().to_uppercase(),
            code_span(&first.cause.rule),
            first.level,
            code_span(&first.culprit()),
            report.statement(first).replace('<', "&lt;"),
            count(group.findings.len(), "place"),
            code_span(&format!("{}: {}", first.whereabouts(), excerpt(&first.message, 500))),
            report.sdk_remedy(first).map(|remedy| remedy + "\n\n").unwrap_or_default(),
            repeat.command(report, first)
        );
    }
    if groups.len() > GROUPS_SHOWN {
        out += &format!("\n`index.html` has {}.\n", count(groups.len() - GROUPS_SHOWN, "more cause"));
    }
    out
}
