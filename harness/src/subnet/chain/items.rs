//! The storage items that neurons read. Only the number, time and events of a block depend on which block
//! is asked about; everything else is as it is now.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use parity_scale_codec::Encode;
use scale_info::TypeInfo;

use super::commitment::BoundedVec;
use super::hyperparameters::MAX_UIDS;
use super::info::{self, Fixed, Identity};
use super::neuron::{AccountId, Neuron, RAO_PER_TAO};
use super::receipt::EventRecord;
use super::state::{BLOCK_TIME_MS, Chain};
use super::storage::Pallet::{Commitments, SubtensorModule, Swap, System, Timestamp};
use super::storage::{Item, StorageKey};

const COLDKEY_BALANCE: u64 = 1000 * RAO_PER_TAO;

pub static ITEMS: LazyLock<Vec<Item>> =
    LazyLock::new(|| [blocks(), settings(), subnet(), neurons(), stakes()].into_iter().flatten().collect());

/// The item under which a key, or the start of a key, falls.
pub fn find(key: &[u8]) -> Option<&'static Item> {
    ITEMS.iter().find(|item| key.starts_with(&item.prefix))
}

fn blocks() -> Vec<Item> {
    vec![
        Item::with_default(System, "Number", |_, block| vec![((), block as u32)]),
        Item::with_default(System, "Events", |chain, block| {
            let receipt = chain.included.get(&block).map(|extrinsic| EventRecord::of(extrinsic.result));
            vec![((), Vec::from_iter(receipt))]
        }),
        Item::with_default(System, "Account", |chain, _| accounts(chain).into_iter().collect()),
        Item::with_default(Timestamp, "Now", |chain, block| {
            vec![((), chain.genesis_time_ms + block * BLOCK_TIME_MS)]
        }),
    ]
}

fn settings() -> Vec<Item> {
    vec![
        of_subnet("Tempo", |chain| chain.hyperparameters.tempo),
        of_subnet("MinAllowedWeights", |chain| chain.hyperparameters.min_allowed_weights),
        of_subnet("MaxWeightsLimit", |chain| chain.hyperparameters.max_weights_limit),
        of_subnet("WeightsVersionKey", |chain| chain.hyperparameters.weights_version),
        of_subnet("WeightsSetRateLimit", |chain| chain.hyperparameters.weights_rate_limit),
        of_subnet("ServingRateLimit", |chain| chain.hyperparameters.serving_rate_limit),
        of_subnet("CommitRevealWeightsEnabled", |chain| chain.hyperparameters.commit_reveal_weights_enabled),
        of_subnet("RevealPeriodEpochs", |chain| chain.hyperparameters.commit_reveal_period),
        of_subnet("ImmunityPeriod", |chain| chain.hyperparameters.immunity_period),
        of_subnet("ActivityCutoff", |chain| chain.hyperparameters.activity_cutoff),
        of_subnet("MaxAllowedValidators", |chain| chain.hyperparameters.max_validators),
        of_subnet("MaxAllowedUids", |chain| chain.size().max(MAX_UIDS)),
        of_subnet("NetworkRegistrationAllowed", |chain| chain.hyperparameters.registration_allowed),
        of_subnet("Difficulty", |chain| chain.hyperparameters.difficulty),
        of_subnet("Burn", |chain| chain.hyperparameters.min_burn),
        of_subnet("Rho", |chain| chain.hyperparameters.rho),
        of_subnet("Kappa", |chain| chain.hyperparameters.kappa),
        of_network("TotalNetworks", 1u16),
        of_network("TxRateLimit", 1000u64),
        of_network("StakeThreshold", 0u64),
        of_network("NominatorMinRequiredStake", 0u64),
        of_network("AdminFreezeWindow", 10u16),
    ]
}

