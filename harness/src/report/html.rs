//! `index.html`: one self-contained page. The template escapes everything that it is given.

use std::collections::BTreeSet;

use askama::Template;

use super::chart::{BOTTOM, Chart, LEFT, RIGHT, TOP, chart, percent};
use super::detail;
use super::detail::KeyDifference;
use super::drawing::{Drawing, draw};
use super::repeat::Repeat;
use crate::judge::FaultKind;
use crate::model::Level;
use crate::record::{Finding, FindingStatus, Group, Implementation, Report, Verdict};
use crate::text::output::{block, count, plain};

#[derive(Template)]
#[template(path = "report.html", config = "harness/templates/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    verdict: Verdict,
    stale: Vec<String>,
    /// Failures and warnings.
    pressing: Vec<Section>,
    /// Warnings that the SDK is the cause of.
    of_the_sdk: Vec<Section>,
    /// Known failures and OPEN points.
    tolerated: Vec<Section>,
    rows: Vec<RuleRow>,
}

/// One [`Group`].
struct Section {
    status: &'static str,
    title: String,
    rule: String,
    level: Level,
    implementation: String,
    statement: &'static str,
    harm: &'static str,
    /// Its operations, and its number of cases.
    extent: String,
    cards: Vec<Card>,
    /// The position of the card that the section shows unfolded: the first with a short drawing, or else the first.
    lead: usize,
}

/// One finding.
struct Card {
    id: String,
    title: String,
    message: String,
    remedy: Option<String>,
    known: Option<String>,
    chart: Option<Chart>,
    drawing: Option<Drawing>,
    input: Vec<(String, String)>,
    prelude: usize,
    expected_from: String,
    expected: String,
    actual: String,
    differences: Vec<KeyDifference>,
    log: String,
    command: String,
    file: String,
}

struct RuleRow {
    rule: String,
    level: String,
    statement: &'static str,
    worst: Option<FindingStatus>,
    cells: Vec<Cell>,
}

struct Cell {
    class: &'static str,
    text: String,
    /// The id of its first card.
    link: Option<String>,
}

pub fn render(report: &Report, repeat: Repeat) -> String {
    let tested = report.implementations.iter().flat_map(|it| it.rules.keys());
    let rules: BTreeSet<&String> =
        tested.chain(report.findings.iter().map(|finding| &finding.cause.rule)).collect();
    let mut rows: Vec<RuleRow> = rules.into_iter().map(|rule| rule_row(report, rule)).collect();
    rows.sort_by_key(|row| (row.worst.is_none(), row.worst, row.level != "MUST"));
    let (pressing, tolerated): (Vec<_>, Vec<_>) =
        report.groups().into_iter().partition(|it| it.status <= FindingStatus::Warn);
    let (of_the_sdk, pressing): (Vec<_>, Vec<_>) =
        pressing.into_iter().partition(|it| report.is_sdk_warning(it));
    let sections = |groups: Vec<Group>| groups.iter().map(|group| section(report, group, repeat)).collect();
    let page = Page {
        report,
        verdict: report.verdict(),
        stale: report.stale().map(|entry| plain(&entry.to_string())).collect(),
        pressing: sections(pressing),
        of_the_sdk: sections(of_the_sdk),
        tolerated: sections(tolerated),
        rows,
    };
    page.render().expect("writing to memory cannot fail")
}

/// The text cut at its backticks, so that every second piece is code. Unpaired ones stay as they are.
fn pieces(text: &str) -> Vec<&str> {
    let pieces: Vec<&str> = text.split('`').collect();
    if pieces.len() % 2 == 1 { pieces } else { vec![text] }
}

fn card_id(report: &Report, finding: &Finding) -> String {
    format!("finding-{}", report.findings.element_offset(finding).unwrap_or_default())
}

fn section(report: &Report, group: &Group, repeat: Repeat) -> Section {
    let Finding { cause, level, .. } = group.findings[0];
    let operations: BTreeSet<&str> = group.findings.iter().map(|finding| &*finding.cause.op).collect();
    let cards: Vec<Card> = group.findings.iter().map(|finding| card(report, finding, repeat)).collect();
    Section {
        status: group.status.word(),
        title: plain(&match (cause.kind, group.findings[0].crash_place().or_else(|| cause.site.clone())) {
            (FaultKind::Crash, Some(site)) => format!("It crashes: {site}"),
            (FaultKind::Crash, None) => "It crashes".into(),
            (FaultKind::Hang, _) => "It hangs".into(),
            (FaultKind::Disagreement, _) => format!("It differs from another target on {}", cause.rule),
            _ => format!("It breaks {}", cause.rule),
        }),
        rule: plain(&cause.rule),
        level: *level,
        implementation: plain(&group.findings[0].culprit()),
        statement: report.statement(group.findings[0]),
        harm: report.catalog.rule(&cause.rule).map_or("", |rule| rule.harm),
        extent: plain(&format!(
            "{} in {}",
            count(group.cases(), "case"),
            Vec::from_iter(operations).join(", ")
        )),
        lead: cards.iter().position(|card| card.drawing.as_ref().is_some_and(Drawing::is_short)).unwrap_or(0),
        cards,
    }
}

fn card(report: &Report, finding: &Finding, repeat: Repeat) -> Card {
    let (expected_from, expected) = match &finding.other {
        Some(other) => (plain(&other.implementation), &other.reply),
        None => ("Expected".into(), &finding.expected),
    };
    Card {
        id: card_id(report, finding),
        title: plain(&format!("{}, {}", finding.whereabouts(), count(finding.cases, "case"))),
        message: plain(&finding.message),
        remedy: report.sdk_remedy(finding),
        known: report.known(finding).map(|entry| plain(&entry.reason)),
        chart: finding.weight_history(report.catalog).as_ref().map(chart),
        drawing: finding.timeline.as_ref().map(draw),
        input: detail::input(&finding.input),
        prelude: finding.prelude.len(),
        expected_from,
        expected: detail::reply(expected),
        actual: detail::reply(&finding.actual),
        differences: detail::differences(expected, &finding.actual),
        log: block(&finding.log, ""),
        command: repeat.command(report, finding),
        file: finding.file(),
    }
}

fn rule_row(report: &Report, id: &str) -> RuleRow {
    let rule = report.catalog.rule(id);
    let mut findings: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.cause.rule == id).collect();
    findings.sort_by_key(|finding| report.status(finding));
    let cell = |it: &Implementation| {
        let first = findings.iter().find(|finding| finding.implementation == it.name);
        let counts = it.rules.get(id).copied().unwrap_or_default();
        let (class, mut text) = match first.map(|finding| report.status(finding).word()) {
            Some(status) if counts.broken == 0 => (status, format!("{status}: differs")),
            Some(status) => (status, format!("{status}: {} of {}", counts.broken, counts.cases)),
            None if counts.cases == 0 => ("untested", "not covered".into()),
            None if rule.is_some_and(|rule| rule.level == Level::Open) => {
                ("untested", format!("free: {}", counts.cases))
            }
            None => ("pass", format!("pass: {}", counts.cases)),
        };
        if counts.skipped > 0 {
            text += &format!(" ({} skipped)", counts.skipped);
        }
        Cell { class, text, link: first.map(|finding| card_id(report, finding)) }
    };
    RuleRow {
        rule: plain(id),
        level: rule.map(|rule| rule.level.to_string()).unwrap_or_default(),
        statement: rule.map_or("", |rule| rule.statement),
        worst: findings.first().map(|finding| report.status(finding)),
        cells: report.implementations.iter().map(cell).collect(),
    }
}
