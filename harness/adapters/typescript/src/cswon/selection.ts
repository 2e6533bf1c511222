import { sha256Hex } from "../digest.ts";

export interface BenchmarkTask {
  id: string;
  status: string | undefined;
  type: string | undefined;
}

export function selectTask(
  hotkey: string,
  block: string,
  tasks: BenchmarkTask[],
): BenchmarkTask | undefined {
  const pool = tasks.filter(
    ({ status = "active", type }) => status === "active" && type !== "synthetic",
  );
  if (pool.length === 0) return undefined;
  const digest = BigInt(`0x${sha256Hex(`${hotkey}:${block}`)}`);
  return pool[Number(digest % BigInt(pool.length))];
}
