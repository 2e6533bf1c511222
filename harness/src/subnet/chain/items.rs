//! The storage items that neurons read.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use parity_scale_codec::Encode;
use scale_info::TypeInfo;

use super::commitment::BoundedVec;
use super::hyperparameters::{BURN, MAX_UIDS};
use super::info::{self, Fixed, Identity};
use super::neuron::{AccountId, Neuron, RAO_PER_TAO};
use super::receipt::EventRecord;
use super::reveal::Commit;
use super::state::State;
use super::storage::Pallet::{Commitments, Drand, SubtensorModule, Swap, System, Timestamp};
use super::storage::{Item, StorageKey};
use super::timelock;

const COLDKEY_BALANCE: u64 = 1000 * RAO_PER_TAO;

pub static ITEMS: LazyLock<Vec<Item>> =
    LazyLock::new(|| [blocks(), settings(), subnet(), neurons(), stakes()].into_iter().flatten().collect());

/// The item under which a key, or the start of a key, falls.
pub fn find(key: &[u8]) -> Option<&'static Item> {
    ITEMS.iter().find(|item| key.starts_with(&item.prefix))
}

fn blocks() -> Vec<Item> {
    vec![
        Item::with_default(System, "Number", |state| vec![((), state.block as u32)]),
        Item::with_default(System, "Events", |state| vec![((), EventRecord::of_block(&state.results))]),
        Item::with_default(System, "Account", |state| accounts(state).into_iter().collect()),
        Item::with_default(Timestamp, "Now", |state| vec![((), state.time_ms())]),
        Item::with_default(Drand, "LastStoredRound", |state| vec![((), timelock::round_at(state.time_ms()))]),
    ]
}

fn settings() -> Vec<Item> {
    vec![
        of_subnet("Tempo", |state| state.hyperparameters.tempo),
        of_subnet("MinAllowedWeights", |state| state.hyperparameters.min_allowed_weights),
        of_subnet("MaxWeightsLimit", |state| state.hyperparameters.max_weights_limit),
        of_subnet("WeightsVersionKey", |state| state.hyperparameters.weights_version),
        of_subnet("WeightsSetRateLimit", |state| state.hyperparameters.weights_rate_limit),
        of_subnet("ServingRateLimit", |state| state.hyperparameters.serving_rate_limit),
        of_subnet("CommitRevealWeightsEnabled", |state| state.hyperparameters.commit_reveal_weights_enabled),
        of_subnet("RevealPeriodEpochs", |state| state.hyperparameters.commit_reveal_period),
        of_subnet("ImmunityPeriod", |state| state.hyperparameters.immunity_period),
        of_subnet("ActivityCutoff", |state| state.hyperparameters.activity_cutoff),
        of_subnet("MaxAllowedValidators", |state| state.hyperparameters.max_validators),
        of_subnet("MaxAllowedUids", |state| state.size().max(MAX_UIDS)),
        of_subnet("NetworkRegistrationAllowed", |state| state.hyperparameters.registration_allowed),
        of_subnet("Difficulty", |state| state.hyperparameters.difficulty),
        of_subnet("Burn", |_| BURN),
        of_subnet("Rho", |state| state.hyperparameters.rho),
        of_subnet("Kappa", |state| state.hyperparameters.kappa),
        Item::with_default(SubtensorModule, "TotalNetworks", |state| {
            vec![((), state.netuids().len() as u16)]
        }),
        of_network("TxRateLimit", 1000u64),
        Item::with_default(SubtensorModule, "StakeThreshold", |state| vec![((), state.stake_threshold)]),
        of_network("NominatorMinRequiredStake", 0u64),
        of_network("AdminFreezeWindow", 10u16),
    ]
}

