"""Choosing a task."""

import hashlib

from oracles.common import MODEL
from vector import Answer, Object, Operation


def digest(hotkey: str, block: int) -> bytes:
    return hashlib.sha256(f"{hotkey}:{block}".encode()).digest()


def select_task(request: Object) -> Answer:
    tasks = request["tasks"]
    pool = [t for t in tasks if t.get("status", "active") == "active" and t.get("type") != "synthetic"]
    number = int.from_bytes(digest(request["validator_hotkey"], request["block"]), "big")
    documented = all("status" in task and task.get("type") != "synthetic" for task in tasks)
    return Answer(
        {"task_id": pool[number % len(pool)]["task_id"] if pool else None},
        {"task_id": "must" if documented else "should"},
    )


SELECT_TASK = Operation("cswon.select_task", MODEL, select_task)
