"""SDK 11 on `synaptest mock subnet`, whose first line is the argument. Prints what it saw, as JSON."""

import json
import os
import sys

import bittensor as bt

subnet = json.loads(sys.argv[1])
wallet = bt.Wallet(name=subnet["wallet_name"], hotkey=subnet["wallet_hotkey"], path=subnet["wallet_path"])


def error_of_weights(weights):
    try:
        bt.set_weights(subnet["netuid"], weights, wallet=wallet, network=subnet["chain"])
    except bt.ChainError as error:
        return str(error)
    return None


neurons = bt.Subtensor(subnet["chain"]).subnets.metagraph(subnet["netuid"]).neurons
seen = {
    "urls": [f"http://{neuron.axon}" for neuron in neurons if neuron.axon],
    "settings": bt.Subtensor(subnet["chain"]).subnets.subnet_hyperparameters(subnet["netuid"]),
    "errors": [error_of_weights({3: 0.25, 99: 0.75}), error_of_weights({3: 0.25, 4: 0.75})],
}
print(json.dumps(seen), flush=True)
# The SDK's threads would keep the process alive.
os._exit(0)
