//! What is put to a target. A case is a call, a probe or a scenario, by its type and not by its name.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::no_answer;
use super::trace::TraceJudge;
use super::{Judgement, Timeline, chain_probe, judge, judge_with, probe, program, trace};
use crate::json::value::size;
use crate::model::{Audit, Operation, ProfileRole, Reply, Request, Rule, Shape, Side};
use crate::protocols::{AnyOperation, Catalog};
use crate::subnet::chain_probe::ChainProbe;
use crate::subnet::probe::ProbeCase;
use crate::subnet::scenario::Scenario;
use crate::subnet::trace::Trace;
use crate::subnet::{Subnet, chain_rules};
use crate::text::suggestion;

pub struct CaseInput {
    pub op: &'static str,
    /// As files hold it. Only a call's is sent as it is.
    pub json: Value,
    pub kind: CaseKind,
}

pub enum CaseKind {
    /// One request to an adapter, and its reply.
    Call(&'static Operation),
    /// Requests to a running miner.
    Probe(&'static Subnet, ProbeCase),
    /// A question about how a miner that we run uses the chain.
    ChainProbe(ChainProbe),
    /// Rounds that a validator plays against mock miners.
    Scenario(&'static Subnet, Arc<Scenario>),
    /// The same, for a validator that we run as a program.
    Program(Arc<Scenario>),
}

/// What came of putting a case to a target.
#[derive(Clone, Debug)]
pub struct Observation {
    pub reply: Reply,
    /// Of a scenario: all that was seen while it was played, the reply included.
    pub trace: Option<Arc<Trace>>,
}

impl Observation {
    pub fn of(trace: Trace) -> Observation {
        let reply = trace.reported().cloned().unwrap_or_else(|| Reply::Unjudged("it was not played".into()));
        Observation { reply, trace: Some(trace.into()) }
    }

    pub fn of_a_program(scenario: &Scenario, trace: Trace) -> Observation {
        Observation { reply: program::reply(scenario, &trace), trace: Some(trace.into()) }
    }
}

impl From<Reply> for Observation {
    fn from(reply: Reply) -> Observation {
        Observation { reply, trace: None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("there is no operation `{op}`{hint}")]
    UnknownOperation { op: String, hint: String },
    #[error("in its input, {0}")]
    Invalid(String),
}

impl CaseInput {
    /// For an input that is known to fit the operation.
    pub fn call(operation: &'static Operation, json: Value) -> Arc<CaseInput> {
        Arc::new(CaseInput { op: operation.name, json, kind: CaseKind::Call(operation) })
    }

    /// For a scenario that is known to be valid.
    pub fn scenario(subnet: &'static Subnet, scenario: Scenario) -> Arc<CaseInput> {
        let (json, kind) = (json!(scenario), CaseKind::Scenario(subnet, Arc::new(scenario.expanded())));
        Arc::new(CaseInput { op: subnet.round_op, json, kind })
    }

    /// For a scenario that is known to be valid.
    pub fn for_a_program(scenario: Scenario) -> Arc<CaseInput> {
        let (json, kind) =
            (json!(scenario.clone().compacted()), CaseKind::Program(scenario.expanded().into()));
        Arc::new(CaseInput { op: chain_rules::OP, json, kind })
    }

    pub fn new(operation: AnyOperation, json: Value) -> Result<Arc<CaseInput>, InputError> {
        let kind = match operation {
            AnyOperation::Call(operation) => {
                let checked = operation.input.check(&json, Side::Input);
                checked.map(|()| CaseKind::Call(operation)).map_err(|error| error.to_string())
            }
            AnyOperation::Probe(subnet) => ProbeCase::read(subnet, &json)
                .map(|probe| CaseKind::Probe(subnet, probe))
                .map_err(|error| error.to_string()),
            AnyOperation::ChainProbe => {
                ChainProbe::read(&json).map(CaseKind::ChainProbe).map_err(|error| error.to_string())
            }
            AnyOperation::Scenario(subnet) => Scenario::read(subnet, &json)
                .map(|scenario| CaseKind::Scenario(subnet, scenario.into()))
                .map_err(|error| error.to_string()),
            // A team's own constants change no behaviour.
            AnyOperation::Program => {
                Scenario::read_for_a_program(&Vec::from_iter(Catalog::published().subnets()), &json)
                    .map(|scenario| CaseKind::Program(scenario.into()))
                    .map_err(|error| error.to_string())
            }
        };
        let kind = kind.map_err(InputError::Invalid)?;
        if !operation.is_call() {
            Shape::Any.check(&json, Side::Input).map_err(|error| InputError::Invalid(error.to_string()))?;
        }
        Ok(Arc::new(CaseInput { op: operation.name(), json, kind }))
    }

    /// Checks a request that was read from a file.
    pub fn read(catalog: &Catalog, request: Request) -> Result<Arc<CaseInput>, InputError> {
        match catalog.any_operation(&request.op) {
            Some(operation) => CaseInput::new(operation, request.input),
            None => {
                let hint = suggestion(&request.op, catalog.operation_names());
                Err(InputError::UnknownOperation { op: request.op, hint })
            }
        }
    }

    pub fn to_request(&self) -> Request {
        Request::new(self.op, self.json.clone())
    }

    pub fn write_line(&self, id: u64, out: &mut Vec<u8>) {
        Request::write_line(self.op, &self.json, id, out);
    }

    /// How counterexamples are ranked: the smallest is the easiest to read.
    pub fn size(&self) -> usize {
        size(&self.json)
    }

    pub fn as_call(&self) -> Option<&'static Operation> {
        if let CaseKind::Call(operation) = self.kind { Some(operation) } else { None }
    }

    pub fn is_call(&self) -> bool {
        self.as_call().is_some()
    }

    pub fn is_for_a_program(&self) -> bool {
        matches!(self.kind, CaseKind::Program(_))
    }

    pub fn audit(&self) -> Audit {
        match &self.kind {
            CaseKind::Call(operation) => (operation.audit)(&self.json),
            CaseKind::Probe(subnet, case) => probe::audit(subnet, case),
            CaseKind::ChainProbe(probe) => chain_probe::audit(*probe),
            CaseKind::Scenario(subnet, scenario) => TraceJudge::new(subnet, scenario).audit(),
            CaseKind::Program(scenario) => program::audit(scenario),
        }
    }

    /// Judges a reply of which nothing else was seen.
    pub fn judge(&self, audit: &Audit, reply: &Reply) -> Judgement {
        match &self.kind {
            CaseKind::Call(operation) => judge(operation, &self.json, audit, reply),
            CaseKind::Probe(subnet, case) => on_its_route(
                reply,
                judge_with(&probe::ANSWER, audit, reply, &|answer| probe::review(subnet, case, answer)),
            ),
            CaseKind::ChainProbe(case) => on_its_route(
                reply,
                judge_with(&probe::ANSWER, audit, reply, &|answer| chain_probe::review(*case, answer)),
            ),
            CaseKind::Scenario(subnet, scenario) => {
                TraceJudge::new(subnet, scenario).judge(audit, reply, &Trace::of(reply.clone()))
            }
            // A reply alone shows only a death.
            CaseKind::Program(_) => Judgement::of(no_answer(reply, false)),
        }
    }

    pub fn judge_observed(&self, audit: &Audit, Observation { reply, trace }: &Observation) -> Judgement {
        match (&self.kind, trace) {
            (CaseKind::Scenario(subnet, scenario), Some(trace)) => {
                TraceJudge::new(subnet, scenario).judge(audit, reply, trace)
            }
            (CaseKind::Program(scenario), Some(trace)) => {
                program::review(&program::Play::of(scenario, trace)).judgement()
            }
            _ => self.judge(audit, reply),
        }
    }

    /// A scenario's play, marked where it broke `rule`.
    pub fn timeline(&self, trace: &Trace, rule: &Rule) -> Option<Timeline> {
        match &self.kind {
            CaseKind::Scenario(subnet, scenario) => Timeline::of_rounds(subnet, scenario, trace, rule),
            CaseKind::Program(scenario) => Timeline::of_a_program(scenario, trace, rule),
            _ => None,
        }
    }

    pub(super) fn answer_shape(&self) -> &'static Shape {
        match self.kind {
            CaseKind::Call(operation) => &operation.answer,
            CaseKind::Probe(..) | CaseKind::ChainProbe(_) => &probe::ANSWER,
            CaseKind::Scenario(..) => &trace::ANSWER,
            CaseKind::Program(_) => &Shape::Any,
        }
    }

    /// Whether no formula is published, so that answers bind only among targets declared equivalent.
    pub(super) fn binds_by_agreement(&self) -> bool {
        match self.kind {
            CaseKind::Call(operation) => operation.role == ProfileRole::ByAgreement,
            CaseKind::Probe(..) | CaseKind::ChainProbe(_) | CaseKind::Program(_) => false,
            CaseKind::Scenario(subnet, _) => subnet.has_own_formula,
        }
    }
}

impl PartialEq for CaseInput {
    fn eq(&self, other: &CaseInput) -> bool {
        (self.op, &self.json) == (other.op, &other.json)
    }
}

impl fmt::Debug for CaseInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.op, self.json)
    }
}

/// A miner that serves several routes is probed on each, and its reply names the one that did worst.
fn on_its_route(reply: &Reply, mut judgement: Judgement) -> Judgement {
    if let Reply::Ok(answer) = reply
        && let Some(route) = answer.get("route").and_then(Value::as_str)
    {
        judgement.faults.iter_mut().for_each(|fault| fault.message += &format!(" (on /{route})"));
    }
    judgement
}
