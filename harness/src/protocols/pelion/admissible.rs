//! `pelion.admissible`: what can be checked of a Verdict's evidence from the documents alone.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::documents::{QUESTION, Question, Source, VERDICT, VerdictDocument};
use super::strings::{host_of, is_host};
use super::{generate, reader, rules, schema};
use crate::model::choices::Choices;
use crate::model::schema::WithJson;
use crate::model::{Audit, Definition, Format, ProfileRole, Rule};

pub struct Admissible;

#[derive(Deserialize, JsonSchema)]
pub struct AdmissibleInput {
    question: WithJson<Question>,
    verdict: WithJson<VerdictDocument>,
}

#[derive(Serialize, JsonSchema)]
pub struct AdmissibleAnswer {
    same_question: bool,
    enough_sources: bool,
    domains_allowed: bool,
    fresh: bool,
}

impl Definition for Admissible {
    type Input = AdmissibleInput;
    type Answer = AdmissibleAnswer;
    const NAME: &str = "pelion.admissible";
    const SUMMARY: &str = "Check a Verdict's evidence against its Question's policy.";
    const ROLE: ProfileRole = ProfileRole::Extra;
    const WEIGHT: usize = 2;
    const FORMATS: &[Format] = &[QUESTION, VERDICT];

    fn audit(&self, AdmissibleInput { question, verdict }: &AdmissibleInput) -> Audit {
        let mut audit = Audit::new(rules::ACCEPT);
        reader::read(&schema::QUESTION, question.json.to_string().as_bytes(), &mut audit);
        reader::read(&schema::VERDICT, verdict.json.to_string().as_bytes(), &mut audit);
        audit.notes.iter_mut().for_each(|note| note.offset = None);
        let same = question.question_id.eq_ignore_ascii_case(&verdict.question_id);
        let differs_in_case = same && question.question_id != verdict.question_id;
        audit.expect(
            "same_question",
            same,
            if differs_in_case { rules::ID_CASE } else { rules::SAME_QUESTION },
        );
        for check in check_evidence(question, &verdict.evidence.sources, verdict.outcome.0) {
            audit.expect(check.key, check.passed, check.rule);
        }
        audit
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::admissible_input(choices)
    }
}

/// The result of one check, and the rule that it binds by.
pub struct Check {
    pub key: &'static str,
    pub passed: bool,
    pub rule: &'static Rule,
}

/// The three checks of `sources` against a Question's policy.
pub fn check_evidence(question: &Question, sources: &[Source], outcome: i64) -> [Check; 3] {
    let policy = &question.evidence_policy;
    let check = |key, passed, is_open, rule| Check {
        key,
        passed,
        rule: if is_open { rules::ADMISSIBLE_EDGES } else { rule },
    };

    let needed = policy.min_source_count.0 as usize;
    let hosts: Vec<_> =
        sources.iter().map(|source| host_of(&source.url).map(str::to_ascii_lowercase)).collect();
    let contents: HashSet<_> =
        sources.iter().map(|source| source.content_hash.to_ascii_lowercase()).collect();
    let distinct = contents.len().min(sources.iter().map(|source| &source.url).collect::<HashSet<_>>().len());
    let enough = sources.len() >= needed;
    let count_is_open = if enough { distinct < needed } else { outcome == -1 };

    let domains: HashSet<_> =
        policy.allowed_domains.iter().map(|domain| domain.to_ascii_lowercase()).collect();
    let is_listed = |host: &Option<String>| host.as_ref().is_some_and(|host| domains.contains(host));
    let is_below_listed =
        |host: &str| host.match_indices('.').any(|(at, _)| domains.contains(&host[at + 1..]));
    let is_foreign = |host: &String| {
        !domains.contains(host) && !is_below_listed(host) && !domains.contains(&format!("www.{host}"))
    };
    let allowed = hosts.iter().all(is_listed);
    let plainly_foreign =
        hosts.iter().flatten().any(is_foreign) && domains.iter().all(|domain| is_host(domain));
    let domains_are_open = domains.is_empty() || !(allowed || plainly_foreign);

    let resolution = i128::from(question.resolution_time.0);
    let oldest = resolution - 3600 * i128::from(policy.max_age_hours.0);
    let mut fetches = sources.iter().map(|source| i128::from(source.retrieved_at.0));
    let fresh = fetches.clone().all(|time| time >= oldest);
    let age_is_open = fresh && fetches.any(|time| time > resolution);

    [
        check("enough_sources", enough, count_is_open, rules::ENOUGH_SOURCES),
        check("domains_allowed", allowed, domains_are_open, rules::DOMAINS_ALLOWED),
        check("fresh", fresh, age_is_open, rules::FRESH),
    ]
}
