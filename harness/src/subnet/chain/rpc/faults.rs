//! Naming a call before it is answered, and answering it as a node does on a bad day.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::request::{RpcError, RpcRequest, to_hex};
use super::{SUBMIT, SUBMIT_AND_WATCH, Session, reads, response};
use crate::subnet::chain::ChainEvent;
use crate::subnet::chain::blocks::{Chain, blake2_256};
use crate::subnet::chain::extrinsic::Extrinsic;

/// The shortest era that there is. The SDKs' are longer, but they stop listening after a minute.
const BLOCKS_UNTIL_INVALID: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CallKind {
    Read,
    /// A read that lists the neurons with their axons.
    Metagraph,
    Extrinsic,
}

impl CallKind {
    /// As a scenario names it.
    pub fn name(self) -> &'static str {
        match self {
            CallKind::Read => "read",
            CallKind::Metagraph => "metagraph",
            CallKind::Extrinsic => "extrinsic",
        }
    }
}

/// The last two are for extrinsics. Any other call gets an internal error from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    InternalError,
    /// The pool does not take it.
    Refused,
    /// The pool takes it, and it never enters a block.
    Lost,
}

impl Session {
    /// The call that a message makes, or the first of a batch. A read is named as its [`ChainEvent`] names it.
    /// `None` if it is malformed, or asks for something that the mock lacks.
    pub fn call_in(chain: &Chain, message: &[u8]) -> Option<(String, CallKind)> {
        let message: Value = serde_json::from_slice(message).ok()?;
        let mut request = RpcRequest::new(message.get(0).unwrap_or(&message))?;
        if matches!(request.method, SUBMIT | SUBMIT_AND_WATCH) {
            return Some((
                Extrinsic::decode(&request.bytes(0).ok()?).ok()?.call_name()?,
                CallKind::Extrinsic,
            ));
        }
        // Only these are named after what they read, which answering them finds out.
        if request.method.starts_with("state_") {
            reads::answer(chain, &mut request).ok()?;
        }
        match request.event {
            ChainEvent::Read { item } => Some((item, CallKind::Read)),
            ChainEvent::Metagraph { item } => Some((item, CallKind::Metagraph)),
            _ => None,
        }
    }

    /// What to send in place of the answer to a message. The chain learns nothing of it.
    pub fn fail(&mut self, chain: &Chain, message: &[u8], how: Failure) -> Vec<Value> {
        let mut messages = Vec::new();
        let mut fail = |one: &Value| response(&one["id"], self.failed(chain, one, how, &mut messages));
        let response = match serde_json::from_slice::<Value>(message).unwrap_or_default() {
            Value::Array(batch) => batch.iter().map(fail).collect(),
            request => fail(&request),
        };
        messages.insert(0, response);
        messages
    }

    fn failed(
        &mut self,
        chain: &Chain,
        message: &Value,
        how: Failure,
        notices: &mut Vec<Value>,
    ) -> Result<Value, RpcError> {
        let request = RpcRequest::new(message).ok_or(RpcError::InvalidRequest)?;
        match (how, request.method) {
            (Failure::Refused, SUBMIT | SUBMIT_AND_WATCH) => Err(RpcError::PriorityTooLow),
            (Failure::Lost, SUBMIT) => Ok(to_hex(blake2_256(&request.bytes(0)?))),
            (Failure::Lost, SUBMIT_AND_WATCH) => {
                Ok(self.watch(chain.block() + BLOCKS_UNTIL_INVALID, true, notices))
            }
            _ => Err(RpcError::Internal),
        }
    }
}
