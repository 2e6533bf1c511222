"""Execution: order, the ceiling, retries, time-outs and sizes."""

from collections.abc import Iterator
from math import nextafter

from oracles.cswon_execution import EXECUTE
from vector import (
    MUST_ACCEPT,
    OPEN_ACCEPT,
    OPEN_REFUSE,
    SHOULD_ACCEPT,
    SHOULD_REFUSE,
    Json,
    Object,
    Stance,
)

from .cswon_plans import (
    AWKWARD_IDS,
    CONSTRAINTS,
    IDS_BEYOND_DATA_REFS,
    NAMES,
    UNIT,
    acyclic_graphs,
    chain,
    failure,
    node,
    reply,
    run_request,
    success,
)


def run(
    path: str,
    document: Json,
    scripts: Object,
    constraints: Object = CONSTRAINTS,
    stance: Stance = MUST_ACCEPT,
    **shows: Json,
) -> Object:
    group, _, phrase = path.partition("/")
    request = run_request(document, scripts, constraints)
    return EXECUTE.record(
        f"cswon/execute/{path}", f"{group.capitalize()}: {phrase}.", request, stance, shows=shows
    )


def order() -> Iterator[Object]:
    for phrase, (names, edges) in acyclic_graphs().items():
        # Each node's own cost, time and text show whether, and in which tier, it ran.
        scripts = {
            name: [success(name, 2.0 ** -(6 + at), (at * 7 % 10 + 1) / 16)]
            for at, name in enumerate(sorted(names))
        }
        yield run(f"graph/{phrase}", reply(names, edges), scripts, steps_completed=len(names))
    for phrase, (first, second) in {
        "capitals before small letters": ("Z", "a"),
        "a capital before its small letter": ("A", "a"),
        "digits by text": ("10", "9"),
        "numbered steps by text": ("step_10", "step_2"),
        "a letter before an integer key": ("-", "1"),
        "digits before an underscore": ("a1", "a_"),
        "capitals before an underscore": ("aZ", "a_"),
        "a prefix first": ("a", "aa"),
        "text before length": ("aa", "b"),
        "ASCII before accents": ("z", "\xe9"),
        "U+FF5E before an astral character": ("\uff5e", "\U0001f309"),
    }.items():
        scripts = {first: [success("first")], second: [success("second")]}
        for listed, pair in {"in order": [first, second], "reversed": [second, first]}.items():
            yield run(
                f"id order/{phrase}, listed {listed}", reply(pair), scripts, final_output={"text": "first"}
            )
    for phrase, name in (AWKWARD_IDS | IDS_BEYOND_DATA_REFS).items():
        line = ["a", name, "b"]
        document = reply(line, chain(line), {name: {"retry_count": 1}})
        yield run(f"id/{phrase} with a retry", document, {name: [failure(), success()]}, steps_completed=3)
        if phrase in AWKWARD_IDS:
            yield run(f"id/{phrase} with no script", reply([name], [], {}), {}, steps_completed=1)
    for phrase, edges, failing, final in [
        ("the last node fails", "ab bc", "c", "b"),
        ("the last two tiers fail", "ab bc", "bc", "a"),
        ("the first of the last tier fails", "ab ac", "b", "c"),
        ("the last of the last tier fails", "ab ac", "c", "b"),
        ("the whole last tier fails", "ac bc", "c", "a"),
        ("a sink lies in an earlier tier", "bc", "", "c"),
        ("every node fails", "ab bc", "abc", None),
        ("the only predecessor fails", "ab bc", "b", "c"),
        ("one of two predecessors fails", "ac bc", "a", "c"),
        ("a separate branch fails", "bc", "a", "c"),
    ]:
        scripts = {name: [failure() if name in failing else success(name)] for name in "abc"}
        yield run(
            f"final output/{phrase}",
            reply("abc", edges.split()),
            scripts,
            final_output=final and {"text": final},
        )
    outputs: Object = {
        "empty text": {"text": ""},
        "no keys": {},
        "null artifacts": {"text": "b", "artifacts": None},
        "empty artifacts": {"text": "b", "artifacts": {}},
        "code alone": {"artifacts": {"code": "x = 1"}},
        "metadata": {"text": " b\n", "artifacts": {"code": "", "metadata": {"z": [1, 0.1, None], "a": {}}}},
    }
    for phrase, output in outputs.items():
        scripts = {"a": [success("a")], "b": [success(output)]}
        yield run(f"final output/the last has {phrase}", reply("ab", ["ab"]), scripts, final_output=output)
    own = reply([node("a", estimated_cost=0.25, estimated_latency=2.0)])
    yield run("no script/the node runs at its estimates", own, {}, actual_cost=0.25, latency_seconds=2.0)
    bare = reply([{"id": "a", "subnet": "SN1", "action": "do"}])
    yield run(
        "no script/the estimates take their defaults", bare, {}, stance=SHOULD_ACCEPT, actual_cost=0.001
    )
    free = reply([node("a", estimated_cost=0, estimated_latency=0), "b"], ["ab"])
    yield run("no script/zero estimates are not defaults", free, {}, actual_cost=UNIT, latency_seconds=0.5)
    yield run("no script/a script names no node", reply("a"), {"z": [success(cost=0.5)]}, actual_cost=UNIT)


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


