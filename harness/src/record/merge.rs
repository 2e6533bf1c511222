//! Several reports as one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::path::PathBuf;

use super::{Finding, Report};
use crate::error::{Error, Result};
use crate::model::Request;

/// The report that one run would have written, from all of its shards.
pub fn shards(mut parts: Vec<(PathBuf, Report)>) -> Result<Report> {
    parts.sort_by_key(|(_, report)| report.shard.map(|shard| shard.number));
    let mut seen = BTreeMap::new();
    let (first_folder, first) = &parts[0];
    for (folder, report) in &parts {
        let refuse = |why: String| Err(Error::file(folder, why));
        if report.error.is_some() {
            return refuse("is of a run that did not finish; `report show` says why".into());
        }
        let Some(shard) = report.shard else { return refuse("is a whole run, not a shard".into()) };
        if let Some(what) = foreign_in(first, report) {
            return refuse(format!(
                "is of another run than {}: they differ in {what}",
                first_folder.display()
            ));
        } else if let Some(earlier) = seen.insert(shard.number, folder) {
            return refuse(format!("repeats shard {shard}, which {} holds", earlier.display()));
        }
    }
    let count = first.shard.map_or(0, |shard| shard.count);
    if let Some(missing) = (1..=count).find(|number| !seen.contains_key(number)) {
        return Err(Error::Usage(format!("shard {missing}/{count} is missing")));
    }
    let mut whole = sum(parts.into_iter().map(|part| part.1));
    (whole.shard, whole.scope.digest) = (None, String::new());
    Ok(whole)
}

/// Whole runs of the same targets, such as a check and a fuzz run.
pub fn runs(mut parts: Vec<(PathBuf, Report)>) -> Result<Report> {
    // A run without results names no targets. It adds only its error, and so keeps the whole from passing.
    parts.sort_by_key(|(_, report)| report.implementations.is_empty());
    let (first_folder, first) = &parts[0];
    for (folder, report) in parts.iter().filter(|(_, report)| !report.implementations.is_empty()) {
        if report.shard.is_some() {
            return Err(Error::file(folder, "is a shard; `report merge` makes a whole run of shards"));
        }
        // A finding's command is made from the first run's, so the same name is not enough.
        let mut pairs = first.implementations.iter().zip(&report.implementations);
        let same_commands = pairs.all(|(ours, theirs)| ours.arguments == theirs.arguments);
        if !same_targets(first, report) || !same_commands || first.strictness != report.strictness {
            let cause = format!("has other targets or another strictness than {}", first_folder.display());
            return Err(Error::file(folder, cause));
        } else if first.constants != report.constants {
            return Err(Error::file(
                folder,
                format_args!("has other constants than {}", first_folder.display()),
            ));
        }
    }
    Ok(sum(parts.into_iter().map(|part| part.1)))
}

fn same_targets(a: &Report, b: &Report) -> bool {
    let names = |report: &Report| -> Vec<_> {
        report.implementations.iter().map(|it| (it.name.clone(), it.version.clone())).collect()
    };
    names(a) == names(b)
}

fn foreign_in(a: &Report, b: &Report) -> Option<&'static str> {
    let aspects = [
        ("their command", a.command == b.command),
        ("the number of shards", a.shard.map(|shard| shard.count) == b.shard.map(|shard| shard.count)),
        ("the version of synaptest", a.synaptest == b.synaptest),
        ("their targets", same_targets(a, b)),
        ("their seed", a.seed == b.seed),
        ("their constants", a.constants == b.constants),
        ("their cases", a.scope.digest == b.scope.digest),
        ("strictness", a.strictness == b.strictness),
        ("their time limit", a.timeout == b.timeout),
        ("their known failures", a.known_failures == b.known_failures),
    ];
    aspects.into_iter().find(|aspect| !aspect.1).map(|aspect| aspect.0)
}

/// Adds up one or more reports on the same targets.
pub fn sum(parts: impl IntoIterator<Item = Report>) -> Report {
    let mut total = parts.into_iter().reduce(add).expect("there is at least one report");
    let mut causes: BTreeMap<_, Finding> = BTreeMap::new();
    // The order in which a single run picks the case that it keeps.
    total.findings.sort_by_cached_key(|it| {
        let size = Request::new(&it.cause.op, it.input.clone()).size();
        (Reverse(it.level), it.intermittent, it.prelude.len(), size, it.case.clone(), it.input.to_string())
    });
    for finding in total.findings.drain(..) {
        let cause = (finding.implementation.clone(), finding.cause.clone());
        causes.entry(cause).and_modify(|best| best.cases += finding.cases).or_insert(finding);
    }
    total.findings = causes.into_values().collect();
    total.sort();
    total
}

pub fn add_up<K: Ord, V: AddAssign + Default>(total: &mut BTreeMap<K, V>, more: BTreeMap<K, V>) {
    more.into_iter().for_each(|(key, value)| *total.entry(key).or_default() += value);
}

fn add(mut total: Report, more: Report) -> Report {
    fn unite<T: PartialEq>(into: &mut Vec<T>, mut more: Vec<T>) {
        more.retain(|item| !into.contains(item));
        into.append(&mut more);
    }
    total.complete &= more.complete;
    total.error = total.error.or(more.error);
    if !total.command.split('+').any(|command| command == more.command) {
        total.command += &format!("+{}", more.command);
    }
    if total.seed == "0" {
        total.seed = more.seed;
    }
    unite(&mut total.known_failures, more.known_failures);
    unite(&mut total.scope.vectors, more.scope.vectors);
    unite(&mut total.scope.scenarios, more.scope.scenarios);
    total.scope.cases.extend(more.scope.cases);
    total.scope.whole_ops.extend(more.scope.whole_ops);
    total.scope.partial_ops.extend(more.scope.partial_ops);
    total.scope.partial_ops.retain(|op| !total.scope.whole_ops.contains(op));
    for (ours, theirs) in total.implementations.iter_mut().zip(more.implementations) {
        ours.counts += theirs.counts;
        unite(&mut ours.not_covered, theirs.not_covered);
        ours.hosts.extend(theirs.hosts);
        ours.real_time = ours.real_time.take().or(theirs.real_time);
        ours.stalls += theirs.stalls;
        ours.skips += theirs.skips;
        add_up(&mut ours.operations, theirs.operations);
        add_up(&mut ours.transports, theirs.transports);
        add_up(&mut ours.rules, theirs.rules);
        ours.add_plays(theirs.plays, theirs.consensus);
        ours.add_untested([theirs.untested, theirs.partly_tested].concat());
    }
    for pair in more.agreement {
        match total.agreement.iter_mut().find(|ours| ours.between == pair.between) {
            Some(ours) => *ours += &pair,
            None => total.agreement.push(pair),
        }
    }
    total.findings.extend(more.findings);
    total
}
