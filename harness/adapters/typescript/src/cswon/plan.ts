import type { Field } from "../json/field.ts";
import { isContainer, type JsonObject, walk } from "../json/value.ts";
import { trimWhiteSpace } from "../text.ts";
import { arrangeInTiers, type Edge } from "./tiers.ts";

const MAX_NODES = 10;
const MAX_RETRIES = 10;
const MAX_DEPTH = 32;

interface ErrorHandling {
  retryCount: number;
  timeoutSeconds: number;
}

export interface PlanNode extends ErrorHandling {
  id: string;
  subnet: string;
  params: JsonObject;
  estimatedCost: number;
  estimatedLatency: number;
}

export interface Plan {
  nodes: PlanNode[];
  tiers: PlanNode[][];
}

const NO_HANDLING: ErrorHandling = { retryCount: 0, timeoutSeconds: Infinity };

export function readPlan(plan: Field): Plan {
  walk(plan.object(), (value, depth) => {
    if (depth >= MAX_DEPTH && isContainer(value)) plan.refuse(`nests over ${MAX_DEPTH} deep`);
  });

  const handling = new Map<string, ErrorHandling>();
  for (const [id, entry] of plan.optional("error_handling")?.members() ?? []) {
    handling.set(id, readErrorHandling(entry));
  }

  const nodeList = plan.get("nodes");
  const count = nodeList.list().length;
  if (count < 1 || count > MAX_NODES) nodeList.refuse(`does not hold 1 to ${MAX_NODES} nodes`);
  const nodes = nodeList.map((node) => readNode(node, handling));
  const ids = new Set(nodes.map((node) => node.id));
  if (ids.size !== nodes.length) nodeList.refuse("repeats an id");

  const edges = plan.get("edges").map((edge) => readEdge(edge, ids));
  const tiers = arrangeInTiers(nodes, edges) ?? plan.refuse("has a cycle");
  return { nodes, tiers };
}

function readNode(node: Field, handling: Map<string, ErrorHandling>): PlanNode {
  const id = node.get("id").string();
  if (trimWhiteSpace(id) === "") node.get("id").refuse("is blank");
  node.get("action").nonEmptyString();
  return {
    id,
    subnet: node.get("subnet").nonEmptyString(),
    params: node.optional("params")?.object() ?? new Map(),
    estimatedCost: node.optional("estimated_cost")?.finite(0) ?? 0.001,
    estimatedLatency: node.optional("estimated_latency")?.finite(0) ?? 0.5,
    ...(handling.get(id) ?? NO_HANDLING),
  };
}

function readEdge(edge: Field, ids: Set<string>): Edge {
  const end = (field: Field): string =>
    ids.has(field.string()) ? field.string() : field.refuse("names no node");
  return { from: end(edge.get("from")), to: end(edge.get("to")) };
}

function readErrorHandling(entry: Field): ErrorHandling {
  const timeout = entry.optional("timeout_seconds");
  if (timeout !== undefined && timeout.number() <= 0) timeout.refuse("is not positive");
  return {
    retryCount: entry.optional("retry_count")?.integer(0, MAX_RETRIES).value ?? 0,
    timeoutSeconds: timeout?.number() ?? Infinity,
  };
}
