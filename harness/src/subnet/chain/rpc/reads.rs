//! The JSON-RPC methods that change nothing.

use parity_scale_codec::{Decode, Encode};
use serde_json::{Value, json};

use super::request::{MAX_ITEMS, RpcError, RpcRequest, from_hex, to_hex};
use crate::subnet::chain::blocks::{Chain, block_hash};
use crate::subnet::chain::extrinsic::{SPEC_VERSION, TRANSACTION_VERSION};
use crate::subnet::chain::metadata::{METADATA, SS58_PREFIX};
use crate::subnet::chain::state::State;
use crate::subnet::chain::storage::Entries;
use crate::subnet::chain::{AccountId, ChainEvent, api, items};

/// The methods that the SDKs look for in `rpc_methods` before they use them.
const ADVERTISED: [&str; 5] =
    ["account_nextIndex", "chain_getHead", "state_call", "state_getRuntimeVersion", "state_getStorageAt"];

pub fn answer(chain: &Chain, request: &mut RpcRequest) -> Result<Value, RpcError> {
    Ok(match request.method {
        "rpc_methods" => json!({"methods": ADVERTISED}),
        "system_chain" => "Bittensor".into(),
        "system_chainType" => "Development".into(),
        "system_name" => "synaptest".into(),
        "system_version" => env!("CARGO_PKG_VERSION").into(),
        "system_health" => json!({"peers": 0, "isSyncing": false, "shouldHavePeers": false}),
        "system_properties" => json!({"ss58Format": SS58_PREFIX, "tokenDecimals": 9, "tokenSymbol": "TAO"}),
        "account_nextIndex" | "system_accountNextIndex" => {
            let account =
                request.parameter(0, "an SS58 address", |text| AccountId::from_address(text.as_str()?))?;
            // This counts the pool, which the runtime's `account_nonce` does not.
            chain.nonce(&account).into()
        }
        "author_pendingExtrinsics" => chain.signed_extrinsics(chain.block() + 1).iter().map(to_hex).collect(),
        "chain_getHead" | "chain_getFinalizedHead" | "chain_getFinalisedHead" => {
            to_hex(block_hash(chain.block()))
        }
        "chain_getBlockHash" => hash_of_block(chain, request)?,
        "chain_getHeader" => header(request.block(0, chain)?),
        "chain_getBlock" => block(chain, request.block(0, chain)?),
        "state_getRuntimeVersion" | "chain_getRuntimeVersion" => runtime_version(),
        "state_getMetadata" => to_hex(&METADATA.v14),
        "state_call" => to_hex(runtime_call(chain, request)?),
        "state_getStorage" | "state_getStorageAt" => {
            let (key, block) = (request.bytes(0)?, request.block(1, chain)?);
            value(&chain.at(block), request, &key)
        }
        "state_getKeys" => {
            let (prefix, block) = (request.bytes(0)?, request.block(1, chain)?);
            keys(&chain.at(block), request, &prefix).into_iter().map(to_hex).collect()
        }
        "state_getKeysPaged" => page_of_keys(chain, request)?,
        "state_queryStorageAt" => values(chain, request)?,
        method => return Err(RpcError::MethodNotFound(request.unsupported(method))),
    })
}

pub fn header(block: u64) -> Value {
    let no_hash = [0; 32];
    json!({
        "parentHash": to_hex(block.checked_sub(1).map_or(no_hash, block_hash)),
        "number": format!("{block:#x}"),
        "stateRoot": to_hex(no_hash),
        "extrinsicsRoot": to_hex(no_hash),
        "digest": {"logs": []},
    })
}

fn block(chain: &Chain, block: u64) -> Value {
    let extrinsics = Vec::from_iter(chain.body(block).iter().map(to_hex));
    json!({"block": {"header": header(block), "extrinsics": extrinsics}, "justifications": null})
}

