//! The mock beacon, which keeps the time of drand's quicknet. Programs on the virtual clock encrypt to its key.
//!
//! The message is under AES-GCM, and its key is encrypted to the round by Boneh and Franklin's scheme on BLS12-381.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit};
use bls12_381::hash_to_curve::{ExpandMsgXmd, HashToCurve};
use bls12_381::{G1Affine, G1Projective, G2Affine, Gt, Scalar, pairing};
use parity_scale_codec::Decode;
use sha2::{Digest, Sha256};

use super::neuron::AccountId;

/// The Unix time of the first round.
const GENESIS_MS: u64 = 1_692_803_367_000;
const PERIOD_MS: u64 = 3000;
const DOMAIN: &[u8] = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";

/// The latest round at this Unix time.
pub fn round_at(time_ms: u64) -> u64 {
    time_ms.saturating_sub(GENESIS_MS) / PERIOD_MS + 1
}

pub fn time_ms_of(round: u64) -> u64 {
    round.saturating_sub(1).saturating_mul(PERIOD_MS).saturating_add(GENESIS_MS)
}

/// What a validator commits to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    /// The older form has none.
    pub hotkey: Option<AccountId>,
    pub uids: Vec<u16>,
    pub weights: Vec<u16>,
    pub version_key: u64,
}

/// `None` unless `commit` holds weights and is for this round of the mock beacon.
pub fn open(commit: &[u8], round: u64) -> Option<Payload> {
    let text = decrypt(commit, round)?;
    let payload = |hotkey, mut rest: &[u8]| {
        let (uids, weights, version_key) = Decode::decode(&mut rest).ok()?;
        Some(Payload { hotkey, uids, weights, version_key })
    };
    let mut rest = text.as_slice();
    let hotkey = Vec::<u8>::decode(&mut rest).ok().and_then(|bytes| bytes.first_chunk().copied());
    hotkey.and_then(|hotkey| payload(Some(AccountId(hotkey)), rest)).or_else(|| payload(None, &text))
}

/// The beacon's secret key is 1, so a signature is the point that the round hashes to.
fn signature(round: u64) -> G1Affine {
    let message = [Sha256::digest(round.to_be_bytes())];
    <G1Projective as HashToCurve<ExpandMsgXmd<sha2_010::Sha256>>>::hash_to_curve(message, DOMAIN).into()
}

/// `None` unless `commit` is for this round. Like the chain, this ignores what follows the encrypted message.
pub fn decrypt(commit: &[u8], round: u64) -> Option<Vec<u8>> {
    let (point, mut rest) = commit.split_first_chunk()?;
    let (masked_seed, masked_key) = (field(&mut rest)?.try_into().ok()?, field(&mut rest)?.try_into().ok()?);
    let mut body = field(&mut rest)?;
    let (message, nonce) = (field(&mut body)?, field(&mut body)?.try_into().ok()?);

    let point = G2Affine::from_compressed(point).into_option()?;
    let seed = unmask(masked_seed, &bytes_of(pairing(&signature(round), &point))?);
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
