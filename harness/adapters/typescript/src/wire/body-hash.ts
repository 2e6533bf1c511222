import { sha3Hex } from "../digest.ts";
import { type PelionInputs, snakeCasePolicy } from "../pelion/synapse.ts";
import { reprDict } from "./python-repr.ts";

/** WorkflowSynapse names no field to be hashed. */
export const WORKFLOW_BODY_HASH = hashOfTexts([]);

export function pelionBodyHash(inputs: PelionInputs): string {
  return hashOfTexts([
    inputs.question_id,
    inputs.text,
    inputs.resolution_criteria,
    inputs.resolution_time.text,
    reprDict(snakeCasePolicy(inputs.evidence_policy)),
    inputs.deadline.text,
  ]);
}

function hashOfTexts(texts: string[]): string {
  return sha3Hex(texts.map(sha3Hex).join(""));
}
