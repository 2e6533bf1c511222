"""Strings with a syntax: versions, hex, hashes, labels, addresses."""

from collections.abc import Iterator

from documents import escaped
from vector import MUST_ACCEPT, MUST_REFUSE, OPEN_ACCEPT, SHOULD_ACCEPT, SHOULD_REFUSE, Object, Stance

from .pelion_documents import ALICE, HEX, Site, sites

NEAR_HEX = {
    "g": "g",
    "capital G": "G",
    "a slash": "/",
    "a colon": ":",
    "an at sign": "@",
    "a backquote": "`",
    "an underscore": "_",
    "a space": " ",
    "an Arabic digit": "\u0665",
    "a full-width letter": "\uff41",
}


def fixed_hex(site: Site, prefix: str, bad_digits: Stance) -> Iterator[Object]:
    """A prefix and a fixed count of hex digits."""
    plain, digits = site.value, site.value.removeprefix(prefix)
    yield from site.try_values(MUST_ACCEPT, {"all zeros": prefix + "0" * len(digits)})
    yield from site.try_values(SHOULD_ACCEPT, {"in capital hex": prefix + digits.upper()})
    yield from site.try_values(MUST_REFUSE, {"without its prefix": digits, "empty": ""})
    yield from site.try_values(
        bad_digits,
        {"a digit short": plain[:-1], "a digit long": plain + "0", "not hex at the end": plain[:-1] + "g"},
    )
    yield from site.try_values(
        SHOULD_REFUSE,
        {"under a capital prefix": prefix.upper() + digits, "ended by a line feed": plain + "\n"},
    )
    if not site.is_home:
        return
    yield from site.try_values(MUST_ACCEPT, {"all f": prefix + "f" * len(digits), "escaped": escaped(plain)})
    yield from site.try_values(SHOULD_ACCEPT, {"in mixed case": prefix + digits.replace("a", "A")})
    yield from site.try_values(
        SHOULD_REFUSE, {"led by a space": " " + plain, "ended by a space": plain + " "}
    )
    yield from site.try_values(
        MUST_REFUSE,
        {
            "led by a letter": "z" + plain,
            "on a second line": "z\n" + plain,
            "digits in place of the prefix": "0" * len(prefix) + digits,
            "without the end of its prefix": prefix[:-1] + digits,
        },
    )
    yield from site.try_values(
        bad_digits,
        {
            "the prefix alone": prefix,
            "a byte short": plain[:-2],
            "a byte long": plain + "00",
            "a zero byte long in front": f"{prefix}00{digits}",
            "the length of the other identifier": prefix + HEX[: 104 - len(digits)],
            "followed by a second line": plain + "\nz",
            "not hex at the start": f"{prefix}g{digits[1:]}",
            "prefixed twice": prefix * 2 + digits,
            "prefixed twice at the right length": prefix * 2 + digits[len(prefix) :],
            "signed": f"{prefix}+{digits[1:]}",
            "negative": f"{prefix}-{digits[1:]}",
            "the right length only in bytes": plain[:-2] + "\xe9",
            **{f"broken by {name}": plain[:20] + char + plain[21:] for name, char in NEAR_HEX.items()},
        },
    )


def identifiers() -> Iterator[Object]:
    for site in sites("version"):
        others = ("0.2", "0.0", "1.0", "0.10", "0.11", "0.1.0", "00.1", "v0.1", "10.1", "0x1", "0", "1e-1")
        yield from site.try_values(MUST_REFUSE, {f"the string {text}": text for text in others})
        yield from site.try_values(MUST_REFUSE, {"empty": "", "without its zero": ".1"})
        yield from site.try_values(SHOULD_REFUSE, {"led by a space": " 0.1", "ended by a line feed": "0.1\n"})
        yield from site.try_values(MUST_ACCEPT, {"escaped": escaped("0.1")})
    for site in sites("questionId", "requester"):
        yield from fixed_hex(site, "0x", MUST_REFUSE)
    for site in sites("contentHash"):
        yield from fixed_hex(site, "sha256:", SHOULD_REFUSE)
        prefixes = ("sha512:", "sha-256:", "sha256=", "0x") if site.is_home else ("sha512:",)
        yield from site.try_values(MUST_REFUSE, {f"led by {text} instead": text + HEX for text in prefixes})
        yield from site.try_values(SHOULD_REFUSE, {"a digest with 0x": f"sha256:0x{HEX}"})
    for site in sites("question_id"):
        yield from site.try_values(
            OPEN_ACCEPT, {"not hex": "q-1", "empty": "", "a digit short": f"0x{HEX[1:]}"}
        )
        yield from site.try_values(SHOULD_ACCEPT, {"in capital hex": f"0x{HEX.upper()}"})
    for site in sites("validatorSignatures", "validatorSetHash"):
        yield from site.try_values(MUST_ACCEPT, {"all zeros": "0x" + "0" * 64})
        yield from site.try_values(SHOULD_ACCEPT, {"in capital hex": f"0x{HEX.upper()}"})
        yield from site.try_values(SHOULD_REFUSE, {"not hex at the end": f"0x{HEX[:-1]}g"})
        if site.is_home:
            yield from free_hex(site)
    yield from labels()
    yield from addresses()


