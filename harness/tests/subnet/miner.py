"""A miner that sorts numbers for registered validators."""

import statistics
import time
from typing import Tuple  # noqa: UP035 - the SDK compares annotations with this very type

import bittensor as bt
from protocol import SortNumbers
from settings import read_config

SYNC_SECONDS = 60
LEAST_STAKE = 1000


class Miner:
    def __init__(self, config):
        self.config = config
        self.wallet = bt.Wallet(config=config)
        self.subtensor = bt.Subtensor(config=config)
        self.metagraph = self.subtensor.metagraph(config.netuid)
        self.axon = bt.Axon(wallet=self.wallet, config=config)

    async def blacklist(self, synapse: SortNumbers) -> Tuple[bool, str]:  # noqa: UP006
        metagraph = self.metagraph
        if synapse.dendrite.hotkey not in metagraph.hotkeys:
            return True, "not registered"
        uid = metagraph.hotkeys.index(synapse.dendrite.hotkey)
        if not metagraph.validator_permit[uid]:
            return True, "no validator permit"
        if metagraph.S[uid] < LEAST_STAKE:
            return True, "too little stake"
        return False, "a validator"

    async def forward(self, synapse: SortNumbers) -> SortNumbers:
        synapse.ordered = sorted(synapse.numbers)
        synapse.mean = statistics.fmean(synapse.numbers or [0])
        return synapse

    def run(self):
        self.axon.attach(forward_fn=self.forward, blacklist_fn=self.blacklist)
        self.axon.serve(netuid=self.config.netuid, subtensor=self.subtensor)
        self.axon.start()
        while True:
            time.sleep(SYNC_SECONDS)
            try:
                self.metagraph = self.subtensor.metagraph(self.config.netuid)
            except Exception:
                bt.logging.warning("the chain cannot be read")


if __name__ == "__main__":
    Miner(read_config()).run()
