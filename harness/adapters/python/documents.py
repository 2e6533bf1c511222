"""Reading untrusted JSON, and refusing it."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

JsonObject = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)


class Reject(Exception):
    """A refusal made on purpose. Any other exception is a crash."""


def parse_json(document: bytes | str) -> Any:
    """Unlike `json.loads`, this refuses NaN, lone surrogates and UTF-16, and bounds its own depth."""
    try:
        return from_json(document, allow_inf_nan=False)
    except ValueError as error:
        raise Reject(f"not JSON: {error}") from None


def validate(model: type[Model], value: Any, *, snake_case_too: bool = False) -> Model:
    try:
        return model.model_validate(value, by_name=snake_case_too)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        place = ".".join(str(step) for step in first["loc"]) or model.__name__
        raise Reject(f"{place:.200}: {first['msg']}") from None
