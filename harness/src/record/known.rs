//! Known failures: causes that still run and are still reported, but do not fail the run.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{Finding, Implementation, Report, RuleCounts, Scope, name_in};
use crate::error::{Error, Result};
use crate::files;
use crate::files::FORMAT;
use crate::judge::{Cause, FaultKind};
use crate::model::Level;
use crate::protocols::Catalog;
use crate::text::output::plain;
use crate::text::{excerpt, suggestion};

const MAX_ENTRIES: usize = 10_000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownFile<E> {
    format: u32,
    #[serde(default = "Vec::new")]
    failure: Vec<E>,
}

/// A key that is left out matches anything. In the others, `*` matches any run of characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub implementation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<FaultKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// Only fuzzing or chance shows it, so a run without it proves no fix.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rare: bool,
    pub reason: String,
}

/// Not a full glob, since JSON paths are full of brackets.
fn fits(pattern: Option<&str>, text: &str) -> bool {
    let Some(pattern) = pattern else { return true };
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    inside.is_some_and(|inside| {
        middle.split('*').try_fold(inside, |left, piece| Some(left.split_once(piece)?.1)).is_some()
    })
}

impl KnownFailure {
    pub fn matches(&self, implementation: &str, cause: &Cause) -> bool {
        fits(Some(&self.rule), &cause.rule)
            && self.names(implementation, &cause.op)
            && fits(self.op.as_deref(), &cause.op)
            && self.kind.is_none_or(|kind| kind == cause.kind)
            && fits(self.path.as_deref(), &cause.path)
            && fits(self.site.as_deref(), cause.site.as_deref().unwrap_or_default())
    }

    /// For use before a cause is a finding, when its other sites are not yet known.
    pub fn may_cover(&self, implementation: &str, cause: &Cause) -> bool {
        KnownFailure { site: None, ..self.clone() }.matches(implementation, cause)
    }

    /// A crash is also known by the team's own line, and by the site that earlier releases gave it.
    pub fn covers(&self, finding: &Finding) -> bool {
        let Finding { implementation, cause, location, .. } = finding;
        let others = [location.own_line.as_deref(), finding.own_site(), location.former_site.as_deref()];
        let at = |site: &str| Cause { site: Some(site.into()), ..cause.clone() };
        self.matches(implementation, cause)
            || others.into_iter().flatten().any(|site| self.matches(implementation, &at(site)))
    }

    /// Either the whole target, or its program that the operation tests.
    fn names(&self, implementation: &str, op: &str) -> bool {
        let pattern = self.implementation.as_deref();
        fits(pattern, implementation) || fits(pattern, &name_in(implementation, op))
    }

    /// Whether the run judged every case that could have shown this failure.
    pub fn was_due(&self, report: &Report) -> bool {
        let is_disagreement = self.kind == Some(FaultKind::Disagreement);
        let is_ours = |it: &&Implementation| it.operations.keys().any(|op| self.names(&it.name, op));
        let has_our_ops = |it: &&Implementation| it.operations.keys().any(|op| fits(self.op.as_deref(), op));
        let tested: Vec<&Implementation> = report.implementations.iter().filter(has_our_ops).collect();
        // A disagreement shows only if the other side answers too.
        let mut involved = tested.iter().filter(|it| is_disagreement || is_ours(it));
        !self.rare
            && tested.iter().any(is_ours)
            && (tested.len() > 1 || !is_disagreement)
            && involved.all(|it| self.was_judged_in_full(it, &report.scope))
    }

