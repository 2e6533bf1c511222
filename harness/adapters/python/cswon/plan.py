"""The shape of a miner's plan, and the order in which its nodes run."""

import math
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from documents import JsonObject, Reject

Estimate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Strict(BaseModel):
    """Converts nothing, except that an integer is a valid float."""

    model_config = ConfigDict(strict=True, extra="ignore")


class Node(Strict):
    id: str
    subnet: str = Field(min_length=1)
    action: str = Field(min_length=1)
    params: JsonObject = {}
    estimated_cost: Estimate = 0.001
    estimated_latency: Estimate = 0.5


class Edge(Strict):
    source: str = Field(alias="from")
    target: str = Field(alias="to")


class ErrorHandling(Strict):
    retry_count: int = Field(default=0, ge=0, le=10)
    # Only the default may be infinite: pydantic does not validate defaults.
    timeout_seconds: float = Field(default=math.inf, gt=0, allow_inf_nan=False)


class Plan(Strict):
    nodes: list[Node] = Field(min_length=1, max_length=10)
    # Without fail_fast, pydantic reports every bad item, and a miner can send a million.
    edges: list[Edge] = Field(fail_fast=True)
    error_handling: dict[str, ErrorHandling] = Field(default={}, fail_fast=True)


def tiers(plan: Plan) -> list[list[Node]]:
    """Each node in its earliest tier, in id order (code points sort as their UTF-8 does)."""
    predecessors: dict[str, set[str]] = {node.id: set() for node in plan.nodes}
    for edge in plan.edges:
        predecessors[edge.target].add(edge.source)

    waiting = sorted(plan.nodes, key=lambda node: node.id)
    placed: set[str] = set()
    result = []
    while waiting:
        tier = [node for node in waiting if predecessors[node.id] <= placed]
        if not tier:
            raise Reject("the plan has a cycle")
        result.append(tier)
        placed |= {node.id for node in tier}
        waiting = [node for node in waiting if node.id not in placed]
    return result
