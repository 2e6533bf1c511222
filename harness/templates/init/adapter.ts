// A synaptest adapter: one JSON request a line comes in, and one JSON reply a line goes out.
//
// Make each operation call your own code, and add more from those that `synaptest operations` lists.
// A `bytes` input is a document in base64: decode it, and hand it to your own parser untouched.

import { createInterface } from "node:readline";

/** Your implementation refuses the input on purpose. */
class Reject extends Error {}

function bitmap({ netuids }: { netuids: number[] }): object {
  if (netuids.some((netuid) => netuid < 0 || netuid > 255)) throw new Reject("a netuid is outside 0 to 255");
  const bits = netuids.reduce((all, netuid) => all | (1n << BigInt(netuid)), 0n);
  return { bitmap: `0x${bits.toString(16).padStart(64, "0")}` };
}

function netuids({ bitmap }: { bitmap: string }): object {
  if (!/^0x[0-9a-f]{64}$/.test(bitmap)) throw new Reject("not 0x and 64 lower-case hex digits");
  const bits = BigInt(bitmap);
  return { netuids: [...Array(256).keys()].filter((netuid) => (bits >> BigInt(netuid)) & 1n) };
}

const operations = new Map<string, (input: never) => object>([
  ["pelion.bitmap", bitmap],
  ["pelion.netuids", netuids],
]);

function answer(op: string, input: unknown): object {
  if (op === "hello") return { ok: { name: "my-implementation", version: "0.1.0", ops: [...operations.keys()] } };
  const operation = operations.get(op);
  try {
    return operation ? { ok: operation(input as never) } : { skip: "no such operation" };
  } catch (error) {
    if (error instanceof Reject) return { reject: error.message };
    console.error(error);
    return { crash: String(error) };
  }
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, op, input } = JSON.parse(line);
  console.log(JSON.stringify({ id, ...answer(op, input) }));
});
