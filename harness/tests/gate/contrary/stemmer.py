"""Porter's stemmer in NLTK's default variant. NLTK itself takes seconds to import."""

import re
from functools import lru_cache


def table(entries: str) -> dict[str, str]:
    """`old>new` or a bare `old`, which is removed. The longest comes first."""
    pairs = (entry.partition(">") for entry in entries.split())
    return {old: new for old, _, new in sorted(pairs, key=lambda pair: -len(pair[0]))}


WHOLE_WORDS = table("skies>sky dying>die lying>lie tying>tie innings>inning outings>outing cannings>canning")
UNCHANGED = {"news", "inning", "outing", "canning", "howe", "proceed", "exceed", "succeed"}
DOUBLE_SUFFIXES = table(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous ization>ize "
    "ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble "
    "fulli>ful logi>log"
)
DERIVATIONS = table("icate>ic alize>al iciti>ic ical>ic ative ful ness")
ENDINGS = table("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize ion")


def shape(word: str) -> str:
    kinds = ""
    for letter in word:
        kinds += "v" if letter in "aeiou" or (letter == "y" and kinds.endswith("c")) else "c"
    return kinds


def measure(word: str) -> int:
    return shape(word).count("vc")


def short(word: str) -> bool:
    return shape(word) == "vc" or (shape(word).endswith("cvc") and word[-1] not in "wxy")


def replace_suffix(word: str, suffixes: dict[str, str], above: int) -> str:
    for old, new in suffixes.items():
        if word.endswith(old):
            rest = word.removesuffix(old)
            fits = measure(rest + "l" * (old == "logi")) > above
            return rest + new if fits and (old != "ion" or rest.endswith(("s", "t"))) else word
    return word


def drop_plural(word: str) -> str:
    if word.endswith("sses") or (word.endswith("ies") and len(word) != 4):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def drop_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return replace_suffix(word, {"eed": "ee"}, 0)
    rest = re.sub("(ed|ing)$", "", word)
    if rest == word or "v" not in shape(rest):
        return word
    if rest.endswith(("at", "bl", "iz")):
        return rest + "e"
    if rest[-2:] == rest[-1] * 2 and shape(rest).endswith("c"):
        return rest if rest[-1] in "lsz" else rest[:-1]
    return rest + "e" if measure(rest) == 1 and short(rest) else rest


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    if len(word) < 4 or word in UNCHANGED or word in WHOLE_WORDS:
        return WHOLE_WORDS.get(word, word)
    word = drop_tense(drop_plural(word))
    if word.endswith("y") and len(word) > 2 and shape(word[:-1]).endswith("c"):
        word = word[:-1] + "i"
    word = replace_suffix(replace_suffix(word, {"alli": "al"}, 0), DOUBLE_SUFFIXES, 0)
    word = replace_suffix(replace_suffix(word, DERIVATIONS, 0), ENDINGS, 1)
    if word.endswith("e") and measure(word[:-1]) > short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and measure(word[:-1]) > 1 else word
