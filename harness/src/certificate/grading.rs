//! Runs one profile's whole suite and its fuzz run, and grades what comes of it.

use std::collections::BTreeMap;

use super::{FuzzRun, Grade, Profile, ProfileResult, RuleVerdict};
use crate::error::Result;
use crate::fuzz::Lane;
use crate::judge::CaseInput;
use crate::model::Level;
use crate::protocols::AnyOperation;
use crate::record::{Counts, Implementation, Report, merge};
use crate::run::fuzz::{Budget, FuzzPlan, campaign};
use crate::run::{Criteria, check};
use crate::subnet::request::Transport;
use crate::suite::{Case, Selection};
use crate::targets::{Spec, Target};
use crate::text::output::count;

/// Of fresh inputs to an operation that protocols share. About half are of the profile's own synapse.
const FRESH_SHARED_CASES: usize = 500;

/// One profile on one target.
pub struct Grading<'a> {
    pub profile: &'a Profile,
    pub target: &'a mut Target,
    pub criteria: &'a Criteria,
    /// Told how many cases are done, out of how many.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Grading<'_> {
    /// The cases that every certificate of this suite rests on.
    pub fn run(&mut self, suite: &[Case]) -> Result<(ProfileResult, Report)> {
        let cases: Vec<Case> = suite.iter().filter(|case| self.profile.takes(case)).cloned().collect();
        let mut checked = self.check(&cases);
        // Most scenarios are written for the default transport. Lacking it must not spare a validator those.
        if let [only] = transports_spoken(&checked.implementations[0])[..]
            && *only.0 != Transport::default().to_string()
        {
            checked = self.check(&self.over_transport(cases, &only.0.clone()));
        }
        // What the fuzzer reaches depends on the answers, so only the suite's rules are listed.
        let listed = tested_rules(&checked);
        let fuzzed = self.profile.fuzz_run().map(|extent| self.fuzz(extent)).transpose()?;
        let report = merge::sum([checked].into_iter().chain(fuzzed));
        Ok((self.grade(&listed, &report), report))
    }

    /// Cases that the target cannot have learnt by heart.
    pub fn run_fresh(&mut self, seed: u64) -> Result<(ProfileResult, Report)> {
        let shared: Vec<AnyOperation> =
            self.profile.operations.iter().copied().filter(|it| !self.profile.fuzzes(it.name())).collect();
        let mut cases = Vec::new();
        if !shared.is_empty() {
            let mut lane = Lane::new(seed, 0, &shared);
            cases.extend((0..FRESH_SHARED_CASES).map(|_| Case::unnamed(lane.next_input().0)));
            cases.retain(|case| self.profile.takes(case));
        }
        let checked = self.check(&cases);
        let fuzzed =
            self.profile.fuzz_run().map(|extent| self.fuzz(FuzzRun { seed, ..extent })).transpose()?;
        let report = merge::sum([checked].into_iter().chain(fuzzed));
        Ok((self.grade(&tested_rules(&report), &report), report))
    }

    fn over_transport(&self, cases: Vec<Case>, transport: &str) -> Vec<Case> {
        let moved = |case: Case| {
            let mut request = case.input.to_request();
            request.input["transport"] = transport.into();
            Case {
                input: CaseInput::read(self.target.catalog, request).map_or(case.input, Into::into),
                ..case
            }
        };
        cases.into_iter().map(moved).collect()
    }

    fn check(&mut self, cases: &[Case]) -> Report {
        let (catalog, targets) = (self.target.catalog, std::slice::from_mut(self.target));
        let operations: Vec<&str> =
            self.profile.operations.iter().map(|operation| operation.name()).collect();
        let tally = check(cases, targets, self.criteria, None, self.progress);
        Report::new(catalog, "check", self.criteria.strictness, tally.finish(targets, &operations))
    }

    fn fuzz(&mut self, FuzzRun { seed, cases }: FuzzRun) -> Result<Report> {
        let (catalog, targets) = (self.target.catalog, std::slice::from_mut(self.target));
        let fuzzed: Vec<String> =
            catalog.operation_names().filter(|op| self.profile.fuzzes(op)).map(String::from).collect();
        let selection = &Selection::new(catalog, &fuzzed, &[])?;
        let plan = FuzzPlan {
            seed,
            budget: Budget::Cases(cases),
            selection,
            jobs: 2,
            shard: (1, 1),
            criteria: self.criteria,
        };
        let mut lanes = plan.lanes(targets);
        let tally =
            campaign(&plan, &mut lanes, targets, &|it| (self.progress)(it.cases as usize, cases as usize));
        let report = Report::new(catalog, "fuzz", self.criteria.strictness, tally.finish(targets, &[]));
        Ok(Report { seed: seed.to_string(), ..report })
    }

    fn grade(&self, listed: &[String], report: &Report) -> ProfileResult {
        let it = &report.implementations[0];
        let listed = listed.iter().filter_map(|id| report.catalog.rule(id));
        let (open, binding): (Vec<_>, Vec<_>) = listed.partition(|rule| rule.level == Level::Open);
        let mut rules: BTreeMap<String, RuleVerdict> =
            binding.iter().map(|it| (it.id.into(), RuleVerdict::Passed)).collect();
        for finding in &report.findings {
            let verdict = RuleVerdict::of(finding.level);
            if verdict < RuleVerdict::Passed {
                let known = rules.entry(finding.cause.rule.clone()).or_insert(verdict);
                *known = verdict.min(*known);
            }
        }
        let gaps = gaps(it);
        let grade = Grade::earned(&rules, &gaps);
        let mut transports: BTreeMap<String, Option<Grade>> = transports_spoken(it)
            .into_iter()
            .map(|(name, counts)| (name.clone(), grade_of_transport(name, counts, report)))
            .collect();
        if let [AnyOperation::Probe(_)] = self.profile.operations[..] {
            let transport = if let Spec::Miner(miner) = &self.target.spec {
                miner.caller.transport
            } else {
                Transport::default()
            };
            transports.insert(transport.to_string(), grade);
        }
        ProfileResult {
            grade,
            transports,
            gaps,
            cases: it.counts,
            rules,
            open_points: open.iter().map(|rule| (rule.id.into(), rule.statement.into())).collect(),
            ..self.profile.blank_result()
        }
    }
}

