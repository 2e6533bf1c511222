"""Which replies are scored, and which are discarded."""

from typing import Any, Literal

from pydantic import Field

from cswon.plan import Estimate, Plan, Strict, tiers
from cswon.task import Constraints
from documents import Reject, validate

MAX_PLAN_DEPTH = 32


class Reply(Strict):
    """The miner's seven fields. Its copy of the validator's fields is never read."""

    miner_uid: int = Field(ge=0)
    scoring_version: Literal["1.0.0"]
    workflow_plan: Plan
    total_estimated_cost: Estimate
    total_estimated_latency: Estimate
    confidence: float = Field(ge=0, le=1)
    reasoning: str


def nests_deeper_than(limit: int, value: Any) -> bool:
    level = [value]
    while level and limit > 0:
        limit -= 1
        inside = (outer.values() if isinstance(outer, dict) else outer for outer in level)
        level = [item for items in inside for item in items if isinstance(item, (dict, list))]
    return bool(level)


def admit(body: Any, constraints: Constraints) -> Reply:
    reply = validate(Reply, body)
    plan = reply.workflow_plan
    if nests_deeper_than(MAX_PLAN_DEPTH, body["workflow_plan"]):
        raise Reject(f"the plan nests more than {MAX_PLAN_DEPTH} deep")

    ids = {node.id for node in plan.nodes}
    if len(ids) != len(plan.nodes):
        raise Reject("two nodes have the same id")
    for node in plan.nodes:
        if not node.id.strip():
            raise Reject("a node's id is blank")
        if constraints.allowed_subnets and node.subnet not in constraints.allowed_subnets:
            raise Reject(f"subnet {node.subnet!a:.80} is not allowed")
    for edge in plan.edges:
        if edge.source not in ids or edge.target not in ids:
            raise Reject("an edge names an unknown node")
    tiers(plan)  # refuses a cycle
    return reply
