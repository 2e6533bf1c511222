//! Holds what a certificate claims to this suite, and to a new run.

use std::path::Path;

use serde_json::{Value, json};

use super::{Certificate, Grade, Profile, ProfileResult, RuleVerdict, Suite, seal};
use crate::bittensor::rules::SIZE_CAP;
use crate::config::Seconds;
use crate::error::Result;
use crate::files;
use crate::json::Document;
use crate::protocols::Catalog;
use crate::protocols::cswon::Constants;
use crate::subnet::chain_rules;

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

    /// The certificate, if `certify` could have written it. One of another suite than `ours` is held only to itself.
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
        Ok(if digest.is_none() {
            Err(Edited("its digest is gone"))
        } else if let Some(what) = certificate.contradiction() {
            Err(Edited(what))
        } else if certificate.suite != *ours {
            Ok(certificate)
        } else if certificate.constants != catalog.settings.own_constants() {
            Err(Edited("its constants are not those of its suite"))
        } else if json!(certificate) != content {
            Err(Edited("its keys are not those that `certify` writes"))
        } else {
            certificate.inconsistency(catalog).map_or(Ok(certificate), |what| Err(Edited(what)))
        })
    }

    fn contradiction(&self) -> Option<&'static str> {
        let is_earned = |it: &ProfileResult| {
            it.grade == Grade::earned(&it.rules, &it.gaps)
                && it.transports.values().all(|over| *over >= it.grade)
        };
        if self.grade != Grade::lowest(&self.profiles) || !self.profiles.iter().all(is_earned) {
            Some("its grades do not follow from its verdicts")
        } else {
            Seconds::try_from(self.timeout).err().map(|_| "its time limit is none that `certify` takes")
        }
    }

    fn inconsistency(&self, catalog: &'static Catalog) -> Option<&'static str> {
        let is_real = |it: &ProfileResult| {
            let is_quoted = |(id, words): (&String, &String)| {
                catalog.rule(id).is_some_and(|rule| rule.statement == words)
            };
            it.rules.keys().all(|id| catalog.rule(id).is_some()) && it.open_points.iter().all(is_quoted)
        };
        let mut profiles = Profile::all(catalog);
        profiles.retain(|profile| self.profiles.iter().any(|it| it.name == profile.name));
        let described =
            |it: &ProfileResult| json!([it.name, it.operations, it.fuzz, it.assumptions, it.not_covered]);
        let are_ours =
            self.profiles.iter().map(described).eq(profiles.iter().map(|it| described(&it.blank_result())));
        if !are_ours {
            Some("its profiles are not described as this suite describes them")
        } else {
            (!self.profiles.iter().all(is_real)).then_some("its rules are not those of this suite")
        }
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
        if self.transports.is_empty() != now.transports.is_empty() && found.is_empty() {
            found.push("the certificate names no transport".into());
        }
        // On a busy machine a program may run out of time before it has read a flood, or asked a hundred miners.
        // So one of the two runs may not have tested these rules.
        let is_program = self.operations.iter().any(|op| op == chain_rules::OP);
        let is_steady = |rule: &str| !is_program || ![SIZE_CAP.id, chain_rules::POOL.id].contains(&rule);
        let is_comparable = |rule: &str| is_steady(rule) || self.rules.contains_key(rule);
        for (rule, &verdict) in now.rules.iter().filter(|(rule, _)| is_comparable(rule)) {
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
        let untested = kept.filter(|(rule, _)| is_steady(rule) && !now.rules.contains_key(*rule));
        found.extend(
            untested.map(|(rule, _)| format!("no case tests {rule}, which the certificate says was kept")),
        );
        if self.open_points != now.open_points && self.transports.len() >= now.transports.len() {
            found.push("the certificate lists other OPEN points".into());
        }
        let (claimed, counted) = (self.cases, now.cases);
        let are_possible = claimed.failed == 0
            && claimed.unjudged == 0
            && (claimed.warned > 0) == (self.grade == Some(Grade::Conformant))
            && (claimed.skipped > 0) == (self.transports.len() == 1 && self.has_scenarios());
        let is_understated = claimed.warned >= counted.warned && are_possible;
        let may_differ = is_understated || (is_program && claimed.failed + claimed.unjudged == 0);
        if claimed != counted && !(may_differ && claimed.all() == counted.all()) {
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

    fn has_scenarios(&self) -> bool {
        self.name.ends_with(super::profile::VALIDATOR)
    }
}
