//! The verdict. [`RunSummary::verdict`] decides it for every command and every view.

use std::fmt::{self, Display};

use super::{Counts, FindingStatus, Report};
use crate::text::output::{count, plain};

/// For the last line of a run whose target was the reference.
pub const OF_THE_REFERENCE: &str = "the target is synaptest's own reference, not your code";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Undecided,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Verdict::Passed => "PASSED",
            Verdict::Failed => "FAILED",
            Verdict::Undecided => "NO VERDICT",
        })
    }
}

/// What a command saw.
#[derive(Default)]
pub struct RunSummary {
    /// Something was seen that fails it.
    pub has_failure: bool,
    /// Of each target.
    pub counts: Vec<Counts>,
    /// Whether a program's policy kept some case from testing its rule.
    pub has_untested: bool,
    pub fail_on_skip: bool,
    pub interrupted: bool,
}

impl RunSummary {
    /// A failure stands whatever else was left. A pass needs every case judged, or declined by its target.
    pub fn verdict(&self) -> Verdict {
        if self.has_failure || self.fails_by_skipping() {
            Verdict::Failed
        } else if self.interrupted || self.has_idle_target() || self.total().unjudged > 0 {
            Verdict::Undecided
        } else {
            Verdict::Passed
        }
    }

    pub fn fails_by_skipping(&self) -> bool {
        self.fail_on_skip && (self.has_untested || self.total().declined() > 0)
    }

    fn has_idle_target(&self) -> bool {
        self.counts.is_empty() || self.counts.iter().any(|counts| counts.judged() == 0)
    }

    fn total(&self) -> Counts {
        self.counts.iter().copied().sum()
    }

    /// Whatever stands in the way of a pass, besides a failure.
    pub fn shortfalls(&self) -> Vec<String> {
        let total = self.total();
        let all = [
            (
                self.fails_by_skipping(),
                format!(
                    "{} fail this run (--fail-on-skip)",
                    if self.has_untested { "untested rules" } else { "skipped cases" }
                ),
            ),
            (self.interrupted, "the run was interrupted".into()),
            (total.unjudged > 0, format!("synaptest left {} unjudged", count(total.unjudged, "case"))),
            (
                self.has_idle_target() && total.unjudged == 0 && !self.interrupted,
                "no case ran on a target: it offers none of the selected operations, or skips them all"
                    .into(),
            ),
        ];
        all.into_iter().filter_map(|(applies, words)| applies.then_some(words)).collect()
    }

    /// Such as "judged 1 of 3693 cases, 3692 skipped by the target".
    pub fn extent(&self) -> String {
        let total = self.total();
        let judged = format!("judged {} of {}", total.judged(), count(total.all(), "case"));
        match total.declined() {
            0 => judged,
            declined => format!("{judged}, {declined} skipped by the target"),
        }
    }
}

impl Report {
    pub fn evidence(&self) -> RunSummary {
        let is_broken = self.findings.iter().any(|finding| self.status(finding) == FindingStatus::Fail);
        RunSummary {
            has_failure: is_broken || self.stale().next().is_some(),
            counts: self.implementations.iter().map(|it| it.counts).collect(),
            has_untested: self.implementations.iter().any(|it| !it.untested_by_policy().is_empty()),
            fail_on_skip: self.strictness.fail_on_skip,
            interrupted: !self.complete,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.evidence().verdict()
    }

    /// What follows the verdict on the last line: why, and how much was judged.
    pub fn explanation(&self) -> String {
        if self.implementations.is_empty() {
            return "the run did not finish".into();
        }
        let (groups, evidence) = (self.groups(), self.evidence());
        let with = |status| groups.iter().filter(move |group| group.status == status);
        let differing = with(FindingStatus::Fail).filter(|group| group.findings[0].is_disagreement()).count();
        let broken: std::collections::HashSet<_> = with(FindingStatus::Fail)
            .map(|group| group.findings[0])
            .filter(|first| !first.is_disagreement())
            .map(|first| (&first.implementation, &first.cause.rule))
            .collect();
        let counted = |parts: &[(usize, &str, &str)]| -> Vec<String> {
            parts.iter().filter(|part| part.0 > 0).map(|(n, noun, note)| count(*n, noun) + note).collect()
        };
        let mut why = counted(&[
            (broken.len(), "broken rule", ""),
            (differing, "disagreement", ""),
            (self.stale().count(), "known failure", " that no longer showed"),
        ]);
        match self.error {
            Some(_) if self.implementations.is_empty() => why.push("the run did not finish".into()),
            Some(_) => why.push("a part of the run did not finish".into()),
            None => why.extend(evidence.shortfalls()),
        }
        why.extend(counted(&[
            (with(FindingStatus::Warn).count(), "warning", " (--strict fails on these)"),
            (self.implementations.iter().map(|it| it.stalls as usize).sum(), "stall", ""),
            (with(FindingStatus::Known).count(), "known failure", ""),
        ]));
        if why.is_empty() {
            why.push("no rule was broken".into());
        }
        let mut extent = vec![evidence.extent()];
        let not_covered = self.implementations.iter().map(|it| it.not_covered.len()).sum();
        extent.extend(counted(&[(not_covered, "operation", " not covered")]));
        extent.extend(self.command.contains("fuzz").then(|| format!("with seed {}", plain(&self.seed))));
        extent.extend(self.shard.map(|shard| format!("in shard {shard}")));
        extent.extend(self.tasks.iter().map(|file| format!("with the tasks of {}", plain(file))));
        extent.extend(self.faulty_tasks.iter().map(ToString::to_string));
        let mut clauses = vec![why.join(", "), extent.join(", ")];
        let untested: std::collections::BTreeSet<&str> =
            self.implementations.iter().flat_map(|it| it.untested_by_policy()).collect();
        clauses.extend(
            (!untested.is_empty())
                .then(|| format!("not tested: {}", plain(&Vec::from_iter(untested).join(", ")))),
        );
        clauses.extend(self.constants.iter().map(|own| format!("under {}", plain(&own.to_string()))));
        if self.implementations.iter().all(|it| it.reference) {
            clauses.push(OF_THE_REFERENCE.into());
        }
        clauses.join("; ")
    }
}
