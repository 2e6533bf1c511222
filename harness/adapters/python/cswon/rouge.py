"""ROUGE-L F1 over rouge-score's own tokens and stems."""

import importlib.util
import sys
from collections.abc import Callable
from functools import cache


@cache
def tokenizer() -> Callable[[str], list[str]]:
    # Importing nltk runs all of it, and SciPy too: seconds on a busy machine. The stemmer needs neither,
    # so its two parent packages are registered without being run, for the length of this import.
    unrun = [] if "nltk" in sys.modules else ["nltk", "nltk.stem"]
    for name in unrun:
        spec = importlib.util.find_spec(name)
        if spec is None:
            raise ModuleNotFoundError(f"{name} is missing: install requirements.txt")
        sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        from rouge_score.tokenizers import DefaultTokenizer
    finally:
        for name in unrun:
            del sys.modules[name]
    tokenize: Callable[[str], list[str]] = DefaultTokenizer(use_stemmer=True).tokenize
    return tokenize


def common_subsequence_length(reference: list[str], candidate: list[str]) -> int:
    """Bit-parallel, one row of the usual table to an integer. rouge-score's is too slow for long texts."""
    places: dict[str, int] = {}
    for index, token in enumerate(reference):
        places[token] = places.get(token, 0) | 1 << index
    row = all_ones = (1 << len(reference)) - 1
    for token in candidate:
        matches = row & places.get(token, 0)
        row = ((row + matches) | (row - matches)) & all_ones
    return len(reference) - row.bit_count()


def f1(reference_text: str, candidate_text: str) -> float:
    reference, candidate = tokenizer()(reference_text), tokenizer()(candidate_text)
    common = common_subsequence_length(reference, candidate)
    if common == 0:
        return 0.0
    precision = common / len(candidate)
    recall = common / len(reference)
    return 2 * precision * recall / (precision + recall)
