"""Running an admitted plan against scripted node results."""

from dataclasses import dataclass, field

from cswon import datarefs
from cswon.admission import Reply
from cswon.plan import ErrorHandling, Node, tiers
from cswon.task import Attempt, Constraints, Scripts, code_of, text_of
from documents import JsonObject

MAX_TEXT_BYTES = 16384
MAX_CODE_BYTES = 65536


@dataclass
class Run:
    total_steps: int
    steps_completed: int = 0
    actual_cost: float = 0.0
    latency_seconds: float = 0.0
    unplanned_retries: int = 0  # stays 0: no attempt is made beyond the declared retries
    timeouts: int = 0
    hard_failures: int = 0
    budget_aborted: bool = False
    final_output: JsonObject | None = None
    node_status: dict[str, str] = field(default_factory=dict)
    attempts: dict[str, int] = field(default_factory=dict)
    outputs: datarefs.Outputs = field(default_factory=dict)


def budget_ceiling(reply: Reply, constraints: Constraints) -> float:
    ceiling = 1.5 * reply.total_estimated_cost
    if constraints.max_budget_tao is None:
        return ceiling
    return min(constraints.max_budget_tao, ceiling)


def script_for(node: Node, scripts: Scripts) -> list[Attempt]:
    as_estimated = Attempt(
        status="success",
        cost=node.estimated_cost,
        latency_seconds=node.estimated_latency,
        output={"text": ""},
    )
    return scripts.root.get(node.id) or [as_estimated]


def oversized(output: JsonObject | None) -> bool:
    return len(text_of(output).encode()) > MAX_TEXT_BYTES or len(code_of(output).encode()) > MAX_CODE_BYTES


def fail(run: Run, node: Node) -> None:
    run.node_status[node.id] = "failed"
    run.hard_failures += 1


def attempt_node(run: Run, node: Node, handling: ErrorHandling, script: list[Attempt]) -> float:
    """Tries the node until it succeeds or has no retry left, and returns the seconds that took."""
    seconds = 0.0
    for number in range(handling.retry_count + 1):
        attempt = script[min(number, len(script) - 1)]
        run.attempts[node.id] += 1
        if attempt.latency_seconds > handling.timeout_seconds:
            run.timeouts += 1
            seconds += handling.timeout_seconds
            continue
        seconds += attempt.latency_seconds
        if attempt.status == "success" and not oversized(attempt.output):
            run.node_status[node.id] = "success"
            run.outputs[node.id] = attempt.output
            run.steps_completed += 1
            run.actual_cost += attempt.cost
            return seconds
    fail(run, node)
    return seconds


def execute(reply: Reply, constraints: Constraints, scripts: Scripts) -> Run:
    plan = reply.workflow_plan
    ceiling = budget_ceiling(reply, constraints)
    run = Run(total_steps=len(plan.nodes), attempts={node.id: 0 for node in plan.nodes})
    for tier in tiers(plan):
        earlier_outputs = dict(run.outputs)
        slowest = 0.0
        for node in tier:
            if run.actual_cost >= ceiling:
                run.node_status[node.id] = "budget_abort"
                run.budget_aborted = True
            elif not datarefs.all_resolve(node.params, earlier_outputs):
                fail(run, node)
            else:
                handling = plan.error_handling.get(node.id, ErrorHandling())
                slowest = max(slowest, attempt_node(run, node, handling, script_for(node, scripts)))
        run.latency_seconds += slowest
        succeeded = [node.id for node in tier if node.id in run.outputs]
        if succeeded:
            run.final_output = run.outputs[succeeded[0]]
    return run
