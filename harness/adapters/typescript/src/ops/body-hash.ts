import { readWorkflowSynapse } from "../cswon/synapse.ts";
import type { Field } from "../json/field.ts";
import type { Json } from "../json/value.ts";
import { readUnboundedSynapse } from "../pelion/synapse.ts";
import { pelionBodyHash, WORKFLOW_BODY_HASH } from "../wire/body-hash.ts";
import { coerceToFloat, coerceToInteger } from "../wire/coercion.ts";
import { type Answer, documentOf } from "./operation.ts";

/** The SDK hashes a body only after it has converted and validated it. */
export function bodyHash(input: Field): Answer {
  const body = documentOf(input);
  switch (input.get("synapse").string()) {
    case "PelionSynapse":
      coerce(body, coerceToInteger, ["resolution_time", "deadline", "outcome", "confidence"]);
      return { body_hash: pelionBodyHash(readUnboundedSynapse(body)) };
    case "WorkflowSynapse":
      coerce(body, coerceToInteger, ["send_block", "miner_uid"]);
      coerce(body, coerceToFloat, [
        "total_estimated_cost",
        "total_estimated_latency",
        "confidence",
      ]);
      readWorkflowSynapse(body);
      return { body_hash: WORKFLOW_BODY_HASH };
    default:
      return input.get("synapse").refuse("is not a known synapse");
  }
}

function coerce(body: Field, convert: (value: Json) => Json, keys: string[]): void {
  for (const key of keys) {
    const { value } = body.get(key);
    if (value !== undefined) body.object().set(key, convert(value));
  }
}
