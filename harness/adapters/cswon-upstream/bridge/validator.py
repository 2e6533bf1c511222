"""A validator neuron with no chain or wallet, on which upstream's forward pass runs and is watched."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy

from bridge import checkout
from bridge.answers import JsonObject
from bridge.chain import Metagraph, Subtensor
from bridge.subnets import ScriptedSubnets
from bridge.upstream import base, executor, forward, lifecycle, reward


class Stopped(Exception):
    """Ends a pass once the stage that was asked about is over."""


@dataclass
class Watch:
    """Wraps three of the calls that the forward pass makes, and keeps what went through them last."""

    node_results: dict[str, list[JsonObject]]
    stop_after_execution: bool
    subnets: ScriptedSubnets = field(init=False)
    plan: Any = None
    execution: Any = None
    quality: float | None = None
    terms: dict[str, float] = field(default_factory=dict)
    scores: dict[int, float] = field(default_factory=dict)

    def install(self) -> None:
        forward.execute_workflow_async = self.execute
        forward.compute_composite_score = self.composite
        forward.get_miner_weight = self.warm_up

    async def execute(self, **arguments: Any) -> Any:
        self.subnets = ScriptedSubnets(self.node_results)
        executor._mock_execute_node = self.subnets.call
        self.plan = arguments["workflow_plan"]
        self.execution = await executor.execute_workflow_async(**arguments)
        if self.stop_after_execution:
            raise Stopped
        return self.execution

    def composite(self, **arguments: Any) -> dict[str, float]:
        self.quality = arguments["output_quality"]
        self.terms = dict(reward.compute_composite_score(**arguments))
        return self.terms

    def warm_up(self, **arguments: Any) -> Any:
        self.scores[int(arguments["miner_uid"])] = arguments["raw_score"]
        return reward.get_miner_weight(**arguments)


class Validator:
    """The attributes that upstream's `forward` and `resync_metagraph` read."""

    uid = -1

    def __init__(self, dendrite: Any, miners: list[JsonObject]) -> None:
        self.dendrite = dendrite
        self.wallet = SimpleNamespace(hotkey=dendrite.keypair)
        self.block = 0
        self.subtensor = Subtensor()
        self.subtensor.register(miners)
        self.metagraph = Metagraph(self.subtensor)
        self.hotkeys = list(self.metagraph.hotkeys)
        self.scores = numpy.zeros(self.metagraph.n)
        self.config = SimpleNamespace(netuid=1, subtensor=self.subtensor, neuron=SimpleNamespace())
        self.score_aggregator = reward.ScoreAggregator()
        # Left to its default, the tracker rewrites the checkout's benchmark file.
        self.lifecycle_tracker = lifecycle.BenchmarkLifecycleTracker(os.devnull)
        forward._score_history.clear()

    def resync(self, block: int, miners: list[JsonObject]) -> None:
        self.block = block
        self.subtensor.register(miners)
        base.BaseValidatorNeuron.resync_metagraph(self)

    async def run_pass(self, task: JsonObject, *, stop_after_execution: bool = False) -> Watch:
        if task.get("task_type") == "rag":
            checkout.preload_rouge()
        self.config.neuron.sample_size = len(self.subtensor.serving)
        forward._benchmark_cache = [task]
        numpy.random.seed(0)  # upstream asks miners in a random order, and the first to crash it decides
        watch = Watch(task["node_results"], stop_after_execution)
        watch.install()
        with suppress(Stopped):
            await forward.forward(self)
        return watch
