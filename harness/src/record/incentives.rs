//! What `synaptest incentives` found.

use serde::Serialize;

use super::{Counts, RunSummary};
use crate::judge::earnings::{Earnings, EarningsOutcome};
use crate::protocols::OwnConstants;

#[derive(Serialize)]
pub struct Incentives {
    pub format: u32,
    /// Whether a winning strategy fails the run.
    pub strict: bool,
    /// A team's own, where they are not the published ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constants: Option<OwnConstants>,
    pub tables: Vec<Table>,
    /// Why the run has no results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// One validator under one protocol.
#[derive(Serialize)]
pub struct Table {
    pub implementation: String,
    pub version: String,
    pub protocol: &'static str,
    pub strategies: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub why: String,
    pub rounds: usize,
    pub outcome: Option<EarningsOutcome>,
    pub earnings: Option<Earnings>,
    /// Why there are no earnings.
    pub problem: Option<String>,
    /// The command that plays it again.
    pub repeat: String,
}

impl Incentives {
    pub fn count(&self, outcome: Option<EarningsOutcome>) -> usize {
        self.tables.iter().flat_map(|table| &table.strategies).filter(|row| row.outcome == outcome).count()
    }

    pub fn evidence(&self) -> RunSummary {
        let count = |outcome| self.count(outcome) as u64;
        let counts = Counts {
            passed: count(Some(EarningsOutcome::Even)) + count(Some(EarningsOutcome::Loses)),
            warned: count(Some(EarningsOutcome::Wins)),
            failed: 0,
            skipped: count(None),
            unjudged: count(None),
        };
        RunSummary {
            has_failure: self.strict && counts.warned > 0,
            counts: vec![counts],
            ..RunSummary::default()
        }
    }
}

impl Table {
    pub fn title(&self) -> String {
        format!("{} by {} {}", self.protocol, self.implementation, self.version)
    }
}
