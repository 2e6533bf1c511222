"""Running a plan, with other tiers, other charges and another idea of a time-out."""

import math
import re
from typing import Any

from contrary import sums
from contrary.admission import Node, Plan
from contrary.reading import leaves
from contrary.temperament import JsonObject, Temperament

DATAREF = re.compile(r"\$\{([A-Za-z0-9_]+)\.output\.([A-Za-z0-9_.]+)\}")
WIDER_DATAREF = re.compile(r"\$\{([\w-]+)\.output\.([A-Za-z0-9_.]+)\}")
PLAN_SECONDS = 30
LARGEST_ECHO = 1_000_000


def text_of(output: JsonObject | None) -> str:
    return (output or {}).get("text") or ""


def code_of(output: JsonObject | None) -> str:
    return ((output or {}).get("artifacts") or {}).get("code") or ""


def tiers(mood: Temperament, plan: Plan) -> list[list[Node]]:
    place: dict[str, int] = {}
    for node in plan.nodes.values():
        place[node.id] = 1 + max((place[name] for name in node.predecessors), default=-1)
    count = 1 + max(place.values(), default=-1)
    if mood.lax:  # as late as possible
        place = dict.fromkeys(place, count - 1)
        for node in reversed(plan.nodes.values()):
            for name in node.predecessors:
                place[name] = min(place[name], place[node.id] - 1)
    names = sorted(place, reverse=not mood.dutiful)
    return [[plan.nodes[name] for name in names if place[name] == tier] for tier in range(count)]


class Run:
    def __init__(self, mood: Temperament, plan: Plan, scripts: JsonObject) -> None:
        self.mood, self.plan, self.scripts = mood, plan, scripts
        self.pattern = WIDER_DATAREF if mood.generous else DATAREF
        self.cost = 0.0
        self.timeouts = self.unplanned_retries = self.echoed = 0
        self.status: dict[str, str] = {}
        self.attempts = dict.fromkeys(plan.nodes, 0)
        self.outputs: JsonObject = {}
        self.ancestors: dict[str, set[str]] = {}
        self.resolved: JsonObject = {}
        self.tier_seconds: list[float] = []
        self.final_output: JsonObject | None = None
        for node in plan.nodes.values():
            self.ancestors[node.id] = node.predecessors.union(
                *map(self.ancestors.__getitem__, node.predecessors)
            )

    def bind(self, node: Node, earlier: JsonObject) -> dict[str, str] | None:
        """The text of each DataRef, or None if one leads nowhere."""
        visible = self.outputs if self.mood.lax else earlier
        texts: dict[str, str] = {}
        for leaf in leaves(node.params):
            for match in self.pattern.finditer(leaf) if isinstance(leaf, str) else ():
                if not self.mood.generous and match[1] not in self.ancestors[node.id]:
                    return None
                value: Any = visible
                for key in [match[1], *match[2].split(".")]:
                    if not isinstance(value, dict) or key not in value:
                        return None
                    value = value[key]
                texts[match[0]] = str(value)
                self.echoed += len(texts[match[0]])
        return texts

    def substitute(self, value: Any, texts: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {key: self.substitute(item, texts) for key, item in value.items()}
        if isinstance(value, list):
            return [self.substitute(item, texts) for item in value]
        return self.pattern.sub(lambda match: texts[match[0]], value) if isinstance(value, str) else value

    def attempt(self, node: Node) -> float:
        """Returns the seconds that all of the node's attempts took."""
        mood = self.mood
        estimate = {"status": "success", "cost": node.cost, "latency_seconds": node.latency}
        script = self.scripts.get(node.id) or [estimate | {"output": {"text": ""}}]
        seconds = []
        for number in range(node.retries + 1 + mood.lax):
            attempt = script[min(number, len(script) - 1)]
            self.attempts[node.id] += 1
            self.unplanned_retries += number > node.retries
            late = attempt["latency_seconds"] > node.timeout
            self.timeouts += late
            cut_off = late and not mood.generous
            seconds.append(node.timeout if cut_off else float(attempt["latency_seconds"]))
            output = attempt.get("output")
            fits = mood.lax or (
                len(text_of(output).encode()) <= 16384 and len(code_of(output).encode()) <= 65536
            )
            self.cost += attempt["cost"]  # failed attempts too
            if attempt["status"] == "success" and fits and not cut_off:
                self.status[node.id] = "success"
                self.outputs[node.id] = output
                break
        return sums.compensated(seconds)

    def visit(self, node: Node, earlier: JsonObject) -> float:
        self.status[node.id] = "failed"
        if self.mood.fussy and node.predecessors and not node.predecessors & earlier.keys():
            return 0.0
        if not self.mood.generous and sums.plain(self.tier_seconds) > PLAN_SECONDS:
            return 0.0
        texts = self.bind(node, earlier)
        if texts is None:
            return 0.0
        if self.echoed <= LARGEST_ECHO:
            self.resolved[node.id] = self.substitute(node.params, texts)
        return self.attempt(node)

    def play(self, ceiling: float) -> None:
        mood = self.mood
        for tier in tiers(mood, self.plan):
            earlier, spent_before, seconds = dict(self.outputs), self.cost, [0.0]
            for node in tier:
                too_dear = mood.fussy and self.cost + node.cost > ceiling
                if spent_before >= ceiling or too_dear:
                    self.status[node.id] = "budget_abort"
                else:
                    seconds.append(self.visit(node, earlier))
            self.tier_seconds.append(max(seconds) if mood.dutiful else sums.plain(seconds))
            succeeded = [node.id for node in tier if node.id in self.outputs]
            if succeeded and not (mood.fussy and earlier):
                self.final_output = self.outputs[succeeded[0]]


def execute(mood: Temperament, plan: Plan, constraints: JsonObject, scripts: JsonObject) -> JsonObject:
    for attempt in (attempt for script in scripts.values() for attempt in script):
        mood.demand_should(attempt["cost"] >= 0 and attempt["latency_seconds"] >= 0, "out of range")
    budget = constraints.get("max_budget_tao")
    total = 1.0 if mood.lax and not plan.total_cost > 0 else plan.total_cost
    run = Run(mood, plan, scripts)
    run.play(min(math.inf if budget is None else budget, 1.5 * total))
    statuses = list(run.status.values())
    echoes = run.echoed <= LARGEST_ECHO and all(
        not isinstance(leaf, float) or math.isfinite(leaf) for leaf in leaves(run.resolved)
    )
    return {
        "steps_completed": len(run.outputs),
        "total_steps": len(plan.nodes),
        "actual_cost": run.cost,
        "unplanned_retries": run.unplanned_retries,
        "timeouts": run.timeouts,
        "hard_failures": statuses.count("failed"),
        "budget_aborted": "budget_abort" in statuses,
        "final_output": run.final_output,
        "latency_seconds": sums.compensated(run.tier_seconds),
        "node_status": run.status,
        "attempts": run.attempts,
        **({"resolved_params": run.resolved} if echoes else {}),
    }
