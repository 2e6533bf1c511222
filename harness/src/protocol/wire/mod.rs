//! The Bittensor wire: addresses, the body hash, signatures and the envelope round a synapse.

pub mod auth;
pub mod body_hash;
pub mod btauth;
pub mod capture;
pub mod envelope;
mod generate;
mod headers;
pub mod inspect;
pub mod keys;
pub mod live;
pub mod python;
pub mod rules;
pub mod sdk10;
pub mod signing;
pub mod ss58;

pub use headers::Headers;

use serde_json::Value;

use super::dice::Dice;
use super::{Audit, Protocol, Rule};

pub static PROTOCOL: Protocol = Protocol {
    name: "wire",
    operations: &[
        &body_hash::OPERATION,
        &signing::SDK10_SIGN,
        &signing::SDK10_VERIFY,
        &signing::BTAUTH_SIGN,
        &signing::BTAUTH_VERIFY,
    ],
    synapse: None,
    readings: |_| Vec::new(),
    rules: rules::ALL,
    untestable: &[],
    assumptions: &["The Bittensor SDK, version 10.5, is the only specification of the wire."],
};

/// What the wire needs to know of a protocol's synapse class.
pub struct SynapseClass {
    pub name: &'static str,
    /// Audits a request body, and gives the texts that its hash covers with the rule that binds them.
    pub hashed_texts: fn(&[u8], &mut Audit) -> Option<HashedTexts>,
    /// The rule that a changed input changes the hash, and the body with each input changed in turn.
    pub tampering: Option<(&'static Rule, Tamper)>,
    pub generate_request: fn(&mut Dice) -> Vec<u8>,
    pub subnet: &'static live::Subnet,
}

type HashedTexts = (Vec<String>, &'static Rule);
type Tamper = fn(&[u8]) -> Vec<(String, Value)>;

pub fn synapse_classes() -> impl Iterator<Item = &'static SynapseClass> {
    super::PROTOCOLS.iter().filter_map(|protocol| protocol.synapse)
}

pub fn synapse_class(name: &str) -> Option<&'static SynapseClass> {
    synapse_classes().find(|class| class.name == name)
}
