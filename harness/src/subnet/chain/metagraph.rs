//! The whole subnet in one answer.

use parity_scale_codec::{Compact, Encode};
use scale_info::TypeInfo;

use super::commitment::Commitment;
use super::epoch::ALPHA_PER_BLOCK;
use super::hyperparameters::{BURN, MAX_UIDS};
use super::info::{self, Fixed, Identity};
use super::neuron::{AccountId, AxonInfo, Neuron};
use super::state::State;
use super::subnets::ROOT_NETUID;

/// Declares both forms of the metagraph. A selection numbers the fields in this order, from 1.
macro_rules! metagraph {
    ($($field:ident: $kind:ty,)+) => {
        /// Serves as the runtime's `SubnetState` too, since clients pick fields by name.
        #[derive(Default, Encode, TypeInfo)]
        pub struct Metagraph {
            netuid: u16,
            $($field: $kind,)+
        }

        #[derive(Encode, TypeInfo)]
        pub struct SelectiveMetagraph {
            netuid: u16,
            $($field: Option<$kind>,)+
        }

        impl Metagraph {
            pub fn select(self, fields: &[u16]) -> SelectiveMetagraph {
                let mut selected = (1..).map(|number| fields.contains(&number));
                SelectiveMetagraph {
                    netuid: self.netuid,
                    $($field: (selected.next() == Some(true)).then_some(self.$field),)+
                }
            }
        }
    };
}

metagraph! {
    name: Vec<Compact<u8>>,
    symbol: Vec<Compact<u8>>,
    identity: Option<Identity>,
    network_registered_at: u64,
    owner_hotkey: AccountId,
    owner_coldkey: AccountId,
    block: u64,
    tempo: u16,
    last_step: u64,
    blocks_since_last_step: u64,

    subnet_emission: u64,
    alpha_in: u64,
    alpha_out: u64,
    tao_in: u64,
    alpha_out_emission: u64,
    alpha_in_emission: u64,
    tao_in_emission: u64,
    pending_alpha_emission: u64,
    pending_root_emission: u64,
    subnet_volume: u128,
    moving_price: Fixed,

    rho: u16,
    kappa: u16,
    min_allowed_weights: u16,
    max_weights_limit: u16,
    weights_version: u64,
    weights_rate_limit: u64,
    activity_cutoff: u64,
    max_validators: u16,
    num_uids: u16,
    max_uids: u16,
    burn: u64,
    difficulty: u64,
    registration_allowed: bool,
    pow_registration_allowed: bool,
    immunity_period: u16,
    min_difficulty: u64,
    max_difficulty: u64,
    min_burn: u64,
    max_burn: u64,
    adjustment_alpha: u64,
    adjustment_interval: u16,
    target_regs_per_interval: u16,
    max_regs_per_block: u16,
    serving_rate_limit: u64,
    commit_reveal_weights_enabled: bool,
    commit_reveal_period: u64,
    liquid_alpha_enabled: bool,
    alpha_high: u16,
    alpha_low: u16,
    bonds_moving_avg: u64,

    hotkeys: Vec<AccountId>,
    coldkeys: Vec<AccountId>,
    identities: Vec<Option<Identity>>,
    axons: Vec<AxonInfo>,
    active: Vec<bool>,
    validator_permit: Vec<bool>,
    pruning_score: Vec<u16>,
    last_update: Vec<u64>,
    emission: Vec<u64>,
    dividends: Vec<u16>,
    incentives: Vec<u16>,
    consensus: Vec<u16>,
    trust: Vec<u16>,
    rank: Vec<u16>,
    block_at_registration: Vec<u64>,
    alpha_stake: Vec<u64>,
    tao_stake: Vec<u64>,
    total_stake: Vec<u64>,
    tao_dividends_per_hotkey: Vec<(AccountId, u64)>,
    alpha_dividends_per_hotkey: Vec<(AccountId, u64)>,

    validators: Vec<u16>,
    commitments: Vec<(AccountId, Vec<Compact<u8>>)>,
    emission_history: Vec<Vec<u64>>,
}

