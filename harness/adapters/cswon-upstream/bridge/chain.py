"""Stand-ins for the chain, holding only what upstream asks of it."""

from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import bittensor
import numpy

from bridge.answers import JsonObject

IMMUNITY_BLOCKS = 5000
TEMPO_BLOCKS = 360
NOT_SERVING = SimpleNamespace(is_serving=False)


class Subtensor:
    network = "local"

    def __init__(self) -> None:
        self.miners: dict[int, JsonObject] = {}
        self.serving: set[int] = set()
        self.submitted: JsonObject = {}

    def register(self, miners: list[JsonObject]) -> None:
        """Miners of earlier rounds keep their UIDs, but only these are serving."""
        self.miners |= {miner["uid"]: miner for miner in miners}
        self.serving = {miner["uid"] for miner in miners}

    def get_subnet_hyperparameters(self, netuid: int) -> SimpleNamespace:
        return SimpleNamespace(immunity_period=IMMUNITY_BLOCKS, tempo=TEMPO_BLOCKS)

    def neuron_for_uid(self, uid: int, netuid: int) -> SimpleNamespace:
        return SimpleNamespace(block=self.miners[uid]["registered_block"])

    def set_weights(self, **submission: Any) -> SimpleNamespace:
        self.submitted = submission
        return SimpleNamespace(is_success=True)


class Metagraph:
    def __init__(self, subtensor: Subtensor) -> None:
        self.sync(subtensor)

    def sync(self, subtensor: Subtensor) -> None:
        size = max(subtensor.miners, default=-1) + 1
        self.n = numpy.int64(size)
        self.S = [1.0] * size
        self.validator_permit = [False] * size
        self.hotkeys = [subtensor.miners.get(uid, {}).get("hotkey") for uid in range(size)]
        self.axons: list[Any] = [NOT_SERVING] * size
        for uid in subtensor.serving:
            address, hotkey = urlsplit(subtensor.miners[uid]["url"]), self.hotkeys[uid]
            self.axons[uid] = bittensor.AxonInfo(
                version=0, ip=address.hostname, port=address.port, ip_type=4, hotkey=hotkey, coldkey=hotkey
            )
