"""Both sides of every numeric bound, and the widths at which integers overflow or round."""

from collections.abc import Iterator

from documents import put
from vector import (
    MUST_ACCEPT,
    MUST_REFUSE,
    OPEN_ACCEPT,
    SHOULD_ACCEPT,
    SHOULD_REFUSE,
    Object,
    Stance,
)

from .pelion_documents import QUESTION, RESOLUTION, ROOTS, Site, sites
from .samples import ROUNDED_INTEGERS, around, wrapping_to

TIMES = (
    *("resolutionTime", "expirationTime", "submittedAt", "retrievedAt", "timestamp"),
    *("resolution_time", "deadline"),
)


def named(*values: int) -> dict[str, int]:
    return {str(value): value for value in values}


def widths(site: Site, first_uncertain: int) -> Iterator[Object]:
    """Large values of a field with no upper bound."""
    values = {"2^31 - 1": 2**31 - 1, "2^32": 2**32, "2^63 - 1": 2**63 - 1}
    if site.is_home:
        values |= ROUNDED_INTEGERS | around(31, 32) | {"2^53": 2**53, "2^63": 2**63, "2^64": 2**64}
    if site.field not in TIMES:
        values |= around(7, 8, 15, 16) if site.is_home else {"2^7 - 1": 127, "2^8 - 1": 255}
    for phrase, value in values.items():
        stance = MUST_ACCEPT if value < first_uncertain else SHOULD_ACCEPT if value < 2**63 else OPEN_ACCEPT
        yield from site.try_values(stance, {phrase: value})


def bounds(site: Site, lowest: int, below: Stance) -> Iterator[Object]:
    yield from site.try_values(MUST_ACCEPT, named(lowest, lowest + 1))
    yield from site.try_values(below, named(lowest - 1))
    if site.is_home:
        wrapping = {f"-2^{power} + 1": 1 - 2**power for power in (8, 32, 64)}
        yield from site.try_values(below, named(lowest - 2) | wrapping | {"-2^63": -(2**63)})


def numbers() -> Iterator[Object]:
    for site in sites(*TIMES):
        yield from site.try_values(MUST_ACCEPT, named(0, 1) if site.is_home else named(0))
        yield from widths(site, 2**31)
        if site.is_home:
            yield from site.try_values(OPEN_ACCEPT, named(-1))
            yield from site.try_values(SHOULD_ACCEPT, {"in the year 10000": 253402300800})
    for site in sites("maxAgeHours", "blockHeight", "minSourceCount", "subnetId"):
        yield from bounds(site, 1 if site.field == "minSourceCount" else 0, MUST_REFUSE)
        yield from widths(site, 256 if site.field == "subnetId" else 2**31)
    for site in sites("outcome", "individualVerdict"):
        yield from bounds(site, -1, SHOULD_REFUSE)
        yield from site.try_values(MUST_ACCEPT, named(1, 2, 3))
        yield from widths(site, 128)
    for site in sites("confidence", "individualConfidence"):
        outside = OPEN_ACCEPT if site.root.is_synapse else MUST_REFUSE
        yield from bounds(site, 0, outside)
        yield from site.try_values(MUST_ACCEPT, named(9999, 10000))
        yield from site.try_values(outside, named(10001) | wrapping_to(5, 16, 32))
        if site.is_home:
            yield from site.try_values(outside, around(15, 16, 31, 63) | wrapping_to(5, 64, 256))
            yield from site.try_values(MUST_ACCEPT, named(100, 101, 255, 256))
    for site in sites("subnetRouting"):
        yield from bounds(site, 0, SHOULD_REFUSE)
        yield from site.try_values(MUST_ACCEPT, around(5, 6, 7) | named(254, 255))
        yield from site.try_values(SHOULD_REFUSE, named(256, 65535) | wrapping_to(6, 8, 16, 32, 64))
    for site in sites("blockHeight"):
        huge = {"2^64 - 1": 2**64 - 1, "10^21": 10**21, "2^256": 2**256, "10^400": 10**400}
        yield from site.try_values(OPEN_ACCEPT, huge if site.is_home else {})
    yield from time_order()
    yield from amounts()


