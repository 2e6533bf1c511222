//! What the runtime APIs say of neurons, stakes and the subnet.

use std::collections::BTreeMap;

use parity_scale_codec::{Compact, Encode};
use scale_info::TypeInfo;

use super::epoch::ALPHA_PER_BLOCK;
use super::hyperparameters::{BURN, MAX_UIDS};
use super::neuron::{AccountId, AxonInfo, Neuron, RAO_PER_TAO};
use super::state::State;
use super::subnets::ROOT_NETUID;

/// The pool holds this much of both TAO and alpha, so the price is 1.
pub const POOL_RESERVE: u64 = 1_000_000 * RAO_PER_TAO;
/// 18%, the chain's default.
pub const DELEGATE_TAKE: u16 = 11_796;

/// A fixed-point number. The reader has to know where the point is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, TypeInfo)]
pub struct Fixed {
    pub(super) bits: u128,
}

impl Fixed {
    pub fn with_32_fraction_bits(whole: u64) -> Fixed {
        Fixed { bits: u128::from(whole) << 32 }
    }

    pub fn with_64_fraction_bits(whole: u64) -> Fixed {
        Fixed { bits: u128::from(whole) << 64 }
    }
}

/// Stands for a subnet's or a coldkey's identity. Nobody has one.
#[derive(Clone, Default, Encode, TypeInfo)]
pub struct Identity {
    name: Vec<u8>,
}

/// The SDK wants a name as a list of numbers, which is how it decodes compact bytes.
pub fn compact_bytes(text: &str) -> Vec<Compact<u8>> {
    text.bytes().map(Compact).collect()
}

pub fn name(state: &State) -> &'static str {
    if state.netuid == ROOT_NETUID { "root" } else { "synaptest" }
}

pub fn symbol(state: &State) -> &'static str {
    if state.netuid == ROOT_NETUID { "Τ" } else { "α" }
}

pub fn total_stake(state: &State) -> u64 {
    state.stakers().map(|neuron| neuron.stake).fold(0, u64::saturating_add)
}

/// Serves as the runtime's `NeuronInfoLite` too, whose fields are a subset.
#[derive(Default, Encode, TypeInfo)]
pub struct NeuronInfo {
    hotkey: AccountId,
    coldkey: AccountId,
    uid: u16,
    netuid: u16,
    active: bool,
    axon_info: AxonInfo,
    prometheus_info: PrometheusInfo,
    stake: Vec<(AccountId, u64)>,
    rank: u16,
    emission: u64,
    incentive: u16,
    consensus: u16,
    trust: u16,
    validator_trust: u16,
    dividends: u16,
    last_update: u64,
    validator_permit: bool,
    weights: Vec<(u16, u16)>,
    bonds: Vec<(u16, u16)>,
    pruning_score: u16,
}

#[derive(Default, Encode, TypeInfo)]
struct PrometheusInfo {
    block: u64,
    version: u32,
    ip: u128,
    port: u16,
    ip_type: u8,
}

fn without_zeros(row: &[(u16, u16)]) -> Vec<(u16, u16)> {
    row.iter().copied().filter(|(_, value)| *value > 0).collect()
}

impl NeuronInfo {
    pub fn all(state: &State) -> Vec<NeuronInfo> {
        state.by_uid().map(|(uid, neuron)| NeuronInfo::of(state, uid, neuron)).collect()
    }

    pub fn of(state: &State, uid: u16, neuron: &Neuron) -> NeuronInfo {
        NeuronInfo {
            hotkey: neuron.hotkey,
            coldkey: neuron.coldkey,
            uid,
            netuid: state.netuid,
            active: neuron.active,
            axon_info: neuron.axon,
            stake: vec![(neuron.coldkey, neuron.stake)],
            emission: neuron.emission,
            incentive: neuron.incentive,
            consensus: neuron.consensus,
            validator_trust: neuron.validator_trust,
            dividends: neuron.dividends,
            last_update: state.shown_last_update(neuron),
            validator_permit: neuron.permit,
            weights: without_zeros(&neuron.weights),
            bonds: without_zeros(&neuron.bonds),
            pruning_score: u16::MAX,
            ..NeuronInfo::default()
        }
    }
}

#[derive(Default, Encode, TypeInfo)]
pub struct StakeInfo {
    hotkey: AccountId,
    coldkey: AccountId,
    netuid: u16,
    stake: u64,
    locked: u64,
    emission: u64,
    tao_emission: u64,
    drain: u64,
    is_registered: bool,
}

impl StakeInfo {
    /// A neuron's whole stake is its own coldkey's.
    pub fn of(state: &State, hotkey: AccountId, coldkey: AccountId, netuid: u16) -> StakeInfo {
        let subnet = state.subnet(netuid).unwrap_or_default();
        let neuron = subnet.stakers().find(|neuron| neuron.hotkey == hotkey && neuron.coldkey == coldkey);
        let (stake, is_registered) = (neuron.map_or(0, |it| it.stake), subnet.uid_of(&hotkey).is_some());
        StakeInfo { hotkey, coldkey, netuid, stake, is_registered, ..StakeInfo::default() }
    }

    pub fn of_coldkey(state: &State, coldkey: AccountId) -> Vec<StakeInfo> {
        let mut stakes = Vec::new();
        for subnet in state.subnets() {
            let owned = subnet.stakers().filter(|neuron| neuron.coldkey == coldkey);
            stakes.extend(owned.map(|neuron| StakeInfo::of(state, neuron.hotkey, coldkey, subnet.netuid)));
        }
        stakes
    }
}

