"""The composite score, alone and from a reply's bytes."""

from fractions import Fraction

from oracles.common import MODEL, release
from oracles.cswon_execution import report, run
from oracles.cswon_quality import quality
from vector import Answer, Level, Object, Operation, Refusal, weakest

GATE = 0.7
NEVER_NEGATIVE = ("actual_cost", "actual_latency", "unplanned_retries", "timeouts", "hard_failures")


def composite(request: Object) -> Answer:
    grade, ratio = request["output_quality"], request["completion_ratio"]
    if not (0 <= grade <= 1 and 0 <= ratio <= 1) or any(request[key] < 0 for key in NEVER_NEGATIVE):
        raise Refusal("an input is out of range")
    success = float(grade * ratio)
    gate = success > GATE
    budget, limit, aborted = request["max_budget"], request["max_latency"], request["budget_aborted"]
    cost = max(0.0, 1 - request["actual_cost"] / budget) if gate and budget > 0 and not aborted else 0.0
    latency = max(0.0, 1 - request["actual_latency"] / limit) if gate and limit > 0 else 0.0
    penalty = (request["unplanned_retries"] * 0.1 + request["timeouts"] * 0.2) + request[
        "hard_failures"
    ] * 0.5
    reliability = min(1.0, max(0.0, 1 - penalty))
    total = ((0.5 * success + 0.25 * cost) + 0.15 * latency) + 0.1 * reliability

    rounded_near_gate = abs(success - GATE) <= 1e-9 and Fraction(grade) * Fraction(ratio) != success
    gated: Level = "should" if rounded_near_gate or budget <= 0 or limit <= 0 else "must"
    cost_level: Level = "open" if aborted and gate else gated
    return Answer(
        {
            "success": success,
            "cost": cost,
            "latency": latency,
            "reliability": reliability,
            "composite": total,
        },
        {"cost": cost_level, "latency": gated, "composite": cost_level},
    )


def score(request: Object) -> Answer:
    state = run(request)
    ran, constraints, reference = report(state).ok, request["constraints"], request["reference"]
    grade, level = quality(request["task_type"], state.final_output, reference)
    if request["synthetic"] and "optimal_workflow" in reference:
        wanted = {node["subnet"] for node in reference["optimal_workflow"]["nodes"]}
        shared = wanted & {node.subnet for node in state.plan.nodes}
        grade, level = 0.5 * grade + 0.5 * (len(shared) / max(1, len(wanted))), weakest(level, "should")
    terms = composite(
        {
            **ran,
            "output_quality": grade,
            "completion_ratio": ran["steps_completed"] / ran["total_steps"],
            "max_budget": constraints.get("max_budget_tao", 1.0),
            "actual_latency": state.latency,
            "max_latency": constraints.get("max_latency_seconds", 30.0),
        }
    )

    final_is_plain = all(output == state.final_output for output in state.earlier_outputs.values())
    level = weakest(level, state.level, "must" if final_is_plain else "should")
    timed: Level = "should" if terms.ok["success"] > GATE else "must"
    return Answer(
        terms.ok | {"quality": grade},
        {
            "quality": level,
            "success": level,
            "reliability": weakest(state.level, state.retries_level),
            "cost": weakest(level, terms.levels["cost"]),
            "latency": weakest(level, timed, terms.levels["latency"]),
            "composite": weakest(level, timed, state.retries_level, terms.levels["composite"]),
        },
    )


COMPOSITE = Operation("cswon.composite", MODEL, composite)
SCORE = Operation("cswon.score", f"{MODEL}, {release('rouge-score')}", score)
