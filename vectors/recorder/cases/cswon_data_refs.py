"""DataRefs: what matches, what goes in, and what fails."""

from collections.abc import Iterator

from vector import Json, Object

from .cswon_plans import AWKWARD_IDS, IDS_BEYOND_DATA_REFS, NAMES, chain, failure, node, reply, success
from .cswon_runs import run
from .samples import CHARACTER_GROUPS

TEXT = "${a.output.text}"
METADATA = {"k": "v", "Up_2": "w", "0": "zero", "in": {"most": "deep"}, "list": ["x"], "do.t": "dot"}
OUTPUT = {"text": "cat", "artifacts": {"code": "x=1", "metadata": METADATA}}


def passing(phrase: str, params: Object, resolved: Object | None, output: Json = "cat") -> Object:
    """Node b takes `params` after node a gave `output`. With nothing `resolved`, b fails."""
    document = reply(["a", node("b", params=params)], ["ab"])
    expected = {"a": {}} if resolved is None else {"a": {}, "b": resolved}
    return run(f"data refs/{phrase}", document, {"a": [success(output)]}, resolved_params=expected)


def string(phrase: str, value: str, resolved: str | None, output: Json = "cat") -> Object:
    return passing(phrase, {"q": value}, None if resolved is None else {"q": resolved}, output)


def matching() -> Iterator[Object]:
    longest = "a" * 15999 + "z"
    yield string("a text of 16000 bytes goes in whole", TEXT, longest, longest)
    for phrase, template in {
        "the whole string": "@",
        "inside text": "the @ sat",
        "twice": "@ and @",
        "three side by side": "@@@",
        "on a second line": "one\n@\n",
        "between spaces": " @ ",
        "after a dollar sign": "$@",
        "after a backslash": "\\@",
        "inside braces": "{@}",
        "after an unclosed one": "${a.output.@",
        "after an emoji": "\U0001f309\xe9@z",
        "beside another placeholder": "${HOME} @ {0} %s",
    }.items():
        yield string(phrase, template.replace("@", TEXT), template.replace("@", "cat"))
    for phrase, literal in {
        "no dollar sign": "{a.output.text}",
        "no braces": "$a.output.text",
        "no closing brace": "${a.output.text",
        "no path": "${a.output}",
        "an empty path": "${a.output.}",
        "no id": "${.output.text}",
        "no output": "${a.text}",
        "output in capitals": "${a.OUTPUT.text}",
        "outputs for output": "${a.outputs.text}",
        "another character for the first dot": "${a:output.text}",
        "another character for the second dot": "${a.output:text}",
        "inner spaces": "${ a.output.text }",
        "a hyphen in the path": "${a.output.te-xt}",
        "an index in the path": "${a.output.text[0]}",
        "an accent in the path": "${a.output.t\xe9xt}",
        "a line feed before the brace": "${a.output.text\n}",
    }.items():
        yield string(f"literal with {phrase}", literal, literal)
    scalars: Object = {"n": None, "b": True, "i": 2**53 - 1, "f": 0.1, "s": "", "l": [], "o": {}}
    places: list[tuple[str, Object, Object | None]] = [
        ("in two values", {"p": TEXT, "q": TEXT}, {"p": "cat", "q": "cat"}),
        ("in a list", {"q": ["x", TEXT]}, {"q": ["x", "cat"]}),
        ("in an object", {"q": {"r": TEXT}}, {"q": {"r": "cat"}}),
        ("in a list in a list", {"q": [[TEXT]]}, {"q": [["cat"]]}),
        ("in an object in a list", {"q": [{"r": [TEXT]}]}, {"q": [{"r": ["cat"]}]}),
        ("in a key", {TEXT: "x"}, {TEXT: "x"}),
        ("a bad one in a key", {"${z.output.text}": "x"}, {"${z.output.text}": "x"}),
        ("under a prototype key", {"__proto__": TEXT}, {"__proto__": "cat"}),
        ("beside other JSON types", scalars | {"q": TEXT}, scalars | {"q": "cat"}),
        ("a bad one in a list", {"q": ["${z.output.text}"]}, None),
        ("a bad one in an object", {"q": {"r": "${z.output.text}"}}, None),
        ("a bad one after a good one", {"q": TEXT + "${z.output.text}"}, None),
        ("a bad one in a later value", {"p": TEXT, "q": "${z.output.text}"}, None),
        ("two bad ones count once", {"p": "${y.output.text}", "q": "${z.output.text}"}, None),
    ]
    for phrase, params, resolved in places:
        yield passing(phrase, params, resolved)
    deep: Json = TEXT
    filled: Json = "cat"
    for _ in range(28):
        deep, filled = [deep], [filled]
    yield passing("at the deepest level allowed", {"q": deep}, {"q": filled})
    yield run("data refs/in an action", reply([node("a", action="${z.output.text}")]), {}, steps_completed=1)


