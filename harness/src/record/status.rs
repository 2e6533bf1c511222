//! What each finding means for its run, and the groups in which every view shows them.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::known::KnownFailure;
use super::{Finding, Implementation, Report};
use crate::bittensor::rules::STILL_SERVES;
use crate::judge::{Cause, FaultKind};
use crate::model::Level;

/// Most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingStatus {
    Fail,
    Warn,
    Known,
    Open,
}

impl FindingStatus {
    pub fn word(self) -> &'static str {
        match self {
            FindingStatus::Fail => "fail",
            FindingStatus::Warn => "warn",
            FindingStatus::Known => "known",
            FindingStatus::Open => "open",
        }
    }
}

/// The findings that one fix is likely to end: an implementation's crashes at one site, or all else by which it
/// breaks one rule, in whatever operations. The first is the one to start with.
pub struct Group<'a> {
    pub status: FindingStatus,
    pub findings: Vec<&'a Finding>,
}

impl Group<'_> {
    pub fn cases(&self) -> u64 {
        self.findings.iter().fold(0, |sum, finding| sum.saturating_add(finding.cases))
    }
}

impl Report {
    /// What the finding's rule says.
    pub fn statement(&self, finding: &Finding) -> &'static str {
        self.catalog.rule(&finding.cause.rule).map_or("", |rule| rule.statement)
    }

    pub fn known(&self, finding: &Finding) -> Option<&KnownFailure> {
        self.known_failures.iter().find(|entry| entry.covers(finding))
    }

    pub fn status(&self, finding: &Finding) -> FindingStatus {
        match self.strictness.fails_on(finding) {
            false if finding.level == Level::Open => FindingStatus::Open,
            _ if self.known(finding).is_some() => FindingStatus::Known,
            true => FindingStatus::Fail,
            false => FindingStatus::Warn,
        }
    }

    /// Known failures whose cases were all judged, and that did not show. One shard cannot tell.
    pub fn stale(&self) -> impl Iterator<Item = &KnownFailure> {
        self.known_failures.iter().filter(|entry| {
            self.complete
                && self.shard.is_none()
                && entry.was_due(self)
                && !self.findings.iter().any(|finding| entry.covers(finding))
        })
    }

    pub fn status_of(&self, implementation: &Implementation) -> Option<FindingStatus> {
        let ours = self.findings.iter().filter(|finding| finding.implementation == implementation.name);
        ours.map(|finding| self.status(finding)).min().filter(|&status| status != FindingStatus::Open)
    }

    /// The most harmful comes first.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let (mut groups, mut positions) = (Vec::<Group>::new(), HashMap::new());
        let mut findings: Vec<_> =
            self.findings.iter().map(|finding| (self.status(finding), finding)).collect();
        findings.sort_by_key(|(status, _)| *status);
        for (status, finding) in findings {
            let Cause { kind, rule, site, .. } = &finding.cause;
            let what = site.as_ref().filter(|_| *kind == FaultKind::Crash).unwrap_or(rule);
            // One fix ends both a warning and the disagreement that comes of it.
            let key = (status.max(FindingStatus::Warn), what, finding.culprit());
            let at = *positions.entry(key).or_insert(groups.len());
            if at == groups.len() {
                groups.push(Group { status, findings: Vec::new() });
            }
            groups[at].findings.push(finding);
        }
        groups.sort_by_cached_key(|group| self.harm(group));
        groups
    }

    /// Whether the group belongs with the warnings that the SDK is the cause of, which are shown together.
    pub fn is_sdk_warning(&self, group: &Group) -> bool {
        group.status == FindingStatus::Warn && self.sdk_remedy(group.findings[0]).is_some()
    }

    /// Lower is worse. Among equally firm rules, what stops a neuron comes first, then what a peer brought
    /// about over the network, then the graver kind of fault, then the commoner.
    fn harm(&self, group: &Group) -> impl Ord + use<> {
        let Finding { level, cause, .. } = group.findings[0];
        let stops = matches!(cause.kind, FaultKind::Crash | FaultKind::Hang) || cause.rule == STILL_SERVES.id;
        let is_live =
            |it: &&Finding| self.catalog.any_operation(&it.cause.op).is_some_and(|op| !op.is_call());
        let by_a_peer = group.findings.iter().any(is_live);
        (group.status, Reverse((*level, stops, by_a_peer)), cause.kind, Reverse(group.cases()))
    }
}
