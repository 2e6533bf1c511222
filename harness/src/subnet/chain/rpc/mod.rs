//! JSON-RPC 2.0 for one client: framing, subscriptions and submitting. Plain reads are in `reads`.

mod reads;
mod request;

use serde_json::{Value, json};

use super::ChainEvent;
use super::refusal::Refusal;
use super::state::{Chain, blake2_256, block_hash};
use request::{MAX_ITEMS, RpcError, RpcRequest, to_hex};

/// What one message from a client led to.
#[derive(Debug, Default)]
pub struct RpcAnswer {
    /// To be sent in this order.
    pub messages: Vec<Value>,
    pub events: Vec<ChainEvent>,
}

struct HeadSubscription {
    id: String,
    /// The method that its notices carry.
    method: &'static str,
    last_sent: Option<u64>,
}

/// One client's connection.
#[derive(Default)]
pub struct Session {
    subscriptions_made: u64,
    heads: Vec<HeadSubscription>,
}

impl Session {
    /// Answers a request or a batch of them.
    pub fn receive(&mut self, chain: &mut Chain, message: &[u8]) -> RpcAnswer {
        let mut answer = RpcAnswer::default();
        let response = match serde_json::from_slice(message) {
            Err(_) => RpcError::Parse.response(&Value::Null),
            Ok(Value::Array(batch)) if batch.is_empty() => RpcError::InvalidRequest.response(&Value::Null),
            Ok(Value::Array(batch)) if batch.len() > MAX_ITEMS => RpcError::TooMany.response(&Value::Null),
            Ok(Value::Array(batch)) => {
                batch.iter().map(|one| self.respond(chain, one, &mut answer)).collect()
            }
            Ok(request) => self.respond(chain, &request, &mut answer),
        };
        // A client must learn a subscription's id before its first notice.
        answer.messages.insert(0, response);
        answer
    }

    pub fn follows_heads(&self) -> bool {
        !self.heads.is_empty()
    }

    /// A notice for each subscription that has not been told of the present head. Leapt blocks get none.
    pub fn new_heads(&mut self, chain: &Chain) -> Vec<Value> {
        let head = chain.block();
        let mut notices = Vec::new();
        for subscription in &mut self.heads {
            if subscription.last_sent.replace(head) != Some(head) {
                notices.push(notice(subscription.method, &subscription.id, reads::header(head)));
            }
        }
        notices
    }

    fn respond(&mut self, chain: &mut Chain, message: &Value, answer: &mut RpcAnswer) -> Value {
        let id = &message["id"];
        let Some(mut request) = RpcRequest::new(message) else {
            return RpcError::InvalidRequest.response(id);
        };
        let result = self.call(chain, &mut request, &mut answer.messages);
        answer.events.push(request.event);
        match result {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => error.response(id),
        }
    }

    fn call(
        &mut self,
        chain: &mut Chain,
        request: &mut RpcRequest,
        notices: &mut Vec<Value>,
    ) -> Result<Value, RpcError> {
        match request.method {
            "author_submitExtrinsic" => submit(chain, request).map(to_hex),
            "author_submitAndWatchExtrinsic" => {
                submit(chain, request)?;
                let (id, hash) = (self.next_id(), to_hex(block_hash(chain.block())));
                let steps = [json!("ready"), json!({"inBlock": hash}), json!({"finalized": hash})];
                notices.extend(steps.map(|step| notice("author_extrinsicUpdate", &id, step)));
                Ok(id.into())
            }
            "author_unwatchExtrinsic" => Ok(true.into()),
            "chain_subscribeNewHeads" | "chain_subscribeNewHead" => self.subscribe("chain_newHead"),
            "chain_subscribeFinalizedHeads" => self.subscribe("chain_finalizedHead"),
            "chain_unsubscribeNewHeads" | "chain_unsubscribeNewHead" | "chain_unsubscribeFinalizedHeads" => {
                let (id, before) = (request.text(0)?, self.heads.len());
                self.heads.retain(|subscription| subscription.id != id);
                Ok((self.heads.len() < before).into())
            }
            _ => reads::answer(chain, request),
        }
    }

    fn subscribe(&mut self, method: &'static str) -> Result<Value, RpcError> {
        if self.heads.len() >= MAX_ITEMS {
            return Err(RpcError::TooMany);
        }
        let id = self.next_id();
        self.heads.push(HeadSubscription { id: id.clone(), method, last_sent: None });
        Ok(id.into())
    }

    fn next_id(&mut self) -> String {
        self.subscriptions_made += 1;
        format!("subscription{}", self.subscriptions_made)
    }
}

/// Gives the extrinsic's hash if it entered a block, even if it failed there.
fn submit(chain: &mut Chain, request: &mut RpcRequest) -> Result<[u8; 32], RpcError> {
    let bytes = request.bytes(0)?;
    let submission = chain.submit(&bytes);
    let result = submission.result;
    request.event = ChainEvent::Submitted(submission);
    match result {
        Err(Refusal::Undecodable) => Err(RpcError::Undecodable),
        Err(refusal) if !refusal.enters_block() => Err(RpcError::InvalidTransaction(refusal)),
        _ => Ok(blake2_256(&bytes)),
    }
}

fn notice(method: &str, subscription: &str, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": {"subscription": subscription, "result": result}})
}
