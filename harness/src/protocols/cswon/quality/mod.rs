//! `cswon.quality`: how good a plan's final output is, by the task's type.

mod agent;
pub mod pattern;
pub mod rouge;
pub mod transform;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::run::{MAX_CODE_BYTES, is_oversized};
use super::task::{NodeOutput, Reference};
use super::{CORE, composite, generate, rules};
use crate::json::value::{Object, as_float};
use crate::model::choices::Choices;
use crate::model::compare::{TOLERANCE, compare_terms};
use crate::model::rule::weakest;
use crate::model::schema::Nullable;
use crate::model::{Audit, Definition, Deviation, Level, ProfileRole, Rule};

pub const TASK_TYPES: [&str; 4] = ["rag", "code", "agent", "data_transform"];

/// The work grows with the product of two lengths, so the reference refuses what is far beyond real use.
const MAX_JUDGED_BYTES: usize = 4 * MAX_CODE_BYTES;
const MAX_JUDGED_ITEMS: usize = 1000;

pub struct Quality;

#[derive(Deserialize, JsonSchema)]
pub struct QualityInput {
    task_type: String,
    #[schemars(with = "Nullable<NodeOutput>")]
    output: Option<NodeOutput>,
    reference: Reference,
}

#[derive(Serialize, JsonSchema)]
pub struct QualityAnswer {
    quality: f64,
}

impl Definition for Quality {
    type Input = QualityInput;
    type Answer = QualityAnswer;
    const NAME: &str = "cswon.quality";
    const SUMMARY: &str = "Score an output against a task's reference.";
    const ROLE: ProfileRole = CORE;
    const WEIGHT: usize = 14;

    fn audit(&self, input: &QualityInput) -> Audit {
        let mut audit = Audit::new(rules::RANGE);
        let output = input.output.as_ref();
        let (quality, mut rule) = assess(&input.task_type, output, &input.reference, &mut audit);
        if output.is_some_and(is_oversized) {
            audit.limits_acceptance(rules::UNUSUAL_INPUT, "$.output", "larger than any node may return");
            audit.unreachable = true;
            rule = rules::UNUSUAL_INPUT;
        }
        audit.accept_rule = if rule.level == Level::Open { rules::BY_VALUE } else { rule };
        audit.expect("quality", quality, rule);
        audit.exercises.push(rules::RANGE);
        audit.exercises.extend((rule == rules::CRITERIA).then_some(rules::CHECKLIST));
        audit
    }

    fn review(&self, input: &QualityInput, audit: &Audit, answer: &Object) -> Vec<Deviation> {
        let mut deviations = composite::out_of_range(audit, answer, 1.0);
        if !audit.unreachable {
            deviations.extend(as_float(&answer["quality"]).and_then(|quality| broken_bound(input, quality)));
        }
        deviations.extend(compare_terms(audit, answer, Some(rules::BIT_EXACT)));
        deviations
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::quality_input(choices)
    }
}

/// A quality, and the weakest rule that it depends on.
type Judged = (f64, &'static Rule);

pub fn assess(
    task_type: &str,
    output: Option<&NodeOutput>,
    reference: &Reference,
    audit: &mut Audit,
) -> Judged {
    let (text, code) = output.map_or(("", ""), |output| (output.text(), output.code()));
    if is_too_large(task_type, text, code, reference) {
        audit.breaks(rules::UNUSUAL_INPUT, "$", "an output or a reference too large to judge");
        audit.heavy = true;
        return (0.0, rules::UNUSUAL_INPUT);
    }
    let patterns = reference.expected_patterns.as_deref();
    let (quality, mut rule) = match task_type {
        known if output.is_none() && TASK_TYPES.contains(&known) => (0.0, rules::BY_VALUE),
        "rag" => match &reference.reference_answer {
            Some(answer) => rouge::quality(text, answer, audit),
            None => (0.0, rules::QUALITY_EDGES),
        },
        "code" => (share_of_patterns(code, patterns.unwrap_or_default()), rules::PATTERNS),
        "agent" => agent::quality(text, &reference.goal_checklist, audit),
        "data_transform" => transform::quality(text, &reference.expected_output),
        _ => (0.0, rules::QUALITY_EDGES),
    };
    if output.is_some_and(NodeOutput::has_null_artifacts) || (task_type == "code" && patterns.is_none()) {
        rule = rules::QUALITY_EDGES;
    } else if output.is_none_or(|output| output.text.is_none()) {
        rule = weakest(rule, [rules::BY_VALUE]);
    }
    if rule == rules::QUALITY_EDGES {
        audit.limits_acceptance(rule, "$.reference", "the protocol does not say how to judge this");
    }
    (quality, rule)
}

fn is_too_large(task_type: &str, text: &str, code: &str, reference: &Reference) -> bool {
    let answer_bytes = reference.reference_answer.as_ref().map_or(0, String::len);
    let patterns = reference.expected_patterns.as_ref().map_or(0, Vec::len);
    let searches = reference.goal_checklist.iter().filter(|criterion| criterion.kind() == "regex");
    (4 * text.len()).max(code.len()).max(answer_bytes) > MAX_JUDGED_BYTES
        || patterns.max(reference.goal_checklist.len()) > MAX_JUDGED_ITEMS
        || (task_type == "agent" && pattern::are_too_costly(searches.map(|it| it.pattern.as_str()), text))
}

fn share_of_patterns(code: &str, patterns: &[String]) -> f64 {
    let found = patterns.iter().filter(|pattern| !code.is_empty() && code.contains(pattern.as_str()));
    found.count() as f64 / patterns.len().max(1) as f64
}

/// What the documents say of a quality, however the output is judged.
fn broken_bound(
    QualityInput { task_type, output, reference }: &QualityInput,
    quality: f64,
) -> Option<Deviation> {
    let (text, criteria) = (output.as_ref()?.text(), reference.goal_checklist.len() as f64);
    let passed = quality * criteria;
    let is_exact_match = task_type == "data_transform" && quality >= 1.0;
    let (rule, problem) = if task_type == "agent" && (passed.round() - passed).abs() > TOLERANCE * criteria {
        (rules::CHECKLIST, format!(", which is no whole number out of {criteria}"))
    } else if is_exact_match && transform::surely_differs(text, &reference.expected_output) {
        (rules::EXACT_MATCH, " for an output that differs in a key or a value".into())
    } else if is_exact_match && transform::differs_beyond_a_double(text, &reference.expected_output) {
        (rules::BY_VALUE, " for an output with another integer, alike only as a double".into())
    } else {
        return None;
    };
    Some(Deviation::new("quality", rule, format!("$.quality is {quality:?}{problem}")))
}
