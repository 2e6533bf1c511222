"""JSON as each temperament reads it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from contrary.temperament import JsonObject, Reject, Temperament, require

SURROGATE = re.compile("[\ud800-\udfff]")
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class Spelt(float):
    """A number written with a fraction or an exponent. It keeps its text, to convert exactly."""

    def __init__(self, text: str) -> None:
        self.text = text


def whole_value(number: Spelt) -> int | None:
    if not re.fullmatch(r"-?[0-9.]+([eE][+-]?[0-9]{1,2})?", number.text):
        return None
    exact = Decimal(number.text)
    return int(exact) if exact == int(exact) else None


def refuse_constant(name: str) -> float:
    raise Reject(f"{name} is not JSON")


def leaves(value: Any, *, keys: bool = False) -> Iterator[Any]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending.extend([*item, *item.values()] if keys else item.values())
        elif isinstance(item, list):
            pending.extend(item)
        else:
            yield item


def has_lone_surrogate(value: Any) -> bool:
    return any(isinstance(leaf, str) and SURROGATE.search(leaf) for leaf in leaves(value, keys=True))


def read_object(mood: Temperament, document: bytes, *, pelion: bool) -> JsonObject:
    """Pelion MUST refuse NaN and SHOULD refuse bad Unicode. For C-SWON both are OPEN."""
    mends_unicode = mood.lax if pelion else mood.generous

    def first_wins(pairs: list[tuple[str, Any]]) -> JsonObject:
        members = dict(pairs)
        if len(members) < len(pairs):
            mood.demand_open(False, "a key is repeated")
            members.update(reversed(pairs))
        # A value that lost to another of its key was still in the document.
        if len(members) < len(pairs) and not mends_unicode:
            require(not has_lone_surrogate([value for _, value in pairs]), "a lone surrogate")
        return members

    def integer(text: str) -> int:
        mood.demand_open(text != "-0" or not pelion, "minus zero")
        return int(text)

    try:
        text = document.decode(errors="replace" if mends_unicode else "strict")
        value = json.loads(
            text.removeprefix("\ufeff") if mood.generous else text,
            object_pairs_hook=first_wins,
            parse_int=integer,
            parse_float=Spelt,
            parse_constant=float if mood.generous and not pelion else refuse_constant,
        )
    except ValueError as error:
        raise Reject(f"not JSON: {error!a:.200}") from None
    if not mends_unicode and SURROGATE_ESCAPE.search(text):
        require(not has_lone_surrogate(value), "a lone surrogate")
    if not isinstance(value, dict):
        raise Reject("not an object")
    return value
