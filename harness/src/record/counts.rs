//! What a report counts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::merge::add_up;
use crate::model::{Reply, Rule};
use crate::text::excerpt;
use crate::text::output::count;
use crate::text::secrets::mask;

/// A target that gives a new reason every time would otherwise fill the report.
const MAX_REASONS: usize = 20;

pub fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Of cases. `failed` broke a MUST and `warned` a SHOULD, in strict mode or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub warned: u64,
    /// Every case that was not judged.
    pub skipped: u64,
    /// Those of the skipped that synaptest left, and the target did not decline.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unjudged: u64,
}

impl Counts {
    pub fn judged(self) -> u64 {
        self.passed.saturating_add(self.failed).saturating_add(self.warned)
    }

    pub fn declined(self) -> u64 {
        self.skipped.saturating_sub(self.unjudged)
    }

    pub fn all(self) -> u64 {
        self.judged().saturating_add(self.skipped)
    }
}

impl Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { passed, failed, warned, unjudged, .. } = *self;
        write!(f, "{passed} passed, {failed} failed, {warned} warned, {} skipped", self.declined())?;
        if unjudged > 0 { write!(f, ", {unjudged} unjudged") } else { Ok(()) }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Counts) {
        self.passed += more.passed;
        self.failed += more.failed;
        self.warned += more.warned;
        self.skipped += more.skipped;
        self.unjudged += more.unjudged;
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Counts>>(all: I) -> Counts {
        let mut total = Counts::default();
        all.for_each(|counts| total += counts);
        total
    }
}

/// How many cases tested a rule, how many broke it, and how many more would have tested it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleCounts {
    pub cases: u64,
    pub broken: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skipped: u64,
}

impl AddAssign for RuleCounts {
    fn add_assign(&mut self, more: RuleCounts) {
        self.cases += more.cases;
        self.broken += more.broken;
        self.skipped += more.skipped;
    }
}

/// A rule that some case was to test, and did not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Untested {
    pub rule: String,
    pub reason: String,
}

impl Untested {
    const NOT_REACHED: &str = "its cases were skipped, left unjudged or cut short";

    pub fn not_reached(rule: &Rule) -> Untested {
        Untested { rule: rule.id.into(), reason: Untested::NOT_REACHED.into() }
    }

    /// Whether a program's own policy left nothing to compare.
    pub fn is_by_policy(&self) -> bool {
        self.reason != Untested::NOT_REACHED
    }
}

/// The cases of one target that were not judged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Skips {
    /// The target's reasons for declining, each with its number of cases.
    #[serde(rename = "skips")]
    pub declined: BTreeMap<String, u64>,
    /// synaptest's own reasons for leaving cases.
    #[serde(rename = "unjudged_reasons", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unjudged: BTreeMap<String, u64>,
    /// The ids of both, by operation. A fuzzed case has none.
    #[serde(rename = "skipped_cases", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ids: BTreeMap<String, BTreeSet<String>>,
}

impl Skips {
    pub fn note(&mut self, op: &str, id: &str, reply: &Reply) {
        let (reasons, reason) = match reply {
            Reply::Skip(reason) => (&mut self.declined, excerpt(&mask(reason), 200)),
            Reply::Unjudged(reason) => (&mut self.unjudged, excerpt(&mask(reason), 300)),
            _ => return,
        };
        let has_room = reasons.len() < MAX_REASONS || reasons.contains_key(&reason);
        *reasons.entry(if has_room { reason } else { "other reasons".into() }).or_default() += 1;
        if !id.is_empty() {
            self.ids.entry(op.into()).or_default().insert(id.into());
        }
    }

    pub fn ids_in(&self, op: &str) -> &BTreeSet<String> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        self.ids.get(op).unwrap_or(&NONE)
    }

    /// A line for each reason, such as "skipped 2 cases: not wired up". The reasons are outside text.
    pub fn lines(&self) -> Vec<String> {
        let declined = self.declined.iter().map(|(why, &n)| format!("skipped {}: {why}", count(n, "case")));
        let unjudged =
            self.unjudged.iter().map(|(why, &n)| format!("left {} unjudged: {why}", count(n, "case")));
        declined.chain(unjudged).collect()
    }
}

impl AddAssign for Skips {
    fn add_assign(&mut self, more: Skips) {
        add_up(&mut self.declined, more.declined);
        add_up(&mut self.unjudged, more.unjudged);
        more.ids.into_iter().for_each(|(op, ids)| self.ids.entry(op).or_default().extend(ids));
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

impl Agreement {
    /// The rest of a sentence that starts with the two names.
    pub fn outcome(&self) -> String {
        let compared = count(self.compared, "case");
        match (self.differing, self.open) {
            (0, 0) => format!("agree on all {compared}"),
            (0, open) => format!("agree on {compared}, but for OPEN points in {open}"),
            (differing, 0) => format!("differ on {differing} of {compared}"),
            (differing, open) => {
                format!("differ on {differing} of {compared}, and on OPEN points in {open} more")
            }
        }
    }
}

impl AddAssign<&Agreement> for Agreement {
    fn add_assign(&mut self, more: &Agreement) {
        self.compared += more.compared;
        self.differing += more.differing;
        self.open += more.open;
    }
}
