"""Quality of agent tasks: keywords, JSON keys and patterns."""

from collections.abc import Iterator

from vector import Json, Level, Object

from .cswon_quality import case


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
