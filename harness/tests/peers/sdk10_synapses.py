"""Both synapses on the real SDK 10, with valid handlers, and the SDK kept on loopback."""

import os
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

os.environ["READ_ONLY"] = "1"  # or the import makes wallet folders

import bittensor  # noqa: E402

# The SDK would ask outside hosts for our address. Not 127.0.0.1: it dials 0.0.0.0 for a miner at its own.
bittensor.utils.networking.get_external_ip = lambda: "127.0.0.2"

VALIDATOR = bittensor.Keypair.create_from_uri("//Alice")
MINER = bittensor.Keypair.create_from_uri("//Bob")


class WorkflowSynapse(bittensor.Synapse):
    task_id: str = ""
    task_type: str = ""
    description: str = ""
    quality_criteria: dict = {}
    constraints: dict = {}
    available_tools: dict = {}
    send_block: int = 0
    miner_uid: int | None = None
    scoring_version: str | None = None
    workflow_plan: dict | None = None
    total_estimated_cost: float | None = None
    total_estimated_latency: float | None = None
    confidence: float | None = None
    reasoning: str | None = None


class Policy(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, strict=True)

    allowed_source_categories: list[str]
    allowed_domains: list[str]
    max_age_hours: int = Field(ge=0)
    min_source_count: int = Field(ge=1)


class PelionSynapse(bittensor.Synapse):
    required_hash_fields: ClassVar[tuple[str, ...]] = (
        "question_id",
        "text",
        "resolution_criteria",
        "resolution_time",
        "evidence_policy",
        "deadline",
    )

    question_id: str
    text: str
    resolution_criteria: str
    resolution_time: int
    evidence_policy: Policy
    deadline: int
    outcome: int | None = None
    outcome_label: str | None = None
    confidence: int | None = None
    evidence: dict | None = None
    reasoning_text: str | None = None


def answer_workflow(synapse):
    node = {"id": "a", "subnet": "sn1", "action": "generate", "estimated_cost": 0.5, "estimated_latency": 1.0}
    synapse.miner_uid, synapse.scoring_version = 1, "1.0.0"
    synapse.workflow_plan = {"nodes": [node], "edges": []}
    synapse.total_estimated_cost, synapse.total_estimated_latency = 0.5, 1.0
    synapse.confidence, synapse.reasoning = 0.5, "One step."
    return synapse


def answer_pelion(synapse):
    sources = [
        {
            "url": f"https://{domain}/report",
            "contentHash": f"sha256:{at:064x}",
            "retrievedAt": synapse.resolution_time,
            "relevantExcerpt": "It opened.",
        }
        for at, domain in enumerate(synapse.evidence_policy.allowed_domains)
    ]
    synapse.outcome, synapse.outcome_label, synapse.confidence = 1, "YES", 8000
    synapse.evidence, synapse.reasoning_text = {"sources": sources}, "Both say so."
    return synapse
