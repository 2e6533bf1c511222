//! Opens what the SDK encrypted to round 1 of drand's quicknet, whose signature has been public since 2023.
//!
//! The message is under AES-GCM, and its key is encrypted to the round by Boneh and Franklin's scheme on BLS12-381.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit};
use bls12_381::{G1Affine, G2Affine, Gt, Scalar, pairing};
use parity_scale_codec::Decode;
use sha2::{Digest, Sha256};

const ROUND_ONE_SIGNATURE: &str =
    "b55e7cb2d5c613ee0b2e28d6750aabbb78c39dcc96bd9d38c2c2e12198df95571de8e8e402a0cc48871c7089a2b3af4b";

/// What a validator commits to.
#[derive(Clone, Debug, Decode, PartialEq, Eq)]
pub struct Payload {
    pub hotkey: Vec<u8>,
    pub uids: Vec<u16>,
    pub weights: Vec<u16>,
    pub version_key: u64,
}

/// `None` unless `commit` holds weights and is for round 1.
pub fn open(commit: &[u8]) -> Option<Payload> {
    Payload::decode(&mut decrypt(commit)?.as_slice()).ok()
}

/// `None` unless `commit` is for round 1. Like the chain, this ignores what follows the encrypted message.
pub fn decrypt(commit: &[u8]) -> Option<Vec<u8>> {
    let (point, mut rest) = commit.split_first_chunk()?;
    let (masked_seed, masked_key) = (field(&mut rest)?.try_into().ok()?, field(&mut rest)?.try_into().ok()?);
    let mut body = field(&mut rest)?;
    let (message, nonce) = (field(&mut body)?, field(&mut body)?.try_into().ok()?);

    let point = G2Affine::from_compressed(point).into_option()?;
    let signature = hex::decode(ROUND_ONE_SIGNATURE).ok()?.try_into().ok()?;
    let signature = G1Affine::from_compressed(&signature).into_option()?;
    let seed = unmask(masked_seed, &bytes_of(pairing(&signature, &point))?);
    let key = unmask(masked_key, &seed);
    if G2Affine::from(G2Affine::generator() * scalar_of(&seed, &key)) != point {
        return None;
    }
    Aes256Gcm::new(&key.into()).decrypt(nonce, message).ok()
}

/// Takes a byte string that follows its length.
fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u64::decode(rest).ok()?;
    rest.split_off(..usize::try_from(length).ok()?)
}

fn unmask(masked: [u8; 32], secret: &[u8]) -> [u8; 32] {
    let mask = Sha256::digest(secret);
    std::array::from_fn(|at| masked[at] ^ mask[at])
}

/// The twelve coefficients, each little-endian. The crate gives them out only as text.
fn bytes_of(element: Gt) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for coefficient in element.to_string().split("0x").skip(1) {
        bytes.extend(hex::decode(coefficient.get(..96)?).ok()?.iter().rev());
    }
    Some(bytes)
}

fn scalar_of(seed: &[u8; 32], key: &[u8; 32]) -> Scalar {
    let mut wide = [0; 64];
    wide[..32].copy_from_slice(&Sha256::new().chain_update(seed).chain_update(key).finalize());
    wide[..32].reverse();
    Scalar::from_bytes_wide(&wide)
}
