import type { Field } from "../json/field.ts";
import { reject } from "../rejection.ts";
import type { Constraints } from "./constraints.ts";
import { type Plan, readPlan } from "./plan.ts";

const SCORING_VERSION = "1.0.0";

export interface Submission {
  plan: Plan;
  totalEstimatedCost: number;
}

/** Reads the miner's seven fields, and nothing that the validator or the envelope owns. */
export function admit(reply: Field, constraints: Constraints): Submission {
  reply.get("miner_uid").integer(0);
  reply.get("reasoning").string();
  reply.get("confidence").finite(0, 1);
  reply.get("total_estimated_latency").finite(0);
  const totalEstimatedCost = reply.get("total_estimated_cost").finite(0);
  const version = reply.get("scoring_version");
  if (version.string() !== SCORING_VERSION) version.refuse(`is not "${SCORING_VERSION}"`);

  const plan = readPlan(reply.get("workflow_plan"));
  const { allowedSubnets } = constraints;
  for (const { subnet } of plan.nodes) {
    if (allowedSubnets.length > 0 && !allowedSubnets.includes(subnet)) {
      reject(`the subnet ${JSON.stringify(subnet)} is not allowed`);
    }
  }
  return { plan, totalEstimatedCost };
}
