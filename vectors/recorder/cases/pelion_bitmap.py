"""The routing bitmap, both ways."""

from collections.abc import Iterator

from oracles.pelion import BITMAP, NETUIDS
from vector import MUST_REFUSE, OPEN_REFUSE, Object

from .samples import around, wrapping_to


def bitmap() -> Iterator[Object]:
    sets = {f"netuid {n}": [n] for n in range(256)} | {
        "no netuid": [],
        "every netuid": list(range(256)),
        "the even netuids": list(range(0, 256, 2)),
        "the odd netuids": list(range(1, 256, 2)),
        "the first and the last": [0, 255],
        "netuids in numeric but not text order": [2, 10, 100],
        "one bit of each 32-bit word": list(range(5, 256, 32)),
        "one bit of each byte": [8 * byte + byte % 8 for byte in range(32)],
        **{f"both sides of bit {n}": [n - 1, n] for n in (8, 16, 31, 32, 53, 64, 128, 192)},
        **{f"the lowest {n} bits": list(range(n)) for n in (8, 32, 53, 54, 64, 128, 255)},
    }
    for phrase, netuids in sets.items():
        vector = BITMAP.record(f"pelion/bitmap/{phrase}", f"Encodes {phrase}.", {"netuids": netuids})
        yield vector
        path, why = f"pelion/netuids/{phrase}", f"Decodes {phrase}."
        yield NETUIDS.record(path, why, vector["expect"]["ok"], shows={"netuids": netuids})
    for phrase, netuids in {
        "an unsorted list": [28, 0, 6],
        "a netuid listed twice": [6, 6],
        "a netuid listed three times": [6, 1, 6, 6],
        "the top netuid listed twice": [255, 255],
    }.items():
        yield BITMAP.record(f"pelion/bitmap/{phrase}", f"Encodes {phrase}.", {"netuids": netuids})
    outside = (
        {str(n): n for n in (-1, -250, -256, 256, 257, 511)} | around(16, 31, 32) | wrapping_to(6, 8, 16, 32)
    )
    lists = {phrase: [n] for phrase, n in (outside | {"2^53 - 1": 2**53 - 1}).items()}
    for phrase, netuids in (lists | {"256 among valid ones": [0, 256, 6], "-1 last": [6, -1]}).items():
        why = f"Netuid {phrase} has no bit."
        yield BITMAP.record(f"pelion/bitmap/outside/{phrase}", why, {"netuids": netuids}, MUST_REFUSE)
    for phrase, text in {
        "empty": "",
        "without its prefix": "0" * 63 + "1",
        "unpadded": "0x41",
        "a digit long": "0x1" + "0" * 64,
        "in capital hex": "0x" + "A" * 64,
        "not hex": "0x" + "g" * 64,
        "negative": "0x-" + "0" * 62 + "1",
    }.items():
        why = f"The bitmap is {phrase}."
        yield NETUIDS.record(f"pelion/netuids/malformed/{phrase}", why, {"bitmap": text}, OPEN_REFUSE)
