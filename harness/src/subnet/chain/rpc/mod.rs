//! JSON-RPC 2.0 for one client: framing, subscriptions and submitting. Plain reads are in `reads`.

mod faults;
mod reads;
mod request;

use serde_json::{Value, json};

use super::ChainEvent;
use super::blocks::{Chain, blake2_256, block_hash};
use super::refusal::Refusal;
pub use faults::{CallKind, Failure};
use request::{MAX_ITEMS, RpcError, RpcRequest, to_hex};

const SUBMIT: &str = "author_submitExtrinsic";
const SUBMIT_AND_WATCH: &str = "author_submitAndWatchExtrinsic";
const EXTRINSIC_UPDATE: &str = "author_extrinsicUpdate";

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

/// An extrinsic whose sender waits to hear what became of it.
struct Watched {
    id: String,
    /// When that is known.
    block: u64,
    is_lost: bool,
}

/// One client's connection.
#[derive(Default)]
pub struct Session {
    subscriptions_made: u64,
    heads: Vec<HeadSubscription>,
    watched: Vec<Watched>,
}

impl Session {
    /// Answers a request or a batch of them.
    pub fn receive(&mut self, chain: &mut Chain, message: &[u8]) -> RpcAnswer {
        chain.begin();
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

    pub fn watches_an_extrinsic(&self) -> bool {
        !self.watched.is_empty()
    }

    /// What the client has not yet been told of its extrinsics and of the present head. Leapt blocks get no notice.
    pub fn notices(&mut self, chain: &Chain) -> Vec<Value> {
        let head = chain.block();
        let mut notices = Vec::new();
        for Watched { id, block, is_lost } in self.watched.iter().filter(|it| it.block <= head) {
            let hash = to_hex(block_hash(*block));
            let steps = match is_lost {
                true => vec![json!("invalid")],
                false => vec![json!({"inBlock": hash}), json!({"finalized": hash})],
            };
            notices.extend(steps.into_iter().map(|step| notice(EXTRINSIC_UPDATE, id, step)));
        }
        self.watched.retain(|it| it.block > head);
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
        chain.listed.extend(request.listed);
        answer.events.push(request.event);
        response(id, result)
    }

    fn call(
        &mut self,
        chain: &mut Chain,
        request: &mut RpcRequest,
        notices: &mut Vec<Value>,
    ) -> Result<Value, RpcError> {
        match request.method {
            SUBMIT => submit(chain, request).map(to_hex),
            SUBMIT_AND_WATCH => {
                let block = chain.block() + 1;
                submit(chain, request)?;
                Ok(self.watch(block, false, notices))
            }
            "author_unwatchExtrinsic" => {
                self.watched.retain(|it| request.params[0] != it.id);
                Ok(true.into())
            }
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

    /// Gives the subscription's id.
    fn watch(&mut self, block: u64, is_lost: bool, notices: &mut Vec<Value>) -> Value {
        let id = self.next_id();
        notices.push(notice(EXTRINSIC_UPDATE, &id, json!("ready")));
        self.watched.push(Watched { id: id.clone(), block, is_lost });
        id.into()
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

/// Gives the extrinsic's hash if the pool takes it, even if it will fail in its block.
fn submit(chain: &mut Chain, request: &mut RpcRequest) -> Result<[u8; 32], RpcError> {
    let bytes = request.bytes(0)?;
    let submission = chain.submit(&bytes);
    let result = submission.result;
    request.event = ChainEvent::Submitted(submission);
    match result {
        Err(Refusal::Undecodable) => Err(RpcError::Undecodable),
        Err(Refusal::Outdated) if chain.competes_in_pool(&bytes) => Err(RpcError::PriorityTooLow),
        Err(refusal) if !refusal.enters_block() => Err(RpcError::InvalidTransaction(refusal)),
        _ => Ok(blake2_256(&bytes)),
    }
}

fn response(id: &Value, result: Result<Value, RpcError>) -> Value {
    match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => error.response(id),
    }
}

fn notice(method: &str, subscription: &str, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": {"subscription": subscription, "result": result}})
}
