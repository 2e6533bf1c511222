//! Signed extrinsics of version 4: their layout, and what the signature covers.

use frame_metadata::v15::{ExtrinsicMetadata, SignedExtensionMetadata};
use parity_scale_codec::{Compact, Decode, DecodeLimit, Encode, Error, Input};
use scale_info::build::{Fields, Variants};
use scale_info::{Path, Type, TypeDef, TypeInfo, Variant, meta_type};

use super::blocks::{blake2_256, block_hash};
use super::call::{Call, RuntimeCall};
use super::neuron::AccountId;
use super::storage::Pallet;
use crate::bittensor::keys::{self, Scheme};

pub const SPEC_VERSION: u32 = 425;
pub const TRANSACTION_VERSION: u32 = 1;
const VERSION: u8 = 4;
const SIGNED: u8 = 0x80;
/// A longer payload is signed by its hash.
const MAX_PLAIN_PAYLOAD: usize = 256;
/// How deep lists may nest in a call, as batches make them.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Debug)]
pub struct Extrinsic {
    pub signer: AccountId,
    pub nonce: u32,
    pub call: Call,
    era: Era,
    signature: MultiSignature,
    /// The call and then the extensions, as they were encoded: the part of the payload that the client sends.
    signed_bytes: Vec<u8>,
}

impl Extrinsic {
    pub fn decode(mut bytes: &[u8]) -> Result<Extrinsic, Error> {
        let input = &mut bytes;
        if Compact::<u32>::decode(input)?.0 as usize != input.len() {
            return Err("the length prefix is wrong".into());
        }
        if u8::decode(input)? != SIGNED | VERSION {
            return Err("not a signed extrinsic of version 4".into());
        }
        let (MultiAddress::<AccountId, ()>::Id(signer), signature) = Decode::decode(input)? else {
            return Err("the signer is not named by its key".into());
        };
        let rest = *input;
        let (era, nonce, _tip, _metadata_hash) = Extensions::decode(input)?;
        let (extensions, call) = rest.split_at(rest.len() - input.len());
        let signed_bytes = [call, extensions].concat();
        let call = RuntimeCall::decode_all_with_depth_limit(MAX_DEPTH, input)?.try_into()?;
        Ok(Extrinsic { signer, nonce: nonce.0, call, era, signature, signed_bytes })
    }

    /// Such as `SubtensorModule.set_weights`.
    pub fn call_name(&self) -> Option<String> {
        let pallet = variant(RuntimeCall::type_info(), self.signed_bytes[0])?;
        let call = variant(pallet.fields.first()?.ty.type_info(), self.signed_bytes[1])?;
        Some(format!("{}.{}", pallet.name, call.name))
    }

    /// Whether the signature holds for an era that includes `block`.
    pub fn verifies_at(&self, block: u64) -> bool {
        let era_hash = block_hash(self.era.first_block(block));
        let implied = (SPEC_VERSION, TRANSACTION_VERSION, block_hash(0), era_hash, None::<[u8; 32]>);
        let mut payload = [self.signed_bytes.as_slice(), &implied.encode()].concat();
        if payload.len() > MAX_PLAIN_PAYLOAD {
            payload = blake2_256(&payload).to_vec();
        }
        let (scheme, signature) = match &self.signature {
            MultiSignature::Ed25519(signature) => (Scheme::Ed25519, signature),
            MultiSignature::Sr25519(signature) => (Scheme::Sr25519, signature),
        };
        keys::verify_bytes(scheme, &self.signer.0, &payload, signature)
    }
}

fn variant(ty: Type, index: u8) -> Option<Variant> {
    let TypeDef::Variant(definition) = ty.type_def else { return None };
    definition.variants.into_iter().find(|variant| variant.index == index)
}

/// The unsigned `Timestamp.set` with which a block begins.
pub fn timestamp(unix_ms: u64) -> Vec<u8> {
    (VERSION, Pallet::Timestamp as u8, 0u8, Compact(unix_ms)).encode().encode()
}