fn subnet() -> Vec<Item> {
    vec![
        of_subnet("NetworksAdded", |_| true),
        of_subnet("NetworkRegisteredAt", |_| 0u64),
        of_subnet("FirstEmissionBlockNumber", |_| 1u64),
        of_subnet("SubnetworkN", Chain::size),
        of_subnet("SubnetOwner", |chain| chain.owner().coldkey),
        of_subnet("SubnetOwnerHotkey", |chain| chain.owner().hotkey),
        of_subnet("TokenSymbol", |_| info::SYMBOL.as_bytes().to_vec()),
        of_subnet("MechanismCountCurrent", |_| 1u8),
        of_subnet("BlocksSinceLastStep", Chain::blocks_since_epoch),
        of_subnet("LastEpochBlock", Chain::last_epoch_block),
        // The misspelling is the runtime's.
        of_subnet("LastMechansimStepBlock", Chain::last_epoch_block),
        of_subnet("SubnetEpochIndex", |chain| chain.last_epoch_block() / chain.epoch_length()),
        of_subnet("PendingEpochAt", |_| 0u64),
        of_subnet("RAORecycledForRegistration", |chain| {
            chain.hyperparameters.min_burn * u64::from(chain.size())
        }),
        of_subnet("SubnetTAO", |_| info::POOL_RESERVE),
        of_subnet("SubnetAlphaIn", |_| info::POOL_RESERVE),
        of_subnet("SubnetAlphaOut", info::total_stake),
        Item::with_default(Swap, "AlphaSqrtPrice", |chain, _| {
            vec![(chain.netuid, Fixed::with_64_fraction_bits(1))]
        }),
        absent::<u16, Vec<u16>>("MechanismEmissionSplit"),
        absent::<u16, u8>("SubnetEpochConsensus"),
        absent::<u16, Identity>("SubnetIdentitiesV3"),
    ]
}

fn neurons() -> Vec<Item> {
    vec![
        of_subnet("LastUpdate", |chain| chain.column(|neuron| chain.shown_last_update(neuron))),
        of_subnet("ValidatorPermit", |chain| chain.column(|neuron| neuron.permit)),
        of_subnet("ValidatorTrust", |chain| chain.column(info::validator_trust)),
        of_subnet("Active", |chain| chain.column(|_| true)),
        of_subnet("Incentive", |chain| chain.column(|_| 0u16)),
        of_subnet("Consensus", |chain| chain.column(|_| 0u16)),
        of_subnet("Dividends", |chain| chain.column(|_| 0u16)),
        of_subnet("Emission", |chain| chain.column(|_| 0u64)),
        of_uid("Keys", |neuron| neuron.hotkey),
        of_uid("BlockAtRegistration", |neuron| neuron.registered_at),
        of_uid("Weights", |neuron| neuron.weights.clone()),
        of_uid("Bonds", |_| Vec::<(u16, u16)>::new()),
        of_neuron("Owner", |_, neuron| (neuron.hotkey, neuron.coldkey)),
        of_neuron("IsNetworkMember", |netuid, neuron| ((neuron.hotkey, netuid), true)),
        Item::new(SubtensorModule, "Uids", |chain, _| {
            chain.by_uid().map(|(uid, neuron)| ((chain.netuid, neuron.hotkey), uid)).collect()
        }),
        Item::new(SubtensorModule, "Axons", |chain, _| {
            let served = chain.neurons.iter().filter(|neuron| neuron.axon.port != 0);
            served.map(|neuron| ((chain.netuid, neuron.hotkey), neuron.axon)).collect()
        }),
        Item::new(SubtensorModule, "NeuronCertificates", |chain, _| {
            let entry = |(hotkey, bytes): (&AccountId, &Vec<u8>)| {
                let (&algorithm, key) = bytes.split_first()?;
                Some((
                    (chain.netuid, *hotkey),
                    Certificate { public_key: BoundedVec(key.to_vec()), algorithm },
                ))
            };
            chain.certificates.iter().filter_map(entry).collect()
        }),
        Item::new(Commitments, "CommitmentOf", |chain, _| {
            chain.commitments.iter().map(|(hotkey, value)| ((chain.netuid, *hotkey), value.clone())).collect()
        }),
        Item::new::<(u16, AccountId), Vec<(Vec<u8>, u64)>>(Commitments, "RevealedCommitments", |_, _| {
            Vec::new()
        }),
        Item::new::<(u16, AccountId), u32>(Commitments, "LastBondsReset", |_, _| Vec::new()),
        absent::<(u16, u16), Vec<(AccountId, u64, Vec<u8>, u64)>>("TimelockedWeightCommits"),
        absent::<AccountId, Identity>("IdentitiesV2"),
    ]
}

