"""Ways to spell a JSON object, and ways to break one."""

import json

from documents import Path, Raw, get, nested_lists, nested_objects, put, rename, reorder, write
from vector import Json, Object

from .samples import BAD_NUMBERS, BAD_STRINGS


def layouts(document: Object) -> dict[str, Json]:
    """Other spellings of the same object."""
    text, first = write(document), next(iter(document))
    return {
        "sorted keys": reorder(document, sorted),
        "reversed keys": reorder(document, lambda keys: keys[::-1]),
        "spaces after separators": Raw(json.dumps(document)),
        "tabs and CR LF between tokens": Raw(json.dumps(document, separators=("\t,\r\n", " :\t"))),
        "white space around it": Raw(f" \t\r\n{text} \t\r\n"),
        "an escape in a key": rename(document, (first,), Raw(f'"\\u{ord(first[0]):04x}{first[1:]}"')),
    }


def not_one_object(document: Object) -> dict[str, Json]:
    """Texts that hold the whole object, but are not that object."""
    text = write(document)
    return {
        "a word after it": Raw(text + "x"),
        "a second object after it": Raw(text + "\n{}"),
        "a closing brace after it": Raw(text + "}"),
        "no closing brace": Raw(text[:-1]),
        "a trailing comma": Raw(text[:-1] + ",}"),
        "a list around it": [document],
        "a string around it": text,
    }


def broken(document: Object, string_at: Path, number_at: Path, list_at: Path) -> dict[str, Json]:
    """Texts that are not JSON, or not an object. The paths name a value of each type to spoil."""
    text, first = write(document), next(iter(document))
    items = write(get(document, list_at))[1:-1]
    return {
        **not_one_object(document),
        **{f"a number with {name}": put(document, number_at, raw) for name, raw in BAD_NUMBERS.items()},
        **{f"a string with {name}": put(document, string_at, raw) for name, raw in BAD_STRINGS.items()},
        "nothing but white space": Raw(" \n"),
        "null in its place": None,
        "a number in its place": 7,
        "only its first half": Raw(text[: len(text) // 2]),
        "a closing bracket after it": Raw(text + "]"),
        "a comma after it": Raw(text + ","),
        "a NUL after it": Raw(text + "\x00"),
        "a word before it": Raw("x" + text),
        "a code fence around it": Raw(f"```json\n{text}\n```"),
        "a bracket for its closing brace": Raw(text[:-1] + "]"),
        "a line comment": Raw("{// note\n" + text[1:]),
        "a block comment": Raw("{/* note */" + text[1:]),
        "a hash comment": Raw(text + " # note"),
        "a leading comma": Raw("{," + text[1:]),
        "a doubled comma": Raw(text.replace(",", ",,", 1)),
        "a missing comma": Raw(text.replace(",", " ", 1)),
        "a missing colon": Raw(text.replace(":", " ", 1)),
        "an equals sign for a colon": Raw(text.replace(":", "=", 1)),
        "an unquoted key": rename(document, (first,), Raw(first)),
        "a key in single quotes": rename(document, (first,), Raw(f"'{first}'")),
        "a trailing comma in a list": put(document, list_at, Raw(f"[{items},]")),
        "a hole in a list": put(document, list_at, Raw(f"[,{items}]")),
        "a form feed between tokens": Raw("{\f" + text[1:]),
        "a vertical tab before it": Raw("\v" + text),
        "a no-break space after it": Raw(text + "\xa0"),
        "a line separator between tokens": Raw("{\u2028" + text[1:]),
        "a byte order mark between tokens": Raw("{\ufeff" + text[1:]),
        "5000 unclosed lists": put(document, string_at, Raw("[" * 5000)),
    }


DEEP_VALUES = {
    "lists 200 deep": nested_lists(200),
    "lists 5000 deep": nested_lists(5000),
    "objects 200 deep": nested_objects(200),
    "objects 5000 deep": nested_objects(5000),
}
