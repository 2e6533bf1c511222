"""WorkflowSynapse as it travels, with no check beyond its JSON types."""

from pydantic import BaseModel, ConfigDict

from documents import JsonObject


class WorkflowSynapse(BaseModel):
    model_config = ConfigDict(strict=True, extra="ignore")

    task_id: str = ""
    task_type: str = ""
    description: str = ""
    quality_criteria: JsonObject = {}
    constraints: JsonObject = {}
    available_tools: JsonObject = {}
    send_block: int = 0

    miner_uid: int | None = None
    scoring_version: str | None = None
    workflow_plan: JsonObject | None = None
    total_estimated_cost: float | None = None
    total_estimated_latency: float | None = None
    confidence: float | None = None
    reasoning: str | None = None