def single(retries: int | None = None, timeout: float | None = None) -> Object:
    handling = {"retry_count": retries, "timeout_seconds": timeout}
    return reply("a", [], {"a": {key: value for key, value in handling.items() if value is not None}})


def attempts() -> Iterator[Object]:
    for retries in range(11):
        made = {"a": retries + 1}
        late = [failure()] * retries + [success()]
        yield run(
            f"retries/{retries}, the last attempt succeeds", single(retries), {"a": late}, attempts=made
        )
        yield run(
            f"retries/{retries}, all fail",
            single(retries),
            {"a": [failure()]},
            attempts=made,
            hard_failures=1,
        )
        if retries in (0, 1, 2, 10):
            path = f"retries/{retries}, one more would succeed"
            yield run(path, single(retries), {"a": [failure(), *late]}, steps_completed=0)
    second = {"a": [failure(), success()]}
    yield run("retries/no error handling", reply("a"), second, steps_completed=0)
    yield run("retries/only a time-out is given", single(timeout=4.0), second, steps_completed=0)
    yield run("retries/spare ones are not used", single(5), second, attempts={"a": 2}, unplanned_retries=0)
    yield run(
        "retries/the first success stands",
        single(2),
        {"a": [success("one"), success("two", 2**-8), failure()]},
    )
    varied = {"a": [failure(latency=1.0), failure(latency=0.125)]}
    yield run("retries/the last entry repeats", single(3), varied, latency_seconds=1.375)
    both = second | {"b": second["a"]}
    yield run(
        "retries/declared for another node",
        reply("ab", [], {"b": {"retry_count": 2}}),
        both,
        steps_completed=1,
    )
    each = {name: {"retry_count": 1} for name in "ab"}
    yield run("retries/each node has its own", reply("ab", ["ab"], each), both, steps_completed=2)
    yield run(
        "retries/they add up within a tier", reply("ab", [], each), second | {"b": [success(latency=0.375)]}
    )
    yield run(
        "retries/a failed attempt has a cost", single(1), {"a": [failure(2**-8), success()]}, actual_cost=UNIT
    )
    yield run(
        "retries/a failed node has a cost", reply("ab", ["ab"]), {"a": [failure(0.5)]}, actual_cost=UNIT
    )
    for phrase, count in {
        "11": 11,
        "2^31": 2**31,
        "2^32": 2**32,
        "2^53": 2**53,
        "2^63 - 1": 2**63 - 1,
    }.items():
        yield run(
            f"retries/{phrase} on a failing node", single(count), {"a": [failure()]}, stance=OPEN_REFUSE
        )
    for size in (2, 3, 10):
        scripts = {name: [failure()] for name in NAMES[:size]}
        yield run(f"failures/{size} nodes fail", reply(NAMES[:size]), scripts, hard_failures=size)

    for limit in (2, 0.5, 0.1):
        for phrase, latency in {
            "exactly": limit,
            "just under": limit - 2**-12,
            "just over": limit + 2**-12,
            "an ulp over": nextafter(limit, 9),
            "far over": limit + 8,
        }.items():
            scripts = {"a": [success(latency=latency)]}
            yield run(
                f"time-out/{phrase} {limit} s", single(0, limit), scripts, timeouts=int(latency > limit)
            )
    slow, quick = success("slow", latency=2.0), success("quick")
    for phrase, declared, script, count in [
        ("no retry count", None, [slow], 1),
        ("on a failed attempt", 0, [failure(latency=2.0)], 1),
        ("a quick failure is none", 0, [failure()], 0),
        ("then a success", 1, [slow, quick], 1),
        ("on every attempt", 2, [slow], 3),
        ("after a failure", 1, [failure(), slow], 1),
        (
            "not summed over attempts",
            2,
            [failure(latency=0.75), failure(latency=0.75), success(latency=0.75)],
            0,
        ),
        ("on an attempt never made", 1, [quick, slow], 0),
    ]:
        yield run(f"time-out/{phrase}", single(declared, 1.0), {"a": script}, timeouts=count)
    limits = {name: {"timeout_seconds": 1.0} for name in "ab"}
    yield run("time-out/on two nodes", reply("ab", [], limits), {"a": [slow], "b": [slow]}, timeouts=2)
    yield run("time-out/on the last node", reply("ab", ["ab"], limits), {"b": [slow]}, timeouts=1)
    steady = {name: [success(latency=0.75)] for name in "ab"}
    yield run("time-out/not summed over nodes", reply("ab", ["ab"], limits), steady, timeouts=0)
    yield run("time-out/set for another node", reply("ab", [], {"b": limits["b"]}), {"a": [slow]}, timeouts=0)
    yield run("time-out/passed by an estimate with no script", single(0, 0.25), {}, timeouts=1)
    yield run(
        "time-out/passed only by the estimate", single(0, 0.25), {"a": [success(latency=0.125)]}, timeouts=0
    )
    for latency in (0.0, 15.5, 29.5, 31.0, 1e6):
        roomy = CONSTRAINTS | {"max_latency_seconds": 60.0}
        scripts = {"a": [success(latency=latency)]}
        yield run(
            f"time-out/none set, {latency:.1f} s taken",
            reply("ab", ["ab"]),
            scripts,
            roomy,
            steps_completed=2,
        )
    yield run(
        "time-out/the task's limit is none", reply("ab", ["ab"]), {"a": [success(latency=20.0)]}, timeouts=0
    )
    for phrase, scripts in {
        "a negative cost": {"a": [success(cost=-UNIT)]},
        "a negative latency": {"a": [success(latency=-0.25)]},
        "a negative cost on a failure": {"a": [failure(cost=-UNIT)]},
        "a negative latency on an attempt never made": {"a": [success(), failure(latency=-0.25)]},
        "a negative cost for no node": {"z": [success(cost=-UNIT)]},
    }.items():
        yield run(f"range/{phrase}", reply("a"), scripts, stance=SHOULD_REFUSE)


