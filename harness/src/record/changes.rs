//! What broke and what was fixed between two runs.

use std::collections::HashMap;

use super::{Finding, FindingStatus, Implementation, Report, RunSummary};
use crate::judge::Cause;
use crate::text::output::count;

#[derive(Default)]
pub struct Changes<'a> {
    /// Of the new report: causes that are new, or break a firmer rule than before.
    pub broke: Vec<&'a Finding>,
    /// Of the old report: causes whose cases were judged again, and that are gone.
    pub fixed: Vec<&'a Finding>,
    /// Of the old report: causes that the new run may not have reached.
    pub untested: Vec<&'a Finding>,
    /// Implementations, operations and cases that were tested, and no longer are.
    pub lost: Vec<String>,
    pub unchanged: usize,
}

fn key(finding: &Finding) -> (&str, Cause) {
    (&finding.implementation, finding.cause.clone())
}

fn counted(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| report.status(finding) != FindingStatus::Open)
}

impl<'a> Changes<'a> {
    pub fn between(old: &'a Report, new: &'a Report) -> Changes<'a> {
        let before: HashMap<_, _> = counted(old).map(|finding| (key(finding), finding)).collect();
        // An earlier release named no program, and found another site in some tracebacks and none in others.
        let old_key = |finding: &'a Finding| {
            let (name, cause) = key(finding);
            let former = (name, Cause { site: finding.location.former_site.clone(), ..cause.clone() });
            let is_released = before.get(&former).is_some_and(|it| it.location.program.is_none());
            let has_moved = is_released
                && finding.location.own_line.is_some()
                && new.findings.iter().all(|it| key(it) != former);
            if has_moved && !before.contains_key(&key(finding)) { former } else { (name, cause) }
        };
        let after: HashMap<_, _> = new.findings.iter().map(|finding| (old_key(finding), finding)).collect();
        let mut changes = Changes::default();
        let is_new =
            |it: &&'a Finding| before.get(&old_key(it)).is_none_or(|earlier| earlier.level < it.level);
        changes.broke = counted(new).filter(is_new).collect();
        for finding in counted(old) {
            match after.get(&key(finding)) {
                Some(later) => changes.unchanged += usize::from(later.level <= finding.level),
                None if was_judged_again(finding, old, new) => changes.fixed.push(finding),
                None => changes.untested.push(finding),
            }
        }
        for earlier in &old.implementations {
            match new.implementation(&earlier.name) {
                Some(later) => changes.lost.extend(losses(earlier, later, new)),
                None => changes.lost.push(format!("{} is not in the new run", earlier.name)),
            }
        }
        changes
    }

    /// Whether anything got worse, as far as the new run can tell.
    pub fn evidence(&self, new: &Report) -> RunSummary {
        let has_failure = !self.broke.is_empty() || !self.lost.is_empty();
        RunSummary { has_failure, fail_on_skip: false, ..new.evidence() }
    }
}

/// What the target was judged on, and now declines or is not asked.
fn losses(earlier: &Implementation, later: &Implementation, new: &Report) -> Vec<String> {
    let loss = |op: &String| {
        let (name, now) = (&earlier.name, later.counts_in(op));
        let newly_skipped = later.skips.ids_in(op).difference(earlier.skips.ids_in(op)).count() as u64;
        // An earlier release kept no ids, so the number has to have grown too.
        let is_comparable = earlier.skips.ids.contains_key(op) || now.skipped > earlier.counts_in(op).skipped;
        if now.unjudged > 0 || (now.all() == 0 && !new.complete) {
            None
        } else if now.judged() == 0 && (now.skipped > 0 || later.not_covered.contains(op)) {
            Some(format!("{name} no longer answers {op}"))
        } else if now.judged() == 0 {
            Some(format!("{name} is no longer tested on {op}"))
        } else {
            let cases = count(newly_skipped, "more case");
            (newly_skipped > 0 && is_comparable).then(|| format!("{name} now skips {cases} of {op}"))
        }
    };
    earlier
        .operations
        .iter()
        .filter(|(_, counts)| counts.judged() > 0)
        .filter_map(|(op, _)| loss(op))
        .collect()
}

/// Whether the new run judged the cases that showed this finding of the old run.
fn was_judged_again(finding: &Finding, old: &Report, new: &Report) -> bool {
    let (op, name) = (&finding.cause.op, &finding.implementation);
    let (Some(earlier), Some(later)) = (old.implementation(name), new.implementation(name)) else {
        return false;
    };
    let can_differ = |other: &super::OtherAnswer| {
        new.implementation(&other.implementation).is_some_and(|it| judged_as_much(finding, it, old))
            && new.strictness.equivalent >= old.strictness.equivalent
    };
    let had_the_cases = match finding.case {
        Some(_) => new.scope.includes(&old.scope, op),
        // With one seed, two runs send the same inputs up to the first that is answered differently.
        None => {
            new.command.contains("fuzz")
                && (new.seed == old.seed && new.synaptest == old.synaptest)
                && later.operations.keys().eq(earlier.operations.keys())
                && later.counts.all() >= earlier.counts.all()
        }
    };
    had_the_cases
        && (new.constants == old.constants && new.tasks == old.tasks)
        && judged_as_much(finding, later, old)
        && finding.other.as_ref().is_none_or(can_differ)
        && new.complete
        && new.shard.is_none()
}

/// Whether `later` skipped nothing that could have shown the finding, and that was judged in the old run.
fn judged_as_much(finding: &Finding, later: &Implementation, old: &Report) -> bool {
    let (Cause { op, rule, .. }, Some(earlier)) = (&finding.cause, old.implementation(&later.name)) else {
        return false;
    };
    let (skipped, skipped_before) = (later.skips.ids_in(op), earlier.skips.ids_in(op));
    let (now, before) = (later.counts_in(op), earlier.counts_in(op));
    let knows_the_ids = now.skipped == 0 || !skipped.is_empty();
    let skips_no_more = now.skipped <= before.skipped && skipped.is_subset(skipped_before);
    let skips_none_of_the_rule = later.rules.get(rule).is_some_and(|it| it.cases > 0 && it.skipped == 0);
    now.judged() > 0
        && match &finding.case {
            Some(id) if skipped.contains(id) || !knows_the_ids => false,
            Some(_) => finding.cases == 1 || skips_no_more || skips_none_of_the_rule,
            None => now.skipped == 0 || skips_none_of_the_rule,
        }
}
