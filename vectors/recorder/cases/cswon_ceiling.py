"""Execution: spending and the ceiling."""

from collections.abc import Iterator
from math import nextafter

from vector import (
    OPEN_ACCEPT,
    SHOULD_ACCEPT,
    Object,
)

from .cswon_plans import (
    CONSTRAINTS,
    NAMES,
    UNIT,
    chain,
    failure,
    node,
    reply,
    success,
)
from .cswon_runs import run


def budget(limit: float) -> Object:
    return CONSTRAINTS | {"max_budget_tao": limit}


def ceiling() -> Iterator[Object]:
    # The second node is estimated at nothing, so only spending can stop it.
    pair = reply([node("a", estimated_cost=0.25), node("b", estimated_cost=0.0)], ["ab"])
    for term, limit, top in [
        ("the estimate", 1.0, 0.375),
        ("the budget", 0.3125, 0.3125),
        ("both", 0.375, 0.375),
    ]:
        for phrase, cost in {
            "exactly reached": top,
            "just passed": top + 2**-20,
            "far passed": 8.0,
            "just missed": top - 2**-20,
            "missed by less than a float32 can tell": top - 2**-28,
            "missed by an ulp": nextafter(top, 0),
            "untouched": 0.0,
            "missed at the estimate itself": 0.25,
        }.items():
            scripts = {"a": [success("a", cost)], "b": [success("b", 0.0)]}
            yield run(
                f"ceiling/from {term}, {phrase}", pair, scripts, budget(limit), budget_aborted=cost >= top
            )
    for size in (3, 5, 10):
        names = NAMES[:size]
        for last in sorted({0, size // 2, size - 2, size - 1}):
            scripts = {names[last]: [success(cost=(1.5 * size - last) * UNIT)]}
            path = f"ceiling/reached by node {last + 1} of {size}"
            yield run(path, reply(names, chain(names)), scripts, steps_completed=last + 1, hard_failures=0)
    costly = {"a": [success("a", 0.5)]}
    yield run("ceiling/passed by the only node", reply("a"), costly, budget_aborted=False, actual_cost=0.5)
    yield run("ceiling/a whole tier is aborted", reply("abcd", ["ab", "ac", "ad"]), costly, steps_completed=1)
    halves = {name: [success(name, 2.25 * UNIT)] for name in "ab"}
    yield run("ceiling/reached by a tier's sum", reply("abc", ["ac", "bc"]), halves, steps_completed=2)
    yield run("ceiling/reached within a tier", reply("ab"), costly, steps_completed=1)
    referring = reply(["a", node("b", params={"q": "${z.output.text}"})], ["ab"])
    yield run("ceiling/an abort comes before a bad DataRef", referring, costly, hard_failures=0)
    yield run(
        "ceiling/an aborted node would have failed",
        reply("ab", ["ab"]),
        costly | {"b": [failure()]},
        hard_failures=0,
    )
    cheap = {name: [success(name, 2**-10)] for name in "ab"}
    yield run(
        "ceiling/estimates above the budget", reply("ab", ["ab"]), cheap, budget(2**-7), steps_completed=2
    )
    tight = {"a": [success("a", 2.5 * UNIT)]}
    yield run("ceiling/the next estimate would pass it", reply("ab", ["ab"]), tight, steps_completed=2)
    yield run("ceiling/a zero total", reply([node("a", estimated_cost=0)]), {}, budget_aborted=True)
    for phrase, limit in {"zero": 0.0, "negative": -1.0}.items():
        yield run(
            f"ceiling/a {phrase} budget", reply("a"), {}, budget(limit), SHOULD_ACCEPT, budget_aborted=True
        )
    large = reply([node("a", estimated_cost=2.0), node("b", estimated_cost=0.0)], ["ab"])
    for phrase, cost in {"above 1": 2.0, "at 1.5 estimates": 3.0}.items():
        yield run(
            f"ceiling/no budget, spending {phrase}",
            large,
            {"a": [success("a", cost)]},
            {},
            budget_aborted=cost == 3,
        )
    yield run("ceiling/an integer budget", large, {"a": [success("a", 2)]}, budget(4), actual_cost=2)
    for phrase, total, aborted in [("understated", UNIT / 2, True), ("overstated", 0.5, False)]:
        document = reply("ab", ["ab"]) | {"total_estimated_cost": total}
        scripts = {"a": [success("a", total)]} if not aborted else {"a": [success()]}
        yield run(f"ceiling/an {phrase} total", document, scripts, stance=OPEN_ACCEPT, budget_aborted=aborted)
    raised = pair | {"constraints": budget(9.0)}
    yield run(
        "ceiling/the reply raises its own budget",
        raised,
        {"a": [success("a", 0.3125)]},
        budget(0.3125),
        OPEN_ACCEPT,
    )
    huge = reply([node("a", estimated_cost=1.5e308)])
    yield run("ceiling/1.5 estimates overflow", huge, {"a": [success()]}, steps_completed=1)
    tenths = [node(name, estimated_cost=0.125) for name in NAMES[:10]]
    for phrase, costs in {
        "ten tenths": [0.1] * 10,
        "rising decimals": [0.1, 0.2, 0.3],
        "falling decimals": [0.3, 0.2, 0.1],
        "more than nine places": [0.0123456789012, 0.0000001234567],
        "less than a rao": [1e-10, 3e-10],
    }.items():
        names = NAMES[: len(costs)]
        scripts = {name: [success(name, cost, cost)] for name, cost in zip(names, costs, strict=True)}
        yield run(f"sum/{phrase} in a chain", reply(tenths[: len(costs)], chain(names)), scripts, budget(4.0))
        yield run(f"sum/{phrase} in one tier", reply(tenths[: len(costs)][::-1]), scripts, budget(4.0))
