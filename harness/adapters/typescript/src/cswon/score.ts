import type { Field } from "../json/field.ts";
import { admit } from "./admission.ts";
import { compositeScore, type Scores } from "./composite.ts";
import { type Constraints, readConstraints } from "./constraints.ts";
import { execute } from "./execution.ts";
import type { Plan } from "./plan.ts";
import { outputQuality } from "./quality.ts";
import { readScripts, type Scripts } from "./script.ts";

const DEFAULT_MAX_BUDGET = 1.0;
const DEFAULT_MAX_LATENCY = 30.0;

export interface Task {
  type: string;
  constraints: Constraints;
  reference: Field;
  scripts: Scripts;
  synthetic: boolean;
}

export function readTask(task: Field, synthetic: boolean): Task {
  return {
    type: task.get("task_type").string(),
    constraints: readConstraints(task.get("constraints")),
    reference: task.get("reference"),
    scripts: readScripts(task.get("node_results")),
    synthetic,
  };
}

/** Admits, runs and scores one reply. */
export function scoreWorkflowReply(task: Task, reply: Field): Scores & { quality: number } {
  const submission = admit(reply, task.constraints);
  const execution = execute(submission, task.constraints, task.scripts);

  let quality = outputQuality(task.type, execution.finalOutput, task.reference);
  const optimal = task.synthetic ? task.reference.nullable("optimal_workflow") : undefined;
  if (optimal !== undefined)
    quality = 0.5 * quality + 0.5 * subnetOverlap(submission.plan, optimal);

  const scores = compositeScore({
    outputQuality: quality,
    completionRatio: execution.stepsCompleted / submission.plan.nodes.length,
    actualCost: execution.actualCost,
    maxBudget: task.constraints.maxBudget ?? DEFAULT_MAX_BUDGET,
    actualLatency: execution.latency,
    maxLatency: task.constraints.maxLatency ?? DEFAULT_MAX_LATENCY,
    unplannedRetries: execution.unplannedRetries,
    timeouts: execution.timeouts,
    hardFailures: execution.hardFailures,
    budgetAborted: execution.budgetAborted,
  });
  return { ...scores, quality };
}

function subnetOverlap(plan: Plan, optimal: Field): number {
  const wanted = new Set(optimal.nullable("nodes")?.map((node) => node.get("subnet").string()));
  const shared = [...wanted].filter((subnet) => plan.nodes.some((node) => node.subnet === subnet));
  return shared.length / Math.max(1, wanted.size);
}