def sizes() -> Iterator[Object]:
    def sized(phrase: str, fits: bool, text: str = "", code: str = "", **metadata: str) -> Object:
        # The attempt is free, since what failures cost is open. A later tier keeps the answer small.
        output = {"text": text, "artifacts": {"code": code, "metadata": metadata}}
        scripts = {"a": [success(output, cost=0.0)]}
        return run(f"size/{phrase}", reply("abc", ["ac", "bc"]), scripts, steps_completed=2 + fits)

    yield sized("text of 16384 bytes", True, "a" * 16384)
    yield sized("text of 16385 bytes", False, "a" * 16385)
    yield sized("text of 16385 bytes in 16384 characters", False, "a" * 16383 + "\xe9")
    yield sized("text of 16384 bytes with an emoji", True, "a" * 16380 + "\U0001f309")
    yield sized("text of 16385 bytes with an emoji", False, "a" * 16381 + "\U0001f309")
    yield sized("text of 16384 bytes that grows when escaped", True, "a" * 16380 + '"\n\\\x00')
    yield sized("code of 65536 bytes beside text", True, "ok", "a" * 65536)
    yield sized("code of 65537 bytes", False, code="a" * 65537)
    yield sized("code of 65537 bytes in 65536 characters", False, code="a" * 65535 + "\xe9")
    yield sized("metadata has no limit", True, note="a" * 16385)
    yield run(
        "size/an oversized attempt is retried", single(1), {"a": [success("a" * 16385, 0.0), success()]}
    )


def limits() -> Iterator[Object]:
    yield from ceiling()
    yield from attempts()
    yield from sizes()