def time_order() -> Iterator[Object]:
    for phrase, resolution, expiration, stance in [
        ("equal", RESOLUTION, RESOLUTION, MUST_ACCEPT),
        ("a second later", RESOLUTION, RESOLUTION + 1, MUST_ACCEPT),
        ("a second earlier", RESOLUTION, RESOLUTION - 1, MUST_REFUSE),
        ("a year earlier", RESOLUTION, RESOLUTION - 31536000, MUST_REFUSE),
        ("zero", RESOLUTION, 0, MUST_REFUSE),
        ("negative", RESOLUTION, -1, MUST_REFUSE),
        ("later with more digits", 999999999, 1000000000, MUST_ACCEPT),
        ("earlier with fewer digits", 1000000000, 999999999, MUST_REFUSE),
        ("later than zero", 0, 1, MUST_ACCEPT),
        ("later across 2^31", 2**31 - 1, 2**31, SHOULD_ACCEPT),
        ("earlier across 2^31", 2**31, 2**31 - 1, MUST_REFUSE),
        ("later across 2^32", 2**32 - 1, 2**32, SHOULD_ACCEPT),
        ("earlier across 2^32", 2**32, 2**32 - 1, MUST_REFUSE),
        ("earlier by less than a double can tell", 2**53 + 1, 2**53, MUST_REFUSE),
        ("earlier just under 2^63", 2**63 - 1, 2**63 - 2, MUST_REFUSE),
        ("earlier across 2^64", 2**64, 2**64 - 1, MUST_REFUSE),
    ]:
        document = QUESTION | {"resolutionTime": resolution, "expirationTime": expiration, "submittedAt": 0}
        why = f"Against resolutionTime, expirationTime is {phrase}."
        yield ROOTS["Question"].record(f"expiry/{phrase}", why, document, stance)
    for name, key, value in [("Question", "submittedAt", RESOLUTION + 90000), ("Verdict", "timestamp", 5)]:
        site = Site(ROOTS[name], (key,))
        yield site.record(
            "out of step with the other times", put(site.root.plain, site.path, value), OPEN_ACCEPT
        )


def amounts() -> Iterator[Object]:
    values = named(0, 1, 1000000) | around(31, 32, 53, 63, 64, 128, 255, 256) | ROUNDED_INTEGERS
    for site in sites("reward", "bondAmount"):
        for phrase, value in (values | {"10^21": 10**21, "10^400": 10**400}).items():
            stance = MUST_ACCEPT if value < 2**63 else SHOULD_ACCEPT if value < 2**256 else OPEN_ACCEPT
            yield from site.try_values(stance, {phrase: str(value)})
        yield from site.try_values(OPEN_ACCEPT, {"led by zeros": "007", "two zeros": "00"})
        yield from site.try_values(
            MUST_REFUSE,
            {
                "the number zero": 0,
                "a number with a fraction": 1.5,
                "a word": "ten",
                "hex letters": "abc",
                "the word NaN": "NaN",
                "the word Infinity": "Infinity",
                "a minus sign alone": "-",
                "a point alone": ".",
                "the character before 0": "/",
                "the character after 9": ":",
            },
        )
        yield from site.try_values(
            SHOULD_REFUSE,
            {
                "empty": "",
                "a space": " ",
                "negative": "-5",
                "negative zero": "-0",
                "signed": "+5",
                "fractional": "5.5",
                "whole with a point": "5.0",
                "exponential": "5e3",
                "hexadecimal": "0x10",
                "binary": "0b11",
                "grouped by underscores": "1_000",
                "grouped by commas": "1,000",
                "led by a space": " 5",
                "ended by a space": "5 ",
                "ended by a line feed": "5\n",
                "on two lines": "5\n5",
                "ended by a letter": "5n",
                "led by a letter": "x5",
                "in Arabic digits": "\u0665",
                "in full-width digits": "\uff15",
                "a superscript": "\xb2",
            },
        )
