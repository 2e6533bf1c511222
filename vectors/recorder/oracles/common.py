"""What the oracles share: naming their sources, and turning pydantic's errors into refusals."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from pydantic import ValidationError
from pydantic_core import from_json

from vector import Json, Object, Refusal

MODEL = "the recorder's model"


def release(*packages: str) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


def body(request: Object) -> bytes:
    return base64.b64decode(request["bytes"])


def parse_json(data: bytes | str) -> Json:
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(f"unreadable JSON: {str(error).partition(' at line')[0]}") from None


@contextmanager
def refusing_invalid() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the document"
        cause = first["msg"] if first["type"] == "value_error" else first["type"].replace("_", " ")
        raise Refusal(f"{place}: {cause.removeprefix('Value error, ')}") from None
