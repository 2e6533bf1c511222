//! The judge of programs and the planner, on made-up validators and on stored traces.

mod judge;
mod planner;
mod shortcuts;
mod validator;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use synaptest::internals::judge::{CaseKind, Fault};
use synaptest::internals::model::Level;
use synaptest::internals::plan::{CaseProgress, Established, Planner, rows};
use synaptest::internals::subnet::scenario::Scenario;
use synaptest::internals::suite::{Case, scenarios};
use validator::Policy;

/// The built-in scenarios for programs whose ids go on like this after `validator/`.
fn built_in(start: &str) -> Vec<(&'static str, &'static Scenario)> {
    static ALL: LazyLock<Vec<Case>> = LazyLock::new(|| scenarios::embedded(crate::catalog()).unwrap());
    let named = ALL.iter().filter_map(|case| match (case.id.strip_prefix("validator/")?, &case.input.kind) {
        (name, CaseKind::Program(scenario)) if name.starts_with(start) => Some((name, &**scenario)),
        _ => None,
    });
    named.collect()
}

/// What came of a whole check.
struct Checked {
    cases: Vec<(&'static str, CaseProgress)>,
    causes: Vec<Established>,
    plays: usize,
    /// If no process dies, with three copies.
    starts: usize,
}

fn check(policy: Policy, only: &str) -> Checked {
    let (survey, mut cases, mut plays, mut starts) = (policy.survey(), built_in(only), 0, 0);
    cases.retain(|(_, scenario)| survey.applies(scenario) && !scenario.has_several_validators());
    assert!(!cases.is_empty(), "no case starts with {only}");
    let is_firm = |fault: &Fault| fault.level == Level::Must;
    let mut planner = Planner::new(&survey, &Vec::from_iter(cases.iter().map(|case| case.1)), &is_firm);
    while let wave = planner.next_wave()
        && !wave.is_empty()
    {
        starts += rows(&Vec::from_iter(&wave), 3).len();
        for job in wave {
            plays += 1;
            let trace = policy.play(&job.scenario, &survey, plays as u64);
            planner.record(job, trace, String::new());
        }
    }
    assert!(planner.cases.iter().all(CaseProgress::is_over));
    Checked {
        cases: cases.into_iter().map(|case| case.0).zip(planner.cases).collect(),
        causes: planner.causes.into_values().collect(),
        plays,
        starts,
    }
}

impl Checked {
    fn broken(&self) -> Vec<&'static str> {
        BTreeSet::from_iter(self.causes.iter().map(|cause| cause.fault.rule.id)).into_iter().collect()
    }

    fn failed(&self) -> Vec<&'static str> {
        self.cases.iter().filter(|(_, case)| !case.faults.is_empty()).map(|(name, _)| *name).collect()
    }

    fn undecided(&self) -> Vec<(&'static str, &str)> {
        self.cases.iter().filter_map(|(name, case)| Some((*name, case.undecided.as_deref()?))).collect()
    }

    fn has_tested(&self, rule: &str) -> bool {
        self.cases.iter().any(|(_, case)| case.coverage.tested.iter().any(|it| it.id == rule))
    }
}
