"""Quality of rag tasks: ROUGE-L and its tokens."""

import random
from collections.abc import Iterator
from itertools import product

from vector import Object

from .cswon_quality import case

SHORT_WORDS = [first + second for first, second in product("bcdfghjklmnpqrtv", "aeiou")]


def rag(phrase: str, text: str, answer: str, quality: float | None = None) -> Object:
    return case("rag", phrase, text, {"reference_answer": answer}, quality)


def rouge() -> Iterator[Object]:
    for phrase, text, answer in [
        ("one word alike", "cat", "cat"),
        ("one word unlike", "cat", "dog"),
        ("a prefix of a word", "ca", "cat"),
        ("letters in another order", "act", "cat"),
        ("words reversed", "a b c d", "d c b a"),
        ("words rotated", "b c d a", "a b c d"),
        ("gaps in the match", "a x b y c", "a b c"),
        ("gaps on both sides", "a x b c", "a b y y c"),
        ("a greedy match misleads", "d a b c", "a b c d"),
        ("the longest run misleads", "x y a q b r c", "a b c x y"),
        ("a word repeated in the output", "a a a a", "a"),
        ("a word repeated in the answer", "a", "a a a a"),
        ("a word repeated in both", "a a a", "a b a"),
        ("only stop words", "the of and", "the and"),
        ("a match on the first word only", "a x y", "a p"),
        ("a match on the last word only", "x y a", "p a"),
    ]:
        yield rag(phrase, text, answer)
    for common, extra, missing in product((1, 2, 3, 7), (0, 1, 2, 5), (0, 1, 4)):
        shared = " ".join(SHORT_WORDS[:common])
        text, answer = shared + " xx" * extra, "yy " * missing + shared
        yield rag(f"{common} shared, {extra} extra, {missing} missing", text, answer)
    draw = random.Random(1)
    for length in (31, 32, 33, 63, 64, 65, 127, 128, 129, 200, 257):
        first, second = (" ".join(draw.choices(SHORT_WORDS[:6], k=length)) for _ in range(2))
        yield rag(f"{length} random words each", first, second)
    yield rag("300 words alike", " ".join((SHORT_WORDS * 4)[:300]), " ".join((SHORT_WORDS * 4)[:300]), 1.0)
    for length in (513, 1025, 2049):
        yield rag(f"the match is word {length} of the output", "x " * (length - 1) + "cat", "cat dog")
        yield rag(f"the match is word {length} of the answer", "cat dog", "x " * (length - 1) + "cat")
    separators = {
        **{f"U+{ord(mark):04X}": mark for mark in "_-'.,/:@[`{\t\n\r\x00\x7f"},
        "several spaces": "   ",
        "a no-break space": "\xa0",
        "an accented letter": "\xe9",
        "a combining accent": "\u0301",
        "sharp s": "\xdf",
        "long s": "\u017f",
        "dotless i": "\u0131",
        "a ligature": "\ufb01",
        "a full-width letter": "\uff41",
        "an Arabic digit": "\u0665",
        "a superscript": "\xb2",
        "Chinese": "\u6a4b",
        "an emoji": "\U0001f309",
    }
    for phrase, mark in separators.items():
        yield rag(f"{phrase} separates words", f"cat{mark}dog", "cat dog", 1.0)
    for phrase, text, answer, quality in [
        ("capitals in the output", "CAT Zoo", "cat zoo", 1.0),
        ("capitals in the answer", "cat zoo", "CAT Zoo", 1.0),
        ("capitals are lowered before stemming", "RUNNING", "run", 1.0),
        ("the answer is stemmed too", "run", "running", 1.0),
        ("the answer is tokenised too", "cat dog", "cat,dog.", 1.0),
        ("the kelvin sign lowers to k", "\u212aey", "key", 1.0),
        ("dotted capital I lowers to i and a mark", "a\u0130b", "ai b", 1.0),
        ("digits are words", "0 9", "0 9", 1.0),
        ("digits differ", "cat 1", "cat 2", 0.5),
        ("digits join letters", "a1", "a 1", 0.0),
        ("numbers are text", "007", "7", 0.0),
        ("a decimal is two words", "3.14", "3 14", 1.0),
        ("separators at the ends", " ,cat. ", "cat", 1.0),
        ("only punctuation on both sides", "(!)", "(!)", 0.0),
        ("only Chinese on both sides", "\u6a4b", "\u6a4b", 0.0),
        ("both empty", "", "", 0.0),
        ("an empty output", "", "cat", 0.0),
        ("an empty answer", "cat", "", 0.0),
        ("lines are not matched apart", "c d\na b", "a b\nc d", 0.5),
        ("property names are words", "constructor tostring", "constructor valueof", 0.5),
    ]:
        yield rag(phrase, text, answer, quality)
    yield case("rag", "no answer in the reference", "cat", {}, 0.0, "should")
    yield case("rag", "code is not read", {"artifacts": {"code": "cat"}}, {"reference_answer": "cat"}, 0.0)
