"""Pelion's schemas as strict pydantic models."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

QuestionId = Annotated[str, Field(pattern="^0x[0-9a-fA-F]{64}$")]
Amount = Annotated[str, Field(pattern="^[0-9]+$")]
Hex = Annotated[str, Field(pattern="^(0x)?[0-9a-fA-F]*$")]
Natural = Annotated[int, Field(ge=0)]
Outcome = Annotated[int, Field(ge=-1)]
BasisPoints = Annotated[int, Field(ge=0, le=10000)]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", alias_generator=to_camel, validate_by_name=True)


class EvidencePolicy(Strict):
    allowed_source_categories: list[str]
    allowed_domains: list[str]
    max_age_hours: Natural
    min_source_count: Annotated[int, Field(ge=1)]


class Question(Strict):
    version: Literal["0.1"]
    question_id: QuestionId
    requester: Annotated[str, Field(pattern="^0x[0-9a-fA-F]{40}$")]
    text: str
    resolution_criteria: str
    resolution_time: int
    expiration_time: int
    evidence_policy: EvidencePolicy
    subnet_routing: list[Annotated[int, Field(ge=0, le=255)]]
    reward: Amount
    bond_amount: Amount
    submitted_at: int

    @model_validator(mode="after")
    def expires_after_resolution(self) -> Self:
        if self.expiration_time < self.resolution_time:
            raise ValueError("expirationTime is before resolutionTime")
        return self


class EvidenceSource(Strict):
    url: str
    content_hash: Annotated[str, Field(pattern="^sha256:[0-9a-fA-F]{64}$")]
    retrieved_at: int
    relevant_excerpt: str


class Evidence(Strict):
    sources: list[EvidenceSource]


class MinerProvenance(Strict):
    miner_hotkey: str
    individual_verdict: Outcome
    individual_confidence: BasisPoints
    reasoning_text: str


class Reasoning(Strict):
    miner_provenance: list[MinerProvenance]
    consensus_rationale: str


class SubnetMetadata(Strict):
    subnet_id: Natural
    block_height: Natural
    validator_set_hash: Hex
    weighted_validator_consensus: str


class Verdict(Strict):
    version: Literal["0.1"]
    question_id: QuestionId
    outcome: Outcome
    outcome_label: Annotated[str, Field(min_length=1)]
    confidence: BasisPoints
    evidence: Evidence
    reasoning: Reasoning
    subnet_metadata: SubnetMetadata
    validator_signatures: Hex
    timestamp: int


class PelionSynapse(BaseModel):
    model_config = ConfigDict(strict=True, extra="ignore")

    question_id: str
    text: str
    resolution_criteria: str
    resolution_time: int
    evidence_policy: EvidencePolicy
    deadline: int
    outcome: Outcome | None = None
    outcome_label: str | None = None
    confidence: int | None = None
    evidence: Evidence | None = None
    reasoning_text: str | None = None


MODELS: list[type[BaseModel]] = [*Strict.__subclasses__(), PelionSynapse]
TYPES = {model.__name__: model for model in MODELS}
