//! A JSON-RPC request's parameters, and the errors that it can be answered with.

use serde_json::{Value, json};

use crate::subnet::chain::ChainEvent;
use crate::subnet::chain::blocks::{Chain, block_number};
use crate::subnet::chain::refusal::Refusal;

/// The most requests in a batch, keys in a query or a page, and subscriptions. A real node's page is as long.
pub const MAX_ITEMS: usize = 1000;
/// A client's own text is cut to this many characters before it is kept or echoed.
const MAX_NAME_LENGTH: usize = 100;

/// Codes, and the words that clients look for, are a real node's.
#[derive(Debug, thiserror::Error)]
pub enum RpcError {
    #[error("Parse error")]
    Parse,
    #[error("Invalid request")]
    InvalidRequest,
    #[error("Method not found: synaptest's mock chain has no {0}")]
    MethodNotFound(String),
    #[error("Invalid params: parameter {index} should be {expected}")]
    InvalidParameter { index: usize, expected: &'static str },
    #[error("Too many at once: synaptest's mock chain takes {MAX_ITEMS}")]
    TooMany,
    #[error("Client error: UnknownBlock: the chain has no block with this hash")]
    UnknownBlock,
    #[error("Client error: Execution failed: Exported method {0} is not found in synaptest's mock chain")]
    ApiNotFound(String),
    #[error("Verification Error: the extrinsic cannot be decoded, or synaptest's mock chain lacks its call")]
    Undecodable,
    #[error("Invalid Transaction")]
    InvalidTransaction(Refusal),
    #[error("Priority is too low: (0 vs 0)")]
    PriorityTooLow,
    #[error("Internal error")]
    Internal,
}

impl RpcError {
    pub fn response(&self, id: &Value) -> Value {
        let code = match self {
            RpcError::Parse => -32700,
            RpcError::InvalidRequest => -32600,
            RpcError::MethodNotFound(_) => -32601,
            RpcError::InvalidParameter { .. } => -32602,
            RpcError::TooMany => -32010,
            RpcError::UnknownBlock | RpcError::ApiNotFound(_) => 4003,
            RpcError::Undecodable => 1002,
            RpcError::InvalidTransaction(_) => 1010,
            RpcError::PriorityTooLow => 1014,
            RpcError::Internal => -32603,
        };
        let mut error = json!({"code": code, "message": self.to_string()});
        match self {
            RpcError::InvalidTransaction(Refusal::Pool(cause)) => {
                error["data"] = format!("Custom error: {}", cause.pool_code()).into();
            }
            RpcError::InvalidTransaction(refusal) => error["data"] = refusal.to_string().into(),
            RpcError::PriorityTooLow => {
                error["data"] = "The transaction has too low priority to replace another transaction already in the pool.".into();
            }
            _ => {}
        }
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }
}

pub fn to_hex(bytes: impl AsRef<[u8]>) -> Value {
    format!("0x{}", hex::encode(bytes)).into()
}

/// The SDK leaves out the `0x` at times.
pub fn from_hex(value: &Value) -> Option<Vec<u8>> {
    let text = value.as_str()?;
    hex::decode(text.strip_prefix("0x").unwrap_or(text)).ok()
}

pub struct RpcRequest<'a> {
    pub method: &'a str,
    pub params: &'a Value,
    /// What observers will be told: a read of the method, unless its handler knows better.
    pub event: ChainEvent,
    /// The subnet whose neurons it lists.
    pub listed: Option<u16>,
}

impl<'a> RpcRequest<'a> {
    pub fn new(message: &'a Value) -> Option<RpcRequest<'a>> {
        let method = message["method"].as_str()?;
        Some(RpcRequest {
            listed: None,
            method,
            params: &message["params"],
            event: ChainEvent::Read { item: shortened(method) },
        })
    }

    /// Notes that the mock lacks something, and gives back its name for the error.
    pub fn unsupported(&mut self, name: &str) -> String {
        self.event = ChainEvent::Unsupported { method: shortened(name) };
        shortened(name)
    }

    pub fn parameter<T>(
        &self,
        index: usize,
        expected: &'static str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<T, RpcError> {
        read(&self.params[index]).ok_or(RpcError::InvalidParameter { index, expected })
    }

    pub fn text(&self, index: usize) -> Result<&'a str, RpcError> {
        self.parameter(index, "a string", Value::as_str)
    }

    pub fn bytes(&self, index: usize) -> Result<Vec<u8>, RpcError> {
        self.parameter(index, "bytes in hex", from_hex)
    }

    /// The block with this hash, or the head if the parameter is left out.
    pub fn block(&self, index: usize, chain: &Chain) -> Result<u64, RpcError> {
        if self.params[index].is_null() {
            return Ok(chain.block());
        }
        block_number(&self.bytes(index)?)
            .filter(|block| *block <= chain.block())
            .ok_or(RpcError::UnknownBlock)
    }
}

fn shortened(name: &str) -> String {
    name.chars().take(MAX_NAME_LENGTH).collect()
}
