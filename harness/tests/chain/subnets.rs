//! The root and the other subnets.

use serde_json::json;
use synaptest::internals::subnet::chain::ChainEvent;

use super::*;

fn list_neurons(chain: &mut Chain, netuid: u16) -> ChainEvent {
    let params = json!(["NeuronInfoRuntimeApi_get_neurons_lite", hex::encode(netuid.encode())]);
    let request = json!({"id": 1, "method": "state_call", "params": params});
    Session::default().receive(chain, request.to_string().as_bytes()).events.remove(0)
}

#[test]
fn subnets_are_listed_to_16_and_answer_to_128_or_to_our_own() {
    for (own, listed, last) in [(1, 16u16, 128u16), (400, 400, 400)] {
        let mut chain = Chain::new(own);
        let block = chain.block();
        let mut read = |item, key: &[u8]| stored(&mut chain, ["SubtensorModule", item], key, block);
        assert_eq!(read("TotalNetworks", &[]), Some((listed + 1).encode()));
        let exists = [0, last - 1, last, last + 1].map(|it| read("NetworksAdded", &it.encode()).is_some());
        assert_eq!(exists, [true, true, true, false]);
    }
}

#[test]
fn our_keys_have_no_stake_in_another_subnet() {
    let mut chain = chain();
    let block = chain.block();
    let has_stake = [0, NETUID, 2].map(|netuid| {
        let key = [hashed(VALIDATOR), netuid.encode()].concat();
        stored(&mut chain, ["SubtensorModule", "TotalHotkeyAlpha"], &key, block).is_some()
    });
    assert_eq!(has_stake, [false, true, false]);
}

#[test]
fn only_our_own_neurons_count_as_the_metagraph() {
    let is_metagraph = |netuid| matches!(list_neurons(&mut chain(), netuid), ChainEvent::Metagraph { .. });
    assert_eq!([0, NETUID, 2].map(is_metagraph), [false, true, false]);
}

#[test]
fn a_netuid_is_mistaken_if_no_other_is_listed_but_the_root() {
    for (listed, mistaken) in [
        (&[0, 22][..], Some(22)),
        (&[300], Some(300)),
        (&[0], None),
        (&[NETUID], None),
        (&[22, NETUID], None),
        (&[2, 3], None),
    ] {
        let mut chain = chain();
        listed.iter().for_each(|netuid| _ = list_neurons(&mut chain, *netuid));
        assert_eq!(chain.mistaken_netuid(), mistaken, "{listed:?}");
    }
}
