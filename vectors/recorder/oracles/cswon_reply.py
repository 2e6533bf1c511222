"""Reading a WorkflowSynapse: its canonical form, and admission."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from documents import encode
from oracles.common import MODEL, body, parse_json, refusing_invalid, release
from vector import Answer, Json, Object, Operation, Refusal

Estimate = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="ignore")


class WorkflowSynapse(Strict):
    task_id: str = ""
    task_type: str = ""
    description: str = ""
    quality_criteria: Object = {}
    constraints: Object = {}
    available_tools: Object = {}
    send_block: int = 0
    miner_uid: int | None = None
    scoring_version: str | None = None
    workflow_plan: Object | None = None
    total_estimated_cost: float | None = None
    total_estimated_latency: float | None = None
    confidence: float | None = None
    reasoning: str | None = None


class Node(Strict):
    id: Annotated[str, Field(pattern=r"\S")]
    subnet: Name
    action: Name
    params: Object = {}
    estimated_cost: Estimate = 0.001
    estimated_latency: Estimate = 0.5


class Edge(Strict):
    source: Annotated[str, Field(alias="from")]
    to: str


class Handling(Strict):
    retry_count: Annotated[int, Field(ge=0, le=10)] = 0
    timeout_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = float("inf")


class Plan(Strict):
    nodes: Annotated[list[Node], Field(min_length=1, max_length=10)]
    edges: list[Edge]
    error_handling: dict[str, Handling] = {}

    def predecessors(self) -> dict[str, set[str]]:
        return {node.id: {edge.source for edge in self.edges if edge.to == node.id} for node in self.nodes}

    def tiers(self) -> list[list[Node]]:
        nodes = {node.id: node for node in self.nodes}
        sorter = TopologicalSorter(self.predecessors())
        sorter.prepare()
        tiers = []
        while ready := sorter.get_ready():
            tiers.append([nodes[name] for name in sorted(ready, key=str.encode)])
            sorter.done(*ready)
        return tiers


class Reply(Strict):
    miner_uid: Annotated[int, Field(ge=0)]
    scoring_version: Literal["1.0.0"]
    workflow_plan: Plan
    total_estimated_cost: Estimate
    total_estimated_latency: Estimate
    confidence: Annotated[float, Field(ge=0, le=1)]
    reasoning: str


def depth(value: Json) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


def admitted(request: Object) -> Reply:
    document = parse_json(body(request))
    with refusing_invalid():
        reply = Reply.model_validate(document)
    plan = reply.workflow_plan
    names = {node.id for node in plan.nodes}
    allowed = request["constraints"].get("allowed_subnets")
    if len(names) < len(plan.nodes):
        raise Refusal("two nodes share an id")
    if any(edge.source not in names or edge.to not in names for edge in plan.edges):
        raise Refusal("an edge names no node")
    if allowed and any(node.subnet not in allowed for node in plan.nodes):
        raise Refusal("a subnet is not allowed")
    if depth(document["workflow_plan"]) > 32:
        raise Refusal("the plan nests more than 32 deep")
    try:
        plan.tiers()
    except CycleError:
        raise Refusal("the plan has a cycle") from None
    return reply


def admit(request: Object) -> Answer:
    admitted(request)
    return Answer({})


def canonical(request: Object) -> Answer:
    parse_json(body(request))  # Left to itself, pydantic reads NaN and Infinity.
    with refusing_invalid():
        synapse = WorkflowSynapse.model_validate_json(body(request))
    return Answer({"bytes": encode(synapse.model_dump_json().encode())})


ADMIT = Operation("cswon.admit", f"{MODEL}, {release('pydantic')}", admit)
CANONICAL = Operation("cswon.canonical", release("pydantic"), canonical)
