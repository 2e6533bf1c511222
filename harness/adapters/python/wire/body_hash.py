"""The body hash that an SDK 10 request signs."""

import hashlib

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


def of_values(values: list[object]) -> str:
    """The SDK hashes Python's `str` of each value, so a nested model goes in as a dict's repr."""
    return sha3("".join(sha3(str(value)) for value in values))


def of_request(synapse_name: str, body: bytes) -> str:
    if synapse_name == "WorkflowSynapse":
        validate(WorkflowSynapse, parse_json(body))
        return of_values([])
    fields = validate(SynapseInputs, parse_json(body), snake_case_too=True).model_dump()
    return of_values([fields[name] for name in PELION_HASHED_FIELDS])