def inserting() -> Iterator[Object]:
    texts = {
        "empty text": "",
        "dollar and ampersand": "$&",
        "dollar and digits": "$1$2$0",
        "two dollars": "$$",
        "dollar and quotes": "$`$'",
        "a named group": "${1}$name",
        "backslash and digit": "\\1",
        "a Python group": "\\g<0>",
        "a Windows path": "C:\\new\\dir",
        "a final backslash": "a\\",
        "quotes": 'say "hi"',
        "a line feed": "a\nb",
        "white space at its ends": " a\n",
        "JSON": '{"b": 1}',
        "digits": "42",
        "itself": TEXT,
        "a bad DataRef": "${z.output.text}",
    }
    for phrase, text in (texts | CHARACTER_GROUPS).items():
        yield string(f"inserting {phrase}", f"<{TEXT}>", f"<{text}>", text)
    for text in ("", "42", "null", "[1]"):
        yield string(f"a whole string of {len(text)} characters stays a string", TEXT, text, text)
    code = "${a.output.artifacts.code}"
    yield string("inserting a later DataRef", f"{TEXT} {code}", f"{code} x=1", OUTPUT | {"text": code})
    yield string("inserting an earlier DataRef", f"{code} {TEXT}", f"x=1 {code}", OUTPUT | {"text": code})
    yield string("completing a DataRef", f"${{{TEXT}.output.text}}", TEXT, "a")
    values: Object = {
        "an integer": (7, "7"),
        "zero": (0, "0"),
        "a float": (0.5, "0.5"),
        "true": (True, "true"),
        "false": (False, "false"),
        "null": (None, "null"),
        "a list": ([1, "x"], '[1,"x"]'),
        "an unsorted object": ({"b": {"d": 1, "c": 2}, "a": "\xe9"}, '{"a":"\xe9","b":{"c":2,"d":1}}'),
    }
    for phrase, (value, text) in values.items():
        output = {"artifacts": {"metadata": {"k": value}}}
        yield string(f"inserting {phrase}", "${a.output.artifacts.metadata.k}", text, output)


def paths() -> Iterator[Object]:
    for phrase, path, value in [
        ("code", "artifacts.code", "x=1"),
        ("metadata", "artifacts.metadata.k", "v"),
        ("a key with capitals and digits", "artifacts.metadata.Up_2", "w"),
        ("a key of digits", "artifacts.metadata.0", "zero"),
        ("a nested key", "artifacts.metadata.in.most", "deep"),
        ("a missing key", "answer", None),
        ("a missing nested key", "artifacts.metadata.z", None),
        ("a key in another case", "Text", None),
        ("code outside artifacts", "code", None),
        ("a list index", "artifacts.metadata.list.0", None),
        ("the length of a list", "artifacts.metadata.list.length", None),
        ("the length of a string", "text.length", None),
        ("an index into a string", "text.0", None),
        ("a substring of a string", "text.cat", None),
        ("a key with a dot", "artifacts.metadata.do.t", None),
        ("a trailing dot", "text.", None),
        ("a doubled dot", "artifacts..code", None),
        ("a leading dot", ".text", None),
        ("output twice", "output.text", None),
        ("the attempt's cost", "cost", None),
        *((f"the inherited {name}", name, None) for name in ("constructor", "__proto__", "toString", "keys")),
        ("an inherited string", "constructor.name", None),
    ]:
        yield string(f"path to {phrase}", f"${{a.output.{path}}}", value, OUTPUT)
    code = "${a.output.artifacts.code}"
    yield string("path to absent text", TEXT, None, {})
    yield string("path through absent artifacts", code, None)
    yield string("path through null artifacts", code, None, {"text": "cat", "artifacts": None})
    yield string("path to absent code", code, None, {"text": "cat", "artifacts": {}})


