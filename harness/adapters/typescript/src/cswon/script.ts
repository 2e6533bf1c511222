import type { Field } from "../json/field.ts";
import type { Json } from "../json/value.ts";
import type { PlanNode } from "./plan.ts";

export interface Attempt {
  succeeded: boolean;
  cost: number;
  latency: number;
  output: Json;
}

/** What each node's calls to its subnet will give, by node id. */
export type Scripts = Map<string, Attempt[]>;

const EMPTY_OUTPUT: Json = new Map([["text", ""]]);

export function readScripts(nodeResults: Field): Scripts {
  return new Map(nodeResults.members().map(([id, script]) => [id, script.map(readAttempt)]));
}

/** A script's last entry repeats, and a node with no script succeeds at its estimates. */
export function scriptedAttempt(scripts: Scripts, node: PlanNode, index: number): Attempt {
  const script = scripts.get(node.id) ?? [];
  return (
    script[Math.min(index, script.length - 1)] ?? {
      succeeded: true,
      cost: node.estimatedCost,
      latency: node.estimatedLatency,
      output: EMPTY_OUTPUT,
    }
  );
}

function readAttempt(attempt: Field): Attempt {
  return {
    succeeded: attempt.get("status").string() === "success",
    cost: attempt.get("cost").finite(0),
    latency: attempt.get("latency_seconds").finite(0),
    output: attempt.optional("output")?.json() ?? null,
  };
}
