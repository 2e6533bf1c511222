//! `junit.xml`: a suite for each implementation, with a test for each finding and each rule that was kept.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::repeat::Repeat;
use crate::judge::FaultKind;
use crate::record::{Finding, FindingStatus, Implementation, Report};
use crate::text::output::{block, count, plain};

pub fn render(report: &Report, repeat: Repeat) -> String {
    let mut junit = quick_junit::Report::new(format!("synaptest {}", plain(&report.command)));
    junit.add_test_suites(report.implementations.iter().map(|it| suite(report, it, repeat)));
    let mut run = TestSuite::new("synaptest");
    for entry in report.stale() {
        let status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        run.add_test_case(case(
            "known failures",
            &entry.to_string(),
            saying(status, "now passes, or matches nothing"),
        ));
    }
    let evidence = report.evidence();
    if !evidence.shortfalls().is_empty() {
        let kind = if evidence.fails_by_skipping() { NonSuccessKind::Failure } else { NonSuccessKind::Error };
        let mut status = saying(TestCaseStatus::non_success(kind), &report.explanation());
        if let Some(error) = &report.error {
            status.set_description(block(error, "| "));
        }
        run.add_test_case(case("run", "judges every case", status));
    }
    junit.add_test_suites((run.tests > 0).then_some(run));
    // Some readers need a time. A test here is a rule over many cases, and has none of its own.
    junit.set_time(Duration::ZERO);
    for suite in &mut junit.test_suites {
        suite.set_time(Duration::ZERO);
        suite.test_cases.iter_mut().for_each(|case| case.time = Some(Duration::ZERO));
    }
    // Jenkins's schema allows a count of skipped tests on each suite, but not on the whole.
    let xml = junit.to_string().expect("writing to memory cannot fail");
    xml.replacen(&format!(" skipped=\"{}\"", junit.skipped), "", 1)
}

fn saying(mut status: TestCaseStatus, message: &str) -> TestCaseStatus {
    status.set_message(plain(message));
    status
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(plain(name), status);
    case.set_classname(plain(class));
    case
}

fn suite(report: &Report, it: &Implementation, repeat: Repeat) -> TestSuite {
    let mut suite = TestSuite::new(plain(&it.name));
    suite.add_property(("version".to_owned(), plain(&it.version)));
    let ours: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.implementation == it.name).collect();
    suite.add_test_cases(ours.iter().map(|finding| of_finding(report, finding, repeat)));
    let kept = it
        .rules
        .iter()
        .filter(|(_, counts)| counts.cases > 0)
        .map(|(rule, _)| rule)
        .filter(|&rule| ours.iter().all(|finding| finding.cause.rule != *rule));
    suite.add_test_cases(kept.map(|rule| case(&it.name, rule, TestCaseStatus::success())));
    let skipped = |name: &str, why: &str| case(&it.name, name, saying(TestCaseStatus::skipped(), why));
    suite.add_test_cases(
        it.not_covered.iter().map(|op| skipped(op, "not covered: the target does not offer it")),
    );
    suite.add_test_cases(
        it.skips
            .declined
            .iter()
            .chain(&it.skips.unjudged)
            .map(|(why, &cases)| skipped(why, &(count(cases, "case") + " skipped"))),
    );
    suite
}

fn of_finding(report: &Report, finding: &Finding, repeat: Repeat) -> TestCase {
    let scenario = format!(
        "{}: {}\n{}: {}\n{}{}$ {}\n",
        finding.level,
        report.statement(finding),
        count(finding.cases, "case"),
        plain(&finding.message),
        block(&finding.log, "| "),
        report.sdk_remedy(finding).map(|remedy| remedy + "\n").unwrap_or_default(),
        repeat.command(report, finding)
    );
    let name = format!("{}: {}", finding.cause.rule, finding.whereabouts());
    let status = match (report.status(finding), report.known(finding)) {
        (FindingStatus::Fail, _) => {
            let is_error = matches!(finding.cause.kind, FaultKind::Crash | FaultKind::Hang);
            let kind = if is_error { NonSuccessKind::Error } else { NonSuccessKind::Failure };
            let mut status = saying(TestCaseStatus::non_success(kind), &finding.message);
            status.set_type(finding.cause.kind.to_string()).set_description(scenario);
            return case(&finding.culprit(), &name, status);
        }
        (_, Some(entry)) => saying(TestCaseStatus::skipped(), &format!("known failure: {}", entry.reason)),
        _ => TestCaseStatus::success(),
    };
    let mut case = case(&finding.culprit(), &name, status);
    case.set_system_out(scenario);
    case
}
