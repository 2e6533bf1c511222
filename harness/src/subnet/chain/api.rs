//! The runtime APIs, which clients reach through `state_call`.

use std::sync::LazyLock;

use frame_metadata::v15::{RuntimeApiMethodMetadata, RuntimeApiMethodParamMetadata};
use parity_scale_codec::{Decode, Encode, Error};
use scale_info::{MetaType, TypeInfo, meta_type};

use super::extrinsic::OpaqueExtrinsic;
use super::info::{DelegateInfo, DynamicInfo, NeuronInfo, SimSwapResult, StakeInfo, SubnetInfo, SubnetPrice};
use super::metagraph::Metagraph;
use super::neuron::{AccountId, RAO_PER_TAO};
use super::receipt::RuntimeDispatchInfo;
use super::state::State;

/// Methods of one API are next to each other.
pub static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| {
    [neurons(), metagraphs(), subnets(), stakes(), accounts()].into_iter().flatten().collect()
});

/// Finds a method by its name in `state_call`, which is `Api_method`.
pub fn find(name: &str) -> Option<&'static Method> {
    let (api, name) = name.split_once('_')?;
    METHODS.iter().find(|method| method.api == api && method.metadata.name == name)
}

fn neurons() -> Vec<Method> {
    let api = Api("NeuronInfoRuntimeApi");
    let all = |state: &State, (netuid,)| in_subnet(state, netuid, NeuronInfo::all).unwrap_or_default();
    let one = |state: &State, (netuid, uid): (u16, u16)| {
        let subnet = state.subnet(netuid)?;
        Some(NeuronInfo::of(&subnet, uid, subnet.neurons.get(usize::from(uid))?))
    };
    vec![
        api.method("get_neurons", ["netuid"], all).listing_axons(),
        api.method("get_neurons_lite", ["netuid"], all).listing_axons(),
        api.method("get_neuron", ["netuid", "uid"], one),
        api.method("get_neuron_lite", ["netuid", "uid"], one),
    ]
}

fn metagraphs() -> Vec<Method> {
    let api = Api("SubnetInfoRuntimeApi");
    let of_subnet = |state: &State, (netuid,)| in_subnet(state, netuid, Metagraph::of);
    let of_mechanism = |state: &State, (netuid, mechanism): (u16, u8)| {
        in_subnet(state, netuid, Metagraph::of).filter(|_| mechanism == 0)
    };
    let all = |state: &State, ()| in_each(state, |it| Some(Metagraph::of(it)));
    let methods = [
        api.method("get_metagraph", ["netuid"], of_subnet),
        api.method("get_mechagraph", ["netuid", "mecid"], of_mechanism),
        api.method("get_all_metagraphs", [], all),
        api.method("get_all_mechagraphs", [], all),
        api.method(
            "get_selective_metagraph",
            ["netuid", "metagraph_indexes"],
            move |state, (netuid, fields): (u16, Vec<u16>)| {
                Some(of_subnet(state, (netuid,))?.select(&fields))
            },
        ),
        api.method(
            "get_selective_mechagraph",
            ["netuid", "subid", "metagraph_indexes"],
            move |state, (netuid, mechanism, fields): (u16, u8, Vec<u16>)| {
                Some(of_mechanism(state, (netuid, mechanism))?.select(&fields))
            },
        ),
    ];
    let without_axons = api.method("get_subnet_state", ["netuid"], of_subnet);
    methods.into_iter().map(Method::listing_axons).chain([without_axons]).collect()
}

fn subnets() -> Vec<Method> {
    let (api, swap) = (Api("SubnetInfoRuntimeApi"), Api("SwapRuntimeApi"));
    let settings = |state: &State, (netuid,)| in_subnet(state, netuid, |state| state.hyperparameters.clone());
    let info = |state: &State, (netuid,)| in_subnet(state, netuid, SubnetInfo::of);
    let all_info = |state: &State, ()| in_each(state, |it| Some(SubnetInfo::of(it)));
    let swapped = |state: &State, (netuid, amount)| {
        in_subnet(state, netuid, |_| SimSwapResult::of(amount)).unwrap_or_default()
    };
    vec![
        api.method("get_subnet_hyperparams", ["netuid"], settings),
        api.method("get_subnet_hyperparams_v2", ["netuid"], settings),
        api.method("get_subnet_hyperparams_v3", ["netuid"], |state, (netuid,)| {
            in_subnet(state, netuid, |state| state.hyperparameters.by_name())
        }),
        api.method("get_subnet_info", ["netuid"], info),
        api.method("get_subnet_info_v2", ["netuid"], info),
        api.method("get_subnets_info", [], all_info),
        api.method("get_subnets_info_v2", [], all_info),
        api.method("get_dynamic_info", ["netuid"], |state, (netuid,)| {
            in_subnet(state, netuid, DynamicInfo::of)
        }),
        api.method("get_all_dynamic_info", [], |state, ()| in_each(state, |it| Some(DynamicInfo::of(it)))),
        api.method("get_next_epoch_start_block", ["netuid"], |state, (netuid,)| {
            in_subnet(state, netuid, State::next_epoch_block)
        }),
        swap.method("current_alpha_price", ["netuid"], |state, (netuid,)| {
            in_subnet(state, netuid, |_| RAO_PER_TAO).unwrap_or(0)
        }),
        swap.method("sim_swap_tao_for_alpha", ["netuid", "tao"], swapped),
        swap.method("sim_swap_alpha_for_tao", ["netuid", "alpha"], swapped),
        swap.method("current_alpha_price_all", [], |state, ()| {
            Vec::from_iter(state.netuids().map(|netuid| SubnetPrice { netuid, price: RAO_PER_TAO }))
        }),
    ]
}

