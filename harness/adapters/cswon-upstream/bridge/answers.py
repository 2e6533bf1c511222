"""The outcomes of a request other than an answer or a crash."""

from typing import Any

JsonObject = dict[str, Any]


class Reject(Exception):
    """Upstream refused the input on purpose."""


class Skip(Exception):
    """The request cannot be put to upstream."""
