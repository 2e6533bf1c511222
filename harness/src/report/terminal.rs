//! The report as text for a person.

use std::fmt::Write;

use super::Report;

pub fn summary(report: &Report) -> String {
    let mut out = String::new();
    for finding in &report.findings {
        let cause = &finding.cause;
        let _ = writeln!(
            out,
            "{} {} {} [{}] {} {} x{} {}",
            finding.level,
            cause.kind,
            cause.rule,
            finding.implementation,
            cause.op,
            cause.path,
            finding.cases,
            finding.case.as_deref().unwrap_or(&finding.file())
        );
        let _ = writeln!(out, "    {}", finding.message.escape_debug());
    }
    for implementation in &report.implementations {
        let _ = writeln!(out, "{}: {:?}", implementation.name.escape_debug(), implementation.counts);
    }
    out
}
