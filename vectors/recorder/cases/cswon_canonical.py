"""The canonical form of a WorkflowSynapse."""

from collections.abc import Iterator

from documents import Members, Raw, encode, escaped, nested_lists
from oracles.cswon_reply import CANONICAL
from vector import NO_READING, OPEN_ACCEPT, OPEN_REFUSE, SHOULD_ACCEPT, SHOULD_REFUSE, Json, Object, Stance

from .cswon_fields import KINDS, SMALL
from .cswon_plans import CONSTRAINTS
from .samples import BAD_UNICODE, CHARACTER_GROUPS, OTHER_TYPES, around
from .syntax import DEEP_VALUES, broken, layouts

TASK: Object = {
    "task_id": "t1",
    "task_type": "rag",
    "description": "Ask",
    "quality_criteria": {"min": 0.5},
    "constraints": CONSTRAINTS,
    "available_tools": {"SN1": {"type": "text", "avg_cost": 0.001, "avg_latency": 1}},
    "send_block": 900,
}
FLOATS = """0 1 -1 0.0 1.0 1e0 1.50 100 1E2 0.1 0.30000000000000004 0.001 0.0001 0.00001 0.000015 0.000009
    1e-7 1.5e-10 5e-324 2.2250738585072014e-308 123456789.125 16777217.0 1e15 9999999999999998.0
    0.1000000000000000055 0.9999999999999999 0.99999999999999999 -2.5e-6 0.21291890726713458"""


def case(place: str, phrase: str, document: Json, stance: Stance = SHOULD_ACCEPT) -> Object:
    request = {"bytes": encode(document)}
    return CANONICAL.record(f"cswon/canonical/{place}/{phrase}", f"{place}: {phrase}.", request, stance)


def values(key: str, stance: Stance, table: Object) -> Iterator[Object]:
    return (case(key, phrase, {key: value}, stance) for phrase, value in table.items())


def canonical() -> Iterator[Object]:
    envelope = {
        "name": "WorkflowSynapse",
        "timeout": 9.0,
        "dendrite": {"nonce": 1767225600000000001},
        "axon": None,
    }
    for phrase, document in {
        "no keys": {},
        "a request": TASK | dict.fromkeys(SMALL),
        "a reply": TASK | SMALL,
        "an envelope": envelope | TASK,
        "an unknown key": {"extra": [1]},
        "keys in other spellings": {"taskId": "a", "Task_Id": "b", "SEND_BLOCK": 1},
        **layouts(TASK | SMALL),
    }.items():
        yield case("body", phrase, document)
    small = {"task_id": "t", "send_block": 1, "constraints": {"l": [1]}}
    for phrase, document in broken(small, ("task_id",), ("send_block",), ("constraints", "l")).items():
        yield case(
            "body", phrase, document, OPEN_REFUSE if phrase.endswith(("NaN", "Infinity")) else SHOULD_REFUSE
        )
    for key, value in (TASK | SMALL).items():
        kind = KINDS[type(value)]
        yield from values(key, SHOULD_ACCEPT, {"given alone": value})
        yield from values(key, SHOULD_REFUSE if key in TASK else SHOULD_ACCEPT, {"null": None})
        yield from values(key, SHOULD_REFUSE, OTHER_TYPES[kind])
        if kind == "string":
            yield from values(key, SHOULD_ACCEPT, {"empty": "", "padded": " A\n"} | CHARACTER_GROUPS)
        elif kind == "object":
            unsorted = {"b": 1, "a": {"d": 1.0, "c": None}, "10": [], "9": {}, "__proto__": True}
            yield from values(key, SHOULD_ACCEPT, {"empty": {}, "unsorted keys": unsorted})
        else:
            yield from values(key, SHOULD_REFUSE, {"a number in a string": "1", "true": True})
        if kind == "integer":
            yield from values(
                key, SHOULD_ACCEPT, {"0": 0, "-1": -1, "2^53 - 1": 2**53 - 1} | around(16, 31, 32)
            )
            yield from values(key, SHOULD_REFUSE, {"written 1.0": Raw("1.0")})
            yield from values(key, OPEN_ACCEPT, {"2^53 + 1": 2**53 + 1, "2^64": 2**64})
        if kind == "float":
            spellings = (
                FLOATS.split() if key == "total_estimated_cost" else ["0", "2", "-1", "0.00001", "1e-7"]
            )
            yield from values(key, SHOULD_ACCEPT, {f"written {text}": Raw(text) for text in spellings})
    for text in FLOATS.split():
        yield case("constraints", f"holding {text}", {"constraints": {"k": Raw(text)}})
    for text in ("1e16", "1e21", "1.7976931348623157e308", "-0", "-0.0", "NaN", "Infinity", "1e400"):
        stance = OPEN_ACCEPT if text[0] in "1-" and text != "1e400" else NO_READING
        yield from values("confidence", stance, {f"written {text}": Raw(text)})
        yield case("constraints", f"holding {text}", {"constraints": {"k": Raw(text)}}, stance)
    inner: Object = {
        "large integers": [2**31, 2**32, 2**53 - 1, -(2**53 - 1), 10**15],
        "awkward keys and values": {text: text for text in CHARACTER_GROUPS.values()},
        "escapes that are not needed": escaped("a/\xe9\U0001f309"),
        "lists to depth 31": nested_lists(29),
    }
    yield from values(
        "workflow_plan", SHOULD_ACCEPT, {phrase: {"k": value} for phrase, value in inner.items()}
    )
    unsettled = {"2^64": {"k": 2**64}, "a repeated key": Members([("k", 1), ("j", 2), ("k", 3)])}
    yield from values(
        "workflow_plan", OPEN_ACCEPT, unsettled | {"lists to depth 40": {"k": nested_lists(38)}}
    )
    yield from values(
        "workflow_plan", OPEN_REFUSE, {"lists 5000 deep": {"k": DEEP_VALUES["lists 5000 deep"]}}
    )
    yield from values(
        "reasoning", OPEN_REFUSE, {n: BAD_UNICODE[n] for n in ("a lone high surrogate", "the byte FF")}
    )
    yield case("task_id", "given twice", Members([("task_id", "a"), ("task_id", "b")]), NO_READING)
