"""Awkward characters, numbers and JSON types that every protocol's cases draw on."""

from documents import Raw
from vector import Json

CONTROLS = {f"U+{code:04X}": chr(code) for code in range(32)}
ASCII_CLASSES = {
    "a double quote": '"',
    "a single quote": "'",
    "both quotes": "'\"",
    "a backslash": "\\",
    "a backslash before a quote": '\\"',
    "a backslash before n": "\\n",
    "text that looks like an escape": "\\u0041\\u003c",
    "a slash": "/",
    "a less-than sign": "<",
    "a greater-than sign": ">",
    "an ampersand": "&",
    "an HTML entity": "&amp;",
    "equals and plus signs": "=+",
    "a percent escape": "%41%s",
    "replacement patterns": "$&$1`",
    "separators with spaces": ', ": , : ',
    "two spaces": "  ",
    "brackets and braces": "]}{[",
    "comment markers": "/* # */ //",
    "a trailing comma lookalike": ",}",
    "JSON keywords": "null NaN true",
    "CR LF": "\r\n",
    "delete": "\x7f",
}
UNICODE_CLASSES = {
    "U+0080": "\x80",
    "next line": "\x85",
    "U+009F": "\x9f",
    "a no-break space": "\xa0",
    "a soft hyphen": "\xad",
    "a composed accent": "\xe9",
    "a decomposed accent": "e\u0301",
    "accents out of canonical order": "q\u0307\u0323",
    "the angstrom sign": "\u212b",
    "a ligature": "\ufb01",
    "a full-width letter": "\uff21",
    "Hangul jamo": "\u1112\u1161\u11ab",
    "a Hangul syllable": "\ud55c",
    "letters with special casing": "\xdf\u0130\u03c2",
    "U+00FF": "\xff",
    "U+0100": "\u0100",
    "U+07FF": "\u07ff",
    "U+0800": "\u0800",
    "Chinese": "\u6a4b",
    "curly quotes": "\u201c\u2019\u201d",
    "a zero-width space": "\u200b",
    "a right-to-left override": "\u202e",
    "a line separator": "\u2028",
    "a paragraph separator": "\u2029",
    "an ideographic space": "\u3000",
    "U+D7FF": "\ud7ff",
    "private use": "\ue000",
    "a noncharacter": "\ufdd0",
    "a byte order mark": "\ufeff",
    "the replacement character": "\ufffd",
    "U+FFFE": "\ufffe",
    "U+FFFF": "\uffff",
    "U+10000": "\U00010000",
    "an emoji": "\U0001f309",
    "joined emoji": "\U0001f469\u200d\U0001f52c\ufe0f",
    "a tag character": "\U000e0041",
    "U+10FFFF": "\U0010ffff",
}
CHARACTERS = CONTROLS | ASCII_CLASSES | UNICODE_CLASSES
CHARACTER_GROUPS = {
    "every control character": "".join(CONTROLS.values()),
    "awkward ASCII": "x".join(ASCII_CLASSES.values()),
    "awkward Unicode": "x".join(UNICODE_CLASSES.values()),
}


def around(*powers: int) -> dict[str, int]:
    """The last integer that fits each width, and the first that does not."""
    return {name: value for p in powers for name, value in ((f"2^{p} - 1", 2**p - 1), (f"2^{p}", 2**p))}


def wrapping_to(value: int, *powers: int) -> dict[str, int]:
    """Integers that become `value` when cut to each width."""
    return {f"2^{p} + {value}": 2**p + value for p in powers}


