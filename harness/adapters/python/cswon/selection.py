"""Which task a validator sets at a block."""

import hashlib

from documents import JsonObject


def select_task(validator_hotkey: str, block: int, tasks: list[JsonObject]) -> JsonObject | None:
    active = [task for task in tasks if task.get("status", "active") == "active"]
    pool = [task for task in active if task.get("type") != "synthetic"]
    if not pool:
        return None
    digest = hashlib.sha256(f"{validator_hotkey}:{block}".encode()).digest()
    return pool[int.from_bytes(digest, "big") % len(pool)]