/// Tells clients the layout that `Extrinsic` decodes and verifies.
pub fn metadata() -> ExtrinsicMetadata {
    fn extension<Sent: TypeInfo + 'static, Implied: TypeInfo + 'static>(
        identifier: &'static str,
    ) -> SignedExtensionMetadata {
        SignedExtensionMetadata {
            identifier,
            ty: meta_type::<Sent>(),
            additional_signed: meta_type::<Implied>(),
        }
    }
    ExtrinsicMetadata {
        version: VERSION,
        address_ty: meta_type::<MultiAddress<AccountId, ()>>(),
        call_ty: meta_type::<RuntimeCall>(),
        signature_ty: meta_type::<MultiSignature>(),
        extra_ty: meta_type::<Extensions>(),
        signed_extensions: vec![
            extension::<(), u32>("CheckSpecVersion"),
            extension::<(), u32>("CheckTxVersion"),
            extension::<(), H256>("CheckGenesis"),
            extension::<Era, H256>("CheckMortality"),
            extension::<Compact<u32>, ()>("CheckNonce"),
            extension::<Compact<u64>, ()>("ChargeTransactionPayment"),
            extension::<CheckMetadataHash, Option<[u8; 32]>>("CheckMetadataHash"),
        ],
    }
}

/// The era, the nonce, the tip and the mode of the metadata hash.
type Extensions = (Era, Compact<u32>, Compact<u64>, CheckMetadataHash);

/// How the metadata describes an extrinsic. Clients find its parts by the names of the parameters.
pub type OpaqueExtrinsic =
    UncheckedExtrinsic<MultiAddress<AccountId, ()>, RuntimeCall, MultiSignature, Extensions>;

#[derive(Decode, TypeInfo)]
#[allow(dead_code)]
pub struct UncheckedExtrinsic<Address, Call, Signature, Extra>(
    Vec<u8>,
    std::marker::PhantomData<(Address, Call, Signature, Extra)>,
);

#[derive(Encode, TypeInfo)]
pub struct H256([u8; 32]);

#[derive(Decode, TypeInfo)]
pub enum MultiAddress<AccountId, AccountIndex> {
    Id(AccountId),
    Index(AccountIndex),
}

#[derive(Clone, Debug, Decode, TypeInfo)]
pub enum MultiSignature {
    Ed25519([u8; 64]),
    Sr25519([u8; 64]),
}

#[derive(Decode, TypeInfo)]
pub struct CheckMetadataHash {
    #[allow(dead_code)]
    mode: Mode,
}

#[derive(Decode, TypeInfo)]
enum Mode {
    Disabled,
}

/// The blocks in which an extrinsic is valid.
#[derive(Clone, Copy, Debug)]
pub enum Era {
    Immortal,
    Mortal { period: u64, phase: u64 },
}

impl Era {
    fn first_block(self, block: u64) -> u64 {
        match self {
            Era::Immortal => 0,
            Era::Mortal { period, phase } => block.saturating_sub(phase) / period * period + phase,
        }
    }
}

impl Decode for Era {
    fn decode<I: Input>(input: &mut I) -> Result<Era, Error> {
        let low = input.read_byte()?;
        if low == 0 {
            return Ok(Era::Immortal);
        }
        // Four bits give the period as a power of two, and twelve give the phase as a share of it.
        let bits = u64::from(u16::from_le_bytes([low, input.read_byte()?]));
        let period: u64 = 2 << (bits % 16);
        let phase = (bits >> 4) * (period >> 12).max(1);
        if period < 4 || phase >= period {
            return Err("the era is invalid".into());
        }
        Ok(Era::Mortal { period, phase })
    }
}

impl TypeInfo for Era {
    type Identity = Era;

    /// The first byte doubles as the variant's index, so each of its values needs a variant.
    fn type_info() -> Type {
        let second_byte = || Fields::unnamed().field(|field| field.ty::<u8>());
        let mut variants = Variants::new().variant_unit("Immortal", 0);
        for index in 1..=u8::MAX {
            // The metadata is built once, so this leaks once.
            let name: &str = format!("Mortal{index}").leak();
            variants = variants.variant(name, |variant| variant.index(index).fields(second_byte()));
        }
        Type::builder().path(Path::new("Era", module_path!())).variant(variants)
    }
}
