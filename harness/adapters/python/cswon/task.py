"""The validator's side of a task: its limits, and the scripted results that stand in for subnets."""

from pydantic import BaseModel, Field, RootModel

from documents import JsonObject


class Constraints(BaseModel):
    max_budget_tao: float | None = None
    max_latency_seconds: float | None = None
    allowed_subnets: list[str] | None = None


class Attempt(BaseModel):
    status: str
    cost: float = Field(ge=0)
    latency_seconds: float = Field(ge=0)
    output: JsonObject | None = None


class Scripts(RootModel[dict[str, list[Attempt]]]):
    """Each node's attempts, by node id. The last attempt repeats."""


def text_of(output: JsonObject | None) -> str:
    return (output or {}).get("text") or ""


def code_of(output: JsonObject | None) -> str:
    artifacts = (output or {}).get("artifacts") or {}
    return artifacts.get("code") or ""
