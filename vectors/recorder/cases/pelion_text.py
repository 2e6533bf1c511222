"""Free text: what is escaped, what is kept as it is, and what is not Unicode."""

from collections.abc import Iterator
from itertools import count, cycle

from documents import Raw, escaped, put
from vector import MUST_ACCEPT, SHOULD_ACCEPT, SHOULD_REFUSE, Json, Object, Stance

from .pelion_documents import ROOTS, Site, sites
from .samples import BAD_UNICODE, CHARACTER_GROUPS, CHARACTERS

TEXT_SITES = sites(
    *("text", "resolutionCriteria", "allowedSourceCategories", "relevantExcerpt", "consensusRationale"),
    *("reasoningText", "weightedValidatorConsensus", "outcomeLabel"),
    *("resolution_criteria", "outcome_label", "reasoning_text"),
)
HASHED_SITES = [s for s in TEXT_SITES if s.root.name == "commit" and s.path[0] in ("evidence", "reasoning")]


def holds(site: Site, phrase: str, value: Json, stance: Stance) -> Object:
    # Only a named outcome can have any label.
    plain = site.root.plain | ({"outcome": 2} if site.field.startswith("outcome") else {})
    return site.record(phrase, put(plain, site.path, value), stance, "holds")


def text() -> Iterator[Object]:
    smallest = Site(ROOTS["MinerProvenance"], ("reasoningText",))
    for (name, characters), hashed in zip(CHARACTERS.items(), cycle(HASHED_SITES)):
        yield holds(smallest, name, f"a{characters}z", MUST_ACCEPT)
        yield holds(smallest, f"{name} as escapes", escaped(f"a{characters}z", "04X"), MUST_ACCEPT)
        yield holds(hashed, name, f"a{characters}z", MUST_ACCEPT)
    for site in TEXT_SITES:
        if site.root.name == "commit" and site not in HASHED_SITES:
            continue
        for name, characters in CHARACTER_GROUPS.items():
            yield holds(site, name, f"a{characters}z", MUST_ACCEPT)
        yield holds(site, "white space at its ends", " \ta z\n ", SHOULD_ACCEPT)
        if not site.field.startswith("outcome"):
            yield holds(site, "nothing", "", SHOULD_ACCEPT)
        if site.is_home or site in HASHED_SITES:
            yield holds(site, "200 characters", "Ab" * 100, MUST_ACCEPT)
            yield holds(site, "a lone high surrogate", BAD_UNICODE["a lone high surrogate"], SHOULD_REFUSE)
            yield holds(site, "1 character", "a", MUST_ACCEPT)
            yield holds(site, "1100 characters", "Ab" * 550, SHOULD_ACCEPT)
            yield holds(site, "the byte FF", BAD_UNICODE["the byte FF"], SHOULD_REFUSE)
        if site.is_home and site != smallest:
            yield holds(site, "4097 characters", "a" * 4097, SHOULD_ACCEPT)
    for name, raw in BAD_UNICODE.items():
        if name not in ("a lone high surrogate", "the byte FF"):
            yield holds(smallest, name, raw, SHOULD_REFUSE)
    for phrase, value in {
        "an escaped slash": Raw('"a\\/z"'),
        "lower-case surrogate escapes": escaped("a\U0001f30az"),
        "a final backslash": "a\\",
        "quotes at its ends": '"a"',
        "only digits": "007",
        "the word null": "null",
        "a date": "2025-06-15T00:00:00+00:00",
        "a JSON object": '{"b": 1, "a": 2.0}',
        "a snake case word": '"reasoning_text":',
        "escapes spelt out": "\\u2028 \\u2029 \\u003e \\u0026 \\u007f \\u0008 \\u000c \\u001F \\ud83c \\/",
        "200 emoji": "\U0001f309" * 200,
    }.items():
        yield holds(smallest, phrase, value, MUST_ACCEPT)
    for phrase, value in {
        "only a space": " ",
        "a final line feed": "a\n",
        "a final NUL": "a\x00",
        "a leading byte order mark": "\ufeffa",
        "no-break spaces at its ends": "\xa0a\xa0",
        "4097 characters": "a" * 4097,
    }.items():
        yield holds(smallest, phrase, value, SHOULD_ACCEPT)
    for site in (HASHED_SITES[0], smallest):
        yield holds(site, "65537 characters", "a" * 65537, SHOULD_ACCEPT)
    yield from digests_led_by_zero()


def digests_led_by_zero() -> Iterator[Object]:
    """A digest that is held as a number loses its leading zeros."""
    for site in HASHED_SITES[:2]:
        tries = (
            holds(site, "text whose hash starts with a zero byte", f"a{n}", MUST_ACCEPT) for n in count()
        )
        yield next(each for each in tries if each["expect"]["ok"][f"{site.path[0]}_hash"].startswith("0x00"))
