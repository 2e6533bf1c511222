//! `cswon.admit`: whether a miner's reply is scored or discarded.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::constants::Constants;
use super::plan::Plan;
use super::synapse::{MINER_FIELDS, VALIDATOR_FIELDS, has_type, oddity, type_name};
use super::task::Constraints;
use super::{CORE, adapt, generate, plan, rules};
use crate::bittensor::envelope;
use crate::json::value::same;
use crate::json::{Document, Kind, Node, Path};
use crate::model::choices::Choices;
use crate::model::compare::TOLERANCE;
use crate::model::schema::{Accepted, Base64};
use crate::model::{Audit, Definition, Effect, Level, ProfileRole, Rule};

pub struct Admit<'c>(pub &'c Constants);

#[derive(Deserialize, JsonSchema)]
pub struct AdmitInput {
    pub constraints: Constraints,
    pub bytes: Base64,
}

impl Definition for Admit<'_> {
    type Input = AdmitInput;
    type Answer = Accepted;
    const NAME: &'static str = "cswon.admit";
    const SUMMARY: &'static str =
        "Admit or discard a reply that came in time from the right hotkey. A discard is a `reject`.";
    const ROLE: ProfileRole = CORE;
    const WEIGHT: usize = 14;

    fn audit(&self, input: &AdmitInput) -> Audit {
        with_reply(self.0, &input.constraints, &input.bytes, |_, _| {})
    }

    fn generate(&self, choices: &mut Choices) -> Value {
        generate::admit_input(choices)
    }

    fn adapt(&self, input: &mut Value) {
        adapt::version(self.0, input);
    }
}

/// No limit is published, but a validator is right to have one.
const LARGE_REPLY: usize = 256 * 1024;
/// [`super::graph::Graph::ancestors`] keeps sets of nodes in one word.
const MAX_RUNNABLE_NODES: usize = 64;

pub struct WorkflowReply<'d> {
    pub plan: Plan<'d>,
    pub total_estimated_cost: f64,
}

/// Audits a reply, then calls `go_on` if what running it should give is defined.
pub fn with_reply(
    constants: &Constants,
    constraints: &Constraints,
    bytes: &[u8],
    go_on: impl FnOnce(&WorkflowReply, &mut Audit),
) -> Audit {
    let mut audit = Audit::new(rules::ADMIT);
    let limits = [constraints.max_budget_tao, constraints.max_latency_seconds];
    if limits.into_iter().flatten().any(|limit| limit < 0.0) {
        audit.limits_acceptance(rules::UNUSUAL_INPUT, "$.constraints", "a negative limit");
    }
    if constraints.allowed_subnets.as_ref().is_some_and(Vec::is_empty) {
        audit.limits_acceptance(
            rules::SUBNETS,
            "$.constraints.allowed_subnets",
            "an empty list, which we take to allow all",
        );
    }
    if bytes.len() > LARGE_REPLY {
        audit.limits_acceptance(rules::BOUNDS, "$", format_args!("{} bytes", bytes.len()));
    }
    match Document::parse(bytes) {
        Ok(document) => {
            let reply = read(&document, constants, constraints, &mut audit);
            let mut breaches = audit.notes.iter().filter(|note| note.effect == Effect::Breaks);
            let runs = breaches.all(|note| note.rule == rules::MAX_NODES || note.rule == rules::SUBNETS);
            if let Some(reply) = reply.filter(|reply| runs && reply.plan.steps.len() <= MAX_RUNNABLE_NODES) {
                go_on(&reply, &mut audit);
            }
        }
        Err(error) => {
            let detail = format_args!("not JSON: {}", error.problem);
            audit.breaks(rule_for_broken_json(bytes), ("$", error.offset), detail);
        }
    }
    audit
}

fn rule_for_broken_json(bytes: &[u8]) -> &'static Rule {
    let holds = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let may_be_utf16 = bytes.len() > 3 && bytes[..4].contains(&0);
    // However forgiving a parser is, it cannot find a field whose name is nowhere in the text.
    let lacks_a_field = !holds("\\") && !MINER_FIELDS.iter().all(|(name, _)| holds(name));
    if lacks_a_field && !may_be_utf16 {
        rules::FIELDS
    } else if may_be_utf16 || std::str::from_utf8(bytes).is_err() {
        rules::SPELLING
    } else {
        rules::JSON
    }
}

