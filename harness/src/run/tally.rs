//! Counts cases and groups their faults by cause.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::{AuditedCase, CaseResult, Counterexample};
use crate::judge::{CaseKind, Cause, Consensus, Fault};
use crate::model::{Level, Reply, Rule};
use crate::record::merge::add_up;
use crate::record::{
    Agreement, Counts, DrawnPlay, Finding, Implementation, OtherAnswer, RuleCounts, Skips, Untested,
};
use crate::suite::Case;
use crate::targets::{Target, TargetIdentity};

/// A target that names a new crash site every time would otherwise fill memory and the report.
const MAX_CAUSES: usize = 2000;
/// Each history can hold megabytes, and a fault that needs one is rare.
const MAX_HISTORIES: usize = 32;

/// How many cases show one cause, and the best of them.
pub struct Occurrences {
    pub cases: u64,
    pub example: Counterexample,
}

/// One target's results.
#[derive(Default)]
pub struct TargetTally {
    pub causes: BTreeMap<Cause, Occurrences>,
    pub stalls: u64,
    pub plays: Vec<DrawnPlay>,
    pub consensus: Vec<Consensus>,
    operations: BTreeMap<&'static str, Counts>,
    transports: BTreeMap<String, Counts>,
    rules: HashMap<&'static str, RuleCounts>,
    skips: Skips,
    untested: BTreeSet<Untested>,
    histories: usize,
}

impl TargetTally {
    /// Counts one case. `rules` are those that it tests, each once.
    pub(super) fn count(&mut self, case: &Case, rules: &[&'static Rule], result: &CaseResult) {
        let counts = result.counts();
        *self.operations.entry(case.input.op).or_default() += counts;
        if let CaseKind::Scenario(_, scenario) = &case.input.kind {
            *self.transports.entry(scenario.transport.to_string()).or_default() += counts;
        }
        let coverage = result.judgement.coverage.as_ref();
        let tested = coverage.map_or(rules, |it| &it.tested);
        if counts.skipped > 0 || coverage.is_some() {
            let missed = rules.iter().filter(|rule| counts.skipped > 0 || !tested.contains(rule));
            self.untested.extend(missed.map(|rule| Untested::not_reached(rule)));
            let by_policy = coverage.iter().flat_map(|it| &it.untested);
            self.untested.extend(
                by_policy.map(|(rule, reason)| Untested { rule: rule.id.into(), reason: (*reason).into() }),
            );
        }
        if counts.skipped > 0 {
            self.skips.note(case.input.op, &case.id, &result.reply);
            return rules
                .iter()
                .filter(|_| coverage.is_none())
                .for_each(|rule| self.rules.entry(rule.id).or_default().skipped += 1);
        }
        tested.iter().for_each(|rule| self.rules.entry(rule.id).or_default().cases += 1);
        for fault in &result.judgement.faults {
            let counts = self.rules.entry(fault.rule.id).or_default();
            counts.cases += u64::from(!tested.contains(&fault.rule));
            counts.broken += 1;
        }
    }

    /// Files each fault under its cause. `target` has just given this reply.
    pub fn note_faults(&mut self, case: &Case, result: &CaseResult, target: &Target) {
        for fault in &result.judgement.faults {
            let is_new = !self.causes.contains_key(&fault.cause(case.input.op));
            let keep_history = is_new && (self.histories < MAX_HISTORIES || target.was_lost());
            self.histories += usize::from(keep_history);
            self.note(case, fault, || {
                let origin = keep_history.then(|| Arc::new((case.clone(), target.history())));
                Counterexample { origin, ..Counterexample::seen(case, fault.clone(), result, target) }
            });
        }
    }

    pub fn rules_reached(&self) -> impl Iterator<Item = &'static str> {
        self.rules.iter().filter(|(_, counts)| counts.cases > 0).map(|(&rule, _)| rule)
    }

