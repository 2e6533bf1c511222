import type { Json } from "../json/value.ts";
import type { Submission } from "./admission.ts";
import type { Constraints } from "./constraints.ts";
import { type Bindings, bindDataRefs } from "./dataref.ts";
import { isOversized } from "./output.ts";
import type { PlanNode } from "./plan.ts";
import { type Attempt, type Scripts, scriptedAttempt } from "./script.ts";

const OVERSPEND_FACTOR = 1.5;

export interface NodeRun {
  node: PlanNode;
  status: "success" | "failed" | "budget_abort";
  attempts: number;
  timeouts: number;
  latency: number;
  /** Set if the node was attempted. */
  bindings?: Bindings;
  /** The attempt that succeeded. */
  result?: Attempt;
}

export interface Execution {
  runs: NodeRun[];
  stepsCompleted: number;
  actualCost: number;
  latency: number;
  unplannedRetries: number;
  timeouts: number;
  hardFailures: number;
  budgetAborted: boolean;
  finalOutput: Json;
}

export function execute(
  { plan, totalEstimatedCost }: Submission,
  constraints: Constraints,
  scripts: Scripts,
): Execution {
  const ceiling = Math.min(
    constraints.maxBudget ?? Infinity,
    OVERSPEND_FACTOR * totalEstimatedCost,
  );
  const earlierOutputs = new Map<string, Json>();
  const runs: NodeRun[] = [];
  let actualCost = 0;
  let latency = 0;
  let finalOutput: Json = null;

  for (const tier of plan.tiers) {
    const tierRuns: NodeRun[] = [];
    for (const node of tier) {
      const overBudget = actualCost >= ceiling;
      const run = overBudget ? unrun(node, "budget_abort") : runNode(node, earlierOutputs, scripts);
      actualCost += run.result?.cost ?? 0;
      tierRuns.push(run);
    }
    // Outputs are published only now, so that no node sees one from its own tier.
    for (const { node, result } of tierRuns) {
      if (result !== undefined) earlierOutputs.set(node.id, result.output);
    }
    const firstSuccess = tierRuns.find((run) => run.status === "success")?.result;
    if (firstSuccess !== undefined) finalOutput = firstSuccess.output;
    latency += Math.max(...tierRuns.map((run) => run.latency));
    runs.push(...tierRuns);
  }

  return {
    runs,
    stepsCompleted: runs.filter((run) => run.status === "success").length,
    actualCost,
    latency,
    // No attempt is ever made beyond those that the plan declares.
    unplannedRetries: 0,
    timeouts: runs.reduce((total, run) => total + run.timeouts, 0),
    hardFailures: runs.filter((run) => run.status === "failed").length,
    budgetAborted: runs.some((run) => run.status === "budget_abort"),
    finalOutput,
  };
}

function unrun(node: PlanNode, status: NodeRun["status"]): NodeRun {
  return { node, status, attempts: 0, timeouts: 0, latency: 0 };
}

function runNode(node: PlanNode, earlierOutputs: Map<string, Json>, scripts: Scripts): NodeRun {
  const run = unrun(node, "failed");
  run.bindings = bindDataRefs(node.params, earlierOutputs);
  if (run.bindings === undefined) return run;

  while (run.attempts <= node.retryCount) {
    const attempt = scriptedAttempt(scripts, node, run.attempts++);
    const timedOut = attempt.latency > node.timeoutSeconds;
    run.latency += timedOut ? node.timeoutSeconds : attempt.latency;
    if (timedOut) {
      run.timeouts++;
    } else if (attempt.succeeded && !isOversized(attempt.output)) {
      return { ...run, status: "success", result: attempt };
    }
  }
  return run;
}
