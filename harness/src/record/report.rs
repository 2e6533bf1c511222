//! `report.json`: the one record that every view is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::counts::is_zero;
use super::known::KnownFailure;
use super::{Agreement, Counts, Finding, RuleCounts, Shard, Skips, Untested};
use crate::files::FORMAT;
use crate::judge::{Consensus, FaultKind, WeightHistory};
use crate::model::Level;
use crate::protocols::{Catalog, OwnConstants};
use crate::subnet::pool::FaultyTasks;

/// For each implementation, so that a folder of scenarios cannot make the report too large to read.
const MAX_PLAYS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// Where the views find the rules.
    #[serde(skip, default = "Catalog::published")]
    pub catalog: &'static Catalog,
    pub format: u32,
    /// False after an interruption.
    pub complete: bool,
    /// Why the run has no results, in whole lines as they were printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Of a fuzz run; "0" otherwise. A string, since it may not fit a double.
    pub seed: String,
    /// `check` or `fuzz`, or both with a `+` between them.
    pub command: String,
    pub synaptest: String,
    #[serde(flatten)]
    pub strictness: Strictness,
    /// What the run was judged under, unless that was the published protocol.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constants: Option<OwnConstants>,
    /// The file that held them, if the command line named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
    /// The file of the team's own tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub faulty_tasks: Option<FaultyTasks>,
    /// In seconds, if it was not the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(default)]
    pub scope: Scope,
    #[serde(default)]
    pub known_failures: Vec<KnownFailure>,
    pub implementations: Vec<Implementation>,
    pub agreement: Vec<Agreement>,
    /// What to fix first comes first. On disk, each is a summary here and a file of its own.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// Which cases the run was to have, over all of its shards.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// What stood in for the built-in suite.
    pub vectors: Vec<String>,
    pub scenarios: Vec<String>,
    /// Operations whose every case was selected. A fuzz run has none.
    pub whole_ops: BTreeSet<String>,
    /// Operations with cases that were left out.
    pub partial_ops: BTreeSet<String>,
    /// For each operation, a digest of the ids of its selected cases.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cases: BTreeMap<String, String>,
    /// The same in all the shards of one run; empty if the run was not split.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub digest: String,
}

impl Scope {
    pub fn is_built_in(&self) -> bool {
        self.vectors.is_empty() && self.scenarios.is_empty()
    }

