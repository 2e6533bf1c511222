import type { Field } from "../json/field.ts";

export interface Constraints {
  maxBudget: number | undefined;
  maxLatency: number | undefined;
  /** Empty when any subnet will do. */
  allowedSubnets: string[];
}

export function readConstraints(field: Field): Constraints {
  return {
    maxBudget: field.nullable("max_budget_tao")?.finite(),
    maxLatency: field.nullable("max_latency_seconds")?.finite(),
    allowedSubnets: field.nullable("allowed_subnets")?.map((name) => name.string()) ?? [],
  };
}
