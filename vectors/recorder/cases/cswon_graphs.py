"""Admission of the graph: sizes, cycles, ids and subnets."""

from collections.abc import Iterator

from documents import put
from vector import MUST_ACCEPT, MUST_REFUSE, OPEN_ACCEPT, OPEN_REFUSE, SHOULD_ACCEPT, SHOULD_REFUSE, Object

from .cswon_gateways import admit, everywhere
from .cswon_plans import (
    AWKWARD_IDS,
    CONSTRAINTS,
    IDS_BEYOND_DATA_REFS,
    NAMES,
    acyclic_graphs,
    chain,
    node,
    reply,
)


def cycles() -> Iterator[Object]:
    for size in range(1, 11):
        ring = NAMES[:size]
        edges = chain(ring + "a")
        why = f"All {size} nodes lie on one cycle."
        if size <= 3:
            yield from everywhere(f"cycle/ring of {size}", why, reply(ring, edges), MUST_REFUSE)
        else:
            yield admit(f"cycle/ring of {size}", why, reply(ring, edges), MUST_REFUSE)
        if size < 10:
            why = f"A root leads into a cycle of {size}."
            yield admit(
                f"cycle/ring of {size} below a root", why, reply("z" + ring, ["za", *edges]), MUST_REFUSE
            )
            why = f"A cycle of {size} lies apart from the only root."
            yield admit(f"cycle/ring of {size} apart", why, reply("z" + ring, edges), MUST_REFUSE)
    for phrase, pairs in {
        "a self-loop on the first node": "aa ab bc",
        "a self-loop in the middle": "ab bb bc",
        "a self-loop on the last node": "ab bc cc",
        "a cycle that leads to a sink": "ab ba bc",
        "a cycle between a root and a sink": "ab bc cb cd",
        "a cycle apart from a chain": "ab cd dc",
        "two separate cycles": "ab ba cd dc",
        "a figure of eight": "ab ba bc cb",
        "a diamond closed at the bottom": "ab ac bd cd da",
        "a cycle behind the second branch": "ab ac cd dc",
        "a back edge listed first": "ca ab bc",
        "a cycle of repeated edges": "ab ab ba ba",
        "a repeated edge into a cycle": "ab ab bc cb",
        "a back edge that a later edge could overwrite": "ab bc cb cd ad",
    }.items():
        document = reply(sorted(set(pairs) - {" "}), pairs.split())
        yield from everywhere(f"cycle/{phrase}", f"The plan has {phrase}.", document, MUST_REFUSE)