fn subnet() -> Vec<Item> {
    vec![
        of_subnet("NetworksAdded", |_| true),
        of_subnet("NetworkRegisteredAt", |_| 0u64),
        of_subnet("FirstEmissionBlockNumber", |_| 1u64),
        of_subnet("SubnetworkN", State::size),
        of_subnet("SubnetOwner", |state| state.owner().coldkey),
        of_subnet("SubnetOwnerHotkey", |state| state.owner().hotkey),
        of_subnet("TokenSymbol", |state| info::symbol(state).as_bytes().to_vec()),
        of_subnet("MechanismCountCurrent", |_| 1u8),
        of_subnet("BlocksSinceLastStep", State::blocks_since_epoch),
        of_subnet("LastEpochBlock", |state| state.last_epoch_block),
        // The misspelling is the runtime's.
        of_subnet("LastMechansimStepBlock", |state| state.last_epoch_block),
        of_subnet("SubnetEpochIndex", |state| state.epoch_index),
        of_subnet("PendingEpochAt", |_| 0u64),
        of_subnet("RAORecycledForRegistration", |state| BURN * u64::from(state.size())),
        of_subnet("SubnetTAO", |_| info::POOL_RESERVE),
        of_subnet("SubnetAlphaIn", |_| info::POOL_RESERVE),
        of_subnet("SubnetAlphaOut", info::total_stake),
        Item::with_default(Swap, "AlphaSqrtPrice", |state| {
            vec![(state.netuid, Fixed::with_64_fraction_bits(1))]
        }),
        absent::<u16, Vec<u16>>("MechanismEmissionSplit"),
        absent::<u16, u8>("SubnetEpochConsensus"),
        absent::<u16, Identity>("SubnetIdentitiesV3"),
    ]
}

fn neurons() -> Vec<Item> {
    vec![
        of_subnet("LastUpdate", |state| state.column(|neuron| state.shown_last_update(neuron))),
        of_subnet("ValidatorPermit", |state| state.column(|neuron| neuron.permit)),
        of_subnet("ValidatorTrust", |state| state.column(|neuron| neuron.validator_trust)),
        of_subnet("Active", |state| state.column(|neuron| neuron.active)),
        of_subnet("Incentive", |state| state.column(|neuron| neuron.incentive)),
        of_subnet("Consensus", |state| state.column(|neuron| neuron.consensus)),
        of_subnet("Dividends", |state| state.column(|neuron| neuron.dividends)),
        of_subnet("Emission", |state| state.column(|neuron| neuron.emission)),
        of_uid("Keys", |neuron| neuron.hotkey),
        of_uid("BlockAtRegistration", |neuron| neuron.registered_at),
        of_uid("Weights", |neuron| neuron.weights.clone()),
        of_uid("Bonds", |neuron| neuron.bonds.clone()),
        of_staker("Owner", |_, neuron| (neuron.hotkey, neuron.coldkey)),
        of_neuron("IsNetworkMember", |netuid, neuron| ((neuron.hotkey, netuid), true)),
        Item::new(SubtensorModule, "Uids", |state| {
            state.by_uid().map(|(uid, neuron)| ((state.netuid, neuron.hotkey), uid)).collect()
        }),
        Item::new(SubtensorModule, "Axons", |state| {
            let served = state.neurons.iter().filter(|neuron| neuron.axon.port != 0);
            served.map(|neuron| ((state.netuid, neuron.hotkey), neuron.axon)).collect()
        }),
        Item::new(SubtensorModule, "NeuronCertificates", |state| {
            let entry = |(hotkey, bytes): (&AccountId, &Vec<u8>)| {
                let (&algorithm, key) = bytes.split_first()?;
                Some((
                    (state.netuid, *hotkey),
                    Certificate { public_key: BoundedVec(key.to_vec()), algorithm },
                ))
            };
            state.certificates.iter().filter_map(entry).collect()
        }),
        Item::new(Commitments, "CommitmentOf", |state| by_hotkey(state, &state.commitments)),
        Item::new(Commitments, "RevealedCommitments", |state| by_hotkey(state, &state.revealed)),
        Item::new(Commitments, "LastBondsReset", |state| by_hotkey(state, &state.bonds_resets)),
        Item::with_default(SubtensorModule, "TimelockedWeightCommits", |state| {
            let entry = |it: &Commit| (it.signer, it.block, BoundedVec(it.bytes.clone()), it.reveal_round);
            let epochs = state.commits.chunk_by(|one, next| one.epoch == next.epoch);
            epochs.map(|all| ((state.netuid, all[0].epoch), Vec::from_iter(all.iter().map(entry)))).collect()
        }),
        absent::<AccountId, Identity>("IdentitiesV2"),
    ]
}

