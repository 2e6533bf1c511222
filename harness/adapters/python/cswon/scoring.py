"""One reply, all the way from its body to its score."""

from typing import Any

from pydantic import BaseModel

from cswon import composite, quality
from cswon.admission import admit
from cswon.execution import execute
from cswon.plan import Plan
from cswon.task import Constraints, Scripts
from documents import JsonObject

DEFAULT_MAX_BUDGET = 1.0
DEFAULT_MAX_LATENCY = 30.0


class Task(BaseModel):
    task_type: str
    constraints: Constraints
    reference: JsonObject
    node_results: Scripts
    synthetic: bool = False


def blend_with_structure(output_quality: float, plan: Plan, optimal_workflow: JsonObject) -> float:
    wanted = {node["subnet"] for node in optimal_workflow.get("nodes", [])}
    shared = wanted & {node.subnet for node in plan.nodes}
    return 0.5 * output_quality + 0.5 * (len(shared) / max(1, len(wanted)))


def score_reply(task: Task, body: Any) -> tuple[float, composite.Score]:
    """The quality of the reply's final output, and the reply's score."""
    limits = task.constraints
    reply = admit(body, limits)
    run = execute(reply, limits, task.node_results)
    output_quality = quality.score(task.task_type, run.final_output, task.reference)
    optimal_workflow = task.reference.get("optimal_workflow")
    if task.synthetic and optimal_workflow is not None:
        output_quality = blend_with_structure(output_quality, reply.workflow_plan, optimal_workflow)
    measures = composite.Measures(
        output_quality=output_quality,
        completion_ratio=run.steps_completed / run.total_steps,
        actual_cost=run.actual_cost,
        max_budget=DEFAULT_MAX_BUDGET if limits.max_budget_tao is None else limits.max_budget_tao,
        actual_latency=run.latency_seconds,
        max_latency=DEFAULT_MAX_LATENCY if limits.max_latency_seconds is None else limits.max_latency_seconds,
        unplanned_retries=run.unplanned_retries,
        timeouts=run.timeouts,
        hard_failures=run.hard_failures,
        budget_aborted=run.budget_aborted,
    )
    return output_quality, composite.score(measures)
