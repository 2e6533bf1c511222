"""Execution: tiers, id order and the final output."""

from collections.abc import Iterator

from oracles.cswon_execution import EXECUTE
from vector import (
    MUST_ACCEPT,
    SHOULD_ACCEPT,
    Json,
    Object,
    Stance,
)

from .cswon_plans import (
    AWKWARD_IDS,
    CONSTRAINTS,
    IDS_BEYOND_DATA_REFS,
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
