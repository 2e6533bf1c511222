"""SDK 9, 10 or 11 as a validator that commits to weights and to a text, and prints what the chain reveals."""

import os
import sys
import time

import bittensor as bt


def flag(name):
    return sys.argv[sys.argv.index(f"--{name}") + 1]


netuid, network = int(flag("netuid")), flag("subtensor.network")
wallet = bt.Wallet(name=flag("wallet.name"), hotkey=flag("wallet.hotkey"), path=flag("wallet.path"))
chain = bt.Subtensor(network)
if bt.__version__.startswith("11."):
    bt.set_weights(netuid, {2: 0.25, 3: 0.75}, wallet=wallet, network=network)
    time.sleep(400 * 12)
    print("weights", [round(weight, 2) for weight in chain.weights.weights(netuid)[1].values()])
else:
    chain.set_weights(wallet, netuid, [2, 3], [0.25, 0.75], wait_for_inclusion=True)
    block = chain.get_current_block()
    # SDK 10.5 cannot read back a text of under 32 bytes.
    chain.set_reveal_commitment(wallet, netuid, "." * 32 + "a secret", blocks_until_reveal=5)
    time.sleep(400 * 12)
    chain = bt.Subtensor(network)
    [(revealed_at, text)] = chain.get_revealed_commitment_by_hotkey(netuid, wallet.hotkey.ss58_address)
    weights = [weight for _, weight in dict(chain.weights(netuid))[1]]
    print("weights", [round(weight / sum(weights), 2) for weight in weights])
    print(text, "on time:", 5 <= revealed_at - block <= 8)
sys.stdout.flush()
# The SDK's threads would keep the process alive.
os._exit(0)
