//! The reference implementation, as a target and as an adapter.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::{Value, json};

use super::adapter::{MAX_LINE_VALUES, has_too_many_values};
use super::identity::TargetIdentity;
use super::play::{Player, Setup, Validator, Wait};
use crate::json::value::{Object, write_ascii};
use crate::judge::{CaseInput, CaseKind, Observation};
use crate::mock::validator;
use crate::model::{Reply, Request, Side};
use crate::process::child::MAX_LINE_BYTES;
use crate::protocols::{AnyOperation, Catalog};
use crate::subnet::Subnet;
use crate::subnet::scenario::Scenario;

/// As an adapter, which cannot be a miner.
fn identity(catalog: &Catalog) -> TargetIdentity {
    let offered = catalog.all_operations().filter(|operation| operation.fits_an_adapter());
    let ops = offered.map(|operation| operation.name().into()).collect();
    TargetIdentity { name: "synaptest-reference".into(), version: env!("CARGO_PKG_VERSION").into(), ops }
}

/// In process it is a miner too.
pub fn identity_with_miner(catalog: &Catalog) -> TargetIdentity {
    let offered = catalog.all_operations().filter(|operation| !operation.needs_program());
    TargetIdentity { ops: offered.map(|operation| operation.name().into()).collect(), ..identity(catalog) }
}

/// A request to the reference in process. Scenarios mostly wait, so they start at once, side by side.
pub enum Pending {
    Waiting(Arc<CaseInput>),
    Playing(JoinHandle<Observation>),
}

impl Pending {
    pub fn begin(input: &Arc<CaseInput>) -> Pending {
        match &input.kind {
            CaseKind::Scenario(subnet, scenario) => {
                let (subnet, scenario) = (*subnet, Arc::clone(scenario));
                Pending::Playing(std::thread::spawn(move || play(subnet, &scenario)))
            }
            _ => Pending::Waiting(Arc::clone(input)),
        }
    }

    pub fn reply(self, catalog: &'static Catalog, timeout: Duration) -> Observation {
        match self {
            Pending::Playing(thread) => thread.join().expect("a scenario's thread does not panic"),
            Pending::Waiting(input) => match input.kind {
                CaseKind::Probe(subnet, _) => {
                    super::miner::probe_reference(catalog, subnet, &input, timeout).into()
                }
                _ => Reply::from_audit(&input.audit()).into(),
            },
        }
    }
}

struct ReferenceValidator(&'static Subnet);

impl Validator for ReferenceValidator {
    const DEADLINES: &'static [f64] = &[0.15, 0.6, 3.0];

    fn prepare(&mut self) -> Result<Setup, Reply> {
        Ok(Setup::default())
    }

    fn ask(&mut self, input: &Value, _: Wait) -> Reply {
        validator::answer(self.0, input)
    }
}

pub fn play(subnet: &'static Subnet, scenario: &Arc<Scenario>) -> Observation {
    Player::default().play(subnet, scenario, &mut ReferenceValidator(subnet))
}

pub fn play_once(subnet: &'static Subnet, scenario: Scenario) -> Reply {
    super::play::once(subnet, &scenario.into(), &mut ReferenceValidator(subnet))
}

/// What the reference replies to a request that nobody has checked.
pub fn answer(catalog: &Catalog, request: &Request) -> Reply {
    match catalog.any_operation(&request.op) {
        Some(AnyOperation::Scenario(subnet)) => validator::answer(subnet, &request.input),
        Some(AnyOperation::Call(operation)) => match operation.input.check(&request.input, Side::Input) {
            Ok(()) => Reply::from_audit(&(operation.audit)(&request.input)),
            Err(problem) => Reply::Reject(format!("not an input of {}: {problem}", operation.name)),
        },
        _ if request.op == "hello" => {
            Reply::Ok(json!(identity(catalog)).as_object().cloned().unwrap_or_default())
        }
        _ => Reply::Skip("no such operation".into()),
    }
}

/// Serves the adapter protocol until the input ends. A line that is no request is reported on `log`.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    mut log: impl Write,
    answer: &mut dyn FnMut(&Request) -> Reply,
) -> io::Result<()> {
    let (mut line, mut out) = (Vec::new(), Vec::new());
    loop {
        line.clear();
        if input.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        } else if line.len() == MAX_LINE_BYTES {
            return Err(io::Error::other(format!(
                "a request is longer than the limit of {} MiB",
                MAX_LINE_BYTES >> 20
            )));
        } else if has_too_many_values(&line) {
            return Err(io::Error::other(format!(
                "a request has more than the limit of {MAX_LINE_VALUES} values"
            )));
        }
        let text = line.trim_ascii();
        match serde_json::from_slice::<Object>(text).map(Value::Object) {
            Ok(mut request) => {
                let id = request["id"].take();
                let input = request["input"].take();
                let mut reply = Object::from_iter([("id".into(), id)]);
                if let Value::Object(outcome) =
                    answer(&Request::new(request["op"].as_str().unwrap_or_default(), input)).into()
                {
                    reply.extend(outcome);
                }
                out.clear();
                write_ascii(&mut out, &reply);
                out.push(b'\n');
                output.write_all(&out)?;
                output.flush()?;
            }
            Err(_) if text.is_empty() => {}
            Err(error) => writeln!(log, "not a request: {error}")?,
        }
    }
}
