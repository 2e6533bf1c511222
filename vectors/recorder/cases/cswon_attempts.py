"""Execution: retries, time-outs and output sizes."""

from collections.abc import Iterator
from math import nextafter

from vector import (
    OPEN_REFUSE,
    SHOULD_REFUSE,
    Object,
)

from .cswon_plans import (
    CONSTRAINTS,
    NAMES,
    UNIT,
    failure,
    reply,
    success,
)
from .cswon_runs import run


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
    roomy = CONSTRAINTS | {"max_latency_seconds": 60.0}
    for phrase, limit in {"a limit under a millisecond": 2**-11, "a limit of 25.5 s": 25.5}.items():
        for side, step in {"just under": -(2**-13), "just over": 2**-13}.items():
            scripts = {"a": [success(latency=limit + step)]}
            yield run(f"time-out/{side} {phrase}", single(0, limit), scripts, roomy, timeouts=int(step > 0))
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
    yield from attempts()
    yield from sizes()