    fn was_judged_in_full(&self, it: &Implementation, scope: &Scope) -> bool {
        let is_ours = |op: &&String| fits(self.op.as_deref(), op);
        let mut of_the_rule = RuleCounts::default();
        it.rules
            .iter()
            .filter(|(id, _)| fits(Some(&self.rule), id))
            .for_each(|(_, counts)| of_the_rule += *counts);
        let skips_nothing = it.operations.keys().filter(is_ours).all(|op| it.counts_in(op).skipped == 0);
        let skips_none_of_the_rule = of_the_rule.cases > 0 && of_the_rule.skipped == 0;
        it.operations.keys().filter(is_ours).all(|op| scope.whole_ops.contains(op) && it.counts_in(op).judged() > 0)
            && scope.partial_ops.iter().filter(is_ours).all(|op| it.not_covered.contains(op))
            // A user's own files need not hold any case of the rule.
            && (skips_none_of_the_rule || (skips_nothing && (scope.is_built_in() || of_the_rule.cases > 0)))
    }

    fn check(&self, catalog: &Catalog) -> std::result::Result<(), KnownFailureError> {
        let names_one = |what, pattern: &str, known: Vec<&str>| {
            if known.iter().any(|name| fits(Some(pattern), name)) {
                return Ok(());
            }
            Err(KnownFailureError::NoMatch {
                what,
                pattern: excerpt(pattern, 100),
                hint: suggestion(pattern, known),
            })
        };
        if self.reason.trim().is_empty() {
            return Err(KnownFailureError::NoReason);
        }
        names_one("rule", &self.rule, catalog.rules().map(|rule| rule.id).collect())?;
        names_one("operation", self.op.as_deref().unwrap_or("*"), catalog.operation_names().collect())
    }
}

#[derive(Debug, thiserror::Error)]
enum KnownFailureError {
    #[error("a known failure needs a `reason`")]
    NoReason,
    #[error("`{pattern}` matches no {what}{hint}")]
    NoMatch { what: &'static str, pattern: String, hint: String },
}

impl Display for KnownFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.map(|kind| kind.to_string());
        let details = [&self.implementation, &self.op, &kind, &self.path, &self.site];
        f.write_str(&self.rule)?;
        details.into_iter().flatten().try_for_each(|detail| write!(f, ", {detail}"))
    }
}

pub fn read(catalog: &Catalog, path: &Path) -> Result<Vec<KnownFailure>> {
    let text = files::read_text(path)?;
    let entries = files::parse_toml::<KnownFile<Spanned<KnownFailure>>>(path, &text)?.failure;
    if entries.len() > MAX_ENTRIES {
        return Err(Error::file(path, format_args!("has more than the limit of {MAX_ENTRIES} entries")));
    }
    let checked = |entry: Spanned<KnownFailure>| match entry.get_ref().check(catalog) {
        Ok(()) => Ok(entry.into_inner()),
        Err(problem) => Err(files::error_at(path, &text, entry.span().start, problem)),
    };
    entries.into_iter().map(checked).collect()
}

/// A list that covers everything a report holds against its targets. Each reason starts as what was seen.
pub fn first_list(report: &Report) -> String {
    let counts = |finding: &&Finding| finding.level > Level::Open || report.strictness.fails_on(finding);
    // What a name cannot safely hold is matched by a wildcard.
    let pattern = |text: &str| Some(text.replace(crate::text::output::is_hazard, "*").replace("##[", "##*"));
    let entry = |finding: &Finding| {
        report.known(finding).cloned().unwrap_or_else(|| KnownFailure {
            implementation: pattern(&finding.implementation),
            op: Some(finding.cause.op.clone()),
            rule: finding.cause.rule.clone(),
            kind: Some(finding.cause.kind),
            path: pattern(&finding.cause.path),
            site: finding.cause.site.as_deref().and_then(pattern),
            rare: finding.case.is_none() || finding.intermittent || finding.cause.kind == FaultKind::Unstable,
            reason: plain(&excerpt(&finding.message, 200)),
        })
    };
    let mut seen = HashSet::new();
    let failure = report.findings.iter().filter(counts).map(entry).filter(|entry| seen.insert(entry.clone()));
    let list = toml::to_string(&KnownFile { format: FORMAT, failure: failure.collect() });
    format!(
        "# Known failures, for `synaptest check --known-failures`. Say in each reason why it is tolerated.\n{}",
        list.expect("entries are plain strings")
    )
}
