"""The operations that call one stage of upstream's pipeline by itself."""

import json
import tempfile
from pathlib import Path

from bittensor.utils.weight_utils import convert_and_normalize_weights_and_uids

from bridge import checkout
from bridge.answers import JsonObject, Reject
from bridge.chain import IMMUNITY_BLOCKS, Subtensor
from bridge.upstream import forward, reward, selection, weight_setter

TERMS = ("success", "cost", "latency", "reliability", "composite")

# What upstream's loader demands of a task, beyond what selection reads.
TASK_FILLER = {
    "task_type": "rag",
    "description": "filler",
    "constraints": {},
    "available_tools": {"SN1": {}},
    "reference": {},
}


def composite_terms(terms: dict[str, float]) -> JsonObject:
    return {name: terms[f"S_{name}"] for name in TERMS}


async def quality(request: JsonObject) -> JsonObject:
    if request["task_type"] == "rag":
        checkout.preload_rouge()
    return {
        "quality": reward.score_output_quality(request["task_type"], request["output"], request["reference"])
    }


async def composite(request: JsonObject) -> JsonObject:
    return composite_terms(reward.compute_composite_score(**request))


async def weights(request: JsonObject) -> JsonObject:
    miners, block = request["miners"], IMMUNITY_BLOCKS
    subtensor = Subtensor()
    subtensor.register([{**miner, "registered_block": block if miner["immune"] else 0} for miner in miners])
    aggregator = reward.ScoreAggregator()
    for miner in miners:
        uid = miner["uid"]
        for score in miner["scores"]:
            stored = reward.get_miner_weight(uid, aggregator.tasks_seen[uid], score, subtensor, 1, block)
            aggregator.add_score(uid, stored)

    uids, shares = weight_setter.compute_weights(aggregator, sorted(subtensor.serving))
    u16_uids, u16_weights = [], []
    if uids:
        weight_setter.set_weights_on_chain(subtensor, None, 1, uids, shares, spec_version=0)
        sent = subtensor.submitted
        u16_uids, u16_weights = convert_and_normalize_weights_and_uids(sent["uids"], sent["weights"])
    return {
        "uids": uids,
        "weights": shares,
        "window_means": [aggregator.get_average_score(uid) for uid in uids],
        "u16_uids": u16_uids,
        "u16_weights": u16_weights,
    }


async def select_task(request: JsonObject) -> JsonObject:
    # Upstream drops inactive tasks as it reads its benchmark file, so there has to be one.
    with tempfile.TemporaryDirectory(prefix="cswon-upstream-") as folder:
        benchmark = Path(folder, "benchmark.json")
        benchmark.write_text(json.dumps([TASK_FILLER | task for task in request["tasks"]]))
        selection.BENCHMARK_PATH = str(benchmark)
        forward._benchmark_cache = None
        try:
            pool = forward._get_benchmark_tasks()
        except ValueError as error:  # on which upstream's validator refuses to start
            raise Reject(str(error).replace(str(benchmark), benchmark.name)) from None
    task = selection.select_task_for_block(request["validator_hotkey"], request["block"], pool)
    return {"task_id": None if task is None else task["task_id"]}