fn stakes() -> Vec<Item> {
    let shares = |neuron: &Neuron| Fixed::with_64_fraction_bits(neuron.stake);
    let no_keys = Vec::<(u64, AccountId)>::new;
    vec![
        of_staker("TotalHotkeyAlpha", |netuid, neuron| ((neuron.hotkey, netuid), neuron.stake)),
        of_staker("TotalHotkeyShares", move |netuid, neuron| ((neuron.hotkey, netuid), shares(neuron))),
        of_staker("Alpha", move |netuid, neuron| ((neuron.hotkey, neuron.coldkey, netuid), shares(neuron))),
        of_neuron("Delegates", |_, neuron| (neuron.hotkey, info::DELEGATE_TAKE)),
        of_neuron("ChildKeys", move |netuid, neuron| ((neuron.hotkey, netuid), no_keys())),
        of_neuron("ParentKeys", move |netuid, neuron| ((neuron.hotkey, netuid), no_keys())),
        of_neuron("PendingChildKeys", move |netuid, neuron| ((netuid, neuron.hotkey), (no_keys(), 0u64))),
        Item::with_default(SubtensorModule, "OwnedHotkeys", hotkeys_by_coldkey),
        Item::with_default(SubtensorModule, "StakingHotkeys", hotkeys_by_coldkey),
        of_subnet("StakeWeight", |state| {
            let total = state.neurons.iter().map(|neuron| u128::from(neuron.stake)).sum::<u128>().max(1);
            state.column(|neuron| (u128::from(neuron.stake) * u128::from(u16::MAX) / total) as u16)
        }),
    ]
}

trait Value: Default + Encode + TypeInfo + 'static {}

impl<T: Default + Encode + TypeInfo + 'static> Value for T {}

/// One value, with no key.
fn of_network<V: Value + Copy + Send + Sync>(name: &'static str, value: V) -> Item {
    Item::with_default(SubtensorModule, name, move |_| vec![((), value)])
}

/// Keyed by netuid.
fn of_subnet<V: Value>(name: &'static str, value: fn(&State) -> V) -> Item {
    Item::with_default(SubtensorModule, name, move |state| vec![(state.netuid, value(state))])
}

/// Keyed by netuid and UID.
fn of_uid<V: Value>(name: &'static str, value: fn(&Neuron) -> V) -> Item {
    Item::with_default(SubtensorModule, name, move |state| {
        state.by_uid().map(|(uid, neuron)| ((state.netuid, uid), value(neuron))).collect()
    })
}

/// One entry for each neuron, made from the netuid and the neuron.
fn of_neuron<K: StorageKey, V: Value>(
    name: &'static str,
    entry: impl Fn(u16, &Neuron) -> (K, V) + Send + Sync + 'static,
) -> Item {
    Item::with_default(SubtensorModule, name, move |state| state.column(|neuron| entry(state.netuid, neuron)))
}

/// The same, and one for each hotkey that has lost its UID.
fn of_staker<K: StorageKey, V: Value>(
    name: &'static str,
    entry: impl Fn(u16, &Neuron) -> (K, V) + Send + Sync + 'static,
) -> Item {
    Item::with_default(SubtensorModule, name, move |state| {
        state.stakers().map(|it| entry(state.netuid, it)).collect()
    })
}

fn by_hotkey<V: Clone>(state: &State, values: &BTreeMap<AccountId, V>) -> Vec<((u16, AccountId), V)> {
    values.iter().map(|(hotkey, value)| ((state.netuid, *hotkey), value.clone())).collect()
}

/// Never set. It is listed because a client raises an error for an item that the metadata lacks.
fn absent<K: StorageKey, V: Value>(name: &'static str) -> Item {
    Item::new::<K, V>(SubtensorModule, name, |_| Vec::new())
}

fn hotkeys_by_coldkey(state: &State) -> Vec<(AccountId, Vec<AccountId>)> {
    let mut hotkeys = BTreeMap::<_, Vec<_>>::new();
    for neuron in state.stakers() {
        hotkeys.entry(neuron.coldkey).or_default().push(neuron.hotkey);
    }
    hotkeys.into_iter().collect()
}

fn accounts(state: &State) -> BTreeMap<AccountId, AccountInfo> {
    let mut accounts = BTreeMap::<_, AccountInfo>::new();
    for neuron in state.stakers() {
        accounts.entry(neuron.coldkey).or_default().data.free = COLDKEY_BALANCE;
    }
    for (account, nonce) in &state.nonces {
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
