//! Holds what a certificate claims to this suite, and to a new run.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{Certificate, Grade, ProfileResult, RuleVerdict, Suite, seal};
use crate::config::Seconds;
use crate::error::Result;
use crate::files;
use crate::json::Document;
use crate::protocols::Catalog;
use crate::protocols::cswon::Constants;

/// Why a certificate does not hold, whatever its target does.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("it was edited: {0}")]
pub struct Edited(&'static str);

impl Certificate {
    /// The constants that it says it was judged under. They are part of its suite's digest, so with any that are
    /// not valid, or not the true ones, it will be of another suite.
    pub fn constants_in(path: &Path) -> Result<Constants> {
        let content: Value = files::parse_json(path, &files::read_text(path)?)?;
        let stated: Option<Constants> = serde_json::from_value(content["constants"]["cswon"].clone()).ok();
        Ok(stated.filter(|constants| constants.validate().is_ok()).unwrap_or_default())
    }

    /// The certificate, if its digest matches. It is not signed, so only a new run shows a careful forgery.
    pub fn read(
        catalog: &'static Catalog,
        path: &Path,
        ours: &Suite,
    ) -> Result<std::result::Result<Certificate, Edited>> {
        let text = files::read_text(path)?;
        let mut content: Value = files::parse_json(path, &text)?;
        let digest = content.as_object_mut().and_then(|keys| keys.shift_remove("digest"));
        let repeats_key = Document::parse(text.as_bytes()).is_ok_and(|it| it.root().repeated_key().is_some());
        if digest.as_ref().is_some_and(|digest| repeats_key || *digest != seal(&content)) {
            return Ok(Err(Edited("its digest does not match its content")));
        }
        let certificate: Certificate = files::parse_json(path, &text)?;
        let names: BTreeSet<_> = certificate.profiles.iter().map(|it| it.name.clone()).collect();
        Ok(if digest.is_none() {
            Err(Edited("its digest is gone"))
        } else if Seconds::try_from(certificate.timeout).is_err() {
            Err(Edited("its time limit is none that `certify` takes"))
        } else if certificate.grade != Grade::lowest(&certificate.profiles) {
            Err(Edited("its grade is not the lowest of its profiles'"))
        } else if names.len() < certificate.profiles.len() {
            Err(Edited("it lists a profile twice"))
        } else if certificate.suite != *ours {
            Ok(certificate)
        } else if certificate.constants != catalog.settings.own_constants() {
            Err(Edited("its constants are not those of its suite"))
        } else if json!(certificate) != content {
            Err(Edited("its keys are not those that `certify` writes"))
        } else {
            Ok(certificate)
        })
    }

    /// Whether its command would certify these profiles with this time limit. The words that name the
    /// target differ from one machine to the next.
    pub fn command_fits(&self, settings: &[String]) -> bool {
        let words = shlex::split(&self.command).unwrap_or_default();
        let (flags, expected) = (["--profile", "--timeout"], settings.iter().map(String::as_str));
        let given = words.windows(2).filter(|pair| flags.contains(&&*pair[0])).flatten().map(String::as_str);
        words.starts_with(&["synaptest".into(), "certify".into()]) && given.eq(expected)
    }
}

impl ProfileResult {
    /// Each way in which this claim is more than a new run of the same cases bears out.
    pub fn overstatements(&self, now: &ProfileResult) -> Vec<String> {
        let mut found = self.missed_by(now);
        let described = |it: &Self| json!([it.name, it.operations, it.fuzz, it.assumptions, it.not_covered]);
        if described(self) != described(now) {
            found.push("the certificate describes the profile otherwise".into());
        }
        if self.transports.is_empty() != now.transports.is_empty() && found.is_empty() {
            found.push("the certificate names no transport".into());
        }
        for (rule, &verdict) in &now.rules {
            match self.rules.get(rule) {
                claimed if verdict < claimed.copied().unwrap_or(RuleVerdict::Passed) => {
                    found.insert(0, format!("it breaks {rule}"));
                }
                // A target that has gained a transport is tested on more rules.
                None if self.transports.len() >= now.transports.len() => {
                    found.push(format!("the certificate leaves out {rule}"));
                }
                _ => {}
            }
        }
        let kept = self.rules.iter().filter(|(_, verdict)| **verdict == RuleVerdict::Passed);
        let untested = kept.filter(|(rule, _)| !now.rules.contains_key(*rule));
        found.extend(
            untested.map(|(rule, _)| format!("no case tests {rule}, which the certificate says was kept")),
        );
        if self.open_points != now.open_points && self.transports.len() >= now.transports.len() {
            found.push("the certificate lists other OPEN points".into());
        }
        let (claimed, counted) = (self.cases, now.cases);
        let is_better = counted.warned <= claimed.warned && counted.passed > claimed.passed;
        if claimed != counted && !(is_better && claimed.all() == counted.all()) {
            found.push(format!("its cases come to {counted}, and the certificate says {claimed}"));
        }
        found
    }

    /// Each way in which another run falls short of the grades claimed here.
    pub fn missed_by(&self, now: &ProfileResult) -> Vec<String> {
        let mut found = now.gaps.clone();
        if now.grade < self.grade && found.is_empty() {
            found.push(format!("the certificate says {}", Grade::word(self.grade)));
        }
        for (name, &claimed) in &self.transports {
            match now.transports.get(name) {
                None => found.push(format!("it does not speak {name}")),
                Some(&grade) if grade < claimed && now.grade >= self.grade => {
                    found.push(format!("on {name} it is {}", Grade::word(grade)));
                }
                Some(_) => {}
            }
        }
        found
    }
}
