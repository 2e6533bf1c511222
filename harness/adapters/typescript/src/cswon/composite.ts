const SUCCESS_GATE = 0.7;

export interface Measurements {
  outputQuality: number;
  completionRatio: number;
  actualCost: number;
  maxBudget: number;
  actualLatency: number;
  maxLatency: number;
  unplannedRetries: number;
  timeouts: number;
  hardFailures: number;
  budgetAborted: boolean;
}

export type Scores = Record<"success" | "cost" | "latency" | "reliability" | "composite", number>;

/** The order of the arithmetic is part of the definition: every validator must get the same bits. */
export function compositeScore(run: Measurements): Scores {
  const success = run.outputQuality * run.completionRatio;
  const gate = success > SUCCESS_GATE;
  const cost = gate && !run.budgetAborted ? shareLeft(run.actualCost, run.maxBudget) : 0;
  const latency = gate ? shareLeft(run.actualLatency, run.maxLatency) : 0;
  const penalty = run.unplannedRetries * 0.1 + run.timeouts * 0.2 + run.hardFailures * 0.5;
  const reliability = Math.min(1, Math.max(0, 1 - penalty));
  const composite = 0.5 * success + 0.25 * cost + 0.15 * latency + 0.1 * reliability;
  return { success, cost, latency, reliability, composite };
}

function shareLeft(used: number, limit: number): number {
  return limit > 0 ? Math.max(0, 1 - used / limit) : 0;
}
