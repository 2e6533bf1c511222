"""Quality of code tasks, and what every task type shares."""

from collections.abc import Iterator

from oracles.cswon_quality import QUALITY, RAG_QUALITY
from vector import Json, Level, Object


def case(
    kind: str, phrase: str, output: Json, reference: Object, quality: float | None, level: Level = "must"
) -> Object:
    request = {
        "task_type": kind,
        "output": {"text": output} if isinstance(output, str) else output,
        "reference": reference,
    }
    return (RAG_QUALITY if kind == "rag" else QUALITY).record(
        f"cswon/quality/{kind}/{phrase}",
        f"Quality of a task of type {kind}: {phrase}.",
        request,
        shows={} if quality is None else {"quality": quality},
        answer_level=level,
    )


def code() -> Iterator[Object]:
    source = "def add(a, b):\n    return a + b"
    for phrase, patterns, quality in [
        ("all found", ["def add", "return"], 1.0),
        ("none found", ["class"], 0.0),
        ("one of three", ["x", "def", "y"], 1 / 3),
        ("the last of five", ["v", "w", "x", "y", "+ b"], 0.2),
        ("seven of ten", [*"defrtun", *"xyz"], 0.7),
        ("another case", ["DEF", "def"], 0.5),
        ("part of a word", ["etur"], 1.0),
        ("in another order", ["return", "def"], 1.0),
        ("overlapping", ["def add", "add("], 1.0),
        ("found many times", ["a", "x"], 0.5),
        ("listed twice", ["def", "def", "x"], 2 / 3),
        ("a regular expression is literal", ["d.f", "a+", "^def"], 0.0),
        ("marks of regular expressions", ["(a,", "a + b", "):"], 1.0),
        ("across lines", [":\n    return"], 1.0),
        ("other spacing", ["a,b", "def  add", " def"], 0.0),
        ("an empty pattern", ["", "x"], 0.5),
        ("longer than the code", [source + ";"], 0.0),
        ("no patterns", [], 0.0),
    ]:
        yield case(
            "code",
            phrase,
            {"text": "", "artifacts": {"code": source}},
            {"expected_patterns": patterns},
            quality,
        )
    outputs: Object = {
        "empty code": {"text": "def", "artifacts": {"code": ""}},
        "absent code": {"text": "def", "artifacts": {}},
        "absent artifacts": {"text": "def"},
        "null artifacts": {"text": "def", "artifacts": None},
    }
    for phrase, output in outputs.items():
        yield case("code", phrase, output, {"expected_patterns": ["def", ""]}, 0.0)
    yield case(
        "code",
        "text is not read",
        {"text": "def", "artifacts": {"code": "x"}},
        {"expected_patterns": ["def"]},
        0.0,
    )
    yield case("code", "blank code", {"artifacts": {"code": " "}}, {"expected_patterns": [" "]}, 1.0)
    yield case(
        "code", "no normalisation", {"artifacts": {"code": "e\u0301"}}, {"expected_patterns": ["\xe9"]}, 0.0
    )
    yield case("code", "absent patterns", {"artifacts": {"code": source}}, {}, 0.0)


def other_types() -> Iterator[Object]:
    reference = {
        "reference_answer": "cat dog",
        "expected_patterns": ["cat", "x", "y", "z"],
        "goal_checklist": [{"text": "cat"}, {"text": "x"}, {"text": "y"}],
        "expected_output": "cat",
    }
    output = {"text": "cat", "artifacts": {"code": "cat"}}
    for kind, quality in {"rag": 2 / 3, "code": 0.25, "agent": 1 / 3, "data_transform": 1.0}.items():
        yield case(kind, "a reference for every type", output, reference, quality)
        yield case(kind, "a null output", None, reference, 0.0)
        yield case(kind, "an output with no keys", {}, reference, 0.0)
        yield case(kind, "null artifacts beside text", {"text": "cat", "artifacts": None}, reference, None)
    for kind in ("synthetic", "RAG", "constructor", "summary"):
        yield case(kind, "an unknown type", output, reference, 0.0)


def quality() -> Iterator[Object]:
    yield from code()
    yield from other_types()
