//! The runtime's description of itself, derived from the same types that encode its answers.

use std::sync::LazyLock;

use frame_metadata::v15::{self, PalletConstantMetadata, PalletMetadata, PalletStorageMetadata};
use frame_metadata::{RuntimeMetadataPrefixed, v14};
use parity_scale_codec::Encode;
use scale_info::{IntoPortable, Path, PortableRegistry, Registry, TypeInfo, meta_type};

use super::api::METHODS;
use super::call::{CommitmentsCall, RuntimeCall, SubtensorCall, TimestampCall, UtilityCall};
use super::extrinsic::{self, OpaqueExtrinsic};
use super::items::ITEMS;
use super::neuron::AccountId;
use super::receipt::{RuntimeEvent, SystemEvent};
use super::refusal::{CommitmentsError, SubtensorError};
use super::state::BLOCK_TIME_MS;
use super::storage::Pallet;

pub const SS58_PREFIX: u16 = 42;
/// In rao.
const EXISTENTIAL_DEPOSIT: u64 = 500;
/// A week. SDK 9 reads this to learn whether blocks are fast.
const START_CALL_BLOCKS: u64 = 50_400;

/// Our types that the SDK's decoders recognise by their path in the real runtime.
const PATHS: [(&str, &str); 11] = [
    ("AccountId", "sp_core::crypto::AccountId32"),
    ("H256", "primitive_types::H256"),
    ("MultiAddress", "sp_runtime::multiaddress::MultiAddress"),
    ("MultiSignature", "sp_runtime::MultiSignature"),
    ("Era", "sp_runtime::generic::era::Era"),
    ("UncheckedExtrinsic", "sp_runtime::generic::unchecked_extrinsic::UncheckedExtrinsic"),
    ("RuntimeCall", "node_subtensor_runtime::RuntimeCall"),
    ("RuntimeEvent", "node_subtensor_runtime::RuntimeEvent"),
    ("EventRecord", "frame_system::EventRecord"),
    ("Weight", "sp_weights::weight_v2::Weight"),
    ("BoundedVec", "bounded_collections::bounded_vec::BoundedVec"),
];

/// Both versions, encoded. SDK 9 reads both, and needs their types to be numbered alike.
pub struct Metadata {
    pub v14: Vec<u8>,
    pub v15: Vec<u8>,
}

pub static METADATA: LazyLock<Metadata> = LazyLock::new(build);

#[derive(TypeInfo)]
struct Runtime;

#[allow(dead_code)]
#[derive(TypeInfo)]
enum RuntimeError {
    #[codec(index = 7)]
    SubtensorModule(SubtensorError),
    #[codec(index = 18)]
    Commitments(CommitmentsError),
}

fn build() -> Metadata {
    let mut registry = Registry::new();
    // SDK 9 takes type 0 to be an account.
    registry.register_type(&meta_type::<AccountId>());
    let opaque_extrinsic = registry.register_type(&meta_type::<OpaqueExtrinsic>());
    let outer_enums = v15::OuterEnums {
        call_enum_ty: meta_type::<RuntimeCall>(),
        event_enum_ty: meta_type::<RuntimeEvent>(),
        error_enum_ty: meta_type::<RuntimeError>(),
    };
    let v15 = v15::RuntimeMetadataV15 {
        pallets: registry.map_into_portable(pallets()),
        extrinsic: extrinsic::metadata().into_portable(&mut registry),
        ty: registry.register_type(&meta_type::<Runtime>()),
        apis: registry.map_into_portable(apis()),
        outer_enums: outer_enums.into_portable(&mut registry),
        custom: v15::CustomMetadata { map: Default::default() },
        types: with_runtime_paths(registry.into()),
    };
    let v14 = as_v14(v15.clone(), opaque_extrinsic.id);
    Metadata {
        v14: RuntimeMetadataPrefixed::from(v14).encode(),
        v15: RuntimeMetadataPrefixed::from(v15).encode(),
    }
}

