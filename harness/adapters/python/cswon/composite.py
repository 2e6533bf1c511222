"""The four terms of a score, and their weighted sum."""

from dataclasses import dataclass

from pydantic import BaseModel, Field


class Measures(BaseModel):
    output_quality: float = Field(ge=0, le=1)
    completion_ratio: float = Field(ge=0, le=1)
    actual_cost: float = Field(ge=0)
    max_budget: float
    actual_latency: float = Field(ge=0)
    max_latency: float
    unplanned_retries: int = Field(ge=0)
    timeouts: int = Field(ge=0)
    hard_failures: int = Field(ge=0)
    budget_aborted: bool


@dataclass
class Score:
    success: float
    cost: float
    latency: float
    reliability: float
    composite: float


def share_unused(used: float, limit: float) -> float:
    return max(0.0, 1 - used / limit) if limit > 0 else 0.0


def score(run: Measures) -> Score:
    success = run.output_quality * run.completion_ratio
    gate = success > 0.7
    cost = share_unused(run.actual_cost, run.max_budget) if gate and not run.budget_aborted else 0.0
    latency = share_unused(run.actual_latency, run.max_latency) if gate else 0.0
    penalty = run.unplanned_retries * 0.1 + run.timeouts * 0.2 + run.hard_failures * 0.5
    reliability = max(0.0, 1 - penalty)
    composite = 0.5 * success + 0.25 * cost + 0.15 * latency + 0.1 * reliability
    return Score(success, cost, latency, reliability, composite)