ROUNDED_INTEGERS = {"2^24 + 1": 2**24 + 1, "2^53 + 1": 2**53 + 1, "10^18 + 1": 10**18 + 1}
OTHER_TYPES: dict[str, dict[str, Json]] = {
    "string": {"a number": 7, "a boolean": True, "a list": ["a"], "an object": {}},
    "integer": {"a fraction": 1.5, "a word": "abc", "a list": [1], "an object": {}},
    "float": {"a word": "abc", "a list": [0.5], "an object": {}},
    "list": {"a number": 7, "a boolean": False, "a string": "ab", "an object": {}},
    "object": {"a number": 7, "a boolean": False, "a string": "ab", "an empty list": []},
}
BAD_NUMBERS = {
    name: Raw(text)
    for name, text in {
        "a leading zero": "01",
        "a plus sign": "+1",
        "a bare minus": "-",
        "a trailing point": "1.",
        "a leading point": ".1e1",
        "an empty exponent": "1e",
        "hexadecimal": "0x1",
        "an underscore": "0_1",
        "a BigInt suffix": "1n",
        "a full-width digit": "\uff11",
        "an Arabic digit after the first": "1\u0661",
        "a leading zero after a minus": "-00",
        "a space after a minus": "- 0",
        "a sign and no exponent": "1e+",
        "Java's d suffix": "1d",
        "Java's L suffix": "1L",
        "NaN": "NaN",
        "Infinity": "Infinity",
        "-Infinity": "-Infinity",
        "undefined": "undefined",
        "Python's True": "True",
        "no value": "",
    }.items()
}
BAD_NULLS = {
    "in capitals": Raw("NULL"),
    "with a capital": Raw("Null"),
    "cut short": Raw("nul"),
    "with another end": Raw("nuxx"),
    "run on": Raw("nulll"),
    "as None": Raw("None"),
    "as nil": Raw("nil"),
    "as undefined": Raw("undefined"),
    "left out": Raw(""),
}
BAD_STRINGS = {
    name: Raw(text)
    for name, text in {
        "single quotes": "'ab'",
        "no quotes": "ab",
        "two adjacent strings": '"a" "b"',
        "a raw line feed": '"a\nb"',
        "a raw carriage return": '"a\rb"',
        "a raw tab": '"a\tb"',
        "a raw NUL": '"a\x00b"',
        "a raw U+001F": '"a\x1fb"',
        "an x escape": '"a\\x41b"',
        "a v escape": '"a\\vb"',
        "a zero escape": '"a\\0b"',
        "an escaped single quote": '"a\\\'b"',
        "a capital U escape": '"a\\U00000041b"',
        "a short Unicode escape": '"a\\u41"',
        "a Unicode escape that is not hex": '"a\\u00zzb"',
        "a Unicode escape with a sign": '"a\\u+041b"',
        "a Unicode escape with a minus": '"a\\u-000b"',
        "a Unicode escape with a space": '"a\\u 041b"',
        "a Unicode escape with 0x": '"a\\u0x41b"',
        "a Unicode escape with an underscore": '"a\\u0_41b"',
        "a Unicode escape in full-width digits": '"a\\u\uff10\uff10\uff14\uff11b"',
        "a Unicode escape with two u": '"a\\uu0041b"',
        "an a escape": '"a\\ab"',
        "a capital N escape": '"a\\Nb"',
        "a Unicode escape in braces": '"a\\u{41}b"',
        "a line continuation": '"a\\\nb"',
    }.items()
}
BAD_UNICODE = {
    name: Raw('"a' + data.decode(errors="surrogateescape") + 'z"')
    for name, data in {
        "a lone high surrogate": b"\\ud83c",
        "a lone low surrogate": b"\\udf09",
        "surrogates in the wrong order": b"\\udf09\\ud83c",
        "two high surrogates": b"\\ud83c\\ud83c",
        "a high surrogate before another escape": b"\\ud83c\\u0041",
        "the byte FF": b"\xff",
        "a Latin-1 byte": b"\xe9",
        "a stray continuation byte": b"\x80",
        "a cut UTF-8 sequence": b"\xe2\x82",
        "an overlong slash": b"\xc0\xaf",
        "an overlong NUL": b"\xc0\x80",
        "a surrogate in UTF-8": b"\xed\xa0\x80",
        "a surrogate pair in UTF-8": b"\xed\xa0\xbc\xed\xbc\x89",
        "a code point beyond U+10FFFF": b"\xf4\x90\x80\x80",
    }.items()
}