def taking(name: str, source: str) -> Object:
    return node(name, params={"q": f"${{{source}.output.text}}"})


def targets() -> Iterator[Object]:
    for phrase, name in (AWKWARD_IDS | IDS_BEYOND_DATA_REFS).items():
        document = reply([name, taking("b", name)], [(name, "b")])
        yield run(f"data refs/to an id of {phrase}", document, {name: [success("cat")]}, steps_completed=2)
    for name in ("z", "A", "constructor", "__proto__"):
        yield string(f"to the unknown node {name}", f"${{{name}.output.text}}", None)
    named = {name: [success(name * 2)] for name in "abc"}
    failing = named | {"a": [failure()]}
    joined = node("c", params={"q": "${b.output.text}${a.output.text}"})
    cases: list[tuple[str, list[str | Object], str, Object, int]] = [
        ("to a failed node", ["a", taking("b", "a")], "ab", failing, 2),
        ("a failure cascades", ["a", taking("b", "a"), taking("c", "b")], "ab bc", failing, 3),
        ("to the branch that succeeded", ["a", "b", taking("c", "b")], "ac bc", failing, 1),
        ("to the branch that failed", ["a", "b", taking("c", "a")], "ac bc", failing, 2),
        ("to both branches", ["a", "b", joined], "ac bc", named, 0),
        ("to a grandparent", ["a", "b", taking("c", "a")], "ab bc", named, 0),
        ("past a failed parent", ["a", "b", taking("c", "a")], "ab bc", named | {"b": [failure()]}, 1),
        ("from two children", ["a", taking("b", "a"), taking("c", "a")], "ab ac", named, 0),
        ("a bad one blocks no sibling", ["a", taking("b", "z"), taking("c", "a")], "ab ac", named, 1),
        ("to a node with no script", ["a", taking("b", "a")], "ab", {}, 0),
        ("to itself", [taking("a", "a")], "", named, 1),
        ("to an earlier id in its tier", ["a", taking("b", "a")], "", named, 1),
        ("to a later id in its tier", [taking("a", "b"), "b"], "", named, 1),
        ("to a later tier", [taking("a", "b"), "b"], "ab", named, 1),
        ("to a stranger in an earlier tier", ["a", "b", taking("c", "a")], "bc", named, 0),
    ]
    for phrase, nodes, edges, scripts, failures in cases:
        yield run(f"data refs/{phrase}", reply(nodes, edges.split()), scripts, hard_failures=failures)
    for count in (1, 2, 3):
        document = reply(["k", *(taking(name, "z") for name in NAMES[:count])])
        yield run(f"data refs/{count} roots refer to no node", document, {}, hard_failures=count)
    patient = reply([taking("a", "z")], [], {"a": {"retry_count": 3, "timeout_seconds": 0.125}})
    yield run("data refs/a bad one is not retried", patient, named, attempts={"a": 0}, timeouts=0)
    retried = reply(["a", taking("b", "a")], ["ab"], {"a": {"retry_count": 1}})
    yield run("data refs/to a retried node", retried, {"a": [failure(), success("late")]}, hard_failures=0)
    for phrase, names in {"along": NAMES[:10], "against": NAMES[9::-1]}.items():
        steps: list[str | Object] = [names[0], *(taking(to, source) for source, to in chain(names))]
        scripts = {name: [success(name)] for name in names}
        yield run(
            f"data refs/ten links {phrase} id order",
            reply(steps[::-1], chain(names)),
            scripts,
            hard_failures=0,
        )
    shortcut = reply(["b", "c", "d", taking("a", "d")], ["ba", "bc", "cd", "da"])
    yield run(
        "data refs/a join waits for its longest branch", shortcut, {"d": [success("d")]}, hard_failures=0
    )
    repeated = reply(["b", "c", "d", taking("a", "d")], ["ba", "ba", "cd", "da"])
    yield run(
        "data refs/a repeated edge frees no node early", repeated, {"d": [success("d")]}, hard_failures=0
    )


def data_refs() -> Iterator[Object]:
    yield from matching()
    yield from inserting()
    yield from paths()
    yield from targets()
