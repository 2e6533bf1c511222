"""SDK 9 or 10 on `synaptest mock subnet`, whose first line is the argument. Prints what it saw, as JSON."""

import asyncio
import json
import os
import sys

import bittensor as bt

IS_SDK_9 = bt.__version__.startswith("9.")
subnet = json.loads(sys.argv[1])
netuid, uid = subnet["netuid"], subnet["uid"]
wallet = bt.Wallet(subnet["wallet_name"], subnet["wallet_hotkey"], subnet["wallet_path"])
hotkey = wallet.hotkey.ss58_address
chain = bt.Subtensor(network=subnet["chain"])


def own_axon():
    axon = chain.metagraph(netuid).axons[uid]
    return f"{axon.ip}:{axon.port}" if axon.is_serving else None


def serve(ip):
    chain.serve_axon(netuid, bt.Axon(wallet=wallet, port=8092, external_ip=ip), wait_for_inclusion=True)
    return own_axon()


def error_of_weights(uids):
    """By hand, since SDK 9's `set_weights` tries for ever after an error."""
    arguments = {"netuid": netuid, "dests": uids, "weights": [1] * len(uids), "version_key": 0}
    call = chain.substrate.compose_call("SubtensorModule", "set_weights", arguments)
    extrinsic = chain.substrate.create_signed_extrinsic(call, wallet.hotkey)
    return chain.substrate.submit_extrinsic(extrinsic, wait_for_inclusion=True).error_message["name"]


def set_weights():
    chain.set_weights(wallet, netuid, [3, 4], [0.25, 0.75], wait_for_inclusion=True)
    return dict(chain.weights(netuid))[uid]


def commit():
    chain.set_commitment(wallet, netuid, "a model's address")
    return chain.get_all_commitments(netuid)[hotkey]


def time_in_block(number):
    """As `get_block_info` finds it, which SDK 9 lacks."""
    first = chain.substrate.get_block(block_number=number)["extrinsics"][0]
    return first.value_serialized["call"]["call_args"][0]["value"]


def selected_hotkeys_and_tempo():
    info = chain.get_metagraph_info(netuid, **{"field_indices" if IS_SDK_9 else "selected_indices": [52]})
    return [info.hotkeys, info.tempo]


def alpha_for(tao):
    if IS_SDK_9:
        return chain.query_runtime_api("SwapRuntimeApi", "sim_swap_tao_for_alpha", [netuid, tao])[
            "alpha_amount"
        ]
    return chain.sim_swap(0, netuid, bt.Balance.from_tao(tao)).alpha_amount.tao


async def read_asynchronously():
    async with bt.AsyncSubtensor(network=subnet["chain"]) as client:
        await client.wait_for_block()
        return (await client.metagraph(netuid)).hotkeys


def emission():
    info, pool = chain.get_metagraph_info(netuid), chain.subnet(netuid)
    return [
        [it.alpha_out_emission.rao, it.pending_alpha_emission.rao / it.blocks_since_last_step]
        for it in (info, pool)
    ]


def other_subnet(number):
    other = chain.metagraph(number, lite=False)
    return {
        "sizes": [
            len(other.hotkeys),
            chain.subnetwork_n(number),
            len(chain.get_metagraph_info(number).hotkeys),
        ],
        "permits": [bool(permit) for permit in other.validator_permit],
        "incentive": round(float(other.I.sum()), 3),
        "stake": [float(other.S[1]), chain.get_stake(other.coldkeys[1], other.hotkeys[1], number).tao],
        "uids": [chain.get_uid_for_hotkey_on_subnet(key, number) for key in (other.hotkeys[1], hotkey)],
        "own_stake": chain.get_stake(graph.coldkeys[uid], hotkey, number).tao,
        "price": chain.subnet(number).price.tao,
        "tempo": chain.get_subnet_hyperparameters(number).tempo,
    }


def subnets():
    pools = chain.all_subnets()
    return {
        "total": chain.get_total_subnets(),
        "netuids": sorted((chain.get_subnets if IS_SDK_9 else chain.get_all_subnets_netuid)()),
        "pools": [
            pool.netuid for pool in pools if pool.tao_in.rao and pool.alpha_in.rao and pool.alpha_out.rao
        ],
        "own": chain.get_netuids_for_hotkey(hotkey),
    }


graph = chain.metagraph(netuid)
seen = {
    "hotkeys": graph.hotkeys,
    "urls": [f"http://{axon.ip}:{axon.port}" for axon in graph.axons if axon.is_serving],
    "permits": [bool(permit) for permit in graph.validator_permit],
    "uid": chain.get_uid_for_hotkey_on_subnet(hotkey, netuid),
    "tempo": [
        chain.tempo(netuid),
        chain.get_subnet_hyperparameters(netuid).tempo,
        chain.get_subnet_info(netuid).tempo,
        chain.subnet(netuid).tempo,
    ],
    "stake": [float(graph.S[uid]), chain.get_stake(graph.coldkeys[uid], hotkey, netuid).tao],
    "balance": chain.get_balance(graph.coldkeys[uid]).tao,
    "time": chain.get_timestamp(10_000).timestamp(),
    "own_axon": [own_axon(), serve("127.0.0.1"), serve("192.0.2.1")],
    "subnets": subnets(),
    "root": other_subnet(0),
    "other": other_subnet(64),
    "unknown_uid": error_of_weights([3, 99]),
    "weights": set_weights(),
    "weights_before": dict(chain.weights(netuid, block=int(graph.block))).get(uid, []),
    "block_time_ms": time_in_block(10_000),
    "selected": selected_hotkeys_and_tempo(),
    "delegated": [delegate.hotkey_ss58 for delegate in chain.get_delegated(graph.coldkeys[uid])],
    "emission": emission(),
    "pruning_score": chain.substrate.runtime_call("NeuronInfoRuntimeApi", "get_neuron", [netuid, uid])[
        "pruning_score"
    ],
    "swapped": alpha_for(2),
    "drand_round": chain.last_drand_round(),
    "commitment": commit(),
    "async_hotkeys": asyncio.run(read_asynchronously()),
}
print(json.dumps(seen), flush=True)
# The SDK's threads would keep the process alive.
os._exit(0)
