"""Lists: length, order, repeats, and a fault in an item other than the first."""

from collections.abc import Callable, Iterator

from vector import MUST_ACCEPT, MUST_REFUSE, OPEN_ACCEPT, SHOULD_ACCEPT, SHOULD_REFUSE, Json, Object

from .pelion_documents import PROVENANCE, RESOLUTION, SITES, SOURCE

# Every field of an item ascends with its number, so sorting by any of them undoes a descending list.
ITEMS: dict[str, Callable[[int], Json]] = {
    "allowedSourceCategories": lambda n: f"kind_{n:03}",
    "allowedDomains": lambda n: f"d{n:03}.example.org",
    "subnetRouting": lambda n: n,
    "sources": lambda n: {
        "url": f"https://example.org/{n:03}",
        "contentHash": f"sha256:{n:064x}",
        "retrievedAt": RESOLUTION - 500 + n,
        "relevantExcerpt": f"Part {n:03}",
    },
    "minerProvenance": lambda n: {
        "minerHotkey": f"frontier-council:a:m{n:03}",
        "individualVerdict": min(n, 100) - 1,
        "individualConfidence": n,
        "reasoningText": f"Part {n:03}",
    },
}
BAD_ITEMS: dict[str, Json] = {
    "allowedSourceCategories": 7,
    "allowedDomains": 7,
    "subnetRouting": 7.5,
    "sources": SOURCE | {"contentHash": "md5:00"},
    "minerProvenance": PROVENANCE | {"individualConfidence": 10001},
}


def lists() -> Iterator[Object]:
    for site in SITES:
        if not isinstance(site.value, list):
            continue
        item, bad = ITEMS[site.field], BAD_ITEMS[site.field]
        a, b, c = item(0), item(1), item(2)
        routing = site.field == "subnetRouting"
        reordered = SHOULD_ACCEPT if routing or site.field == "sources" else MUST_ACCEPT
        ascending = MUST_ACCEPT if routing else reordered
        if site.root.name != "Evidence":  # recorded-canonical.json holds the empty Evidence.
            yield from site.try_values(OPEN_ACCEPT if routing else SHOULD_ACCEPT, {"empty": []})
        yield from site.try_values(ascending, {"two ascending items": [a, b]})
        yield from site.try_values(
            reordered, {"two descending items": [b, a], "three shuffled items": [b, c, a]}
        )
        yield from site.try_values(OPEN_ACCEPT, {"an item repeated": [a, b, a]})
        yield from site.try_values(
            MUST_REFUSE,
            {
                "faulty in its last item": [a, bad],
                "faulty in its first item": [bad, a],
                "ended by null": [a, None],
            },
        )
        if site.is_home:
            sizes = (11, 256) if routing else (11, 33) if isinstance(a, dict) else (11, 257)
            yield from site.try_values(ascending, {f"{n} items": list(map(item, range(n))) for n in sizes})
            if not routing:
                size = 257 if isinstance(a, dict) else 1025
                yield from site.try_values(SHOULD_ACCEPT, {f"{size} items": list(map(item, range(size)))})
            yield from site.try_values(MUST_REFUSE, {"faulty in its middle item": [a, bad, c]})
        if routing:
            yield from site.try_values(MUST_ACCEPT, {"ascending only as numbers": [2, 10, 100]})
            yield from site.try_values(SHOULD_REFUSE, {"out of range in its last item": [0, 6, 256]})
        if site.field == "sources":
            same_page = {"two fetches of one URL": [a, b | {"url": a["url"]}]}
            yield from site.try_values(OPEN_ACCEPT, same_page)
            same_content = {"two URLs with one hash": [a, b | {"contentHash": a["contentHash"]}]}
            yield from site.try_values(SHOULD_ACCEPT, same_content)
