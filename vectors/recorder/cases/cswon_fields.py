"""Admission, key by key: types, absence and spelling."""

from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from documents import (
    Path,
    drop,
    encode,
    get,
    put,
    rename,
    repeat,
    write,
)
from oracles.cswon_execution import EXECUTE
from oracles.cswon_score import SCORE
from vector import (
    MUST_ACCEPT,
    MUST_REFUSE,
    NO_READING,
    OPEN_ACCEPT,
    SHOULD_ACCEPT,
    SHOULD_REFUSE,
    Json,
    Object,
    Stance,
)

from .cswon_gateways import admit, everywhere
from .cswon_plans import CONSTRAINTS, node, reply
from .samples import OTHER_TYPES

SMALL = reply("a")
FULL = reply(["a", node("b", params={"q": "go"})], ["ab"], {"b": {"retry_count": 1, "timeout_seconds": 2.0}})
PLAN = ("workflow_plan",)
NODE, EDGE, HANDLING = (*PLAN, "nodes", 1), (*PLAN, "edges", 0), (*PLAN, "error_handling", "b")
PLACES: dict[str, Path] = {
    **{key: (key,) for key in SMALL},
    **{key: (*PLAN, key) for key in FULL["workflow_plan"]},
    "node": NODE,
    **{f"node.{key}": (*NODE, key) for key in get(FULL, NODE)},
    "edge": EDGE,
    **{f"edge.{key}": (*EDGE, key) for key in get(FULL, EDGE)},
    "handling": HANDLING,
    **{key: (*HANDLING, key) for key in get(FULL, HANDLING)},
}
OPTIONAL = ("error_handling", "node.params", "handling", "retry_count", "timeout_seconds")
ESTIMATES = ("node.estimated_cost", "node.estimated_latency")
TOTALS = ("total_estimated_cost", "total_estimated_latency")
KINDS = {str: "string", int: "integer", float: "float", list: "list", dict: "object"}


def plain(place: str) -> Object:
    return SMALL if place in SMALL else FULL


def case(place: str, phrase: str, document: Json, stance: Stance, all_gateways: bool = False) -> list[Object]:
    arguments = (f"{place}/{phrase}", f"{place} is {phrase}.", document, stance)
    return list(everywhere(*arguments)) if all_gateways else [admit(*arguments)]


def values(place: str, stance: Stance, table: Object, all_gateways: bool = False) -> Iterator[Object]:
    for phrase, value in table.items():
        yield from case(place, phrase, put(plain(place), PLACES[place], value), stance, all_gateways)


def types() -> Iterator[Object]:
    for place, path in PLACES.items():
        document, top = plain(place), place in SMALL
        value, missing = get(document, path), MUST_REFUSE if top else SHOULD_REFUSE
        yield from values(place, missing, {"null": None}, top)
        yield from values(place, SHOULD_REFUSE, OTHER_TYPES[KINDS[type(value)]])
        if isinstance(value, int | float):
            yield from values(place, SHOULD_REFUSE, {"a number in a string": str(value)}, top)
            yield from values(place, SHOULD_REFUSE, {"true": True, "false": False, "an empty string": ""})
        if isinstance(value, dict | list):
            yield from values(
                place, SHOULD_REFUSE, {"itself in a string": write(value), "an empty string": ""}
            )
        key = path[-1]
        if isinstance(key, int) or place in ESTIMATES:
            continue
        optional = place in OPTIONAL
        yield from case(place, "absent", drop(document, path), MUST_ACCEPT if optional else missing, top)
        yield from case(place, "given twice", repeat(document, path, value, value), NO_READING)
        misspelt = OPEN_ACCEPT if optional else missing
        yield from case(place, "spelt with a capital", rename(document, path, key.capitalize()), misspelt)
        if to_camel(key) != key:
            yield from case(place, "spelt in camel case", rename(document, path, to_camel(key)), misspelt)
    for place in ("workflow_plan", "node", "edge"):
        yield from values(place, SHOULD_REFUSE, {"an empty object": {}})
    yield from values(
        "edge", SHOULD_REFUSE, {"a pair": ["a", "b"], "source and target": {"source": "a", "target": "b"}}
    )
    for place in ("node.params", "handling"):
        yield from values(place, MUST_ACCEPT, {"an empty object": {}})
    for place in ("workflow_plan", "node", "edge", "handling"):
        extra = put(plain(place), (*PLACES[place], "extra"), 1)
        yield from case(place, "given an unknown key", extra, OPEN_ACCEPT)
    for place in ESTIMATES:
        bare = {key: value for key, value in node("a").items() if f"node.{key}" != place}
        yield from case(place, "absent", reply([bare]), SHOULD_ACCEPT)


def past_admission() -> Iterator[Object]:
    """What becomes of a malformed plan that a lenient validator goes on to run and score."""
    wrong: Object = {"null": None, "a word": "x", "a number": 7, "a list": [1]}
    for place, path in PLACES.items():
        kind = KINDS[type(get(FULL, path))]
        for phrase, value in wrong.items() if len(path) > 1 else ():
            fits = KINDS.get(type(value)) == kind or (phrase, kind) == ("a number", "float")
            if not fits and (place, value) != ("timeout_seconds", None):
                why = f"A plan whose {place} is {phrase} is discarded before it is run."
                request = {
                    "constraints": CONSTRAINTS,
                    "bytes": encode(put(FULL, path, value)),
                    "node_results": {},
                }
                yield EXECUTE.record(f"cswon/execute/malformed/{place}/{phrase}", why, request, SHOULD_REFUSE)
    refund = reply([node("a", estimated_cost=-100.0)]) | {"total_estimated_cost": 1.0}
    request = {"constraints": CONSTRAINTS, "bytes": encode(refund), "node_results": {}}
    task = {"task_type": "data_transform", "reference": {"expected_output": ""}, "synthetic": False}
    why = "A negative estimate must not lift a score above 1, even if the reply is admitted."
    yield SCORE.record("cswon/score/malformed/a-negative-estimate", why, request | task, SHOULD_REFUSE)
