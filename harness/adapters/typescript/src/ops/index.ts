import type { Operation } from "./operation.ts";

// Each operation's code is loaded when it is first asked for, which keeps start-up short.
const LOADERS = new Map<string, () => Promise<Operation>>([
  ["pelion.canonical", async () => (await import("./pelion.ts")).canonical],
  ["pelion.commit", async () => (await import("./pelion.ts")).commit],
  ["pelion.bitmap", async () => (await import("./pelion.ts")).bitmap],
  ["pelion.netuids", async () => (await import("./pelion.ts")).netuids],
  ["pelion.admissible", async () => (await import("./pelion.ts")).admissible],
  ["pelion.score", async () => (await import("./pelion.ts")).score],
  ["pelion.round", async () => (await import("../round/pelion.ts")).playPelionRounds],
  ["cswon.canonical", async () => (await import("./cswon.ts")).canonical],
  ["cswon.admit", async () => (await import("./cswon.ts")).admitReply],
  ["cswon.execute", async () => (await import("./cswon.ts")).executeReply],
  ["cswon.score", async () => (await import("./cswon.ts")).score],
  ["cswon.quality", async () => (await import("./cswon.ts")).quality],
  ["cswon.composite", async () => (await import("./cswon.ts")).composite],
  ["cswon.weights", async () => (await import("./cswon.ts")).weights],
  ["cswon.select_task", async () => (await import("./cswon.ts")).selection],
  ["cswon.round", async () => (await import("../round/cswon.ts")).playCswonRounds],
  ["synapse.body_hash", async () => (await import("./body-hash.ts")).bodyHash],
  ["sdk10.sign", async () => (await import("./signing.ts")).sdk10Sign],
  ["sdk10.verify", async () => (await import("./signing.ts")).sdk10Verify],
  ["btauth.sign", async () => (await import("./signing.ts")).btauthSign],
  ["btauth.verify", async () => (await import("./signing.ts")).btauthVerify],
]);

const loaded = new Map<string, Promise<Operation>>();

export const OPERATION_NAMES = [...LOADERS.keys()];

export function findOperation(name: string): Promise<Operation> | undefined {
  const operation = loaded.get(name) ?? LOADERS.get(name)?.();
  if (operation !== undefined) loaded.set(name, operation);
  return operation;
}
