"""The cases of both fuzzers: a valid reply to a valid task, with up to three values replaced or removed.

Each fuzzer supplies only the choices, so neither has the better grammar.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")

SUBNETS = ["SN1", "SN4", "SN62"]
PATHS = ["text", "artifacts.code", "artifacts.metadata", "absent"]
REFERENCES: dict[str, dict[str, Any]] = {
    "rag": {"reference_answer": "the quick answer"},
    "code": {"expected_patterns": ["def", "return"]},
    "agent": {"goal_checklist": [{"type": "keyword", "text": "quick"}, {"type": "json_key", "text": "a"}]},
    "data_transform": {"expected_output": {"a": 1}},
}
OUTPUTS = [
    {"text": "the quick answer", "artifacts": {"code": "def f(): return 1", "metadata": {}}},
    {"text": '{"a": 1}'},
    {"text": "", "artifacts": None},
]


class Choices(Protocol):
    def between(self, low: int, high: int) -> int: ...

    def any_json(self) -> Any: ...


def one_of(choose: Choices, items: Sequence[Item]) -> Item:
    return items[choose.between(0, len(items) - 1)]


def plan(choose: Choices) -> dict[str, Any]:
    ids = [f"step_{number}" for number in range(choose.between(1, 5))]
    nodes, edges, handling = [], [], {}
    for index, name in enumerate(ids):
        params = {"instruction": "answer", "max_tokens": 100}
        if index and choose.between(0, 1):
            source = one_of(choose, ids[:index])
            edges.append({"from": source, "to": name})
            params["input"] = f"${{{source}.output.{one_of(choose, PATHS)}}}"
        if choose.between(0, 1):
            handling[name] = {"retry_count": choose.between(0, 3), "timeout_seconds": choose.between(1, 5)}
        call = {"id": name, "subnet": one_of(choose, SUBNETS), "action": "run", "params": params}
        nodes.append(call | {"estimated_cost": 0.001, "estimated_latency": 0.5})
    return {"nodes": nodes, "edges": edges, "error_handling": handling}


def scripts(choose: Choices, ids: list[str]) -> dict[str, Any]:
    results = {}
    for name in ids:
        spent = {"cost": 0.001, "latency_seconds": 2.0}
        match choose.between(0, 2):
            case 1:
                results[name] = [{"status": "success", "output": one_of(choose, OUTPUTS), **spent}]
            case 2:
                results[name] = [{"status": "failed", **spent}]
    return results


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container and key, at any depth."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def case(choose: Choices) -> dict[str, Any]:
    workflow = plan(choose)
    ids = [node["id"] for node in workflow["nodes"]]
    task_type, node_results = one_of(choose, list(REFERENCES)), scripts(choose, ids)
    synthetic = bool(choose.between(0, 1))
    reply = {
        "miner_uid": 0,
        "scoring_version": "1.0.0",
        "workflow_plan": workflow,
        "total_estimated_cost": 0.001 * len(ids),
        "total_estimated_latency": 0.5,
        "confidence": 0.5,
        "reasoning": "a plan",
    }
    for _ in range(choose.between(1, 3)):
        container, key = one_of(choose, list(places(reply)))
        if choose.between(0, 7) == 7:
            del container[key]
        else:
            container[key] = choose.any_json()
    return {
        "reply": reply,
        "task_type": task_type,
        "reference": REFERENCES[task_type] | {"optimal_workflow": {"nodes": [{"subnet": "SN1"}]}},
        "constraints": {"max_budget_tao": 0.05, "max_latency_seconds": 10.0, "allowed_subnets": SUBNETS},
        "node_results": node_results,
        "synthetic": synthetic,
    }
