//! `report.json`: the one record that every view is made from.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::protocol::Level;
use crate::suite::file::FORMAT;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// False after an interruption.
    pub complete: bool,
    /// Of a fuzz run; "0" otherwise. A string, since it may not fit a double.
    pub seed: String,
    /// `check` or `fuzz`.
    pub command: String,
    pub synaptest: String,
    #[serde(flatten)]
    pub strictness: Strictness,
    pub implementations: Vec<Implementation>,
    pub agreement: Vec<Agreement>,
    /// What to fix first comes first. On disk, each is a summary here and a file of its own.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Strictness {
    pub strict: bool,
    pub identical: bool,
    pub equivalent: bool,
}

impl Strictness {
    pub fn fails_on(self, finding: &Finding) -> bool {
        match finding.level {
            Level::Must => true,
            Level::Should => self.strict || finding.is_disagreement(),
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
    #[serde(flatten)]
    pub counts: Counts,
    /// Operations that had cases, and that the target does not offer.
    pub not_covered: Vec<String>,
    /// Why cases were skipped, with how many.
    pub skips: BTreeMap<String, u64>,
    pub operations: BTreeMap<String, Counts>,
    pub rules: BTreeMap<String, RuleCounts>,
}

/// Of cases. `failed` broke a MUST and `warned` a SHOULD, in strict mode or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub warned: u64,
    pub skipped: u64,
}

impl Counts {
    pub fn judged(self) -> u64 {
        self.passed + self.failed + self.warned
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Counts) {
        self.passed += more.passed;
        self.failed += more.failed;
        self.warned += more.warned;
        self.skipped += more.skipped;
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Counts>>(all: I) -> Counts {
        let mut total = Counts::default();
        all.for_each(|counts| total += counts);
        total
    }
}

/// How many cases tested a rule, and how many broke it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleCounts {
    pub cases: u64,
    pub broken: u64,
}

impl AddAssign for RuleCounts {
    fn add_assign(&mut self, more: RuleCounts) {
        self.cases += more.cases;
        self.broken += more.broken;
    }
}

/// How two targets compare, over the cases that both decided.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    pub between: [String; 2],
    pub compared: u64,
    pub differing: u64,
    /// Differences on open points, which `differing` leaves out.
    pub open: u64,
}

impl AddAssign<&Agreement> for Agreement {
    fn add_assign(&mut self, more: &Agreement) {
        self.compared += more.compared;
        self.differing += more.differing;
        self.open += more.open;
    }
}

impl Report {
    pub fn new(
        command: &str,
        strictness: Strictness,
        results: (Vec<Implementation>, Vec<Finding>, Vec<Agreement>),
    ) -> Report {
        let (implementations, mut findings, agreement) = results;
        findings.sort_by_cached_key(|f| {
            (
                std::cmp::Reverse(f.level),
                f.cause.kind,
                f.cause.rule.clone(),
                f.implementation.clone(),
                f.cause.clone(),
            )
        });
        Report {
            format: FORMAT,
            complete: !crate::interrupt::interrupted(),
            seed: "0".into(),
            command: command.into(),
            synaptest: env!("CARGO_PKG_VERSION").into(),
            strictness,
            implementations,
            agreement,
            findings,
        }
    }

    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| self.strictness.fails_on(finding))
    }
}
