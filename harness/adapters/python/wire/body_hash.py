"""The body hash that an SDK 10 request signs."""

import hashlib
import re
from functools import cache
from pathlib import Path

from cswon.synapse import WorkflowSynapse
from documents import parse_json, validate
from pelion.models import SynapseInputs

PELION_HASHED_FIELDS = (
    "question_id",
    "text",
    "resolution_criteria",
    "resolution_time",
    "evidence_policy",
    "deadline",
)


def sha3(text: str) -> str:
    return hashlib.sha3_256(text.encode()).hexdigest()


@cache
def unassigned() -> re.Pattern[str]:
    """Matches category Cn of Unicode 14. The file holds its ranges, from Python 3.11's `unicodedata`."""
    ranges = Path(__file__).with_name("unassigned-in-unicode-14.txt").read_text()
    characters = re.sub(r"([0-9a-f]+)\s?", lambda match: chr(int(match[1], 16)), ranges)
    return re.compile(f"[{characters}]")


def hashed_text(value: object) -> str:
    """Python 3.11's `str` of the value, so a nested model goes in as a dict's repr."""
    if isinstance(value, str):
        return value
    text = str(value)
    # A later Python knows more characters, and would leave those unescaped.
    return text if text.isascii() else unassigned().sub(lambda match: ascii(match[0])[1:-1], text)


def of_values(values: list[object]) -> str:
    return sha3("".join(sha3(hashed_text(value)) for value in values))


def of_request(synapse_name: str, body: bytes) -> str:
    if synapse_name == "WorkflowSynapse":
        validate(WorkflowSynapse, parse_json(body))
        return of_values([])
    fields = validate(SynapseInputs, parse_json(body), snake_case_too=True).model_dump()
    return of_values([fields[name] for name in PELION_HASHED_FIELDS])
