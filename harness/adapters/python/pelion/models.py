"""Pelion's schemas, version 0.1. Fields are declared in canonical order."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

Item = TypeVar("Item")
# Left to itself, pydantic reports every bad item, which takes many seconds on a list of a million.
ListOf = Annotated[list[Item], Field(fail_fast=True)]

QuestionId = Annotated[str, Field(pattern=r"^0x[0-9a-fA-F]{64}$")]
Address = Annotated[str, Field(pattern=r"^0x[0-9a-fA-F]{40}$")]
ContentHash = Annotated[str, Field(pattern=r"^sha256:[0-9a-fA-F]{64}$")]
HexString = Annotated[str, Field(pattern=r"^(0x)?[0-9a-fA-F]*$")]
Amount = Annotated[str, Field(pattern=r"^[0-9]+$")]
Netuid = Annotated[int, Field(ge=0, le=255)]
Outcome = Annotated[int, Field(ge=-1)]
OutcomeLabel = Annotated[str, Field(min_length=1)]
BasisPoints = Annotated[int, Field(ge=0, le=10000)]


class Schema(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, alias_generator=to_camel)


class EvidencePolicy(Schema):
    allowed_source_categories: ListOf[str]
    allowed_domains: ListOf[str]
    max_age_hours: int = Field(ge=0)
    min_source_count: int = Field(ge=1)


class Question(Schema):
    version: Literal["0.1"]
    question_id: QuestionId
    requester: Address
    text: str
    resolution_criteria: str
    resolution_time: int
    expiration_time: int
    evidence_policy: EvidencePolicy
    subnet_routing: ListOf[Netuid]
    reward: Amount
    bond_amount: Amount
    submitted_at: int

    @model_validator(mode="after")
    def expires_after_resolution(self) -> Self:
        if self.expiration_time < self.resolution_time:
            raise ValueError("expirationTime is before resolutionTime")
        return self


class EvidenceSource(Schema):
    url: str
    content_hash: ContentHash
    retrieved_at: int
    relevant_excerpt: str


class Evidence(Schema):
    sources: ListOf[EvidenceSource]


class MinerProvenance(Schema):
    miner_hotkey: str
    individual_verdict: Outcome
    individual_confidence: BasisPoints
    reasoning_text: str


class Reasoning(Schema):
    miner_provenance: ListOf[MinerProvenance]
    consensus_rationale: str


class SubnetMetadata(Schema):
    subnet_id: int = Field(ge=0)
    block_height: int = Field(ge=0)
    validator_set_hash: HexString
    weighted_validator_consensus: str


class Verdict(Schema):
    version: Literal["0.1"]
    question_id: QuestionId
    outcome: Outcome
    outcome_label: OutcomeLabel
    confidence: BasisPoints
    evidence: Evidence
    reasoning: Reasoning
    subnet_metadata: SubnetMetadata
    validator_signatures: HexString
    timestamp: int


class SynapseInputs(BaseModel):
    """What the validator sets, and the request hash covers. The envelope's keys are skipped."""

    model_config = ConfigDict(strict=True, extra="ignore")

    question_id: str
    text: str
    resolution_criteria: str
    resolution_time: int
    evidence_policy: EvidencePolicy
    deadline: int


class PelionSynapse(SynapseInputs):
    outcome: Outcome | None = None
    outcome_label: str | None = None
    confidence: int | None = None
    evidence: Evidence | None = None
    reasoning_text: str | None = None
