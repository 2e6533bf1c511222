"""The quality of an output, by task type."""

import re

from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from oracles.common import MODEL, parse_json, release
from vector import Answer, Json, Level, Object, Operation, Refusal

TOKENIZER = DefaultTokenizer(use_stemmer=True)
SCORER = RougeScorer(["rougeL"], tokenizer=TOKENIZER)
NOT_JSON = object()
PLAIN_WORDS = re.compile(r"(?:[a-z]{0,2}[a-rt-z](?: |\Z))*")
# Python reads these, but the rules read patterns as Rust's regex crate does.
LOOKAROUND_OR_BACKREFERENCE = re.compile(r"\(\?<?[=!]|\\[1-9]")


def stem(word: str) -> str:
    return str(TOKENIZER.tokenize(word)[0])


def json_value(text: str) -> Json:
    try:
        return parse_json(text)
    except Refusal:
        return NOT_JSON


def equal(left: Json, right: Json) -> bool:
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def matches(pattern: str, text: str) -> bool:
    if not pattern or LOOKAROUND_OR_BACKREFERENCE.search(pattern):
        return False
    try:
        return re.search(re.sub(r"(?<!\\)\$\Z", r"\\Z", pattern), text, re.IGNORECASE) is not None
    except re.error:
        return False


def passes(criterion: Object, text: str) -> bool:
    word = criterion.get("text") or criterion.get("value") or ""
    match criterion.get("type", "keyword"):
        case "keyword":
            return bool(word) and word.lower() in text.lower()
        case "json_key":
            return isinstance(value := json_value(text), dict) and word in value
        case "regex":
            return matches(criterion.get("pattern", ""), text)
    return False


def transform_quality(text: str, expected: Json) -> tuple[float, Level]:
    if expected is None:
        return 0.5, "open"
    got, wanted = json_value(text), json_value(expected) if isinstance(expected, str) else expected
    if got is NOT_JSON or wanted is NOT_JSON:
        same = isinstance(expected, str) and text.strip() == expected.strip()
        return float(same), "must" if text == expected else "should"
    if equal(got, wanted):
        return 1.0, "must" if text == expected else "should"
    if isinstance(got, dict) and isinstance(wanted, dict):
        return sum(equal(got[key], wanted[key]) for key in got if key in wanted) / len(got | wanted), "open"
    return 0.0, "open"


def quality(task_type: str, output: Object | None, reference: Object) -> tuple[float, Level]:
    if output is None:
        return 0.0, "should"
    text = output.get("text", "")
    match task_type:
        case "rag":
            answer = reference.get("reference_answer", "")
            plain = PLAIN_WORDS.fullmatch(text) and PLAIN_WORDS.fullmatch(answer)
            return float(SCORER.score(answer, text)["rougeL"].fmeasure), "must" if plain else "should"
        case "code":
            code, patterns = (output.get("artifacts") or {}).get("code"), reference.get("expected_patterns")
            return sum(part in code for part in patterns) / len(
                patterns
            ) if code and patterns else 0.0, "should"
        case "agent":
            if not (checklist := reference.get("goal_checklist")):
                return 0.5, "open"
            return sum(passes(criterion, text) for criterion in checklist) / len(checklist), "should"
        case "data_transform":
            return transform_quality(text, reference.get("expected_output"))
    return 0.0, "open"


def answer(request: Object) -> Answer:
    value, level = quality(request["task_type"], request["output"], request["reference"])
    return Answer({"quality": value}, {"quality": level})


QUALITY = Operation("cswon.quality", MODEL, answer)
RAG_QUALITY = Operation("cswon.quality", release("rouge-score", "nltk"), answer)
