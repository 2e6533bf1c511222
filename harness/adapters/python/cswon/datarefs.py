"""DataRefs: `${node.output.path}` inside a node's params.

Checking is apart from substituting, so that scoring never builds a string whose size the miner chose.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from documents import JsonObject

DATAREF = re.compile(r"\$\{([A-Za-z0-9_]+)\.output\.([A-Za-z0-9_.]+)\}")

Outputs = dict[str, JsonObject | None]


def find(value: Any) -> Iterator[tuple[str, str]]:
    """The node id and path of each DataRef. Keys are not searched."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield from DATAREF.findall(item)
        elif isinstance(item, dict):
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)


def look_up(node_id: str, path: str, outputs: Outputs) -> Any:
    value: Any = outputs[node_id]
    for key in path.split("."):
        if not isinstance(value, dict):
            raise KeyError(key)
        value = value[key]
    return value


def all_resolve(params: JsonObject, outputs: Outputs) -> bool:
    try:
        for node_id, path in set(find(params)):
            look_up(node_id, path, outputs)
    except KeyError:
        return False
    return True


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def inserted_length(params: JsonObject, outputs: Outputs) -> int:
    uses = Counter(find(params))
    return sum(len(as_text(look_up(*dataref, outputs))) * count for dataref, count in uses.items())


def substitute(params: JsonObject, outputs: Outputs) -> Any:
    """One pass: inserted text is not searched again."""

    @cache
    def inserted(node_id: str, path: str) -> str:
        return as_text(look_up(node_id, path, outputs))

    def visit(value: Any) -> Any:
        if isinstance(value, str):
            return DATAREF.sub(lambda match: inserted(match[1], match[2]), value)
        if isinstance(value, dict):
            return {key: visit(item) for key, item in value.items()}
        if isinstance(value, list):
            return [visit(item) for item in value]
        return value

    return visit(params)
