"""Canonical bytes, and the hashes of them that go on chain."""

import hashlib

from pydantic import BaseModel

from documents import parse_json, validate
from pelion import models

TYPES: dict[str, type[BaseModel]] = {
    "Question": models.Question,
    "EvidencePolicy": models.EvidencePolicy,
    "Verdict": models.Verdict,
    "Evidence": models.Evidence,
    "EvidenceSource": models.EvidenceSource,
    "Reasoning": models.Reasoning,
    "MinerProvenance": models.MinerProvenance,
    "SubnetMetadata": models.SubnetMetadata,
    "PelionSynapse": models.PelionSynapse,
}


def parse(type_name: str, document: bytes) -> BaseModel:
    # Bittensor spells nested keys in snake_case on the way out and in camelCase on the way back.
    return validate(TYPES[type_name], parse_json(document), snake_case_too=type_name == "PelionSynapse")


def write(value: BaseModel) -> bytes:
    return value.model_dump_json(by_alias=True).encode()


def commitment(value: BaseModel) -> str:
    return "0x" + hashlib.sha256(write(value)).hexdigest()
