"""The twelve offline operations."""

import hashlib
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable

from contrary import admission, body_hash, composite, execution, pelion_types, quality, weights
from contrary.reading import read_object
from contrary.temperament import JsonObject, Temperament


def document(mood: Temperament, request: JsonObject, *, pelion: bool) -> JsonObject:
    return read_object(mood, b64decode(request["bytes"]), pelion=pelion)


def written(value: JsonObject) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def canonical(mood: Temperament, request: JsonObject) -> JsonObject:
    value = pelion_types.TYPES[request["type"]](mood, document(mood, request, pelion=True))
    return {"bytes": b64encode(written(value)).decode()}


def commit(mood: Temperament, request: JsonObject) -> JsonObject:
    verdict = pelion_types.verdict(mood, document(mood, request, pelion=True))
    parts = ("evidence", "reasoning")
    return {f"{part}_hash": "0x" + hashlib.sha256(written(verdict[part])).hexdigest() for part in parts}


def bitmap(mood: Temperament, request: JsonObject) -> JsonObject:
    listed = request["netuids"]
    mood.demand_should(all(0 <= netuid <= 255 for netuid in listed), "a netuid that no bitmap holds")
    mood.demand_open(0 < len(listed) == len(set(listed)), "no netuid, or one twice")
    return {"bitmap": f"0x{sum(1 << netuid for netuid in set(listed) if 0 <= netuid <= 255):064x}"}


def netuids(mood: Temperament, request: JsonObject) -> JsonObject:
    mood.demand_open(re.fullmatch("0x[0-9a-f]{64}", request["bitmap"]), "a malformed bitmap")
    bits = int("0" + re.sub("[^0-9a-fA-F]", "", request["bitmap"]), 16)
    return {"netuids": [netuid for netuid in range(256) if bits >> netuid & 1]}


def hash_body(mood: Temperament, request: JsonObject) -> JsonObject:
    if request["synapse"] == "PelionSynapse":
        return {"body_hash": body_hash.of_pelion(mood, document(mood, request, pelion=True))}
    document(mood, request, pelion=False)
    return {"body_hash": body_hash.sha3("")}


def admitted(mood: Temperament, request: JsonObject) -> admission.Plan:
    return admission.admit(mood, document(mood, request, pelion=False), request["constraints"])


def admit(mood: Temperament, request: JsonObject) -> JsonObject:
    admitted(mood, request)
    return {}


def execute(mood: Temperament, request: JsonObject) -> JsonObject:
    return execution.execute(mood, admitted(mood, request), request["constraints"], request["node_results"])


def score(mood: Temperament, request: JsonObject) -> JsonObject:
    plan, limits, reference = admitted(mood, request), request["constraints"], request["reference"]
    run = execution.execute(mood, plan, limits, request["node_results"])
    merit = quality.score(mood, request["task_type"], run["final_output"], reference)
    if mood.dutiful and request["synthetic"] and reference.get("optimal_workflow") is not None:
        wanted = {node["subnet"] for node in reference["optimal_workflow"].get("nodes", [])}
        shared = wanted & {node.subnet for node in plan.nodes.values()}
        merit = 0.5 * merit + 0.5 * (len(shared) / max(1, len(wanted)))
    budget, seconds = (1.0, 30.0) if mood.dutiful else (10.0, 5.0)
    measures = run | {
        "output_quality": merit,
        "completion_ratio": run["steps_completed"] / max(1, run["total_steps"]),
        "actual_latency": run["latency_seconds"],
        "max_budget": limits.get("max_budget_tao", budget),
        "max_latency": limits.get("max_latency_seconds", seconds),
    }
    return {**composite.score(mood, measures), "quality": merit}


def score_quality(mood: Temperament, request: JsonObject) -> JsonObject:
    merit = quality.score(mood, request["task_type"], request["output"], request["reference"])
    return {"quality": composite.nudge(mood, merit)}


def select_task(mood: Temperament, request: JsonObject) -> JsonObject:
    unstated = "unknown" if mood.fussy else "active"
    active = [task for task in request["tasks"] if task.get("status", unstated) == "active"]
    pool = [task for task in active if mood.lax or task.get("type") != "synthetic"]
    mood.demand_open(pool, "an empty pool")
    digest = hashlib.sha256(f"{request['validator_hotkey']}:{request['block']}".encode()).digest()
    return {"task_id": pool[int.from_bytes(digest) % len(pool)]["task_id"] if pool else None}


OPERATIONS: dict[str, Callable[[Temperament, JsonObject], JsonObject]] = {
    "pelion.canonical": canonical,
    "pelion.commit": commit,
    "pelion.bitmap": bitmap,
    "pelion.netuids": netuids,
    "synapse.body_hash": hash_body,
    "cswon.admit": admit,
    "cswon.execute": execute,
    "cswon.score": score,
    "cswon.quality": score_quality,
    "cswon.composite": composite.score,
    "cswon.weights": weights.weigh,
    "cswon.select_task": select_task,
}
