//! A subnet's settings.

use parity_scale_codec::Encode;
use scale_info::TypeInfo;

use super::info::Fixed;
use super::neuron::RAO_PER_TAO;

pub const MAX_UIDS: u16 = 256;
/// What it costs to register in a new subnet, in rao.
pub const BURN: u64 = RAO_PER_TAO;
/// The activity cutoff, in thousandths of a tempo.
const ACTIVITY_CUTOFF_FACTOR: u64 = 13_889;

/// Named as `get_subnet_hyperparams_v2` names them. Only the first group has any effect on the mock.
#[derive(Clone, Debug, PartialEq, Encode, TypeInfo)]
pub struct Hyperparameters {
    pub tempo: u16,
    pub min_allowed_weights: u16,
    pub weights_version: u64,
    pub weights_rate_limit: u64,
    pub serving_rate_limit: u64,
    /// Off by default, unlike the real chain: we can read a commit only from a program whose clock we control.
    pub commit_reveal_weights_enabled: bool,
    pub commit_reveal_period: u64,
    pub kappa: u16,
    pub max_validators: u16,
    pub activity_cutoff: u64,
    pub bonds_moving_avg: u64,

    pub rho: u16,
    pub immunity_period: u16,
    pub max_weights_limit: u16,
    pub registration_allowed: bool,
    pub difficulty: u64,
    pub min_difficulty: u64,
    pub max_difficulty: u64,
    pub min_burn: u64,
    pub max_burn: u64,
    pub adjustment_interval: u16,
    pub adjustment_alpha: u64,
    pub target_regs_per_interval: u16,
    pub max_regs_per_block: u16,
    pub bonds_reset_enabled: bool,
    pub liquid_alpha_enabled: bool,
    pub alpha_high: u16,
    pub alpha_low: u16,
    pub alpha_sigmoid_steepness: Fixed,
    pub yuma_version: u16,
    pub subnet_is_active: bool,
    pub transfers_enabled: bool,
    pub user_liquidity_enabled: bool,
}

/// One setting, as `get_subnet_hyperparams_v3` lists it.
#[derive(Encode, TypeInfo)]
pub struct HyperparamEntry {
    name: Vec<u8>,
    value: HyperparamValue,
}

#[derive(Encode, TypeInfo)]
enum HyperparamValue {
    Bool(bool),
    U16(u16),
    U32(u32),
    U64(u64),
    TaoBalance(u64),
    I32F32(Fixed),
    U64F64(Fixed),
}

impl Default for Hyperparameters {
    fn default() -> Hyperparameters {
        Hyperparameters::with_tempo(360)
    }
}

impl Hyperparameters {
    pub(super) fn by_name(&self) -> Vec<HyperparamEntry> {
        use HyperparamValue::*;
        let entries = [
            ("kappa", U16(self.kappa)),
            ("immunity_period", U16(self.immunity_period)),
            ("min_allowed_weights", U16(self.min_allowed_weights)),
            ("max_weights_limit", U16(self.max_weights_limit)),
            ("tempo", U16(self.tempo)),
            ("weights_version", U64(self.weights_version)),
            ("weights_rate_limit", U64(self.weights_rate_limit)),
            ("activity_cutoff", U64(self.activity_cutoff)),
            ("activity_cutoff_factor", U32(ACTIVITY_CUTOFF_FACTOR as u32)),
            ("registration_allowed", Bool(self.registration_allowed)),
            ("target_regs_per_interval", U16(self.target_regs_per_interval)),
            ("min_burn", TaoBalance(self.min_burn)),
            ("max_burn", TaoBalance(self.max_burn)),
            ("burn_half_life", U16(360)),
            ("burn_increase_mult", U64F64(Fixed { bits: (126 << 64) / 100 })),
            ("bonds_moving_avg", U64(self.bonds_moving_avg)),
            ("max_regs_per_block", U16(self.max_regs_per_block)),
            ("serving_rate_limit", U64(self.serving_rate_limit)),
            ("max_validators", U16(self.max_validators)),
            ("commit_reveal_period", U64(self.commit_reveal_period)),
            ("commit_reveal_weights_enabled", Bool(self.commit_reveal_weights_enabled)),
            ("alpha_high", U16(self.alpha_high)),
            ("alpha_low", U16(self.alpha_low)),
            ("liquid_alpha_enabled", Bool(self.liquid_alpha_enabled)),
            ("alpha_sigmoid_steepness", I32F32(self.alpha_sigmoid_steepness)),
            ("yuma_version", U16(self.yuma_version)),
            ("subnet_is_active", Bool(self.subnet_is_active)),
            ("transfers_enabled", Bool(self.transfers_enabled)),
            ("bonds_reset_enabled", Bool(self.bonds_reset_enabled)),
            ("user_liquidity_enabled", Bool(self.user_liquidity_enabled)),
            ("owner_cut_enabled", Bool(true)),
            ("owner_cut_auto_lock_enabled", Bool(false)),
            ("min_childkey_take", U16(0)),
        ];
        entries.map(|(name, value)| HyperparamEntry { name: name.into(), value }).into()
    }

    /// A new subnet's settings. The activity cutoff follows the tempo.
    pub fn with_tempo(tempo: u16) -> Hyperparameters {
        Hyperparameters {
            tempo,
            min_allowed_weights: 1,
            weights_version: 0,
            weights_rate_limit: 100,
            serving_rate_limit: 50,
            commit_reveal_weights_enabled: false,
            commit_reveal_period: 1,
            kappa: 32_767,
            max_validators: 64,
            activity_cutoff: (ACTIVITY_CUTOFF_FACTOR * u64::from(tempo) / 1000).max(1),
            bonds_moving_avg: 900_000,

            rho: 10,
            immunity_period: 5000,
            max_weights_limit: u16::MAX,
            registration_allowed: true,
            difficulty: 10_000_000,
            min_difficulty: 10_000_000,
            max_difficulty: u64::MAX / 4,
            min_burn: 500_000,
            max_burn: 100 * RAO_PER_TAO,
            adjustment_interval: 100,
            adjustment_alpha: 0,
            target_regs_per_interval: 2,
            max_regs_per_block: 1,
            bonds_reset_enabled: false,
            liquid_alpha_enabled: false,
            alpha_high: 58_982,
            alpha_low: 45_875,
            alpha_sigmoid_steepness: Fixed::with_32_fraction_bits(1000),
            yuma_version: 3,
            subnet_is_active: true,
            transfers_enabled: true,
            user_liquidity_enabled: false,
        }
    }
}
