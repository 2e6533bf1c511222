//! Reads a workflow plan, noting every rule that its shape touches.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::graph::Graph;
use super::rules;
use super::synapse::{MAX_DEPTH, has_type, non_finite, type_name};
use crate::json::{Kind, Node, Path};
use crate::model::{Audit, Level, Rule};
use crate::text::is_trimmable;

pub const MAX_NODES: usize = 10;
/// A longer plan is refused for its length alone, which is the more lenient verdict.
const MAX_READ_NODES: usize = 10_000;
const MAX_RETRIES: f64 = 10.0;
/// A plain retry loop may need seconds from here on, and would never end from 2^31 on.
const SLOW_RETRIES: std::ops::Range<f64> = 5000.0..2_147_483_647.0;

pub struct PlanStep<'d> {
    pub id: Cow<'d, str>,
    pub subnet: Cow<'d, str>,
    pub params: Option<Node<'d>>,
    pub estimated_cost: f64,
    pub estimated_latency: f64,
    pub retry_count: usize,
    pub timeout: Option<f64>,
}

pub struct Plan<'d> {
    pub steps: Vec<PlanStep<'d>>,
    pub graph: Graph,
}

/// `None` if there is a cycle, or too many nodes to read. Otherwise a plan, which is fit to run only if no breach was noted.
pub fn read<'d>(plan: Node<'d>, path: &Path, allowed: &HashSet<&str>, audit: &mut Audit) -> Option<Plan<'d>> {
    let mark = audit.notes.len();
    let mut reader = Reader { audit };
    let [nodes, edges, handling] = reader.fields(plan, path, ["nodes", "edges", "error_handling"]);

    let nodes_path = &path.field("nodes");
    let nodes = reader.required(nodes, Kind::Array, rules::NODES, (nodes_path, plan));
    let listed = nodes.into_iter().flat_map(Node::items);
    if let Some(beyond) = listed.clone().nth(MAX_READ_NODES) {
        audit.breaks(rules::MAX_NODES, (nodes_path, beyond), format_args!("over {MAX_READ_NODES} nodes"));
        return None;
    }
    let mut steps: Vec<_> =
        listed.enumerate().map(|(at, node)| reader.step(node, &nodes_path.index(at), allowed)).collect();
    match (nodes, steps.len()) {
        (Some(nodes), 0) => reader.audit.breaks(rules::NODES, (nodes_path, nodes), "no nodes"),
        (Some(nodes), count) if count > MAX_NODES => {
            reader.audit.breaks(rules::MAX_NODES, (nodes_path, nodes), format_args!("{count} nodes"));
        }
        _ => {}
    }
    let mut by_id = HashMap::with_capacity(steps.len());
    for ((at, step), node) in steps.iter().enumerate().zip(nodes.into_iter().flat_map(Node::items)) {
        if !step.id.is_empty() && by_id.insert(step.id.clone(), at).is_some() {
            reader.audit.breaks(rules::NODE_IDS, (&nodes_path.index(at).field("id"), node), "a repeated id");
        }
    }

    let edges_path = &path.field("edges");
    let edges = reader.required(edges, Kind::Array, rules::EDGES, (edges_path, plan));
    let listed = edges.into_iter().flat_map(Node::items).enumerate();
    let pairs: Vec<_> =
        listed.filter_map(|(at, edge)| reader.edge(edge, &edges_path.index(at), &by_id)).collect();
    let graph = Graph::new(steps.len(), &pairs);
    if let (Err(node), Some(edges)) = (&graph, edges) {
        // Whoever tolerates a malformed node may drop it, and the cycle with it.
        let mends = reader.audit.notes[mark..]
            .iter()
            .any(|note| [rules::NODES, rules::NODE_IDS].contains(&note.rule));
        let mark = reader.audit.notes.len();
        reader.audit.breaks(
            rules::ACYCLIC,
            (edges_path, edges),
            format_args!("a cycle leads to node {node}"),
        );
        reader.audit.soften(mark, if mends { Level::Should } else { Level::Must });
    }

    let handling_path = &path.field("error_handling");
    let handling = reader.optional(handling, Kind::Object, rules::HANDLING, handling_path);
    for (id, policy) in handling.into_iter().flat_map(Node::members) {
        let path = &handling_path.key(&id);
        let (retry_count, timeout) = reader.policy(policy, path);
        match by_id.get(&id) {
            Some(&at) => (steps[at].retry_count, steps[at].timeout) = (retry_count, timeout),
            None => reader.audit.limits_acceptance(rules::CONSISTENCY, (path, policy), "names no node"),
        }
    }
    if plan.depth() > MAX_DEPTH {
        audit.breaks(rules::BOUNDS, (path, plan), format_args!("nests {} deep", plan.depth()));
    }
    Some(Plan { steps, graph: graph.ok()? })
}