fn hash_of_block(chain: &Chain, request: &RpcRequest) -> Result<Value, RpcError> {
    let block = request.parameter(0, "a block number", |number| match number {
        Value::Null => Some(chain.block()),
        Value::String(text) => u64::from_str_radix(text.strip_prefix("0x")?, 16).ok(),
        number => number.as_u64(),
    })?;
    Ok(if block <= chain.block() { to_hex(block_hash(block)) } else { Value::Null })
}

fn runtime_version() -> Value {
    json!({
        "specName": "node-subtensor",
        "implName": "synaptest",
        "specVersion": SPEC_VERSION,
        "transactionVersion": TRANSACTION_VERSION,
        "apis": [],
    })
}

fn runtime_call(chain: &Chain, request: &mut RpcRequest) -> Result<Vec<u8>, RpcError> {
    let (name, arguments) = (request.text(0)?, request.bytes(1)?);
    let bad_arguments =
        |_| RpcError::InvalidParameter { index: 1, expected: "the method's arguments in SCALE" };
    match name {
        "Metadata_metadata_versions" => return Ok(vec![14u32, 15].encode()),
        "Metadata_metadata_at_version" => {
            let metadata = match u32::decode(&mut arguments.as_slice()).map_err(bad_arguments)? {
                14 => Some(&METADATA.v14),
                15 => Some(&METADATA.v15),
                _ => None,
            };
            return Ok(metadata.encode());
        }
        _ => {}
    }
    let method = api::find(name).ok_or_else(|| RpcError::ApiNotFound(request.unsupported(name)))?;
    let result = method.call(&chain.at(request.block(2, chain)?), &arguments).map_err(bad_arguments)?;
    let item = name.to_owned();
    request.listed = method.lists_axons_of(chain.netuid, &arguments);
    request.event = if request.listed == Some(chain.netuid) {
        ChainEvent::Metagraph { item }
    } else {
        ChainEvent::Read { item }
    };
    Ok(result)
}

/// The entries of the item under which `key` falls. As on a real node, an unknown key is empty and no error.
fn entries(state: &State, request: &mut RpcRequest, key: &[u8]) -> Entries {
    let Some(item) = items::find(key) else {
        request.unsupported(&format!("storage key 0x{}", hex::encode(key)));
        return Entries::new();
    };
    request.event = ChainEvent::Read { item: item.name() };
    item.entries(state, key)
}

fn value(state: &State, request: &mut RpcRequest, key: &[u8]) -> Value {
    entries(state, request, key).get(key).map_or(Value::Null, to_hex)
}

fn values(chain: &Chain, request: &mut RpcRequest) -> Result<Value, RpcError> {
    let keys: Vec<_> = request
        .parameter(0, "a list of keys in hex", |keys| keys.as_array()?.iter().map(from_hex).collect())?;
    if keys.len() > MAX_ITEMS {
        return Err(RpcError::TooMany);
    }
    let block = request.block(1, chain)?;
    let state = chain.at(block);
    let changes: Value = keys.iter().map(|key| json!([to_hex(key), value(&state, request, key)])).collect();
    Ok(json!([{"block": to_hex(block_hash(block)), "changes": changes}]))
}

fn keys(state: &State, request: &mut RpcRequest, prefix: &[u8]) -> Vec<Vec<u8>> {
    entries(state, request, prefix).into_keys().filter(|key| key.starts_with(prefix)).collect()
}

fn page_of_keys(chain: &Chain, request: &mut RpcRequest) -> Result<Value, RpcError> {
    let prefix = request.bytes(0)?;
    let count = request.parameter(1, "a count", |count| usize::try_from(count.as_u64()?).ok())?;
    if count > MAX_ITEMS {
        return Err(RpcError::TooMany);
    }
    let after = if request.params[2].is_null() { Vec::new() } else { request.bytes(2)? };
    let block = request.block(3, chain)?;
    let keys = keys(&chain.at(block), request, &prefix);
    Ok(keys.into_iter().filter(|key| *key > after).take(count).map(to_hex).collect())
}