    /// Whether it has every case of the operation that `earlier` had.
    pub fn includes(&self, earlier: &Scope, op: &str) -> bool {
        let same_files = self.vectors == earlier.vectors && self.scenarios == earlier.scenarios;
        let has_them_all = same_files && self.whole_ops.contains(op);
        match earlier.cases.get(op) {
            Some(digest) => self.cases.get(op) == Some(digest) || (has_them_all && self.is_built_in()),
            None => has_them_all,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Strictness {
    pub strict: bool,
    pub identical: bool,
    pub equivalent: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fail_on_skip: bool,
}

impl Strictness {
    pub fn fails_on(self, finding: &Finding) -> bool {
        self.fails_at(finding.level, finding.cause.kind)
    }

    pub fn fails_at(self, level: Level, kind: FaultKind) -> bool {
        match level {
            Level::Must => true,
            Level::Should => self.strict || kind == FaultKind::Disagreement,
            Level::Open => self.identical,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Implementation {
    pub name: String,
    pub version: String,
    /// The words that name this target on a command line.
    pub arguments: Vec<String>,
    /// It is our own reference.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reference: bool,
    #[serde(flatten)]
    pub counts: Counts,
    /// Requests that outlasted the time limit, and were answered when asked again.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub stalls: u64,
    /// Operations that had cases, and that the target does not offer.
    pub not_covered: Vec<String>,
    #[serde(flatten)]
    pub skips: Skips,
    pub operations: BTreeMap<String, Counts>,
    /// Of its scenarios.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub transports: BTreeMap<String, Counts>,
    pub rules: BTreeMap<String, RuleCounts>,
    /// The rules that the selected cases were to test, and that none did.
    #[serde(default)]
    pub untested: Vec<Untested>,
    /// Those that some cases tested and none broke, while a program's policy kept others from it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partly_tested: Vec<Untested>,
    /// The outside hosts that a program tried.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hosts: BTreeMap<String, HostAccess>,
    /// Why a program ran in real time, though the user did not ask for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub real_time: Option<String>,
    /// Of a program, in the order of their cases. They vary from run to run, so nothing is to compare them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plays: Vec<DrawnPlay>,
    /// For each case that put several validators in one world. It varies too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub consensus: Vec<Consensus>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DrawnPlay {
    pub case: String,
    #[serde(flatten)]
    pub history: WeightHistory,
}

impl Implementation {
    /// Their order does not depend on how the run was split.
    pub fn add_plays(&mut self, plays: Vec<DrawnPlay>, consensus: Vec<Consensus>) {
        self.plays.extend(plays);
        self.plays.sort_by(|a, b| a.case.cmp(&b.case));
        self.plays.truncate(MAX_PLAYS);
        self.consensus.extend(consensus);
        self.consensus.sort_by(|a, b| a.case.cmp(&b.case));
    }

    /// Sorts them, with those that it has, by whether any case has tested the rule.
    pub fn add_untested(&mut self, more: impl IntoIterator<Item = Untested>) {
        let all: BTreeSet<Untested> =
            self.untested.drain(..).chain(self.partly_tested.drain(..)).chain(more).collect();
        let has_a_reason =
            |it: &Untested| all.iter().any(|other| other.rule == it.rule && other.is_by_policy());
        for it in all.iter().filter(|it| it.is_by_policy() || !has_a_reason(it)) {
            match self.rules.get(&it.rule).filter(|counts| counts.cases > 0) {
                Some(counts) => {
                    self.partly_tested.extend((it.is_by_policy() && counts.broken == 0).then(|| it.clone()))
                }
                None => self.untested.push(it.clone()),
            }
        }
    }

    /// The ids of the rules that its own policy kept from being tested.
    pub fn untested_by_policy(&self) -> BTreeSet<&str> {
        self.untested.iter().filter(|it| it.is_by_policy()).map(|it| &*it.rule).collect()
    }

    pub fn counts_in(&self, op: &str) -> Counts {
        self.operations.get(op).copied().unwrap_or_default()
    }

    /// What to know besides its counts, a line each. They hold outside text.
    pub fn remarks(&self) -> Vec<String> {
        let mut lines = self.skips.lines();
        for (list, words) in
            [(&self.untested, "not tested"), (&self.partly_tested, "not tested in every case")]
        {
            lines.extend(
                list.iter()
                    .filter(|it| it.is_by_policy())
                    .map(|it| format!("{words}: {}, since {}", it.rule, it.reason)),
            );
        }
        lines.extend(self.real_time.iter().map(|why| format!("ran in real time, since {why}")));
        if self.stalls > 0 {
            let requests = crate::text::output::count(self.stalls, "request");
            lines.push(format!(
                "stalled: {requests} outlasted the time limit, though a fresh process answers"
            ));
        }
        lines
    }

    /// "api.example (stubbed), db.example (blocked)"
    pub fn hosts_tried(&self) -> String {
        let hosts = self.hosts.iter().map(|(host, access)| format!("{host} ({access})"));
        hosts.collect::<Vec<_>>().join(", ")
    }
}

/// What a program got when it tried an outside host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HostAccess {
    Blocked,
    Stubbed,
    Allowed,
}

impl Display for HostAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Report {
    pub fn new(
        catalog: &'static Catalog,
        command: &str,
        strictness: Strictness,
        results: (Vec<Implementation>, Vec<Finding>, Vec<Agreement>),
    ) -> Report {
        let (mut implementations, mut findings, agreement) = results;
        implementations.iter_mut().for_each(Implementation::mask);
        findings.iter_mut().for_each(Finding::mask);
        let mut report = Report {
            catalog,
            format: FORMAT,
            complete: !crate::interrupt::interrupted(),
            error: None,
            seed: "0".into(),
            command: command.into(),
            synaptest: env!("CARGO_PKG_VERSION").into(),
            strictness,
            constants: catalog.settings.own_constants(),
            config: catalog.settings.config.clone(),
            tasks: catalog.settings.pool.map(|pool| pool.file.clone()),
            faulty_tasks: catalog.settings.pool.and_then(|pool| pool.faulty.clone()),
            timeout: None,
            shard: None,
            scope: Scope::default(),
            known_failures: Vec::new(),
            implementations,
            agreement,
            findings,
        };
        report.sort();
        report
    }

    /// Of a run that has no results.
    pub fn unfinished(command: &str, error: String) -> Report {
        let empty = Report::new(Catalog::published(), command, Strictness::default(), Default::default());
        Report { complete: false, error: Some(error), ..empty }
    }

    pub fn implementation(&self, name: &str) -> Option<&Implementation> {
        self.implementations.iter().find(|it| it.name == name)
    }

    pub(super) fn sort(&mut self) {
        self.findings.sort_by_cached_key(|f| {
            let firmest_first = std::cmp::Reverse(f.level);
            (firmest_first, f.cause.kind, f.cause.rule.clone(), f.implementation.clone(), f.cause.clone())
        });
        let position = |name: &String| self.implementations.iter().position(|it| it.name == *name);
        self.agreement.sort_by_key(|pair| pair.between.each_ref().map(position));
    }
}
