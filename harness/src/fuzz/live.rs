//! Inputs for the cases that are played against live peers.

use std::sync::Arc;

use serde_json::{Value, json};

use super::histories;
use crate::json::Tree;
use crate::json::value::encode;
use crate::judge::CaseInput;
use crate::model::Audit;
use crate::model::choices::Choices;
use crate::model::samples::any_value;
use crate::plan::Survey;
use crate::protocols::AnyOperation;
use crate::subnet::Subnet;
use crate::subnet::chain_probe::ChainProbe;
use crate::subnet::probe::ANY_BODY;

/// An input of the operation, with its audit. Only a program's makes use of what is known of it, and of inputs that were kept.
pub fn generate(
    choices: &mut Choices,
    operation: AnyOperation,
    program: &Survey,
    kept: &[Arc<CaseInput>],
) -> (Arc<CaseInput>, Audit) {
    loop {
        choices.begin_case();
        let json = match operation {
            AnyOperation::Call(operation) => (operation.generate)(choices),
            AnyOperation::ChainProbe => choices.pick("chain probe", &ChainProbe::ALL).input(),
            AnyOperation::Probe(subnet) => generate_probe(subnet, choices),
            AnyOperation::Scenario(subnet) => json!(histories::generate(choices, subnet)),
            AnyOperation::Program => json!(histories::for_a_program(choices, program, kept)),
        };
        let Ok(input) = CaseInput::new(operation, json) else { continue };
        let audit = input.audit();
        if !audit.heavy && !audit.unreachable {
            return (input, audit);
        }
    }
}

/// A well-signed request whose body is generated, or a valid one with a value or a byte changed.
fn generate_probe(subnet: &Subnet, choices: &mut Choices) -> Value {
    let mut valid =
        Tree::from(&(subnet.inputs)(&choices.pick("sample task", &(subnet.sample_tasks)()).1, 10_000));
    let bytes = match choices.below("probe body", 4) {
        0 | 1 => (subnet.synapse.generate_request)(choices),
        2 => {
            valid.visit(&mut |value| {
                if !matches!(value, Tree::Object(_) | Tree::List(_)) && choices.one_in("replace value", 8) {
                    *value = Tree::Raw(any_value(choices).compact());
                }
            });
            valid.compact()
        }
        _ => {
            let mut bytes = valid.compact();
            let at = choices.below("probe position", bytes.len());
            bytes[at] = choices.below("probe byte", 256) as u8;
            bytes
        }
    };
    json!({"probe": ANY_BODY, "bytes": encode(&bytes)})
}
