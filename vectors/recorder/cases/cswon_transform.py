"""Quality of data_transform tasks."""

from collections.abc import Iterator

from vector import Json, Level, Object

from .cswon_plans import as_text
from .cswon_quality import case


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
        "a nearby fraction": ("0.50000001", "0.5"),
        "the next double": ("0.30000000000000004", "0.3"),
        "the next integer after 2^24": ("16777217", "16777216"),
        "the next integer after 2^53": ("9007199254740993", "9007199254740992"),
    }.items():
        yield transform(phrase, got, wanted, 0.0)
        yield transform(f"{phrase} under a key", f'{{"k":{got}}}', f'{{"k":{wanted}}}', 0.0)
    many = {f"k{n}": 0 for n in range(257)}
    yield transform("the last of 257 keys differs", as_text(many | {"k256": 1}), as_text(many), 256 / 257)
    yield transform("the last of 257 items differs", as_text([0] * 256 + [1]), as_text([0] * 257), 0.0)
    yield transform("absent text", {}, {"a": 1}, 0.0)
    yield transform("text that is not JSON against a value", "a", {"a": 1}, 0.0)
    yield transform("a null expected output", "cat", None, 0.5)
    yield case("data_transform", "no expected output", "cat", {}, 0.5)