fn stakes() -> Vec<Item> {
    let shares = |neuron: &Neuron| Fixed::with_64_fraction_bits(neuron.stake);
    let no_keys = Vec::<(u64, AccountId)>::new;
    vec![
        of_neuron("TotalHotkeyAlpha", |netuid, neuron| ((neuron.hotkey, netuid), neuron.stake)),
        of_neuron("TotalHotkeyShares", move |netuid, neuron| ((neuron.hotkey, netuid), shares(neuron))),
        of_neuron("Alpha", move |netuid, neuron| ((neuron.hotkey, neuron.coldkey, netuid), shares(neuron))),
        of_neuron("Delegates", |_, neuron| (neuron.hotkey, info::DELEGATE_TAKE)),
        of_neuron("ChildKeys", move |netuid, neuron| ((neuron.hotkey, netuid), no_keys())),
        of_neuron("ParentKeys", move |netuid, neuron| ((neuron.hotkey, netuid), no_keys())),
        of_neuron("PendingChildKeys", move |netuid, neuron| ((netuid, neuron.hotkey), (no_keys(), 0u64))),
        Item::with_default(SubtensorModule, "OwnedHotkeys", |chain, _| hotkeys_by_coldkey(chain)),
        Item::with_default(SubtensorModule, "StakingHotkeys", |chain, _| hotkeys_by_coldkey(chain)),
        of_subnet("StakeWeight", |chain| {
            let total = u128::from(info::total_stake(chain)).max(1);
            chain.column(|neuron| (u128::from(neuron.stake) * u128::from(u16::MAX) / total) as u16)
        }),
    ]
}

trait Value: Default + Encode + TypeInfo + 'static {}

impl<T: Default + Encode + TypeInfo + 'static> Value for T {}

/// One value, with no key.
fn of_network<V: Value + Copy + Send + Sync>(name: &'static str, value: V) -> Item {
    Item::with_default(SubtensorModule, name, move |_, _| vec![((), value)])
}

/// Keyed by netuid.
fn of_subnet<V: Value>(name: &'static str, value: fn(&Chain) -> V) -> Item {
    Item::with_default(SubtensorModule, name, move |chain, _| vec![(chain.netuid, value(chain))])
}

/// Keyed by netuid and UID.
fn of_uid<V: Value>(name: &'static str, value: fn(&Neuron) -> V) -> Item {
    Item::with_default(SubtensorModule, name, move |chain, _| {
        chain.by_uid().map(|(uid, neuron)| ((chain.netuid, uid), value(neuron))).collect()
    })
}

/// One entry for each neuron, made from the netuid and the neuron.
fn of_neuron<K: StorageKey, V: Value>(
    name: &'static str,
    entry: impl Fn(u16, &Neuron) -> (K, V) + Send + Sync + 'static,
) -> Item {
    Item::with_default(SubtensorModule, name, move |chain, _| {
        chain.column(|neuron| entry(chain.netuid, neuron))
    })
}

/// Never set. It is listed because a client raises an error for an item that the metadata lacks.
fn absent<K: StorageKey, V: Value>(name: &'static str) -> Item {
    Item::new::<K, V>(SubtensorModule, name, |_, _| Vec::new())
}

fn hotkeys_by_coldkey(chain: &Chain) -> Vec<(AccountId, Vec<AccountId>)> {
    let mut hotkeys = BTreeMap::<_, Vec<_>>::new();
    for neuron in &chain.neurons {
        hotkeys.entry(neuron.coldkey).or_default().push(neuron.hotkey);
    }
    hotkeys.into_iter().collect()
}

fn accounts(chain: &Chain) -> BTreeMap<AccountId, AccountInfo> {
    let mut accounts = BTreeMap::<_, AccountInfo>::new();
    for neuron in &chain.neurons {
        accounts.entry(neuron.coldkey).or_default().data.free = COLDKEY_BALANCE;
    }
    for (account, nonce) in &chain.nonces {
        accounts.entry(*account).or_default().nonce = *nonce;
    }
    accounts
}

#[derive(Default, Encode, TypeInfo)]
struct AccountInfo {
    nonce: u32,
    consumers: u32,
    providers: u32,
    sufficients: u32,
    data: AccountData,
}

#[derive(Default, Encode, TypeInfo)]
struct AccountData {
    free: u64,
    reserved: u64,
    frozen: u64,
    flags: u128,
}

#[derive(Encode, TypeInfo)]
struct Certificate {
    public_key: BoundedVec<u8>,
    algorithm: u8,
}