def ids() -> Iterator[Object]:
    for phrase, name in (AWKWARD_IDS | IDS_BEYOND_DATA_REFS).items():
        for shape, document, stance in [
            ("in a chain", reply(["a", name, "b"], chain(["a", name, "b"])), MUST_ACCEPT),
            ("on a cycle", reply(["a", name], chain(["a", name, "a"])), MUST_REFUSE),
            ("in a self-loop", reply([name], [(name, name)]), MUST_REFUSE),
            ("used twice", reply([name, name]), SHOULD_REFUSE),
            ("named only by an edge", reply("a", [("a", name)]), SHOULD_REFUSE),
        ]:
            if phrase in AWKWARD_IDS or stance.level == "must":
                yield admit(f"id/{phrase}/{shape}", f"An id of {phrase}, {shape}.", document, stance)
    for phrase, (first, second) in {
        "case": ("a", "A"),
        "normalisation": ("\xe9", "e\u0301"),
        "a leading zero": ("1", "01"),
        "a fraction": ("1", "1.0"),
        "a trailing space": ("a", "a "),
        "a suffix": ("step_1", "step_10"),
        "what follows a NUL": ("a\x00b", "a\x00c"),
    }.items():
        document = reply([first, second], [(first, second)])
        yield admit(f"id/differing by {phrase}", f"Two ids differ only by {phrase}.", document, MUST_ACCEPT)
        document = reply([first, "z"], [(second, "z")])
        why = f"An edge misses a node's id by {phrase}."
        yield admit(f"edge/missing by {phrase}", why, document, SHOULD_REFUSE)
    for phrase, name in {"empty": "", "a space": " ", "a tab": "\t", "line ends": "\r\n"}.items():
        yield admit(f"id/blank/{phrase}", f"The id is {phrase}.", reply([name]), SHOULD_REFUSE)
    for phrase, name, stance in [
        ("a no-break space", "\xa0", OPEN_REFUSE),
        ("an ideographic space", "\u3000", OPEN_REFUSE),
        ("a NUL", "\x00", OPEN_ACCEPT),
        ("a zero-width space", "\u200b", OPEN_ACCEPT),
    ]:
        yield admit(f"id/blank/{phrase}", f"The id is {phrase}.", reply([name]), stance)
    numbered = reply(["1", "2"], [("1", "2")])
    for path in [("nodes", 0, "id"), ("edges", 0, "from")]:
        document = put(numbered, ("workflow_plan", *path), 1)
        yield admit(f"id/a number in {path[0]}", 'A number stands for the id "1".', document, SHOULD_REFUSE)
    for phrase, document in {
        "a repeated id": reply("aa"),
        "a repeated id far apart": reply("abcda"),
        "a repeated id on unlike nodes": reply(["a", node("a", action="other")]),
        "an edge from no node": reply("a", ["za"]),
        "an edge to no node": reply("a", ["az"]),
        "an edge between no nodes": reply("a", ["yz"]),
        "a dangling last edge": reply("abc", ["ab", "bc", "cz"]),
        "no nodes": reply(""),
        "11 unconnected nodes": reply(NAMES),
        "11 nodes in a chain": reply(NAMES, chain(NAMES)),
    }.items():
        yield from everywhere(f"graph/{phrase}", f"The plan has {phrase}.", document, SHOULD_REFUSE)
    for phrase, document, stance in [
        ("257 nodes", reply({"id": str(n), "subnet": "s", "action": "a"} for n in range(257)), SHOULD_REFUSE),
        ("a blank tenth id", reply([*NAMES[:9], " "]), SHOULD_REFUSE),
        ("a blank first id", reply([" ", "b"]), SHOULD_REFUSE),
        ("an empty first action", reply([node("a", action=""), "b"]), SHOULD_REFUSE),
        ("an edge repeated 120 times", reply("ab", ["ab"] * 120), MUST_ACCEPT),
        (
            "edges alike when their ids are joined",
            reply(["a", "aa"], [("a", "aa"), ("aa", "a")]),
            MUST_REFUSE,
        ),
    ]:
        yield admit(f"graph/{phrase}", f"The plan has {phrase}.", document, stance)


def subnets() -> Iterator[Object]:
    for phrase, used, allowed, stance in [
        ("the only one allowed", ["SN1"], ["SN1"], MUST_ACCEPT),
        ("the last one allowed", ["SN4"], ["SN1", "SN9", "SN4"], MUST_ACCEPT),
        ("each of those allowed", ["SN4", "SN1", "SN4"], ["SN1", "SN4"], MUST_ACCEPT),
        ("any under an empty list", ["SN9"], [], SHOULD_ACCEPT),
        ("not allowed", ["SN9"], ["SN1"], SHOULD_REFUSE),
        ("not allowed in the first node", ["SN9", "SN1"], ["SN1"], SHOULD_REFUSE),
        ("not allowed in the last node", ["SN1", "SN9"], ["SN1"], SHOULD_REFUSE),
        ("allowed only in another case", ["sn1"], ["SN1"], SHOULD_REFUSE),
        ("an extension of an allowed one", ["SN10"], ["SN1"], SHOULD_REFUSE),
        ("a prefix of an allowed one", ["SN1"], ["SN10"], SHOULD_REFUSE),
        ("allowed only when trimmed", ["SN1 "], ["SN1"], SHOULD_REFUSE),
        ("a property of every object", ["constructor"], ["SN1"], SHOULD_REFUSE),
    ]:
        document = reply(node(name, subnet=subnet) for name, subnet in zip(NAMES, used, strict=False))
        constraints = CONSTRAINTS | {"allowed_subnets": allowed}
        yield from everywhere(f"subnet/{phrase}", f"The subnet is {phrase}.", document, stance, constraints)
    widened = reply("a") | {"constraints": {"allowed_subnets": ["SN1"]}}
    why = "The reply's own copy of the constraints allows a subnet that the task does not."
    yield admit(
        "subnet/allowed by the reply", why, widened, SHOULD_REFUSE, CONSTRAINTS | {"allowed_subnets": ["SN4"]}
    )
    yield admit("subnet/no constraints", "The task has no constraints.", reply("a"), MUST_ACCEPT, {})


def graphs() -> Iterator[Object]:
    for phrase, (names, edges) in acyclic_graphs().items():
        yield admit(f"graph/{phrase}", f"An acyclic plan: {phrase}.", reply(names, edges), MUST_ACCEPT)
    yield from cycles()
    yield from ids()
    yield from subnets()
