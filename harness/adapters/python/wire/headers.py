"""Reading the headers of a signed request."""

from documents import Reject

SECOND_NS = 10**9


def required(headers: dict[str, str], name: str) -> str:
    if not headers.get(name):
        raise Reject(f"{name} is missing")
    return headers[name]


def required_integer(headers: dict[str, str], name: str) -> int:
    try:
        return int(required(headers, name))
    except ValueError:
        raise Reject(f"{name} is not an integer") from None