    fn note(&mut self, case: &Case, fault: &Fault, example: impl FnOnce() -> Counterexample) {
        let mut cause = fault.cause(case.input.op);
        if self.causes.len() >= MAX_CAUSES && !self.causes.contains_key(&cause) {
            (cause.site, cause.path) = (None, "$".into());
        }
        match self.causes.get_mut(&cause) {
            None => drop(self.causes.insert(cause, Occurrences { cases: 1, example: example() })),
            Some(known) => {
                known.cases += 1;
                if known.example.is_outranked_by(case, fault.level, false) {
                    known.example = Counterexample { origin: known.example.origin.take(), ..example() };
                }
            }
        }
    }

    pub fn add(&mut self, Occurrences { cases, example }: Occurrences) {
        match self.causes.get_mut(&example.cause()) {
            None => drop(self.causes.insert(example.cause(), Occurrences { cases, example })),
            Some(known) => {
                known.cases += cases;
                if known.example.is_outranked_by(&example.case, example.fault.level, example.intermittent) {
                    known.example = Counterexample { origin: known.example.origin.take(), ..example };
                }
            }
        }
    }

    /// Adds a cause again once it has been confirmed and shrunk. Its cases were counted at `counted_at`.
    pub fn add_confirmed(&mut self, counted_at: Level, confirmed: Occurrences) {
        let Counterexample { case, fault, other, .. } = &confirmed.example;
        if counted_at < Level::Must && fault.level == Level::Must && other.is_none() {
            self.escalate(case.input.op, Some(counted_at), fault.rule);
        }
        self.add(confirmed);
    }

    /// Moves a case to the failed ones, when its fault turns out to be firmer than it first seemed.
    pub fn escalate(&mut self, op: &'static str, from: Option<Level>, rule: &'static Rule) {
        let counts = self.operations.entry(op).or_default();
        let source = if from == Some(Level::Should) { &mut counts.warned } else { &mut counts.passed };
        if from != Some(Level::Must) && *source > 0 {
            *source -= 1;
            counts.failed += 1;
        }
        let counts = self.rules.entry(rule.id).or_default();
        counts.broken = counts.broken.max(1);
    }

    pub fn merge(&mut self, other: TargetTally) {
        add_up(&mut self.operations, other.operations);
        add_up(&mut self.transports, other.transports);
        other.rules.into_iter().for_each(|(rule, counts)| *self.rules.entry(rule).or_default() += counts);
        self.skips += other.skips;
        self.untested.extend(other.untested);
        self.plays.extend(other.plays);
        self.consensus.extend(other.consensus);
        other.causes.into_values().for_each(|occurrences| self.add(occurrences));
    }
}

impl CaseResult {
    /// This one case, counted.
    pub fn counts(&self) -> Counts {
        let none = Counts::default();
        match (&self.reply, self.judgement.worst()) {
            (Reply::Skip(_), _) => Counts { skipped: 1, ..none },
            (Reply::Unjudged(_), _) => Counts { skipped: 1, unjudged: 1, ..none },
            (_, Some(Level::Must)) => Counts { failed: 1, ..none },
            (_, Some(_)) => Counts { warned: 1, ..none },
            (_, None) => Counts { passed: 1, ..none },
        }
    }
}

/// The results of all the targets of a run, by position.
pub struct Tally {
    pub by_target: Vec<TargetTally>,
    names: Vec<String>,
    pairs: BTreeMap<(usize, usize), Agreement>,
    pub equivalent: bool,
}

impl Tally {
    pub fn new(targets: &[Target], equivalent: bool) -> Tally {
        let names = targets.iter().map(|target| target.identity.name.clone()).collect();
        Tally {
            by_target: targets.iter().map(|_| TargetTally::default()).collect(),
            names,
            pairs: BTreeMap::new(),
            equivalent,
        }
    }

