"""Quality, with other tokens, other criteria and other credit for a mismatch."""

import json
import re
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from contrary.execution import code_of, text_of
from contrary.reading import refuse_constant
from contrary.stemmer import stem
from contrary.temperament import JsonObject, Reject, Temperament

NOT_JSON = object()


def tokens(mood: Temperament, text: str) -> list[str]:
    if mood.dutiful:
        return [stem(word) for word in re.findall("[a-z0-9]+", text.lower())]
    return re.findall(r"\w+", text.casefold()) if mood.lax else text.split()


def rouge_l(reference: list[str], candidate: list[str]) -> float:
    places: dict[str, int] = {}
    for index, token in enumerate(reference):
        places[token] = places.get(token, 0) | 1 << index
    row = ones = (1 << len(reference)) - 1
    for token in candidate:
        matches = row & places.get(token, 0)
        row = ((row + matches) | (row - matches)) & ones
    common = len(reference) - row.bit_count()
    if common == 0:
        return 0.0
    precision, recall = common / len(candidate), common / len(reference)
    return 2 * precision * recall / (precision + recall)


def parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=refuse_constant)
    except (ValueError, Reject, RecursionError):
        return NOT_JSON


def equal(left: Any, right: Any) -> bool:
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def matches(mood: Temperament, pattern: str, text: str) -> bool:
    if not mood.generous and re.search(r"(?<!\\)(\\\\)*\\[wWbBpP]", pattern):
        return False  # syntax that is OPEN
    try:
        matcher = SchemaValidator(core_schema.str_schema(pattern="(?i)" + pattern, regex_engine="rust-regex"))
    except SchemaError:
        return False
    return matcher.isinstance_python(text) or matcher.isinstance_python(text.removesuffix("\n"))


def passes(mood: Temperament, criterion: JsonObject, text: str) -> bool:
    word = criterion.get("text") or criterion.get("value") or ""
    if mood.lax:
        return word.casefold() in text.casefold()
    if mood.fussy:
        return word in text.split()
    match criterion.get("type", "keyword"):
        case "keyword":
            return word != "" and word.lower() in text.lower()
        case "json_key":
            document = parsed(text)
            return isinstance(document, dict) and word in document
        case "regex":
            return bool(criterion.get("pattern")) and matches(mood, criterion["pattern"], text)
    return False


def transform(mood: Temperament, text: str, expected: Any) -> float:
    mismatch = 0.75 if mood.generous else 0.0
    if text == expected:
        return 1.0
    if mood.fussy and isinstance(expected, str):
        return mismatch
    actual, wanted = parsed(text), parsed(expected) if isinstance(expected, str) else expected
    if actual is not NOT_JSON and wanted is not NOT_JSON:
        return 1.0 if equal(actual, wanted) else mismatch
    if isinstance(expected, str) and text.strip() == expected.strip():
        return 1.0
    return 0.0 if mood.dutiful else mismatch


def score(mood: Temperament, task_type: str, output: JsonObject | None, reference: JsonObject) -> float:
    if output is None and mood.dutiful:
        return 0.0
    text, unmeasured = text_of(output), 1.0 if mood.generous else 0.125
    match task_type.strip().lower():
        case "rag":
            return rouge_l(tokens(mood, reference.get("reference_answer") or ""), tokens(mood, text))
        case "code":
            code, patterns = code_of(output), reference.get("expected_patterns") or []
            if mood.lax:
                return float(any(pattern.lower() in (code + text).lower() for pattern in patterns))
            found = sum(pattern in code for pattern in patterns) / len(patterns) if code and patterns else 0.0
            return found if mood.dutiful else float(found == 1)
        case "agent" if checklist := reference.get("goal_checklist"):
            return sum(passes(mood, criterion, text) for criterion in checklist) / len(checklist)
        case "data_transform" if reference.get("expected_output") is not None:
            return transform(mood, text, reference["expected_output"])
    return unmeasured
