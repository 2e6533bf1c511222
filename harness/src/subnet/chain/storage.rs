//! How storage is keyed and described. The items themselves are in `items`.

use std::collections::BTreeMap;

use blake2::digest::consts::U16;
use blake2::{Blake2b, Digest};
use frame_metadata::v15::{StorageEntryMetadata, StorageEntryModifier, StorageEntryType, StorageHasher};
use parity_scale_codec::Encode;
use scale_info::{TypeInfo, meta_type};
use twox_hash::XxHash64;

use super::neuron::AccountId;
use super::state::State;

const HASHED_ACCOUNT_BYTES: usize = 16 + 32;

/// Numbered as in the real runtime.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pallet {
    System = 0,
    Timestamp = 2,
    Aura = 3,
    Balances = 5,
    SubtensorModule = 7,
    Utility = 11,
    Commitments = 18,
    Drand = 26,
    Swap = 28,
}

impl Pallet {
    pub fn name(self) -> &'static str {
        match self {
            Pallet::System => "System",
            Pallet::Timestamp => "Timestamp",
            Pallet::Aura => "Aura",
            Pallet::Balances => "Balances",
            Pallet::SubtensorModule => "SubtensorModule",
            Pallet::Commitments => "Commitments",
            Pallet::Utility => "Utility",
            Pallet::Drand => "Drand",
            Pallet::Swap => "Swap",
        }
    }
}

/// The key of a storage map. Its type decides how it is hashed.
pub trait StorageKey: TypeInfo + 'static {
    fn hashers() -> Vec<StorageHasher>;
    fn hashed(&self) -> Vec<u8>;
}

/// The key of an item that is not a map.
impl StorageKey for () {
    fn hashers() -> Vec<StorageHasher> {
        Vec::new()
    }

    fn hashed(&self) -> Vec<u8> {
        Vec::new()
    }
}

impl StorageKey for u16 {
    fn hashers() -> Vec<StorageHasher> {
        vec![StorageHasher::Identity]
    }

    fn hashed(&self) -> Vec<u8> {
        self.encode()
    }
}

impl StorageKey for u64 {
    fn hashers() -> Vec<StorageHasher> {
        vec![StorageHasher::Twox64Concat]
    }

    fn hashed(&self) -> Vec<u8> {
        (XxHash64::oneshot(0, &self.encode()), self).encode()
    }
}

impl StorageKey for AccountId {
    fn hashers() -> Vec<StorageHasher> {
        vec![StorageHasher::Blake2_128Concat]
    }

    fn hashed(&self) -> Vec<u8> {
        [&Blake2b::<U16>::digest(self.0)[..], &self.0].concat()
    }
}

impl<A: StorageKey, B: StorageKey> StorageKey for (A, B) {
    fn hashers() -> Vec<StorageHasher> {
        [A::hashers(), B::hashers()].concat()
    }

    fn hashed(&self) -> Vec<u8> {
        [self.0.hashed(), self.1.hashed()].concat()
    }
}

impl<A: StorageKey, B: StorageKey, C: StorageKey> StorageKey for (A, B, C) {
    fn hashers() -> Vec<StorageHasher> {
        [A::hashers(), B::hashers(), C::hashers()].concat()
    }

    fn hashed(&self) -> Vec<u8> {
        [self.0.hashed(), self.1.hashed(), self.2.hashed()].concat()
    }
}

/// Encoded values by their whole storage key.
pub type Entries = BTreeMap<Vec<u8>, Vec<u8>>;
type Reader = Box<dyn Fn(&State) -> Entries + Send + Sync>;

/// A storage item. Nothing is stored: its entries are worked out from a block's state when they are read.
pub struct Item {
    pub pallet: Pallet,
    pub metadata: StorageEntryMetadata,
    /// What all of its keys start with.
    pub prefix: Vec<u8>,
    read: Reader,
}

fn twox_128(name: &str) -> Vec<u8> {
    [0, 1].into_iter().flat_map(|seed| XxHash64::oneshot(seed, name.as_bytes()).to_le_bytes()).collect()
}

impl Item {
    /// An item in which a missing key reads as nothing.
    pub fn new<K: StorageKey, V: Encode + TypeInfo + 'static>(
        pallet: Pallet,
        name: &'static str,
        entries: impl Fn(&State) -> Vec<(K, V)> + Send + Sync + 'static,
    ) -> Item {
        let ty = match K::hashers() {
            hashers if hashers.is_empty() => StorageEntryType::Plain(meta_type::<V>()),
            hashers => StorageEntryType::Map { hashers, key: meta_type::<K>(), value: meta_type::<V>() },
        };
        let modifier = StorageEntryModifier::Optional;
        let metadata =
            StorageEntryMetadata { name, modifier, ty, default: None::<V>.encode(), docs: Vec::new() };
        let prefix = [twox_128(pallet.name()), twox_128(name)].concat();
        let start = prefix.clone();
        let encode =
            move |(key, value): &(K, V)| ([start.as_slice(), &key.hashed()].concat(), value.encode());
        let read = Box::new(move |state: &State| entries(state).iter().map(&encode).collect());
        Item { pallet, metadata, prefix, read }
    }

    /// An item in which a missing key reads as the value's default.
    pub fn with_default<K: StorageKey, V: Default + Encode + TypeInfo + 'static>(
        pallet: Pallet,
        name: &'static str,
        entries: impl Fn(&State) -> Vec<(K, V)> + Send + Sync + 'static,
    ) -> Item {
        let mut item = Item::new(pallet, name, entries);
        item.metadata.modifier = StorageEntryModifier::Default;
        item.metadata.default = V::default().encode();
        item
    }

    pub fn name(&self) -> String {
        format!("{}.{}", self.pallet.name(), self.metadata.name)
    }

    /// At least the entries whose keys start with `key`. Only the subnets that it can concern are worked out.
    pub fn entries(&self, state: &State, key: &[u8]) -> Entries {
        let StorageEntryType::Map { hashers, .. } = &self.metadata.ty else { return (self.read)(state) };
        // Only numbers are not hashed, and the first of them is always a netuid. Only accounts come before it.
        let Some(accounts) = hashers.iter().position(|it| *it == StorageHasher::Identity) else {
            return [&state.any_other_subnet(), state].into_iter().flat_map(&self.read).collect();
        };
        match key.get(self.prefix.len() + accounts * HASHED_ACCOUNT_BYTES..).and_then(<[u8]>::first_chunk) {
            Some(netuid) => {
                state.subnet(u16::from_le_bytes(*netuid)).map(|it| (self.read)(&it)).unwrap_or_default()
            }
            None => state.subnets().flat_map(|subnet| (self.read)(&subnet)).collect(),
        }
    }
}
