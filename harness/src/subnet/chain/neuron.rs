//! A registered neuron and its axon.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use parity_scale_codec::{Decode, Encode};
use scale_info::TypeInfo;

use super::blocks::blake2_256;
use crate::bittensor::keys::Key;
use crate::bittensor::ss58;

pub const RAO_PER_TAO: u64 = 1_000_000_000;
/// Far above the least stake that miners commonly ask of a caller.
const VALIDATOR_STAKE: u64 = 1_000_000 * RAO_PER_TAO;
/// The owner sets no weights, and so must count for little in the consensus.
const OWNER_STAKE: u64 = 1000 * RAO_PER_TAO;
/// What the SDK puts in an axon's `protocol`.
const SDK_PROTOCOL: u8 = 4;
/// And what SDK 10.5.0 puts in its `version`.
const SDK_VERSION: u32 = 10_005_000;

/// The public half of a hotkey or a coldkey.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, TypeInfo)]
pub struct AccountId(pub [u8; 32]);

impl AccountId {
    pub fn from_address(address: &str) -> Option<AccountId> {
        ss58::decode(address).map(AccountId)
    }

    pub fn address(&self) -> String {
        ss58::encode(&self.0)
    }
}

impl From<&Key> for AccountId {
    fn from(key: &Key) -> AccountId {
        AccountId::from_address(&key.address).expect("a key's own address is valid")
    }
}

impl std::fmt::Debug for AccountId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.address())
    }
}

/// Where a neuron says that it listens. All zero until it serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, TypeInfo)]
pub struct AxonInfo {
    /// When it was served.
    pub block: u64,
    pub version: u32,
    pub ip: u128,
    pub port: u16,
    pub ip_type: u8,
    pub protocol: u8,
    pub placeholder1: u8,
    pub placeholder2: u8,
}

impl AxonInfo {
    /// `None` if it is not serving, which the SDK reads from an address of 0.
    pub fn address(&self) -> Option<SocketAddr> {
        let ip = match self.ip_type {
            4 => IpAddr::from(Ipv4Addr::from_bits(self.ip.try_into().ok()?)),
            6 => IpAddr::from(Ipv6Addr::from_bits(self.ip)),
            _ => return None,
        };
        (self.ip != 0).then_some(SocketAddr::new(ip, self.port))
    }
}

impl From<SocketAddr> for AxonInfo {
    fn from(address: SocketAddr) -> AxonInfo {
        let (ip, ip_type) = match address.ip() {
            IpAddr::V4(ip) => (ip.to_bits().into(), 4),
            IpAddr::V6(ip) => (ip.to_bits(), 6),
        };
        AxonInfo {
            ip,
            ip_type,
            port: address.port(),
            protocol: SDK_PROTOCOL,
            version: SDK_VERSION,
            ..AxonInfo::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Neuron {
    pub hotkey: AccountId,
    pub coldkey: AccountId,
    pub axon: AxonInfo,
    /// In rao.
    pub stake: u64,
    /// The chain gives it, by stake.
    pub permit: bool,
    pub registered_at: u64,
    /// The block in which it last set or committed weights, or else registered.
    pub last_update: u64,
    /// By UID, scaled so that the largest is 65535.
    pub weights: Vec<(u16, u16)>,
    /// Its last update reads as the block that is asked about: once that is old, the subnet template's miner syncs
    /// without pause. While it has no weights, it also keeps the validator trust that it began with.
    pub looks_fresh: bool,

    // What the last epoch made of it. Shares are out of 65535.
    pub active: bool,
    pub consensus: u16,
    pub incentive: u16,
    pub dividends: u16,
    pub validator_trust: u16,
    /// In rao.
    pub emission: u64,
    pub bonds: Vec<(u16, u16)>,
}

impl Neuron {
    /// Each gets a coldkey of its own, since some validators pay only one miner for each coldkey.
    pub fn miner(hotkey: AccountId) -> Neuron {
        let coldkey = AccountId(blake2_256(&hotkey.0));
        Neuron { hotkey, coldkey, ..Neuron::default() }
    }

    /// It has validated before. Some subnets tell validators from miners by their validator trust.
    pub fn validator(hotkey: AccountId) -> Neuron {
        Neuron { stake: VALIDATOR_STAKE, validator_trust: u16::MAX, ..Neuron::miner(hotkey) }
    }

    /// For UID 0. It serves no axon, and nobody has its key.
    pub fn subnet_owner() -> Neuron {
        Neuron { stake: OWNER_STAKE, ..Neuron::miner(AccountId(blake2_256(b"subnet owner"))) }
    }

    /// Takes any address, even 127.0.0.1, which `serve_axon` would refuse.
    pub fn serving(self, address: SocketAddr) -> Neuron {
        Neuron { axon: address.into(), ..self }
    }
}