fn stakes() -> Vec<Method> {
    let (stake, delegate) = (Api("StakeInfoRuntimeApi"), Api("DelegateInfoRuntimeApi"));
    vec![
        stake.method("get_stake_info_for_coldkey", ["coldkey_account"], |state, (coldkey,)| {
            StakeInfo::of_coldkey(state, coldkey)
        }),
        stake.method(
            "get_stake_info_for_hotkey_coldkey_netuid",
            ["hotkey_account", "coldkey_account", "netuid"],
            |state, (hotkey, coldkey, netuid)| Some(StakeInfo::of(state, hotkey, coldkey, netuid)),
        ),
        stake.method(
            "get_stake_info_for_coldkeys",
            ["coldkey_accounts"],
            |state, (coldkeys,): (Vec<AccountId>,)| {
                Vec::from_iter(
                    coldkeys.into_iter().map(|coldkey| (coldkey, StakeInfo::of_coldkey(state, coldkey))),
                )
            },
        ),
        delegate.method("get_delegated", ["delegatee_account"], |state, (coldkey,)| {
            DelegateInfo::staked_by(state, coldkey)
        }),
        delegate.method("get_delegates", [], |state, ()| DelegateInfo::all(state)),
        delegate.method("get_delegate", ["delegate_account"], |state, (hotkey,): (AccountId,)| {
            DelegateInfo::all(state).into_iter().find(|delegate| delegate.delegate_ss58 == hotkey)
        }),
    ]
}

fn accounts() -> Vec<Method> {
    vec![
        Api("AccountNonceApi")
            .method("account_nonce", ["account"], |state, (account,)| state.nonce(&account)),
        Api("TransactionPaymentApi").method("query_info", ["uxt", "len"], |_, _: (OpaqueExtrinsic, u32)| {
            RuntimeDispatchInfo::default()
        }),
    ]
}

fn in_subnet<T>(state: &State, netuid: u16, answer: impl Fn(&State) -> T) -> Option<T> {
    state.subnet(netuid).map(|subnet| answer(&subnet))
}

fn in_each<T>(state: &State, answer: impl Fn(&State) -> T) -> Vec<T> {
    state.subnets().map(|subnet| answer(&subnet)).collect()
}

type Handler = Box<dyn Fn(&State, &[u8]) -> Result<Vec<u8>, Error> + Send + Sync>;

pub struct Method {
    pub api: &'static str,
    pub metadata: RuntimeApiMethodMetadata,
    /// Whether its answer tells a validator whom to ask.
    lists_axons: bool,
    handler: Handler,
}

impl Method {
    pub fn call(&self, state: &State, arguments: &[u8]) -> Result<Vec<u8>, Error> {
        (self.handler)(state, arguments)
    }

    /// The subnet whose axons this call lists, if it does. One that lists them all counts as listing `ours`.
    pub fn lists_axons_of(&self, ours: u16, mut arguments: &[u8]) -> Option<u16> {
        let netuid =
            if self.metadata.inputs.is_empty() { Some(ours) } else { u16::decode(&mut arguments).ok() };
        netuid.filter(|_| self.lists_axons)
    }

    fn listing_axons(self) -> Method {
        Method { lists_axons: true, ..self }
    }
}

struct Api(&'static str);

impl Api {
    /// The types in the metadata are taken from `answer`, so the two cannot disagree.
    fn method<const N: usize, A: Arguments<N>, R: Encode + TypeInfo + 'static>(
        &self,
        name: &'static str,
        parameters: [&'static str; N],
        answer: impl Fn(&State, A) -> R + Send + Sync + 'static,
    ) -> Method {
        let parameter = |(name, ty)| RuntimeApiMethodParamMetadata { name, ty };
        let inputs = parameters.into_iter().zip(A::types()).map(parameter).collect();
        Method {
            api: self.0,
            metadata: RuntimeApiMethodMetadata { name, inputs, output: meta_type::<R>(), docs: Vec::new() },
            lists_axons: false,
            handler: Box::new(move |state, mut bytes| Ok(answer(state, A::decode(&mut bytes)?).encode())),
        }
    }
}

/// A tuple of `N` arguments.
trait Arguments<const N: usize>: Decode {
    fn types() -> [MetaType; N];
}

macro_rules! arguments {
    ($count:literal: $($name:ident)*) => {
        impl<$($name: Decode + TypeInfo + 'static),*> Arguments<$count> for ($($name,)*) {
            fn types() -> [MetaType; $count] {
                [$(meta_type::<$name>()),*]
            }
        }
    };
}
arguments!(0:);
arguments!(1: A);
arguments!(2: A B);
arguments!(3: A B C);