impl Metagraph {
    pub fn of(state: &State) -> Metagraph {
        let settings = &state.hyperparameters;
        Metagraph {
            netuid: state.netuid,
            name: info::compact_bytes(info::name(state)),
            symbol: info::compact_bytes(info::symbol(state)),
            owner_hotkey: state.owner().hotkey,
            owner_coldkey: state.owner().coldkey,
            block: state.block,
            tempo: settings.tempo,
            last_step: state.last_epoch_block,
            blocks_since_last_step: state.blocks_since_epoch(),

            alpha_in: info::POOL_RESERVE,
            alpha_out: info::total_stake(state),
            tao_in: info::POOL_RESERVE,
            alpha_out_emission: ALPHA_PER_BLOCK,
            pending_alpha_emission: state.pending_emission(),
            moving_price: Fixed::with_32_fraction_bits(1),

            rho: settings.rho,
            kappa: settings.kappa,
            min_allowed_weights: settings.min_allowed_weights,
            max_weights_limit: settings.max_weights_limit,
            weights_version: settings.weights_version,
            weights_rate_limit: settings.weights_rate_limit,
            activity_cutoff: settings.activity_cutoff,
            max_validators: settings.max_validators,
            num_uids: state.size(),
            max_uids: state.size().max(MAX_UIDS),
            burn: BURN,
            difficulty: settings.difficulty,
            registration_allowed: settings.registration_allowed,
            pow_registration_allowed: true,
            immunity_period: settings.immunity_period,
            min_difficulty: settings.min_difficulty,
            max_difficulty: settings.max_difficulty,
            min_burn: settings.min_burn,
            max_burn: settings.max_burn,
            adjustment_alpha: settings.adjustment_alpha,
            adjustment_interval: settings.adjustment_interval,
            target_regs_per_interval: settings.target_regs_per_interval,
            max_regs_per_block: settings.max_regs_per_block,
            serving_rate_limit: settings.serving_rate_limit,
            commit_reveal_weights_enabled: settings.commit_reveal_weights_enabled,
            commit_reveal_period: settings.commit_reveal_period,
            liquid_alpha_enabled: settings.liquid_alpha_enabled,
            alpha_high: settings.alpha_high,
            alpha_low: settings.alpha_low,
            bonds_moving_avg: settings.bonds_moving_avg,

            hotkeys: state.column(|neuron| neuron.hotkey),
            coldkeys: state.column(|neuron| neuron.coldkey),
            identities: state.column(|_| None),
            axons: state.column(|neuron| neuron.axon),
            active: state.column(|neuron| neuron.active),
            validator_permit: state.column(|neuron| neuron.permit),
            last_update: state.column(|neuron| state.shown_last_update(neuron)),
            emission: state.column(|neuron| neuron.emission),
            dividends: state.column(|neuron| neuron.dividends),
            incentives: state.column(|neuron| neuron.incentive),
            consensus: state.column(|neuron| neuron.consensus),
            block_at_registration: state.column(|neuron| neuron.registered_at),
            alpha_stake: state.column(|neuron| neuron.stake),
            tao_stake: state.column(|neuron| if state.netuid == ROOT_NETUID { neuron.stake } else { 0 }),
            total_stake: state.column(|neuron| neuron.stake),
            tao_dividends_per_hotkey: state.column(|neuron| (neuron.hotkey, 0)),
            alpha_dividends_per_hotkey: state.column(|neuron| (neuron.hotkey, alpha_dividends(neuron))),

            validators: validators(state),
            commitments: state.commitments.iter().map(encoded_commitment).collect(),
            ..Metagraph::default()
        }
    }
}

/// What it earned as a validator, less its take. With no weights that count, that is all of its emission.
fn alpha_dividends(neuron: &Neuron) -> u64 {
    let (emission, dividends) = (u128::from(neuron.emission), u128::from(neuron.dividends));
    let earned = (emission * dividends).checked_div(dividends + u128::from(neuron.incentive));
    (earned.unwrap_or(emission) * u128::from(u16::MAX - info::DELEGATE_TAKE) / u128::from(u16::MAX)) as u64
}

/// The least stake first.
fn validators(state: &State) -> Vec<u16> {
    let mut validators: Vec<_> =
        state.by_uid().filter(|(_, it)| it.permit && it.stake > state.stake_threshold).collect();
    validators.sort_by_key(|(_, neuron)| neuron.stake);
    validators.into_iter().map(|(uid, _)| uid).collect()
}

fn encoded_commitment((hotkey, commitment): (&AccountId, &Commitment)) -> (AccountId, Vec<Compact<u8>>) {
    (*hotkey, commitment.encode().into_iter().map(Compact).collect())
}