#[derive(Clone, Default, Encode, TypeInfo)]
pub struct DelegateInfo {
    pub delegate_ss58: AccountId,
    take: u16,
    /// Each coldkey with its stake in each subnet.
    nominators: Vec<(AccountId, Vec<(u16, u64)>)>,
    owner_ss58: AccountId,
    registrations: Vec<u16>,
    validator_permits: Vec<u16>,
    return_per_1000: u64,
    total_daily_return: u64,
}

impl DelegateInfo {
    pub fn all(state: &State) -> Vec<DelegateInfo> {
        let mut delegates = BTreeMap::<_, DelegateInfo>::new();
        for subnet in state.subnets() {
            for neuron in subnet.neurons.iter().filter(|neuron| neuron.permit) {
                let delegate = delegates.entry(neuron.hotkey).or_insert_with(|| DelegateInfo {
                    delegate_ss58: neuron.hotkey,
                    take: DELEGATE_TAKE,
                    nominators: vec![(neuron.coldkey, Vec::new())],
                    owner_ss58: neuron.coldkey,
                    ..DelegateInfo::default()
                });
                delegate.nominators[0].1.push((subnet.netuid, neuron.stake));
                delegate.registrations.push(subnet.netuid);
                delegate.validator_permits.push(subnet.netuid);
            }
        }
        delegates.into_values().collect()
    }

    /// The delegates with which a coldkey has staked, each with the subnet and the amount.
    pub fn staked_by(state: &State, coldkey: AccountId) -> Vec<(DelegateInfo, (u16, u64))> {
        let mut staked = Vec::new();
        for delegate in DelegateInfo::all(state).iter().filter(|it| it.owner_ss58 == coldkey) {
            let stakes = delegate.nominators[0].1.iter().filter(|(_, stake)| *stake > 0);
            staked.extend(stakes.map(|stake| (delegate.clone(), *stake)));
        }
        staked
    }
}

#[derive(Default, Encode, TypeInfo)]
pub struct SubnetInfo {
    netuid: u16,
    rho: u16,
    kappa: u16,
    difficulty: u64,
    immunity_period: u16,
    max_allowed_validators: u16,
    min_allowed_weights: u16,
    max_weights_limit: u16,
    scaling_law_power: u16,
    subnetwork_n: u16,
    max_allowed_uids: u16,
    blocks_since_last_step: u64,
    tempo: u16,
    network_modality: u16,
    network_connect: Vec<[u16; 2]>,
    emission_value: u64,
    burn: u64,
    owner: AccountId,
    identity: Option<Identity>,
}

impl SubnetInfo {
    pub fn of(state: &State) -> SubnetInfo {
        let settings = &state.hyperparameters;
        SubnetInfo {
            netuid: state.netuid,
            rho: settings.rho,
            kappa: settings.kappa,
            difficulty: settings.difficulty,
            immunity_period: settings.immunity_period,
            max_allowed_validators: settings.max_validators,
            min_allowed_weights: settings.min_allowed_weights,
            max_weights_limit: settings.max_weights_limit,
            subnetwork_n: state.size(),
            max_allowed_uids: state.size().max(MAX_UIDS),
            blocks_since_last_step: state.blocks_since_epoch(),
            tempo: settings.tempo,
            burn: BURN,
            owner: state.owner().coldkey,
            ..SubnetInfo::default()
        }
    }
}

/// The subnet's token and pool.
#[derive(Default, Encode, TypeInfo)]
pub struct DynamicInfo {
    netuid: u16,
    owner_hotkey: AccountId,
    owner_coldkey: AccountId,
    subnet_name: Vec<Compact<u8>>,
    token_symbol: Vec<Compact<u8>>,
    tempo: u16,
    last_step: u64,
    blocks_since_last_step: u64,
    emission: u64,
    alpha_in: u64,
    alpha_out: u64,
    tao_in: u64,
    alpha_out_emission: u64,
    alpha_in_emission: u64,
    tao_in_emission: u64,
    pending_alpha_emission: u64,
    pending_root_emission: u64,
    subnet_volume: u128,
    network_registered_at: u64,
    subnet_identity: Option<Identity>,
    moving_price: Fixed,
}

impl DynamicInfo {
    pub fn of(state: &State) -> DynamicInfo {
        DynamicInfo {
            netuid: state.netuid,
            owner_hotkey: state.owner().hotkey,
            owner_coldkey: state.owner().coldkey,
            subnet_name: compact_bytes(name(state)),
            token_symbol: compact_bytes(symbol(state)),
            tempo: state.hyperparameters.tempo,
            last_step: state.last_epoch_block,
            blocks_since_last_step: state.blocks_since_epoch(),
            alpha_in: POOL_RESERVE,
            alpha_out: total_stake(state),
            tao_in: POOL_RESERVE,
            alpha_out_emission: ALPHA_PER_BLOCK,
            pending_alpha_emission: state.pending_emission(),
            moving_price: Fixed::with_32_fraction_bits(1),
            ..DynamicInfo::default()
        }
    }
}

/// A swap at the price of 1, with no fee and no slippage.
#[derive(Default, Encode, TypeInfo)]
pub struct SimSwapResult {
    tao_amount: u64,
    alpha_amount: u64,
    tao_fee: u64,
    alpha_fee: u64,
    tao_slippage: u64,
    alpha_slippage: u64,
}

impl SimSwapResult {
    pub fn of(amount: u64) -> SimSwapResult {
        SimSwapResult { tao_amount: amount, alpha_amount: amount, ..SimSwapResult::default() }
    }
}

#[derive(Encode, TypeInfo)]
pub struct SubnetPrice {
    pub netuid: u16,
    pub price: u64,
}