/// A number that is finite and not negative.
pub fn amount(node: Node, path: &Path, audit: &mut Audit) -> f64 {
    let value = node.number().unwrap_or_default();
    if !(value.is_finite() && value >= 0.0) {
        audit.breaks(
            rules::NUMBERS,
            (path, node),
            format_args!("{} is negative or not finite", node.excerpt()),
        );
    } else if value.is_sign_negative() {
        audit.limits_acceptance(rules::SPELLING, (path, node), "a negative zero");
    }
    value
}

struct Reader<'a> {
    audit: &'a mut Audit,
}

impl Reader<'_> {
    /// The last value of each known key.
    fn fields<'d, const N: usize>(
        &mut self,
        object: Node<'d>,
        path: &Path,
        keys: [&str; N],
    ) -> [Option<Node<'d>>; N] {
        let mut values = [None; N];
        for (key, value) in object.members() {
            match keys.iter().position(|known| *known == key) {
                Some(at) => values[at] = Some(value),
                None => self.audit.limits_acceptance(
                    rules::CONSISTENCY,
                    (&path.key(&key), value),
                    "an unknown key",
                ),
            }
        }
        values
    }

    fn optional<'d>(
        &mut self,
        value: Option<Node<'d>>,
        kind: Kind,
        rule: &'static Rule,
        path: &Path,
    ) -> Option<Node<'d>> {
        let value = value?;
        if !has_type(value, kind) {
            self.audit.breaks(
                rule,
                (path, value),
                format_args!("{} is not {}", value.excerpt(), type_name(kind)),
            );
            return None;
        }
        Some(value)
    }

    fn required<'d>(
        &mut self,
        value: Option<Node<'d>>,
        kind: Kind,
        rule: &'static Rule,
        place: (&Path, Node),
    ) -> Option<Node<'d>> {
        if value.is_none() {
            self.audit.breaks(rule, place, "absent");
        }
        self.optional(value, kind, rule, place.0)
    }

    fn name<'d>(
        &mut self,
        value: Option<Node<'d>>,
        rule: &'static Rule,
        place: (&Path, Node),
    ) -> Cow<'d, str> {
        let Some(node) = self.required(value, Kind::String, rules::NODES, place) else {
            return Cow::default();
        };
        let text = node.string().unwrap_or_default();
        if text.is_empty() || (rule == rules::NODE_IDS && text.bytes().all(|byte| byte == b' ')) {
            self.audit.breaks(rule, (place.0, node), "blank");
        } else if rule == rules::NODE_IDS && text.chars().all(char::is_whitespace) {
            self.audit.breaks(rules::SPELLING, (place.0, node), "blank by characters other than the space");
        } else if text
            .chars()
            .all(|c| is_trimmable(c) || c.is_control() || matches!(c, '\u{200b}'..='\u{200d}'))
        {
            self.audit.limits_acceptance(rules::SPELLING, (place.0, node), "blank to some readers");
        }
        text
    }

    fn step<'d>(&mut self, node: Node<'d>, path: &Path, allowed: &HashSet<&str>) -> PlanStep<'d> {
        let (id, subnet) = Default::default();
        let mut step = PlanStep {
            id,
            subnet,
            params: None,
            estimated_cost: 0.001,
            estimated_latency: 0.5,
            retry_count: 0,
            timeout: None,
        };
        if self.optional(Some(node), Kind::Object, rules::NODES, path).is_none() {
            return step;
        }
        let keys = ["id", "subnet", "action", "params", "estimated_cost", "estimated_latency"];
        let [id, subnet, action, params, cost, latency] = self.fields(node, path, keys);
        step.id = self.name(id, rules::NODE_IDS, (&path.field("id"), node));
        step.subnet = self.name(subnet, rules::NODES, (&path.field("subnet"), node));
        self.name(action, rules::NODES, (&path.field("action"), node));
        if let Some(subnet) = subnet
            .filter(|_| !allowed.is_empty() && !step.subnet.is_empty() && !allowed.contains(&*step.subnet))
        {
            self.audit.breaks(
                rules::SUBNETS,
                (&path.field("subnet"), subnet),
                format_args!("{} is not allowed", subnet.excerpt()),
            );
        }
        step.params = self.optional(params, Kind::Object, rules::NODES, &path.field("params"));
        if let Some(number) = step.params.and_then(non_finite) {
            self.audit.breaks(
                rules::SPELLING,
                (&path.field("params"), number),
                "a number that is not finite",
            );
        }
        for (key, given, estimate) in
            [(keys[4], cost, &mut step.estimated_cost), (keys[5], latency, &mut step.estimated_latency)]
        {
            let path = &path.field(key);
            if given.is_none() {
                self.audit.limits_acceptance(rules::DEFAULTS, (path, node), "absent");
            } else if let Some(number) = self.optional(given, Kind::Float, rules::NODES, path) {
                *estimate = amount(number, path, self.audit);
            }
        }
        step
    }

    fn edge(&mut self, edge: Node, path: &Path, by_id: &HashMap<Cow<str>, usize>) -> Option<(usize, usize)> {
        self.optional(Some(edge), Kind::Object, rules::EDGES, path)?;
        let [from, to] = self.fields(edge, path, ["from", "to"]);
        let mut end = |key, given| {
            let id = self.required(given, Kind::String, rules::EDGES, (&path.field(key), edge))?;
            let node = by_id.get(&*id.string()?).copied();
            if node.is_none() {
                self.audit.breaks(
                    rules::EDGES,
                    (&path.field(key), id),
                    format_args!("{} names no node", id.excerpt()),
                );
            }
            node
        };
        end("from", from).zip(end("to", to))
    }

    fn policy(&mut self, policy: Node, path: &Path) -> (usize, Option<f64>) {
        self.optional(Some(policy), Kind::Object, rules::HANDLING, path);
        let [retries, timeout] = self.fields(policy, path, ["retry_count", "timeout_seconds"]);
        let (retries_path, timeout_path) = (&path.field("retry_count"), &path.field("timeout_seconds"));
        let retries = self.optional(retries, Kind::Float, rules::HANDLING, retries_path);
        let count = retries.and_then(Node::number).unwrap_or(0.0);
        if let Some(node) = retries {
            let place = (retries_path, node);
            if count < 0.0 || (count.fract() != 0.0 && !node.is(Kind::Integer)) {
                self.audit.breaks(rules::HANDLING, place, format_args!("{} is not a count", node.excerpt()));
            } else if count > MAX_RETRIES {
                self.audit.breaks(
                    rules::BOUNDS,
                    place,
                    format_args!("{} is above {MAX_RETRIES}", node.excerpt()),
                );
            } else if !node.is(Kind::Integer) {
                self.audit.breaks(rules::SPELLING, place, "an integer written as a float");
            }
            self.audit.heavy |= SLOW_RETRIES.contains(&count);
        }
        // Null is how Python writes the default, "none".
        let rule =
            if timeout.is_some_and(|node| node.is(Kind::Null)) { rules::SPELLING } else { rules::HANDLING };
        let timeout = self.optional(timeout, Kind::Float, rule, timeout_path);
        match timeout.zip(timeout.and_then(Node::number)) {
            Some((node, f64::INFINITY)) => {
                self.audit.breaks(rules::SPELLING, (timeout_path, node), "not finite")
            }
            Some((node, seconds)) if seconds <= 0.0 || seconds.is_nan() => {
                self.audit.breaks(
                    rules::HANDLING,
                    (timeout_path, node),
                    format_args!("{} is not positive", node.excerpt()),
                );
            }
            _ => {}
        }
        (count as usize, timeout.and_then(Node::number))
    }
}
