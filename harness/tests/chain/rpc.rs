//! JSON-RPC: what a client is told, and what an observer is.

use serde_json::{Value, json};
use synaptest::internals::subnet::chain::{CallKind, ChainEvent, Failure, Session, SubtensorError};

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

fn message(method: &str, params: &Value) -> Vec<u8> {
    json!({"id": 1, "method": method, "params": params}).to_string().into_bytes()
}

fn steps(notices: &[Value]) -> Value {
    notices.iter().map(|notice| notice["params"]["result"].clone()).collect()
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
        let named = Session::call_in(&chain(), &message(method, &params)).unwrap();
        let (response, observed) = ask(&mut chain(), method, params);
        assert!(!response["result"].is_null(), "{response}");
        assert_eq!(observed, event);
        match named {
            (item, CallKind::Metagraph) => assert_eq!(ChainEvent::Metagraph { item }, event),
            (item, kind) => assert_eq!((read(&item), kind), (event, CallKind::Read)),
        }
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
    // Four coldkeys are of our subnet, and four of the others.
    assert_eq!(all.as_array().unwrap().len(), 8);
    assert_eq!(page(2, &all[0]), json!([all[1], all[2]]));
}

#[test]
fn a_runtime_api_answers_from_the_block_that_is_named() {
    let mut chain = chain();
    let neurons = |chain: &mut Chain, block: u64| {
        let params = json!(["NeuronInfoRuntimeApi_get_neurons", "0100", hex::encode(block_hash(block))]);
        ask(chain, "state_call", params).0["result"].as_str().unwrap().to_owned()
    };
    let block = chain.block();
    let before = neurons(&mut chain, block);
    chain.register(Neuron::miner(account(STRANGER)));
    assert_eq!(neurons(&mut chain, block), before);
    chain.advance(10_000);
    assert_eq!(neurons(&mut chain, block), before);
    // The list's length comes first, times four.
    assert_eq!((&before[..4], &neurons(&mut chain, block + 1)[..4]), ("0x10", "0x14"));
}

#[test]
fn the_pool_counts_towards_the_next_index_and_holds_on_to_its_nonces() {
    let mut chain = chain();
    let (first, rival) = (submission(&chain, 0), submission(&chain, 0));
    ask(&mut chain, "author_submitExtrinsic", first);
    assert_eq!(ask(&mut chain, "account_nextIndex", json!([key(VALIDATOR).address])).0["result"], 1);
    let params = json!(["AccountNonceApi_account_nonce", hex::encode(account(VALIDATOR).0)]);
    assert_eq!(ask(&mut chain, "state_call", params).0["result"], "0x00000000");
    assert_eq!(ask(&mut chain, "author_submitExtrinsic", rival.clone()).0["error"]["code"], 1014);
    chain.advance(1);
    assert_eq!(ask(&mut chain, "author_submitExtrinsic", rival).0["error"]["code"], 1010);
}

#[test]
fn extrinsics_share_a_block_after_its_timestamp_and_each_has_its_event() {
    const EVENTS_KEY: &str = "0x26aa394eea5630e07c48ae0c9558cef780d41e5e16056765bc8461851072c9d7";
    let mut chain = chain();
    let sent = [(VALIDATOR, 2), (OWNER, 99)]
        .map(|(signer, uid)| signed(&key(signer), &weights_call(&[uid], &[1]), 0, chain.block()));
    sent.iter().for_each(|bytes| drop(chain.submit(bytes)));
    chain.advance(1);
    let time = (4u8, 2u8, 0u8, Compact(chain.block() * 12_000)).encode().encode();
    let body = [&time, &sent[0], &sent[1]].map(|bytes| format!("0x{}", hex::encode(bytes)));
    assert_eq!(ask(&mut chain, "chain_getBlock", json!([])).0["result"]["block"]["extrinsics"], json!(body));

    let (info, no_topics) = ([0u8, 0, 0, 1], 0u8);
    let success = |index: u32| (0u8, index, [0u8, 0], info, no_topics);
    let failure = (
        0u8,
        2u32,
        [0u8, 1],
        [3u8, 7, SubtensorError::UidVecContainInvalidOne as u8, 0, 0, 0],
        info,
        no_topics,
    );
    let events = hex::encode((Compact(3u32), success(0), success(1), failure).encode());
    assert_eq!(ask(&mut chain, "state_getStorage", json!([EVENTS_KEY])).0["result"], format!("0x{events}"));
}

#[test]
fn an_extrinsic_can_be_named_and_then_failed_refused_or_lost() {
    let (mut chain, mut session) = (chain(), Session::default());
    let request = message("author_submitAndWatchExtrinsic", &submission(&chain, 0));
    assert_eq!(
        Session::call_in(&chain, &request),
        Some(("SubtensorModule.set_weights".into(), CallKind::Extrinsic))
    );
    assert_eq!(session.fail(&chain, &request, Failure::InternalError)[0]["error"]["code"], -32603);
    assert_eq!(session.fail(&chain, &request, Failure::Refused)[0]["error"]["code"], 1014);
    assert_eq!(steps(&session.fail(&chain, &request, Failure::Lost)[1..]), json!(["ready"]));
    chain.advance(3);
    assert_eq!(steps(&session.notices(&chain)), json!([]));
    chain.advance(1);
    assert_eq!(steps(&session.notices(&chain)), json!(["invalid"]));
}

#[test]
fn a_watched_extrinsic_is_finalised_with_the_next_block_and_a_refused_one_is_still_observed() {
    let (mut chain, mut session) = (chain(), Session::default());
    let request = message("author_submitAndWatchExtrinsic", &submission(&chain, 0));
    let messages = session.receive(&mut chain, &request).messages;
    assert_eq!(messages[1]["params"], json!({"subscription": messages[0]["result"], "result": "ready"}));
    assert_eq!((messages.len(), session.notices(&chain).len()), (2, 0));
    let hash = format!("0x{}", hex::encode(block_hash(chain.block() + 1)));
    chain.advance(50);
    assert_eq!(steps(&session.notices(&chain)), json!([{"inBlock": hash}, {"finalized": hash}]));
    assert!(!session.watches_an_extrinsic());

    let too_soon = submission(&chain, 1);
    let (response, event) = ask(&mut chain, "author_submitExtrinsic", too_soon);
    assert_eq!(
        response["error"],
        json!({"code": 1010, "message": "Invalid Transaction", "data": "Custom error: 6"})
    );
    let ChainEvent::Submitted(observed) = event else { panic!("{event:?}") };
    assert_eq!(observed.result.unwrap_err().to_string(), "SettingWeightsTooFast");
}
