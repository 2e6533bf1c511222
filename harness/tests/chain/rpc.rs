//! JSON-RPC: what a client is told, and what an observer is.

use serde_json::{Value, json};
use synaptest::internals::subnet::chain::{ChainEvent, Session};

use super::*;

/// `System.Number`, as Substrate's documentation gives it.
const NUMBER_KEY: &str = "0x26aa394eea5630e07c48ae0c9558cef702a5c1b19ab7a04f536c519aca4983ac";
/// What the keys of `System.Account` start with, from the same place.
const ACCOUNTS_PREFIX: &str = "0x26aa394eea5630e07c48ae0c9558cef7b99d880ec681799c0cf30e8886371da9";

fn send(chain: &mut Chain, message: &Value) -> (Vec<Value>, Vec<ChainEvent>) {
    let answer = Session::default().receive(chain, message.to_string().as_bytes());
    (answer.messages, answer.events)
}

fn ask(chain: &mut Chain, method: &str, params: Value) -> (Value, ChainEvent) {
    let (mut messages, mut events) = send(chain, &json!({"id": "a", "method": method, "params": params}));
    assert_eq!((&messages[0]["id"], events.len()), (&json!("a"), 1));
    (messages.remove(0), events.remove(0))
}

fn submission(chain: &Chain, nonce: u32) -> Value {
    json!([hex::encode(signed(&key(VALIDATOR), &weights_call(&[2], &[1]), nonce, chain.block()))])
}

#[test]
fn each_request_is_observed_as_what_it_reads() {
    let read = |item: &str| ChainEvent::Read { item: item.into() };
    let neurons = "NeuronInfoRuntimeApi_get_neurons_lite";
    let price = "SwapRuntimeApi_current_alpha_price";
    for (method, params, event) in [
        ("chain_getHeader", json!([]), read("chain_getHeader")),
        ("state_getStorageAt", json!([NUMBER_KEY]), read("System.Number")),
        ("state_call", json!([price, "0100"]), read(price)),
        ("state_call", json!([neurons, "0x0100"]), ChainEvent::Metagraph { item: neurons.into() }),
    ] {
        let (response, observed) = ask(&mut chain(), method, params);
        assert!(!response["result"].is_null(), "{response}");
        assert_eq!(observed, event);
    }
}

#[test]
fn what_the_mock_lacks_is_named_to_the_client_and_the_observer() {
    for (method, params, name, code) in [
        ("state_subscribeStorage", json!([]), "state_subscribeStorage", -32601),
        ("state_call", json!(["BabeApi_configuration", ""]), "BabeApi_configuration", 4003),
    ] {
        let (response, event) = ask(&mut chain(), method, params);
        assert_eq!(response["error"]["code"], code);
        assert!(response["error"]["message"].as_str().unwrap().contains(name));
        assert_eq!(event, ChainEvent::Unsupported { method: name.into() });
    }
}

#[test]
fn bad_input_gets_an_error_with_the_standard_code() {
    let call = |method: &str, params: Value| json!({"id": 1, "method": method, "params": params});
    for (message, code) in [
        (json!({"id": 1}), -32600),
        (json!([]), -32600),
        (json!(vec![call("system_name", json!([])); 1001]), -32010),
        (call("state_getStorageAt", json!(["xyz"])), -32602),
        (call("state_getKeysPaged", json!([ACCOUNTS_PREFIX, 1001])), -32010),
        (call("state_call", json!(["NeuronInfoRuntimeApi_get_neuron", "01"])), -32602),
        (call("account_nextIndex", json!(["nobody"])), -32602),
        (call("chain_getHeader", json!([hex::encode(block_hash(u64::MAX))])), 4003),
        (call("author_submitExtrinsic", json!(["0x00"])), 1002),
    ] {
        assert_eq!(send(&mut chain(), &message).0[0]["error"]["code"], code, "{message}");
    }
    assert_eq!(Session::default().receive(&mut chain(), b"{").messages[0]["error"]["code"], -32700);
}

#[test]
fn a_batch_is_answered_in_order() {
    let batch = json!([{"id": 1, "method": "system_chain"}, {"id": 2, "method": "system_chainType"}]);
    let (messages, events) = send(&mut chain(), &batch);
    assert_eq!([&messages[0][0]["result"], &messages[0][1]["result"]], ["Bittensor", "Development"]);
    assert_eq!(events.len(), 2);
}

#[test]
fn keys_come_in_pages() {
    let mut chain = chain();
    let mut page = |count: u32, after: &Value| {
        ask(&mut chain, "state_getKeysPaged", json!([ACCOUNTS_PREFIX, count, after])).0["result"].take()
    };
    let all = page(100, &Value::Null);
    assert_eq!(all.as_array().unwrap().len(), 4);
    assert_eq!(page(2, &all[0]), json!([all[1], all[2]]));
}

#[test]
fn a_watched_extrinsic_is_finalised_at_once_and_a_refused_one_is_still_observed() {
    let mut chain = chain();
    let request =
        json!({"id": 1, "method": "author_submitAndWatchExtrinsic", "params": submission(&chain, 0)});
    let (messages, _) = send(&mut chain, &request);
    let hash = format!("0x{}", hex::encode(block_hash(chain.block())));
    assert_eq!(
        messages[3]["params"],
        json!({"subscription": messages[0]["result"], "result": {"finalized": hash}})
    );

    let too_soon = submission(&chain, 1);
    let (response, event) = ask(&mut chain, "author_submitExtrinsic", too_soon);
    assert_eq!(
        response["error"],
        json!({"code": 1010, "message": "Invalid Transaction", "data": "Custom error: 6"})
    );
    let ChainEvent::Submitted(observed) = event else { panic!("{event:?}") };
    assert_eq!(observed.result.unwrap_err().to_string(), "SettingWeightsTooFast");
}
