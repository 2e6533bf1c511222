"""Quality, for each task type."""

import random
from collections.abc import Iterator
from itertools import product

from oracles.cswon_quality import QUALITY, RAG_QUALITY
from vector import Json, Level, Object

from .cswon_plans import as_text

SHORT_WORDS = [first + second for first, second in product("bcdfghjklmnpqrtv", "aeiou")]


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


def criterion(phrase: str, text: Json, item: Object, passes: bool, level: Level = "must") -> Object:
    return case("agent", phrase, text, {"goal_checklist": [item]}, float(passes), level)


def agent() -> Iterator[Object]:
    for total in (1, 2, 3, 4, 5, 7, 10, 11):
        for passed in sorted({0, 1, total // 2, total - 1, total}):
            words = ["dog"] * (total - passed) + ["cat"] * passed
            checklist = [{"type": "keyword", "text": word} for word in words]
            yield case(
                "agent", f"{passed} of {total} pass", "cat", {"goal_checklist": checklist}, passed / total
            )
    mixed = [
        {"type": "vote", "text": "cat"},
        {"type": "regex", "pattern": "("},
        {"text": ""},
        {"text": "cat"},
    ]
    yield case("agent", "unusable criteria still count", "cat", {"goal_checklist": mixed}, 0.25)
    yield case("agent", "an empty checklist", "cat", {"goal_checklist": []}, 0.5)
    yield case("agent", "no checklist", "cat", {}, 0.5)
    for phrase, text, word, passes in [
        ("capitals in the text", "CAT", "cat", True),
        ("capitals in the word", "cat", "CAT", True),
        ("inside a word", "concatenate", "cat", True),
        ("a phrase", "the cat sat", "cat sat", True),
        ("a phrase in another order", "sat cat", "cat sat", False),
        ("not trimmed", "cat", " cat", False),
        ("not stemmed", "run", "running", False),
        ("not a pattern", "cat", "c.t", False),
        ("with marks", "c++ (x)", "c++ (", True),
        ("empty", "cat", "", False),
        ("empty in empty text", "", "", False),
        ("accented capitals", "\xc9T\xc9", "\xe9t\xe9", True),
        ("astral capitals", "\U00010400", "\U00010428", True),
        ("sharp s is not folded", "STRASSE", "stra\xdfe", False),
        ("a final sigma", "\u039f\u03a3", "\u03bf\u03c2", True),
        ("dotted capital I", "\u0130x", "i\u0307x", True),
        ("not normalised", "e\u0301", "\xe9", False),
    ]:
        yield criterion(f"keyword {phrase}", text, {"type": "keyword", "text": word}, passes)
    yield criterion("keyword by default", "cat", {"text": "cat"}, True)
    yield criterion("keyword in value", "cat", {"value": "cat"}, True)
    yield criterion("keyword in value, not found", "cat", {"value": "dog"}, False)
    yield criterion("text wins over a matching value", "cat", {"text": "dog", "value": "cat"}, False)
    yield criterion("text wins over a failing value", "cat", {"text": "cat", "value": "dog"}, True)
    yield criterion("empty text beside a value", "cat", {"text": "", "value": "cat"}, True, "open")
    yield criterion("keyword with only a pattern", "cat", {"pattern": "cat"}, False)
    yield criterion("keyword in code only", {"artifacts": {"code": "cat"}}, {"text": "cat"}, False)
    for phrase, kind in {
        "unknown": "vote",
        "in capitals": "KEYWORD",
        "empty": "",
        "inherited": "constructor",
    }.items():
        yield criterion(f"a type that is {phrase}", "cat", {"type": kind, "text": "cat"}, False)
    for phrase, text, key, passes in [
        ("present", '{"a":1,"k":1}', "k", True),
        *((f"holding {value}", f'{{"k":{value}}}', "k", True) for value in ("null", "false", "0")),
        ("in padded text", ' {"k":1}\n', "k", True),
        ("escaped", '{"\\u006b":1}', "k", True),
        ("in capitals on both sides", '{"Key":1}', "Key", True),
        ("in capitals in the text", '{"K":1}', "k", False),
        ("in capitals in the criterion", '{"k":1}', "K", False),
        ("part of a key", '{"key":1}', "k", False),
        ("nested", '{"a":{"k":1}}', "k", False),
        ("as a dotted path", '{"a":{"k":1}}', "a.k", False),
        ("only as a value", '{"a":"k"}', "k", False),
        ("in a list", '["k"]', "k", False),
        ("as a list index", '["k"]', "0", False),
        ("in a string", '"k"', "k", False),
        ("in null", "null", "k", False),
        ("in a number", "7", "k", False),
        ("in empty text", "", "k", False),
        ("in cut JSON", '{"k":1', "k", False),
        ("before trailing text", '{"k":1} ok', "k", False),
        ("beside a trailing comma", '{"k":1,}', "k", False),
        ("in single quotes", "{'k':1}", "k", False),
        ("in a code fence", '```json\n{"k":1}\n```', "k", False),
        ("inherited", '{"a":1}', "constructor", False),
        ("named like the prototype", '{"__proto__":1}', "__proto__", True),
        ("in 5000 unclosed lists", "[" * 5000, "k", False),
    ]:
        yield criterion(f"JSON key {phrase}", text, {"type": "json_key", "text": key}, passes)
    yield criterion("JSON key in value", '{"k":1}', {"type": "json_key", "value": "k"}, True)
    yield criterion("JSON key holding NaN", '{"k":NaN}', {"type": "json_key", "text": "k"}, False, "open")
    yield from patterns()


def patterns() -> Iterator[Object]:
    for phrase, pattern, hit, miss in [
        ("a literal", "cat", "a cat sat", "dog"),
        ("small letters", "dog", "DOG", "DIG"),
        ("capitals", "DOG", "dog", "dig"),
        ("accented letters", "\xe9", "\xc9", "e"),
        ("a class", "[a-c]x", "Bx", "dx"),
        ("a negated class", "[^a-c]x", "dx", "Bx"),
        ("digits", "\\d\\d", "a 42", "a 4 2"),
        ("white space", "a\\sb", "a\tb", "asb"),
        ("a start anchor", "^b", "b a", "a\nb"),
        ("an end anchor", "a$", "b a", "a\nb"),
        ("both anchors on nothing", "^$", "", "a"),
        ("a dot", "a.b", "a-b", "a\nb"),
        ("a dot on an emoji", "^.$", "\U0001f309", "ab"),
        ("an escaped dot", "7\\.5", "7.5", "7x5"),
        ("alternation", "cat|dog", "a dog", "a cow"),
        ("a group", "(ab)+c", "ababc", "aac"),
        ("an optional letter", "colou?r", "color", "colr"),
        ("a star", "ab*c", "ac", "adc"),
        ("a counted repeat", "^a{2,3}$", "aaa", "aaaa"),
        ("slashes", "/a/", "x/a/y", "a"),
    ]:
        yield criterion(f"regex with {phrase} matches", hit, {"type": "regex", "pattern": pattern}, True)
        yield criterion(f"regex with {phrase} misses", miss, {"type": "regex", "pattern": pattern}, False)
    for phrase, pattern in {
        "an open group": "(cat",
        "a stray parenthesis": "cat)",
        "an open class": "[cat",
        "a leading star": "*cat",
        "a final backslash": "cat\\",
        "a backward range": "[z-a]",
        "nothing": "",
    }.items():
        yield criterion(
            f"regex with {phrase}", f"a {pattern} z", {"type": "regex", "pattern": pattern}, False
        )
    yield criterion("regex that matches nothing at all", "cat", {"type": "regex", "pattern": "x*"}, True)
    yield criterion("regex in text, not pattern", "cat", {"type": "regex", "text": "cat"}, False)
    for phrase, pattern, text, passes in [
        ("a lookahead", "c(?=at)", "cat", False),
        ("a backreference", "(a)\\1", "aa", False),
        ("a word boundary", "\\bcat\\b", "a cat", True),
        ("an end anchor before a final line feed", "cat$", "cat\n", False),
    ]:
        yield criterion(f"regex with {phrase}", text, {"type": "regex", "pattern": pattern}, passes, "open")


def transform(phrase: str, text: Json, expected: Json, quality: float, level: Level = "must") -> Object:
    return case("data_transform", phrase, text, {"expected_output": expected}, quality, level)


def transforms() -> Iterator[Object]:
    values: Object = {
        "an object": {"a": 1, "b": [2, {"c": None}]},
        "an empty object": {},
        "a list": [1, "x"],
        "an empty list": [],
        "a number": 1.5,
        "zero": 0,
        "false": False,
        "true": True,
        "a prototype key": {"__proto__": 1},
    }
    for phrase, value in values.items():
        yield transform(f"{phrase} as identical text", as_text(value), as_text(value), 1.0)
        yield transform(f"{phrase} given as a value", as_text(value), value, 1.0)
        yield transform(f"{phrase} against other JSON", '"x"', value, 0.0)
    identical = {
        "CSV": "a,b\n1,2",
        "nothing": "",
        "null": "null",
        "a string": '"x"',
        "NaN": "NaN",
        "cut JSON": '{"a":',
    }
    for phrase, text in (identical | {"padded text": " x\n", "5000 unclosed lists": "[" * 5000}).items():
        yield transform(f"{phrase} as identical text", text, text, 1.0)
    for phrase, text, expected, quality in [
        ("keys in another order", '{"b":2,"a":1}', '{"a":1,"b":2}', 1.0),
        ("nested keys in another order", '[{"b":2,"a":1}]', '[{"a":1,"b":2}]', 1.0),
        ("another layout", ' { "a" :\n1 } ', '{"a":1}', 1.0),
        ("an escaped string", '["\\u00e9\\/"]', '["\xe9/"]', 1.0),
        ("1.0 for 1", '{"a":1.0}', '{"a":1}', 1.0),
        ("1e2 for 100", "[1e2]", "[100]", 1.0),
        ("trailing zeros", "0.50", "0.5", 1.0),
        ("negative zero", "[-0.0]", "[0]", 1.0),
        ("padded output", " a,b\r\n", "a,b", 1.0),
        ("padded expected text", "a,b", "\ta,b\n", 1.0),
        ("blank against empty", " ", "", 1.0),
        ("inner spacing", "a, b", "a,b", 0.0),
        ("inner line ends", "a\r\nb", "a\nb", 0.0),
        ("text in another case", "A,B", "a,b", 0.0),
        ("text with more after it", "a,b,c", "a,b", 0.0),
        ("text against empty", "a", "", 0.0),
        ("empty against text", "", "a", 0.0),
        ("a quoted word against a bare one", '"cat"', "cat", 0.0),
        ("a bare word against a quoted one", "cat", '"cat"', 0.0),
        ("JSON with text after it", '{"a":1} ok', '{"a":1}', 0.0),
        ("a Python literal", "{'a':1}", '{"a":1}', 0.0),
        ("null against an object", "null", '{"a":1}', 0.0),
        ("an object against null as text", '{"a":1}', "null", 0.0),
        ("one value differs", '{"a":1,"b":3}', '{"a":1,"b":2}', 0.5),
        ("an extra key", '{"a":1,"b":2}', '{"a":1}', 0.5),
        ("a missing key", '{"a":1}', '{"a":1,"b":2}', 0.5),
        ("an extra and a missing key", '{"a":1,"c":2}', '{"a":1,"b":2}', 1 / 3),
        ("an extra null", '{"a":1,"b":null}', '{"a":1}', 0.5),
        ("a missing null", '{"a":1}', '{"a":1,"b":null}', 0.5),
        ("null under another key", '{"a":null}', '{"b":null}', 0.0),
        ("an extra prototype key", '{"a":1,"__proto__":{}}', '{"a":1}', 0.5),
        ("a key against none", '{"a":1}', "{}", 0.0),
        ("no key against one", "{}", '{"a":1}', 0.0),
        ("a key in another case", '{"A":1}', '{"a":1}', 0.0),
        ("a nested extra key", '{"a":{"b":1,"c":2}}', '{"a":{"b":1}}', 0.0),
        ("a nested missing key", '{"a":{"b":1}}', '{"a":{"b":1,"c":2}}', 0.0),
        ("a deep value differs", '{"a":[{"b":[2]}]}', '{"a":[{"b":[1]}]}', 0.0),
    ]:
        yield transform(phrase, text, expected, quality)
    for phrase, (got, wanted) in {
        "true for 1": ("true", "1"),
        "0 for false": ("0", "false"),
        "a string for a number": ('"1"', "1"),
        "a string for true": ('"true"', "true"),
        "null for false": ("null", "false"),
        "an empty string for null": ('""', "null"),
        "an empty list for an empty object": ("[]", "{}"),
        "an object for a list": ('{"0":1}', "[1]"),
        "a list in another order": ("[2,1]", "[1,2]"),
        "a longer list": ("[1,2]", "[1]"),
        "a shorter list": ("[1]", "[1,1]"),
        "a string in another case": ('"X"', '"x"'),
        "a padded string": ('"x "', '"x"'),
        "a string in another normal form": ('"e\u0301"', '"\xe9"'),
        "a fraction for an integer": ("1.5", "1"),
        "a nearby number": ("1.0000001", "1"),
        "the next double": ("0.30000000000000004", "0.3"),
        "the next integer after 2^24": ("16777217", "16777216"),
        "the next integer after 2^53": ("9007199254740993", "9007199254740992"),
    }.items():
        yield transform(phrase, got, wanted, 0.0)
        yield transform(f"{phrase} under a key", f'{{"k":{got}}}', f'{{"k":{wanted}}}', 0.0)
    yield transform("absent text", {}, {"a": 1}, 0.0)
    yield transform("text that is not JSON against a value", "a", {"a": 1}, 0.0)
    yield transform("a null expected output", "cat", None, 0.5)
    yield case("data_transform", "no expected output", "cat", {}, 0.5)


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
    yield from agent()
    yield from transforms()
    yield from other_types()
