import { admit } from "../cswon/admission.ts";
import { compositeScore } from "../cswon/composite.ts";
import { readConstraints } from "../cswon/constraints.ts";
import { substitute } from "../cswon/dataref.ts";
import { execute, type NodeRun } from "../cswon/execution.ts";
import { outputQuality } from "../cswon/quality.ts";
import { readTask, scoreWorkflowReply } from "../cswon/score.ts";
import { readScripts } from "../cswon/script.ts";
import { selectTask } from "../cswon/selection.ts";
import { readWorkflowSynapse } from "../cswon/synapse.ts";
import { toU16, weightsFromMeans } from "../cswon/weights.ts";
import { ScoreWindow } from "../cswon/window.ts";
import type { Field } from "../json/field.ts";
import type { JsonObject } from "../json/value.ts";
import { sum } from "../sum.ts";
import { type Answer, bytesAnswer, documentOf } from "./operation.ts";

const MAX_REPORTED_INSERTIONS = 16 * 1024 * 1024;

export function canonical(input: Field): Answer {
  return bytesAnswer(readWorkflowSynapse(documentOf(input)));
}

export function admitReply(input: Field): Answer {
  admit(documentOf(input), readConstraints(input.get("constraints")));
  return {};
}

export function executeReply(input: Field): Answer {
  const constraints = readConstraints(input.get("constraints"));
  const scripts = readScripts(input.get("node_results"));
  const execution = execute(admit(documentOf(input), constraints), constraints, scripts);
  const { runs } = execution;
  return {
    steps_completed: execution.stepsCompleted,
    total_steps: runs.length,
    actual_cost: execution.actualCost,
    unplanned_retries: execution.unplannedRetries,
    timeouts: execution.timeouts,
    hard_failures: execution.hardFailures,
    budget_aborted: execution.budgetAborted,
    final_output: execution.finalOutput,
    latency_seconds: execution.latency,
    node_status: new Map(runs.map((run) => [run.node.id, run.status])),
    attempts: new Map(runs.map((run) => [run.node.id, run.attempts])),
    resolved_params: resolvedParams(runs),
  };
}

/** The key is optional, so it is left out when a plan would blow it up. */
function resolvedParams(runs: NodeRun[]): JsonObject | undefined {
  const inserted = sum(runs.map((run) => run.bindings?.insertedLength ?? 0));
  if (inserted > MAX_REPORTED_INSERTIONS) return undefined;
  const resolved: JsonObject = new Map();
  for (const { node, bindings } of runs) {
    if (bindings !== undefined) resolved.set(node.id, substitute(node.params, bindings));
  }
  return resolved;
}

export function score(input: Field): Answer {
  return scoreWorkflowReply(readTask(input, input.get("synthetic").boolean()), documentOf(input));
}

export function quality(input: Field): Answer {
  const taskType = input.get("task_type").string();
  return { quality: outputQuality(taskType, input.get("output").json(), input.get("reference")) };
}

export function composite(input: Field): Answer {
  return compositeScore({
    outputQuality: input.get("output_quality").finite(0, 1),
    completionRatio: input.get("completion_ratio").finite(0, 1),
    actualCost: input.get("actual_cost").finite(0),
    maxBudget: input.get("max_budget").finite(),
    actualLatency: input.get("actual_latency").finite(0),
    maxLatency: input.get("max_latency").finite(),
    unplannedRetries: input.get("unplanned_retries").finite(0),
    timeouts: input.get("timeouts").finite(0),
    hardFailures: input.get("hard_failures").finite(0),
    budgetAborted: input.get("budget_aborted").boolean(),
  });
}

export function weights(input: Field): Answer {
  const miners = input.get("miners").map((miner) => {
    const window = new ScoreWindow();
    const immune = miner.get("immune").boolean();
    for (const earned of miner.get("scores").map((item) => item.finite(0, 1))) {
      window.add(earned, immune);
    }
    return { uid: miner.get("uid").integer().value, mean: window.mean() };
  });
  miners.sort((a, b) => a.uid - b.uid);
  const uids = miners.map((miner) => miner.uid);
  if (new Set(uids).size !== uids.length) input.get("miners").refuse("repeats a UID");

  const means = miners.map((miner) => miner.mean);
  const shares = weightsFromMeans(means);
  const u16 = toU16(shares);
  return {
    uids,
    weights: shares,
    window_means: means,
    u16_uids: uids.filter((_, index) => u16[index] !== 0),
    u16_weights: u16.filter((weight) => weight !== 0),
  };
}

export function selection(input: Field): Answer {
  const tasks = input.get("tasks").map((task) => ({
    id: task.get("task_id").string(),
    status: task.nullable("status")?.string(),
    type: task.nullable("type")?.string(),
  }));
  const hotkey = input.get("validator_hotkey").string();
  return { task_id: selectTask(hotkey, input.get("block").integer().text, tasks)?.id ?? null };
}
