import type { Field } from "../json/field.ts";
import { type Json, JsonFloat, JsonInteger } from "../json/value.ts";

/** The fourteen fields in order, checked for their JSON types and nothing else. */
export function readWorkflowSynapse(body: Field): Record<string, Json> {
  const float = (key: string): Json => {
    const field = body.nullable(key);
    return field === undefined ? null : new JsonFloat(field.number());
  };
  return {
    task_id: body.optional("task_id")?.string() ?? "",
    task_type: body.optional("task_type")?.string() ?? "",
    description: body.optional("description")?.string() ?? "",
    quality_criteria: body.optional("quality_criteria")?.object() ?? new Map(),
    constraints: body.optional("constraints")?.object() ?? new Map(),
    available_tools: body.optional("available_tools")?.object() ?? new Map(),
    send_block: body.optional("send_block")?.integer() ?? new JsonInteger(0),
    miner_uid: body.nullable("miner_uid")?.integer() ?? null,
    scoring_version: body.nullable("scoring_version")?.string() ?? null,
    workflow_plan: body.nullable("workflow_plan")?.object() ?? null,
    total_estimated_cost: float("total_estimated_cost"),
    total_estimated_latency: float("total_estimated_latency"),
    confidence: float("confidence"),
    reasoning: body.nullable("reasoning")?.string() ?? null,
  };
}
