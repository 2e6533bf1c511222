"""The composite score, a hair off, and with other ideas of an abort and of a missing limit."""

from contrary.temperament import JsonObject, Temperament

COUNTS = ("unplanned_retries", "timeouts", "hard_failures")


def clamp(value: float) -> float:
    return min(1.0, value) if value > 0 else 0.0


def nudge(mood: Temperament, value: float) -> float:
    return value if mood.dutiful else clamp(value + (1e-12 if mood.generous else -1e-10))


def share_unused(mood: Temperament, used: float, limit: float) -> float:
    return clamp(1 - used / limit) if limit > 0 else float(not mood.dutiful)


def score(mood: Temperament, run: JsonObject) -> dict[str, float]:
    quality, ratio = run["output_quality"], run["completion_ratio"]
    amounts = [run[key] for key in ("actual_cost", "actual_latency", *COUNTS)]
    mood.demand_should(0 <= quality <= 1 and 0 <= ratio <= 1 and min(amounts) >= 0, "out of range")
    success = clamp(float(quality)) * clamp(float(ratio))
    gate = success > 0.7
    cost = share_unused(mood, run["actual_cost"], run["max_budget"]) if gate else 0.0
    latency = share_unused(mood, run["actual_latency"], run["max_latency"]) if gate else 0.0
    retries, timeouts, failures = (run[key] for key in COUNTS)
    reliability = clamp(1 - (retries * 0.1 + timeouts * 0.2 + failures * 0.5))
    composite = 0.5 * success + 0.25 * cost + 0.15 * latency + 0.1 * reliability
    terms = {"success": success, "cost": cost, "latency": latency, "reliability": reliability}
    return {name: nudge(mood, value) for name, value in (terms | {"composite": composite}).items()}
