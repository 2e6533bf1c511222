import { compareUtf8 } from "../text.ts";

export interface Edge {
  from: string;
  to: string;
}

/** Each node in its earliest tier, each tier in id order; undefined if there is a cycle. */
export function arrangeInTiers<Node extends { id: string }>(
  nodes: Node[],
  edges: Edge[],
): Node[][] | undefined {
  const tiers: Node[][] = [];
  let waiting = nodes.toSorted((a, b) => compareUtf8(a.id, b.id));
  while (waiting.length > 0) {
    const unplaced = new Set(waiting.map((node) => node.id));
    const blocked = new Set(edges.filter((edge) => unplaced.has(edge.from)).map((edge) => edge.to));
    const tier = waiting.filter((node) => !blocked.has(node.id));
    if (tier.length === 0) return undefined;
    tiers.push(tier);
    waiting = waiting.filter((node) => blocked.has(node.id));
  }
  return tiers;
}
