//! The one event of each extrinsic, from which a client learns whether it succeeded.

use parity_scale_codec::Encode;
use scale_info::TypeInfo;

use super::extrinsic::H256;
use super::refusal::Refusal;
use super::storage::Pallet;

#[derive(Encode, TypeInfo)]
pub struct EventRecord {
    phase: Phase,
    event: RuntimeEvent,
    topics: Vec<H256>,
}

impl EventRecord {
    /// The events of a block with these signed extrinsics. They come after the one that sets the time.
    pub fn of_block(results: &[Result<(), Refusal>]) -> Vec<EventRecord> {
        [Ok(())]
            .iter()
            .chain(results)
            .zip(0..)
            .map(|(result, index)| EventRecord::of(index, *result))
            .collect()
    }

    fn of(index: u32, result: Result<(), Refusal>) -> EventRecord {
        let dispatch_info = DispatchInfo::default();
        let event = match result {
            Ok(()) => SystemEvent::ExtrinsicSuccess { dispatch_info },
            Err(refusal) => SystemEvent::ExtrinsicFailed { dispatch_error: refusal.into(), dispatch_info },
        };
        EventRecord {
            phase: Phase::ApplyExtrinsic(index),
            event: RuntimeEvent::System(event),
            topics: Vec::new(),
        }
    }
}

#[derive(Encode, TypeInfo)]
enum Phase {
    ApplyExtrinsic(u32),
}

#[derive(Encode, TypeInfo)]
pub enum RuntimeEvent {
    System(SystemEvent),
}

#[derive(Encode, TypeInfo)]
pub enum SystemEvent {
    ExtrinsicSuccess { dispatch_info: DispatchInfo },
    ExtrinsicFailed { dispatch_error: DispatchError, dispatch_info: DispatchInfo },
}

#[derive(Encode, TypeInfo)]
pub enum DispatchError {
    Other,
    #[codec(index = 3)]
    Module(ModuleError),
}

#[derive(Encode, TypeInfo)]
pub struct ModuleError {
    index: u8,
    /// The first byte is the error's place in its pallet's enum.
    error: [u8; 4],
}

impl From<Refusal> for DispatchError {
    fn from(refusal: Refusal) -> DispatchError {
        let (pallet, error) = match refusal {
            Refusal::Dispatch(error) => (Pallet::SubtensorModule, error as u8),
            Refusal::Commitments(error) => (Pallet::Commitments, error as u8),
            _ => return DispatchError::Other,
        };
        DispatchError::Module(ModuleError { index: pallet as u8, error: [error, 0, 0, 0] })
    }
}

#[derive(Default, Encode, TypeInfo)]
pub struct DispatchInfo {
    weight: Weight,
    class: DispatchClass,
    pays_fee: Pays,
}

/// The answer to a question about fees. Everything is free.
#[derive(Default, Encode, TypeInfo)]
pub struct RuntimeDispatchInfo {
    weight: Weight,
    class: DispatchClass,
    partial_fee: u64,
}

#[derive(Default, Encode, TypeInfo)]
struct Weight {
    #[codec(compact)]
    ref_time: u64,
    #[codec(compact)]
    proof_size: u64,
}

#[derive(Default, Encode, TypeInfo)]
enum DispatchClass {
    #[default]
    Normal,
}

#[derive(Default, Encode, TypeInfo)]
enum Pays {
    #[default]
    #[codec(index = 1)]
    No,
}
