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
use crate::protocols::Catalog;
use crate::subnet::trace::Trace;
use crate::text::excerpt;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub format: u32,
    pub implementation: String,
    #[serde(flatten)]
    pub cause: Cause,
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
        let place = place.map(|place| format!(" at {}", excerpt(place, 120))).unwrap_or_default();
        format!("{} in {}{place}", cause.kind, cause.op)
    }

    pub fn is_disagreement(&self) -> bool {
        self.cause.kind == FaultKind::Disagreement
    }
}
