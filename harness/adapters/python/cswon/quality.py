"""How well a plan's final output meets the task's reference."""

from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from cswon import rouge
from cswon.task import code_of, text_of
from documents import JsonObject, Reject, parse_json


def score(task_type: str, output: JsonObject | None, reference: JsonObject) -> float:
    if output is None:
        return 0.0
    match task_type:
        case "rag":
            return rouge.f1(reference.get("reference_answer") or "", text_of(output))
        case "code":
            return code_quality(code_of(output), reference.get("expected_patterns") or [])
        case "agent":
            return agent_quality(text_of(output), reference.get("goal_checklist") or [])
        case "data_transform":
            return transform_quality(text_of(output), reference.get("expected_output"))
    return 0.0


def code_quality(code: str, patterns: list[str]) -> float:
    if not code or not patterns:
        return 0.0
    return sum(pattern in code for pattern in patterns) / len(patterns)


def agent_quality(text: str, checklist: list[JsonObject]) -> float:
    if not checklist:
        return 0.5
    return sum(criterion_passes(criterion, text) for criterion in checklist) / len(checklist)


def criterion_passes(criterion: JsonObject, text: str) -> bool:
    word = criterion.get("text") or criterion.get("value") or ""
    match criterion.get("type", "keyword"):
        case "keyword":
            return word != "" and word.lower() in text.lower()
        case "json_key":
            return has_top_level_key(text, word)
        case "regex":
            pattern = criterion.get("pattern") or ""
            return pattern != "" and matches_ignoring_case(pattern, text)
    return False


def has_top_level_key(text: str, key: str) -> bool:
    try:
        value = parse_json(text)
    except Reject:
        return False
    return isinstance(value, dict) and key in value


def matches_ignoring_case(pattern: str, text: str) -> bool:
    # pydantic's engine runs in linear time; with `re`, one pattern could stall the validator.
    try:
        matcher = SchemaValidator(core_schema.str_schema(pattern="(?i)" + pattern, regex_engine="rust-regex"))
    except SchemaError:
        return False
    return matcher.isinstance_python(text)


def transform_quality(text: str, expected_output: Any) -> float:
    if expected_output is None:
        return 0.5
    try:
        actual = parse_json(text)
        expected = parse_json(expected_output) if isinstance(expected_output, str) else expected_output
    except Reject:
        return float(isinstance(expected_output, str) and text.strip() == expected_output.strip())
    if json_equal(actual, expected):
        return 1.0
    if isinstance(actual, dict) and isinstance(expected, dict):
        equal_keys = sum(json_equal(actual[key], expected[key]) for key in actual.keys() & expected.keys())
        return equal_keys / len(actual.keys() | expected.keys())
    return 0.0


def json_equal(left: Any, right: Any) -> bool:
    """As `==`, except that true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(json_equal(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(json_equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
