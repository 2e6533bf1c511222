"""Running an admitted plan against scripted attempts, noting each weak rule that the run rests on."""

import json
import re
from dataclasses import dataclass, field

from oracles.common import MODEL
from oracles.cswon_reply import Handling, Node, Plan, admitted
from vector import Answer, Json, Level, Object, Operation, Refusal, weakest

DATA_REF = re.compile(r"\$\{([A-Za-z0-9_]+)\.output\.([A-Za-z0-9_.]+)\}")
ANY_DATA_REF = re.compile(r"\$\{[^${}.]+\.output\.[^${}]+\}")
TEXT_BYTES, CODE_BYTES = 16384, 65536


class Unresolved(Exception):
    """A DataRef has no value."""


def is_oversized(output: Object) -> bool:
    code = (output.get("artifacts") or {}).get("code", "")
    return len(output.get("text", "").encode()) > TEXT_BYTES or len(code.encode()) > CODE_BYTES


@dataclass
class Run:
    plan: Plan
    scripts: Object
    ceiling: float
    level: Level = "must"
    timeouts_level: Level = "must"
    retries_level: Level = "must"
    cost: float = 0.0
    latency: float = 0.0
    timeouts: int = 0
    status: dict[str, str] = field(default_factory=dict)
    attempts: dict[str, int] = field(default_factory=dict)
    params: Object = field(default_factory=dict)
    earlier_outputs: Object = field(default_factory=dict)
    final_output: Json = None

    def rests_on(self, level: Level) -> None:
        self.level = weakest(self.level, level)

    def ancestors(self, name: str) -> set[str]:
        parents = self.plan.predecessors()[name]
        return parents.union(*map(self.ancestors, parents))

    def look_up(self, node: Node, reference: re.Match[str]) -> str:
        name, path = reference.groups()
        if name in self.attempts and name not in self.ancestors(node.id):
            self.rests_on("open" if name in self.earlier_outputs else "should")
        value = self.earlier_outputs
        for key in [name, *path.split(".")]:
            if not isinstance(value, dict) or key not in value:
                raise Unresolved
            value = value[key]
        if isinstance(value, str):
            return value
        self.rests_on("open")
        return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)

    def resolve(self, node: Node, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self.resolve(node, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolve(node, item) for item in value]
        if not isinstance(value, str):
            return value
        if ANY_DATA_REF.search(DATA_REF.sub("", value)):
            self.rests_on("open")
        return DATA_REF.sub(lambda reference: self.look_up(node, reference), value)

    def attempt(self, node: Node) -> tuple[Json, float]:
        """The node's output, or None, and the time its attempts took."""
        handling = self.plan.error_handling.get(node.id, Handling())
        unscripted = {
            "status": "success",
            "cost": node.estimated_cost,
            "latency_seconds": node.estimated_latency,
            "output": {"text": ""},
        }
        script = self.scripts.get(node.id, [unscripted])
        elapsed = 0.0
        for number in range(handling.retry_count + 1):
            result = script[min(number, len(script) - 1)]
            self.attempts[node.id] += 1
            elapsed += min(result["latency_seconds"], handling.timeout_seconds)
            if result["latency_seconds"] > handling.timeout_seconds:
                self.timeouts += 1
                self.timeouts_level = weakest(self.timeouts_level, self.level)
                self.rests_on("open")
            elif result["status"] != "success":
                self.rests_on("open" if result["cost"] else "must")
            elif is_oversized(result["output"]):
                self.rests_on("open" if result["cost"] else "should")
            else:
                self.cost += result["cost"]
                return result["output"], elapsed
        self.retries_level = "should"
        self.rests_on("should" if len(script) > self.attempts[node.id] else "must")
        return None, elapsed

    def run_tier(self, tier: list[Node]) -> None:
        cost_before, slowest, outputs = self.cost, 0.0, {}
        for node in tier:
            if self.cost >= self.ceiling:
                self.status[node.id] = "budget_abort"
                self.rests_on("open" if cost_before < self.ceiling else "must" if self.ceiling else "should")
                continue
            parents = self.plan.predecessors()[node.id]
            orphaned = bool(parents) and parents.isdisjoint(self.earlier_outputs)
            if self.cost + node.estimated_cost > self.ceiling:
                self.rests_on("should")
            try:
                self.params[node.id] = self.resolve(node, node.params)
            except Unresolved:
                self.status[node.id] = "failed"
                continue
            self.rests_on("should" if orphaned else "must")
            output, elapsed = self.attempt(node)
            slowest = max(slowest, elapsed)
            self.status[node.id] = "failed" if output is None else "success"
            if output is not None:
                outputs[node.id] = output
        self.latency += slowest
        self.earlier_outputs |= outputs
        self.final_output = next(iter(outputs.values()), self.final_output)


def run(request: Object) -> Run:
    reply = admitted(request)
    scripts, constraints = request["node_results"], request["constraints"]
    if any(min(step["cost"], step["latency_seconds"]) < 0 for script in scripts.values() for step in script):
        raise Refusal("a cost or latency is negative")
    plan = reply.workflow_plan
    ceiling = min(constraints.get("max_budget_tao", float("inf")), 1.5 * reply.total_estimated_cost)
    state = Run(plan, scripts, ceiling, attempts={node.id: 0 for node in plan.nodes})
    state.rests_on("must" if "max_budget_tao" in constraints else "should")
    for tier in plan.tiers():
        state.run_tier(tier)
    if state.latency >= min(30, constraints.get("max_latency_seconds", 30)):
        state.rests_on("open")
    return state


def report(state: Run) -> Answer:
    statuses = list(state.status.values())
    ok = {
        "steps_completed": statuses.count("success"),
        "total_steps": len(statuses),
        "actual_cost": state.cost,
        "unplanned_retries": 0,
        "timeouts": state.timeouts,
        "hard_failures": statuses.count("failed"),
        "budget_aborted": "budget_abort" in statuses,
        "final_output": state.final_output,
        "latency_seconds": state.latency,
        "node_status": state.status,
        "attempts": state.attempts,
        "resolved_params": state.params,
    }
    levels = dict.fromkeys(ok, state.level)
    levels["final_output"] = levels["latency_seconds"] = weakest(state.level, "should")
    levels["attempts"] = levels["unplanned_retries"] = weakest(state.level, state.retries_level)
    levels["total_steps"], levels["timeouts"] = "must", state.timeouts_level
    return Answer(ok, levels)


EXECUTE = Operation("cswon.execute", MODEL, lambda request: report(run(request)))