fn tested_rules(report: &Report) -> Vec<String> {
    let rules = report.implementations[0].rules.iter();
    rules.filter(|(_, counts)| counts.cases > 0).map(|(id, _)| id.clone()).collect()
}

/// A validator lacks a transport if it declines every scenario on it.
fn transports_spoken(it: &Implementation) -> Vec<(&String, Counts)> {
    let all = it.transports.iter().map(|(name, counts)| (name, *counts));
    all.filter(|(_, counts)| counts.declined() < counts.all()).collect()
}

fn grade_of_transport(name: &str, counts: Counts, report: &Report) -> Option<Grade> {
    // A finding keeps one case, and may have become firmer since its cases were counted.
    let kept_here = report.findings.iter().filter(|finding| finding.input["transport"] == name);
    let counted = [(counts.failed, Level::Must), (counts.warned, Level::Should), (1, Level::Open)];
    let levels = counted.into_iter().filter(|(cases, _)| *cases > 0).map(|(_, level)| level);
    let firmest = levels.chain(kept_here.map(|finding| finding.level)).max();
    RuleVerdict::of(firmest.filter(|_| counts.skipped == 0)?).grade()
}

fn gaps(it: &Implementation) -> Vec<String> {
    let mut gaps: Vec<String> = it.not_covered.iter().map(|op| format!("{op} is not offered")).collect();
    let spoken = transports_spoken(it);
    if spoken.is_empty() || spoken.len() == it.transports.len() {
        gaps.extend(
            it.skips.declined.iter().map(|(why, &cases)| format!("{} skipped: {why}", count(cases, "case"))),
        );
    } else {
        let partly = spoken.iter().filter(|(_, counts)| counts.declined() > 0);
        gaps.extend(
            partly.map(|(name, counts)| format!("{} skipped on {name}", count(counts.declined(), "case"))),
        );
    }
    if it.counts.unjudged > 0 {
        gaps.push(format!("synaptest left {} unjudged", count(it.counts.unjudged, "case")));
    } else if gaps.is_empty() && it.counts.judged() == 0 {
        gaps.push("no case ran".into());
    }
    gaps
}
