//! The mock chain. Extrinsics are encoded by hand here; `test_chain.py` has the real SDKs encode them.

mod epochs;
mod extrinsics;
mod reveals;
mod rpc;
mod rules;
mod server;
mod subnets;

use blake2::digest::consts::{U16, U32};
use blake2::{Blake2b, Digest};
use parity_scale_codec::{Compact, Encode};
use synaptest::internals::bittensor::keys::{Key, Scheme};
use synaptest::internals::subnet::chain::{AccountId, Call, Chain, Neuron, Session, block_hash};
use twox_hash::XxHash64;

const NETUID: u16 = 1;
const OWNER: u8 = 0;
const VALIDATOR: u8 = 1;
const MINER: u8 = 2;
const STRANGER: u8 = 9;

fn key(number: u8) -> Key {
    Key::from_seed(&[number; 32])
}

fn account(number: u8) -> AccountId {
    (&key(number)).into()
}

/// Four UIDs, each with the key of its own number, and nobody held back by a rate limit.
fn chain() -> Chain {
    let mut chain = Chain::new(NETUID);
    for number in 0..4 {
        let neuron = if number == VALIDATOR { Neuron::validator } else { Neuron::miner };
        chain.register(neuron(account(number)));
    }
    chain.advance(200);
    chain
}

/// An account as a part of a storage key.
fn hashed(number: u8) -> Vec<u8> {
    [&Blake2b::<U16>::digest(account(number).0)[..], &account(number).0].concat()
}

/// What a client reads in a pallet's item.
fn stored(chain: &mut Chain, names: [&str; 2], key: &[u8], block: u64) -> Option<Vec<u8>> {
    let prefix = names.map(|name| [0, 1].map(|seed| XxHash64::oneshot(seed, name.as_bytes()))).encode();
    let params =
        [[&prefix, key].concat(), block_hash(block).into()].map(|it| format!("0x{}", hex::encode(it)));
    let request = serde_json::json!({"id": 1, "method": "state_getStorageAt", "params": params});
    let answer = Session::default().receive(chain, request.to_string().as_bytes());
    answer.messages[0].get("result").unwrap().as_str().map(|text| hex::decode(&text[2..]).unwrap())
}

fn weights_on(netuid: u16, mechanism: u8, uids: &[u16], weights: &[u16]) -> Call {
    Call::SetWeights { netuid, mechanism, uids: uids.into(), weights: weights.into(), version_key: 5 }
}

/// `SubtensorModule.set_weights`, with a version key of 0.
fn weights_call(uids: &[u16], weights: &[u16]) -> Vec<u8> {
    (7u8, 0u8, NETUID, uids, weights, 0u64).encode()
}

/// An extrinsic that is valid for the 8 blocks from `block`.
fn signed(key: &Key, call: &[u8], nonce: u32, block: u64) -> Vec<u8> {
    let era = (block % 8 * 16 + 2) as u16;
    let extensions = (era, Compact(nonce), Compact(0u64), 0u8).encode();
    let implied = (425u32, 1u32, block_hash(0), block_hash(block), 0u8).encode();
    let mut payload = [call, &extensions, &implied].concat();
    if payload.len() > 256 {
        payload = Blake2b::<U32>::digest(&payload).to_vec();
    }
    let scheme = u8::from(key.scheme() == Scheme::Sr25519);
    let head = (0x84u8, 0u8, AccountId::from(key), scheme, key.sign_bytes(&payload)).encode();
    [&head, &extensions, call].concat().encode()
}
