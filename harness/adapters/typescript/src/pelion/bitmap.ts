import { MAX_NETUID } from "./types.ts";

export function encodeBitmap(netuids: number[]): string {
  let bits = 0n;
  for (const netuid of netuids) bits |= 1n << BigInt(netuid);
  return `0x${bits.toString(16).padStart(64, "0")}`;
}

export function decodeBitmap(bitmap: string): number[] {
  const bits = BigInt(bitmap).toString(2);
  const netuids: number[] = [];
  for (let netuid = 0; netuid <= MAX_NETUID; netuid++) {
    if (bits.at(-1 - netuid) === "1") netuids.push(netuid);
  }
  return netuids;
}
