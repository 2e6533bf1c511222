//! One cause, with the smallest request that shows it. Its file is all that `repro` needs.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::files;
use crate::judge::{CaseInput, CaseKind, Cause, FaultKind, InputError, Timeline, WeightHistory};
use crate::model::{Level, Reply, Request};
use crate::process::traceback::Traceback;
use crate::protocols::Catalog;
use crate::subnet::chain_rules;
use crate::subnet::trace::Trace;
use crate::text::excerpt;

/// Part of the name of a target that has both programs.
const BOTH_PROGRAMS: &str = "validator and miner";

/// Which program a case of this operation is put to.
fn role_in(op: &str) -> Option<&'static str> {
    let is_a_probe = op.split('.').any(|word| word == "miner");
    (op == chain_rules::OP).then_some("validator").or(is_a_probe.then_some("miner"))
}

/// A target's name, narrowed to the program that this operation tests.
pub fn name_in(implementation: &str, op: &str) -> String {
    implementation.replace(BOTH_PROGRAMS, role_in(op).unwrap_or(BOTH_PROGRAMS))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub format: u32,
    pub implementation: String,
    #[serde(flatten)]
    pub cause: Cause,
    #[serde(flatten)]
    pub location: Location,
    pub level: Level,
    pub message: String,
    /// The message ends with it too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likely_cause: Option<String>,
    /// How many cases show it.
    pub cases: u64,
    /// The id of the one kept here, unless the fuzzer made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    pub input: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prelude: Vec<Request>,
    /// A hang that comes now and then, on any of these requests.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub intermittent: bool,
    /// `expected` is a recording that binds in place of the rules.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    pub expected: Reply,
    pub actual: Reply,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<OtherAnswer>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub log: String,
    /// Of a scenario: how it was played.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// All that the judge saw of that play.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

/// Where the team should look. It is no part of the cause, since many lines may lead to one fault.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Location {
    /// "validator" or "miner".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// The last line of the team's own code in a crash's traceback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_line: Option<String>,
    /// The site that earlier releases gave this crash, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_site: Option<String>,
}

impl Location {
    pub fn of(cause: &Cause, log: &str) -> Location {
        let Some(role) = role_in(&cause.op) else { return Location::default() };
        // A log may also end with an error that the program lived through.
        let fatal = Traceback::last_in(log).filter(|it| cause.site.is_some() && it.site == cause.site);
        let (own_line, former_site) = fatal.map(|it| (it.own_line, it.former_site)).unwrap_or_default();
        let former_site = former_site.filter(|site| Some(site) != cause.site.as_ref());
        Location { program: Some(role.into()), own_line, former_site }
    }
}

/// The other side of a disagreement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OtherAnswer {
    pub implementation: String,
    pub reply: Reply,
}

impl Finding {
    pub fn read(catalog: &Catalog, path: &Path) -> Result<Finding> {
        let finding: Finding = files::parse_json(path, &files::read_text(path)?)?;
        finding.inputs(catalog).map_err(|problem| Error::file(path, problem))?;
        Ok(finding)
    }

    /// The prelude, and the input that shows the fault.
    pub fn inputs(
        &self,
        catalog: &Catalog,
    ) -> std::result::Result<(Vec<Arc<CaseInput>>, Arc<CaseInput>), InputError> {
        let prelude = self.prelude.iter().map(|request| CaseInput::read(catalog, request.clone()));
        let input = CaseInput::read(catalog, Request::new(&self.cause.op, self.input.clone()))?;
        Ok((prelude.collect::<std::result::Result<_, _>>()?, input))
    }

    /// Of a program's play, if its trace was kept.
    pub fn weight_history(&self, catalog: &Catalog) -> Option<WeightHistory> {
        let (trace, (_, input)) = (self.trace.as_ref()?, self.inputs(catalog).ok()?);
        let CaseKind::Program(scenario) = &input.kind else { return None };
        Some(WeightHistory::of(scenario, trace, |fault| fault.rule.id == self.cause.rule))
    }

    /// Relative to the report's folder. It holds no outside text, and another input gets another name, so
    /// that no later run overwrites this finding with a different one.
    pub fn file(&self) -> String {
        let identity = serde_json::json!([self.implementation, self.cause, self.input, self.prelude]);
        let rule: String = self
            .cause
            .rule
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'))
            .take(60)
            .collect();
        format!(
            "findings/{}-{rule}-{}.json",
            self.cause.kind,
            hex::encode(&Sha256::digest(identity.to_string())[..5])
        )
    }

    /// Whether [`Finding::file`] could have given this name. A copy that the user has named is the user's.
    pub fn is_file_name(name: &str) -> bool {
        let digest = name.strip_suffix(".json").and_then(|stem| stem.rsplit('-').next());
        digest.is_some_and(|digest| digest.len() == 10 && hex::decode(digest).is_ok())
    }

    /// The cause without its rule: "lenient in cswon.admit at $.nodes".
    pub fn whereabouts(&self) -> String {
        let cause = &self.cause;
        let place = cause.site.as_deref().or(Some(&*cause.path).filter(|path| *path != "$"));
        let place = self.crash_place().or(place.map(|place| excerpt(place, 120)));
        format!("{} in {}{}", cause.kind, cause.op, place.map(|it| format!(" at {it}")).unwrap_or_default())
    }

    /// The team's own line, and the site too if that lies deeper.
    pub fn crash_place(&self) -> Option<String> {
        let (own, site) = (excerpt(self.location.own_line.as_ref()?, 120), self.cause.site.as_ref()?);
        Some(if self.ends_in_own_line() { own } else { format!("{own} (ending in {})", excerpt(site, 120)) })
    }

    /// The team's own line without its folders, as a site is written.
    pub fn own_site(&self) -> Option<&str> {
        self.location.own_line.as_ref()?.rsplit('/').next()
    }

    pub(super) fn ends_in_own_line(&self) -> bool {
        self.own_site().is_some_and(|own| Some(own) == self.cause.site.as_deref())
    }

    pub(super) fn role(&self) -> Option<&'static str> {
        role_in(&self.cause.op)
    }

    /// The name of the implementation, or of the one of its two programs that is at fault.
    pub fn culprit(&self) -> String {
        name_in(&self.implementation, &self.cause.op)
    }

    pub fn is_disagreement(&self) -> bool {
        self.cause.kind == FaultKind::Disagreement
    }
}