fn read<'d>(
    document: &'d Document,
    constants: &Constants,
    constraints: &Constraints,
    audit: &mut Audit,
) -> Option<WorkflowReply<'d>> {
    let root = document.root();
    if !root.is(Kind::Object) {
        audit.breaks(
            if root.is(Kind::Array) || root.is(Kind::String) { rules::JSON } else { rules::FIELDS },
            ("$", root),
            "not an object",
        );
        return None;
    }
    let mut given = [(None, 0); MINER_FIELDS.len()];
    for (key, value) in root.members() {
        match MINER_FIELDS.iter().position(|field| field.0 == key) {
            Some(at) => given[at] = (Some(value), given[at].1 + 1),
            None => other_field(&key, value, constraints, audit),
        }
    }
    let odd = oddity(root);
    let allowed: HashSet<&str> = constraints.allowed_subnets.iter().flatten().map(String::as_str).collect();
    let (mut plan, mut totals) = (None, Vec::new());
    for ((key, kind), (value, times)) in MINER_FIELDS.into_iter().zip(given) {
        let (path, mark) = (&Path::Root.field(key), audit.notes.len());
        match (key, typed(value, kind, (path, root), audit)) {
            (_, None) | ("reasoning", _) => {}
            ("miner_uid", Some(uid)) => miner_uid((path, uid), audit),
            ("scoring_version", Some(version)) => {
                scoring_version((path, version), &constants.scoring_version, audit)
            }
            ("confidence", Some(value)) => confidence((path, value), audit),
            ("workflow_plan", Some(value)) => plan = plan::read(value, path, &allowed, audit),
            (_, Some(total)) => totals.push((key, total, plan::amount(total, path, audit))),
        }
        // With a repeated key or a repaired string, another reader sees another value.
        let unsure = |value: Node| value.repeated_key().is_some() || value.walk().any(Node::is_flawed);
        if times > 1
            || (odd.is_some() && value.map_or_else(|| root.entries().any(|(key, _)| key.is_flawed()), unsure))
        {
            audit.soften(mark, Level::Open);
        }
    }
    match odd {
        _ if !document.is_strict() && audit.breach().is_none() => {
            audit.breaks(rules::SPELLING, "$", "not strictly JSON in UTF-8")
        }
        Some((node, problem)) => audit.limits_both(rules::SPELLING, ("$", node), problem),
        None => {}
    }
    let (plan, [cost, latency]) = plan.zip(<[_; 2]>::try_from(totals).ok())?;
    let spend = plan.steps.iter().map(|step| step.estimated_cost).sum();
    let wait = plan.graph.critical_path(|at| plan.steps[at].estimated_latency);
    for ((key, node, claimed), due) in [(cost, spend), (latency, wait)] {
        // Another order of adding may be off by a few last bits, which matter when the total is large.
        if (claimed - due).abs() + due.abs() * 1e-14 > TOLERANCE * 0.99 {
            audit.limits_acceptance(
                rules::CONSISTENCY,
                (&Path::Root.field(key), node),
                format_args!("the steps give {due}"),
            );
        }
    }
    Some(WorkflowReply { plan, total_estimated_cost: cost.2 })
}

fn other_field(key: &str, value: Node, constraints: &Constraints, audit: &mut Audit) {
    let place = (&Path::Root.key(key), value);
    if key == "constraints" && !value.to_value(8).is_some_and(|echoed| same(&echoed, &constraints.json)) {
        audit.limits_answer(rules::OWN_TASK, place, "not the constraints that were sent");
    }
    if VALIDATOR_FIELDS.iter().any(|field| field.0 == key) || envelope::KEYS.contains(&key) {
        audit.limits_acceptance(rules::OTHER_FIELDS, place, "not a miner's field");
    } else {
        audit.limits_acceptance(rules::CONSISTENCY, place, "an unknown key");
    }
}

fn typed<'d>(
    value: Option<Node<'d>>,
    kind: Kind,
    (path, root): (&Path, Node),
    audit: &mut Audit,
) -> Option<Node<'d>> {
    match value {
        None => audit.breaks(rules::FIELDS, (path, root), "absent"),
        Some(value) if value.is(Kind::Null) => audit.breaks(rules::FIELDS, (path, value), "null"),
        Some(value) if has_type(value, kind) => return Some(value),
        Some(value)
            if kind == Kind::Integer && value.number().is_some_and(|number| number.fract() == 0.0) =>
        {
            audit.breaks(rules::SPELLING, (path, value), "an integer written as a float");
            return Some(value);
        }
        Some(value) => audit.breaks(
            rules::NO_CONVERSION,
            (path, value),
            format_args!("{} is not {}", value.excerpt(), type_name(kind)),
        ),
    }
    None
}

fn miner_uid(place: (&Path, Node), audit: &mut Audit) {
    if place.1.integer() == Some(i128::MAX) || plan::amount(place.1, place.0, audit) > f64::from(u16::MAX) {
        audit.limits_acceptance(rules::CONSISTENCY, place, "above any UID");
    }
}

fn scoring_version(place: (&Path, Node), due: &str, audit: &mut Audit) {
    let given = place.1.string().unwrap_or_default();
    if given == due {
        return;
    }
    if integer_form(due).is_some_and(|number| number.to_string() == given) {
        audit.breaks(rules::NO_CONVERSION, place, "the version's integer form");
    } else {
        audit.breaks(rules::VERSION, place, format_args!("{} is not \"{due}\"", place.1.excerpt()));
    }
}

/// 10203 for 1.2.3.
fn integer_form(version: &str) -> Option<u64> {
    version
        .split('.')
        .try_fold(0_u64, |number, part| number.checked_mul(100)?.checked_add(part.parse().ok()?))
}

fn confidence(place: (&Path, Node), audit: &mut Audit) {
    let value = place.1.number().unwrap_or_default();
    if !(0.0..=1.0).contains(&value) {
        audit.breaks(rules::CONFIDENCE, place, format_args!("{} is not from 0 to 1", place.1.excerpt()));
        audit.must_for_sender.push(rules::CONFIDENCE);
    } else if value.is_sign_negative() || (value == 1.0 && place.1.raw().len() > 17) {
        audit.limits_acceptance(rules::SPELLING, place, "in range only once rounded");
    }
}
