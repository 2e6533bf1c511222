"""Building wire documents, including those that no JSON library would write."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass

from vector import Json

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Raw:
    """Text that goes into a document as it is. U+DC80 to U+DCFF stand for the bytes 80 to FF."""

    text: str


@dataclass(frozen=True)
class Members:
    """An object whose keys may repeat."""

    pairs: list[tuple[str | Raw, Json]]


def write(value: Json) -> str:
    if isinstance(value, Raw):
        return value.text
    if isinstance(value, dict | Members):
        pairs = value.pairs if isinstance(value, Members) else value.items()
        return "{" + ",".join(f"{write(key)}:{write(item)}" for key, item in pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(write, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def encode(document: Json) -> str:
    """The `bytes` of a request."""
    data = document if isinstance(document, bytes) else write(document).encode(errors="surrogateescape")
    return base64.b64encode(data).decode()


def get(document: Json, path: Path) -> Json:
    for step in path:
        document = document[step]
    return document


def put(document: Json, path: Path, value: Json) -> Json:
    """A copy of the document with a value set."""
    if not path:
        return value
    copy = document.copy()
    copy[path[0]] = put(document[path[0]], path[1:], value) if path[1:] else value
    return copy


def drop(document: Json, path: Path) -> Json:
    return put(document, path[:-1], {k: v for k, v in get(document, path[:-1]).items() if k != path[-1]})


def rename(document: Json, path: Path, key: str | Raw) -> Json:
    pairs = [(key if k == path[-1] else k, v) for k, v in get(document, path[:-1]).items()]
    return put(document, path[:-1], Members(pairs))


def repeat(document: Json, path: Path, first: Json, last: Json) -> Json:
    """A copy in which the key at the path appears twice."""
    pairs = [*get(put(document, path, first), path[:-1]).items(), (str(path[-1]), last)]
    return put(document, path[:-1], Members(pairs))


def reorder(value: Json, order: Callable[[list[str]], list[str]]) -> Json:
    """A copy with the keys of every object rearranged."""
    if isinstance(value, dict):
        return {key: reorder(value[key], order) for key in order(list(value))}
    return [reorder(item, order) for item in value] if isinstance(value, list) else value


def escaped(text: str, digits: str = "04x") -> Raw:
    """A string with every character written as a Unicode escape."""
    data = text.encode("utf-16-be", errors="surrogatepass")
    units = (int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2))
    return Raw('"' + "".join(f"\\u{unit:{digits}}" for unit in units) + '"')


def nested_lists(depth: int) -> Raw:
    return Raw("[" * depth + "]" * depth)


def nested_objects(depth: int) -> Raw:
    return Raw('{"":' * depth + "0" + "}" * depth)


def dotted(path: Path) -> str:
    return ".".join(map(str, path))
