"""Plain C-SWON plans, replies and attempts. Costs and times are binary fractions, so sums are exact."""

import json
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

from documents import encode
from vector import Json, Object

Edges = Sequence[Sequence[str]]
UNIT = 2**-6
CONSTRAINTS = {"max_budget_tao": 1.0, "max_latency_seconds": 16.0}
NAMES = "abcdefghijk"
AWKWARD_IDS = {
    "__proto__": "__proto__",
    "constructor": "constructor",
    "toString": "toString",
    "hasOwnProperty": "hasOwnProperty",
    "length": "length",
    "zero": "0",
    "an integer": "10",
    "zeros and a digit": "007",
    "null": "null",
    "undefined": "undefined",
    "output": "output",
    "an underscore": "_",
    "capitals": "Step_1",
    "300 characters": "n" * 300,
}
IDS_BEYOND_DATA_REFS = {
    "a hyphen": "step-1",
    "a dot": "step.1",
    "an inner space": "step 1",
    "an arrow": "a->b",
    "a comma": "a,b",
    "a quote": 'a"b',
    "an accent": "\xe9",
    "an emoji": "\U0001f309",
}


def node(name: str, **changes: Json) -> Object:
    return {
        "id": name,
        "subnet": "SN1",
        "action": "do",
        "estimated_cost": UNIT,
        "estimated_latency": 0.5,
    } | changes


def chain(names: Iterable[str]) -> Edges:
    return list(pairwise(names))


def critical_path(nodes: list[Object], edges: Edges) -> float:
    latency = {item["id"]: float(item.get("estimated_latency", 0.5)) for item in nodes}
    finish = latency.copy()
    for _ in nodes:
        for source, target in edges:
            if source in finish and target in finish:
                finish[target] = max(finish[target], finish[source] + latency[target])
    return max(finish.values(), default=0.0)


def reply(nodes: Iterable[str | Object], edges: Edges = (), handling: Object | None = None) -> Object:
    """The seven miner fields, with honest totals. A node may be given by its id alone."""
    steps = [node(item) if isinstance(item, str) else item for item in nodes]
    plan: Object = {"nodes": steps, "edges": [{"from": source, "to": target} for source, target in edges]}
    return {
        "miner_uid": 7,
        "scoring_version": "1.0.0",
        "workflow_plan": plan if handling is None else plan | {"error_handling": handling},
        "total_estimated_cost": sum((step.get("estimated_cost", 0.001) for step in steps), 0.0),
        "total_estimated_latency": critical_path(steps, edges),
        "confidence": 0.5,
        "reasoning": "plan",
    }


def success(output: str | Object = "ok", cost: float = UNIT, latency: float = 0.25) -> Object:
    value = {"text": output} if isinstance(output, str) else output
    return {"status": "success", "cost": cost, "latency_seconds": latency, "output": value}


def failure(cost: float = 0.0, latency: float = 0.25) -> Object:
    return {"status": "failed", "cost": cost, "latency_seconds": latency}


def run_request(document: Json, scripts: Object, constraints: Object = CONSTRAINTS) -> Object:
    return {"constraints": constraints, "bytes": encode(document), "node_results": scripts}


def acyclic_graphs() -> dict[str, tuple[str, Edges]]:
    """Node ids in the order listed, and edges."""
    shapes: dict[str, tuple[str, Edges]] = {"one node": ("a", [])}
    for size in range(2, 11):
        names = NAMES[:size]
        shapes[f"{size} unconnected nodes"] = (names[::-1], [])
        shapes[f"a chain of {size}"] = (names, chain(names))
        shapes[f"a chain of {size} against id order"] = (names, chain(names[::-1]))
        if size in (3, 4, 7, 10):
            shapes[f"a fan-out of {size}"] = (names, [("a", name) for name in names[1:]])
            shapes[f"a fan-in of {size}"] = (names, [(name, "a") for name in names[1:]])
            shapes[f"every forward edge among {size}"] = (names, list(combinations(names, 2)))
        if size in (4, 6, 9, 10):
            middle = names[1:-1]
            shapes[f"a diamond of {size}"] = (
                names,
                [*(("a", m) for m in middle), *((m, names[-1]) for m in middle)],
            )
            shapes[f"a tree of {size}"] = (names, [(names[(n - 1) // 2], names[n]) for n in range(1, size)])
    for phrase, edges in {
        "a shortcut listed first": "ad ab bc cd",
        "a shortcut listed last": "ab bc cd ad",
        "branches of unequal length": "ab bc ce ad de",
        "two diamonds in a row": "ab ac bd cd de df eg fg",
        "two separate chains": "ac cd be",
        "a short chain after a long one": "ab bc de",
        "crossing edges": "ad bc",
        "two layers fully joined": "ac ad bc bd",
        "a zigzag": "ad bd be ce",
        "a late root": "ab bc dc",
        "edges listed backwards": "cd bc ab",
        "a repeated edge": "ab ab",
        "a repeated edge into a join": "ad ad bc cd",
        "an edge repeated five times": "ab ab ab ab ab bc",
    }.items():
        shapes[phrase] = ("".join(sorted(set(edges) - {" "})), edges.split())
    return shapes


def as_text(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
