import type { Field } from "../json/field.ts";
import type { JsonInteger } from "../json/value.ts";
import {
  type Evidence,
  type EvidencePolicy,
  readEvidence,
  readEvidencePolicy,
  UNRESOLVABLE,
} from "./types.ts";

export type PelionInputs = {
  question_id: string;
  text: string;
  resolution_criteria: string;
  resolution_time: JsonInteger;
  evidence_policy: EvidencePolicy;
  deadline: JsonInteger;
};

export type PelionSynapse = PelionInputs & {
  outcome: JsonInteger | null;
  outcome_label: string | null;
  confidence: JsonInteger | null;
  evidence: Evidence | null;
  reasoning_text: string | null;
};

/** The eleven fields in canonical order. The envelope and unknown top-level keys are skipped. */
export function readPelionSynapse(body: Field): PelionSynapse {
  const synapse = readUnboundedSynapse(body);
  body.nullable("outcome")?.integer(UNRESOLVABLE);
  return synapse;
}

/** As the SDK reads it, with no bounds on the top-level fields. */
export function readUnboundedSynapse(body: Field): PelionSynapse {
  const evidence = body.nullable("evidence");
  return {
    question_id: body.get("question_id").string(),
    text: body.get("text").string(),
    resolution_criteria: body.get("resolution_criteria").string(),
    resolution_time: body.get("resolution_time").integer(),
    evidence_policy: readEvidencePolicy(body.get("evidence_policy"), "either"),
    deadline: body.get("deadline").integer(),
    outcome: body.nullable("outcome")?.integer() ?? null,
    outcome_label: body.nullable("outcome_label")?.string() ?? null,
    confidence: body.nullable("confidence")?.integer() ?? null,
    evidence: evidence === undefined ? null : readEvidence(evidence, "either"),
    reasoning_text: body.nullable("reasoning_text")?.string() ?? null,
  };
}

/** The policy as requests and the body hash spell it. */
export function snakeCasePolicy(policy: EvidencePolicy): Record<string, string[] | JsonInteger> {
  return {
    allowed_source_categories: policy.allowedSourceCategories,
    allowed_domains: policy.allowedDomains,
    max_age_hours: policy.maxAgeHours,
    min_source_count: policy.minSourceCount,
  };
}
