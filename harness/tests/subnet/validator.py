"""A validator that pays miners for sorting numbers, by a moving average that it keeps on disk."""

import asyncio
import json
import math
import random
import statistics
from pathlib import Path

import bittensor as bt
from protocol import SortNumbers
from settings import read_config

TIMEOUT_SECONDS = 2
ALPHA = 0.2
EPOCH_BLOCKS = 100
STATE = Path.home() / ".sorting" / "scores.json"


def reward(numbers, reply):
    if reply is None or not reply.is_success or reply.ordered != sorted(numbers):
        return 0.0
    is_mean_right = reply.mean is not None and math.isclose(reply.mean, statistics.fmean(numbers))
    return 1.0 if is_mean_right else 0.5


class Validator:
    def __init__(self, config):
        self.config = config
        self.wallet = bt.Wallet(config=config)
        self.subtensor = bt.Subtensor(config=config)
        self.dendrite = bt.Dendrite(wallet=self.wallet)
        self.metagraph = self.subtensor.metagraph(config.netuid)
        self.uid = self.metagraph.hotkeys.index(self.wallet.hotkey.ss58_address)
        self.scores = json.loads(STATE.read_text()) if STATE.exists() else {}

    def key(self, uid):
        """Scores belong to hotkeys, since a UID changes hands."""
        return self.metagraph.hotkeys[uid]

    def save_state(self):
        STATE.parent.mkdir(exist_ok=True)
        draft = STATE.with_suffix(".new")
        draft.write_text(json.dumps(self.scores))
        draft.replace(STATE)

    def choose_miners(self):
        return [uid for uid, axon in enumerate(self.metagraph.axons) if axon.is_serving and uid != self.uid]

    async def ask(self, uid, numbers):
        axon, synapse = self.metagraph.axons[uid], SortNumbers(numbers=numbers)
        try:
            return await self.dendrite.call(axon, synapse, timeout=TIMEOUT_SECONDS, deserialize=False)
        except Exception:
            # A stock dendrite raises on some replies.
            bt.logging.warning(f"UID {uid} sent a reply that cannot be read")
            return None

    async def forward(self):
        numbers = random.sample(range(1000), 8)
        uids = self.choose_miners()
        replies = await asyncio.gather(*(self.ask(uid, numbers) for uid in uids))
        rewards = [reward(numbers, reply) for reply in replies]
        for uid, earned in zip(uids, rewards, strict=True):
            self.scores[self.key(uid)] = ALPHA * earned + (1 - ALPHA) * self.scores.get(self.key(uid), 0.0)

    def set_weights(self):
        uids = list(range(len(self.metagraph.hotkeys)))
        weights = [self.scores.get(self.key(uid), 0.0) for uid in uids]
        if sum(weights) > 0:
            self.subtensor.set_weights(
                self.wallet,
                self.config.netuid,
                uids,
                weights,
                wait_for_inclusion=False,
                wait_for_finalization=False,
            )

    def sync(self):
        # A trim moves every UID.
        hotkey = self.wallet.hotkey.ss58_address
        self.uid = self.subtensor.get_uid_for_hotkey_on_subnet(hotkey, self.config.netuid)
        if self.subtensor.blocks_since_last_update(self.config.netuid, self.uid) > EPOCH_BLOCKS:
            self.metagraph = self.subtensor.metagraph(self.config.netuid)
            self.set_weights()

    async def run(self):
        while True:
            await self.forward()
            self.save_state()
            self.sync()
            await asyncio.sleep(self.config.pause)


if __name__ == "__main__":
    asyncio.run(Validator(read_config()).run())
