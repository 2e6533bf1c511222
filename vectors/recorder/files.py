"""Writing vector files, and checking those on disk."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from jsonschema import Draft202012Validator

from vector import Json, Object

VECTORS = Path(__file__).resolve().parent.parent
FOLDERS = ("pelion", "cswon", "wire")
LARGEST_EXACT_INTEGER = 2**53 - 1


def render(about: str, vectors: Iterable[Object]) -> str:
    lines = ",\n".join(json.dumps(vector, separators=(",", ":"), allow_nan=False) for vector in vectors)
    return f'{{"format":1,"about":{json.dumps(about)},"vectors":[\n{lines}\n]}}\n'


def stored() -> list[Path]:
    return [path for folder in FOLDERS for path in sorted((VECTORS / folder).iterdir())]


def is_portable(value: Json) -> bool:
    """Whether every language reads the value exactly, as the adapter protocol promises."""
    if isinstance(value, dict):
        return all(is_portable(key) and is_portable(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(is_portable, value))
    if isinstance(value, str):
        return value.isascii() or not any("\ud800" <= character <= "\udfff" for character in value)
    return not isinstance(value, int) or abs(value) <= LARGEST_EXACT_INTEGER


def problems(paths: list[Path]) -> Iterator[str]:
    """Faults of format in the files, and ids or requests that appear twice among them."""
    validator = Draft202012Validator(json.loads((VECTORS / "schema.json").read_text()))
    ids: set[str] = set()
    requests: dict[str, str] = {}
    for path in paths:
        name = f"{path.parent.name}/{path.name}"
        try:
            file = json.loads(path.read_text(encoding="ascii"))
        except (OSError, ValueError) as error:
            yield f"{name}: not a file of ASCII JSON: {error}"
            continue
        errors = [
            f"{name}: {error.json_path}: {error.message[:200]}" for error in validator.iter_errors(file)
        ]
        yield from errors
        for vector in [] if errors else file["vectors"]:
            vector_id = vector["id"]
            request = json.dumps([vector["op"], vector["input"]], sort_keys=True)
            if not vector_id.startswith(f"{path.parent.name}/"):
                yield f"{name}: {vector_id} does not start with its folder's name"
            if vector_id in ids:
                yield f"{name}: the id {vector_id} is used twice"
            if request in requests:
                yield f"{name}: {vector_id} has the same request as {requests[request]}"
            if not is_portable([vector["input"], vector["expect"]]):
                yield f"{name}: {vector_id} holds a lone surrogate or an integer beyond 2^53 - 1"
            ids.add(vector_id)
            requests.setdefault(request, vector_id)