def free_hex(site: Site) -> Iterator[Object]:
    yield from site.try_values(
        SHOULD_REFUSE,
        {
            "under a capital prefix": f"0X{HEX}",
            "not hex at the start": f"0xg{HEX[1:]}",
            "a word": "signed",
            "ended by a line feed": f"0x{HEX}\n",
            "broken by a space": f"0x{HEX[:32]} {HEX[32:]}",
        },
    )
    yield from site.try_values(
        OPEN_ACCEPT,
        {"without its prefix": HEX, "the prefix alone": "0x", "empty": "", "of odd length": "0xabc"},
    )
    any_length = MUST_ACCEPT if site.field == "validatorSignatures" else OPEN_ACCEPT
    yield from site.try_values(any_length, {f"{n} bytes": "0x" + "a1" * n for n in (1, 33, 64, 65, 96)})


def labels() -> Iterator[Object]:
    for site in sites("outcomeLabel", "outcome_label"):
        yield from site.try_values(OPEN_ACCEPT if site.root.is_synapse else MUST_REFUSE, {"empty": ""})
        yield from site.try_values(
            OPEN_ACCEPT, {"blank": " ", "against the outcome": "NO", "lower case": "yes"}
        )


def addresses() -> Iterator[Object]:
    for site in sites("url"):
        kept = {"without a path": "https://example.org", "in capitals": "HTTPS://Example.ORG/A"}
        if site.is_home:
            kept |= {
                "ended by a slash": "https://example.org/a/",
                "ended by two slashes": "https://example.org/a//",
                "plain HTTP": "http://example.org/a",
                "on the default port": "https://example.org:443/a",
                "with dot segments": "https://example.org/a/../b/./c",
                "with percent escapes": "https://example.org/%7e%2f%41",
                "with an unsorted query": "https://example.org/a?z=1&a=2+3",
                "with an empty query": "https://example.org/a?",
                "with a fragment": "https://example.org/a#b",
                "with user information": "https://user@example.org/a",
                "with a Unicode host and path": "https://b\xfccher.example/\xe9",
                "an IPFS address": "ipfs://bafkreia/a",
            }
            yield from site.try_values(OPEN_ACCEPT, {"not a URL": "not a url", "empty": "", "relative": "/a"})
        yield from site.try_values(SHOULD_ACCEPT, kept)
    for site in sites("allowedDomains"):
        kept = {
            "in capitals": "Example.ORG",
            "under www": "www.example.org",
            "ended by a dot": "example.org.",
        }
        yield from site.try_values(SHOULD_ACCEPT, kept | {"not ASCII": "b\xfccher.example"})
        yield from site.try_values(OPEN_ACCEPT, {"a wildcard": "*.example.org", "empty": ""})
    for site in sites("minerHotkey"):
        sentinel = "frontier-council:open-lab:model-4.5"
        yield from site.try_values(MUST_ACCEPT, {"an SS58 address": ALICE, "a sentinel with marks": sentinel})
        if site.is_home:
            malformed = {
                "a bad checksum": ALICE[:-1] + "Z",
                "empty": "",
                "a bare sentinel": "frontier-council:",
            }
            yield from site.try_values(OPEN_ACCEPT, malformed)