    /// Counts one case for each target that had it, and compares their replies.
    pub fn count(&mut self, audited: &AuditedCase, results: &[Option<CaseResult>]) {
        let mut rules: Vec<&'static Rule> = audited.rules().collect();
        rules.sort_unstable_by_key(|rule| std::ptr::from_ref(*rule));
        rules.dedup();
        let given = || results.iter().enumerate().filter_map(|(at, result)| Some((at, result.as_ref()?)));
        given().for_each(|(at, result)| self.by_target[at].count(&audited.case, &rules, result));
        for (first, earlier) in given().filter(|(_, result)| result.reply.is_decision()) {
            for (second, later) in given().filter(|(at, result)| *at > first && result.reply.is_decision()) {
                self.compare(audited, [(first, earlier), (second, later)]);
            }
        }
    }

    fn compare(&mut self, audited: &AuditedCase, mut pair: [(usize, &CaseResult); 2]) {
        let positions = (pair[0].0, pair[1].0);
        // The finding goes to whichever is further from the reference.
        let distance = |result: &CaseResult| {
            let decides_otherwise = matches!(result.reply, Reply::Ok(_)) != audited.audit.breach().is_none();
            (result.judgement.worst(), decides_otherwise, result.judgement.deviations.len())
        };
        pair.sort_by_key(|(_, result)| distance(result));
        let [(other, theirs), (blamed, ours)] = pair;
        let fault = audited.disagreement(ours, (&self.names[other], theirs), self.equivalent);
        let between = [positions.0, positions.1].map(|at| &self.names[at]);
        let agreement = self
            .pairs
            .entry(positions)
            .or_insert_with(|| Agreement { between: between.map(String::clone), ..Agreement::default() });
        agreement.compared += 1;
        let Some(fault) = fault else { return };
        *if fault.level == Level::Open { &mut agreement.open } else { &mut agreement.differing } += 1;
        self.by_target[blamed].note(&audited.case, &fault, || {
            let answer =
                OtherAnswer { implementation: self.names[other].clone(), reply: theirs.reply.clone() };
            Counterexample {
                other: Some((other, answer)),
                ..Counterexample::new(&audited.case, fault.clone(), &ours.reply)
            }
        });
    }

    pub fn merge(&mut self, other: Tally) {
        self.by_target.iter_mut().zip(other.by_target).for_each(|(tally, other)| tally.merge(other));
        for (positions, more) in other.pairs {
            self.pairs.entry(positions).and_modify(|agreement| *agreement += &more).or_insert(more);
        }
    }

    /// `wanted` are the operations that the run had cases for.
    pub fn finish(
        self,
        targets: &[Target],
        wanted: &[&str],
    ) -> (Vec<Implementation>, Vec<Finding>, Vec<Agreement>) {
        let (mut implementations, mut findings) = (Vec::new(), Vec::new());
        for (tally, target) in self.by_target.into_iter().zip(targets) {
            let TargetIdentity { name, version, .. } = target.identity.clone();
            findings.extend(tally.causes.into_values().map(|it| it.example.into_finding(&name, it.cases)));
            let added = implementations.push_mut(Implementation {
                name,
                version,
                arguments: target.spec.arguments(),
                reference: target.spec.is_reference(),
                counts: tally.operations.values().copied().sum(),
                stalls: tally.stalls,
                not_covered: wanted.iter().filter(|op| target.lacks(op)).map(|&op| op.into()).collect(),
                skips: tally.skips,
                operations: tally.operations.into_iter().map(|(op, counts)| (op.into(), counts)).collect(),
                transports: tally.transports,
                hosts: target.hosts_tried(),
                real_time: target.why_real_time(),
                rules: tally.rules.into_iter().map(|(id, counts)| (id.into(), counts)).collect(),
                untested: Vec::new(),
                partly_tested: Vec::new(),
                plays: Vec::new(),
                consensus: Vec::new(),
            });
            added.add_untested(tally.untested);
            added.add_plays(tally.plays, tally.consensus);
        }
        (implementations, findings, self.pairs.into_values().collect())
    }
}