fn pallets() -> Vec<PalletMetadata> {
    vec![
        PalletMetadata {
            event: Some(meta_type::<SystemEvent>().into()),
            constants: vec![constant("SS58Prefix", SS58_PREFIX)],
            ..pallet(Pallet::System)
        },
        PalletMetadata { calls: Some(meta_type::<TimestampCall>().into()), ..pallet(Pallet::Timestamp) },
        PalletMetadata { constants: vec![constant("SlotDuration", BLOCK_TIME_MS)], ..pallet(Pallet::Aura) },
        PalletMetadata {
            constants: vec![constant("ExistentialDeposit", EXISTENTIAL_DEPOSIT)],
            ..pallet(Pallet::Balances)
        },
        PalletMetadata {
            calls: Some(meta_type::<SubtensorCall>().into()),
            error: Some(meta_type::<SubtensorError>().into()),
            constants: vec![constant("DurationOfStartCall", START_CALL_BLOCKS)],
            ..pallet(Pallet::SubtensorModule)
        },
        PalletMetadata { calls: Some(meta_type::<UtilityCall>().into()), ..pallet(Pallet::Utility) },
        PalletMetadata {
            calls: Some(meta_type::<CommitmentsCall>().into()),
            error: Some(meta_type::<CommitmentsError>().into()),
            ..pallet(Pallet::Commitments)
        },
        pallet(Pallet::Drand),
        pallet(Pallet::Swap),
    ]
}

/// A pallet with its storage and nothing else.
fn pallet(pallet: Pallet) -> PalletMetadata {
    let entries =
        ITEMS.iter().filter(|item| item.pallet == pallet).map(|item| item.metadata.clone()).collect();
    PalletMetadata {
        name: pallet.name(),
        index: pallet as u8,
        storage: Some(PalletStorageMetadata { prefix: pallet.name(), entries }),
        calls: None,
        event: None,
        error: None,
        constants: Vec::new(),
        docs: Vec::new(),
    }
}

fn constant<T: Encode + TypeInfo + 'static>(name: &'static str, value: T) -> PalletConstantMetadata {
    PalletConstantMetadata { name, ty: meta_type::<T>(), value: value.encode(), docs: Vec::new() }
}

fn apis() -> impl Iterator<Item = v15::RuntimeApiMetadata> {
    METHODS.chunk_by(|one, next| one.api == next.api).map(|methods| v15::RuntimeApiMetadata {
        name: methods[0].api,
        methods: methods.iter().map(|method| method.metadata.clone()).collect(),
        docs: Vec::new(),
    })
}

fn with_runtime_paths(mut registry: PortableRegistry) -> PortableRegistry {
    for entry in &mut registry.types {
        if let Some((_, path)) = PATHS.iter().find(|(name, _)| entry.ty.path.ident() == Some(*name)) {
            entry.ty.path = Path::from_segments_unchecked(path.split("::"));
        }
    }
    registry
}

fn as_v14(metadata: v15::RuntimeMetadataV15, extrinsic_type: u32) -> v14::RuntimeMetadataV14 {
    let pallets = metadata.pallets.into_iter().map(|pallet| v14::PalletMetadata {
        name: pallet.name,
        index: pallet.index,
        storage: pallet.storage,
        calls: pallet.calls,
        event: pallet.event,
        error: pallet.error,
        constants: pallet.constants,
    });
    let extensions =
        metadata.extrinsic.signed_extensions.into_iter().map(|extension| v14::SignedExtensionMetadata {
            identifier: extension.identifier,
            ty: extension.ty,
            additional_signed: extension.additional_signed,
        });
    v14::RuntimeMetadataV14 {
        types: metadata.types,
        pallets: pallets.collect(),
        extrinsic: v14::ExtrinsicMetadata {
            ty: extrinsic_type.into(),
            version: metadata.extrinsic.version,
            signed_extensions: extensions.collect(),
        },
        ty: metadata.ty,
    }
}
