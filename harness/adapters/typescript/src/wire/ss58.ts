import { createHash } from "node:crypto";
import { base58 } from "@scure/base";
import { reject } from "../rejection.ts";

const SUBSTRATE_PREFIX = 42;
const KEY_BYTES = 32;
const ADDRESS = /^[1-9A-HJ-NP-Za-km-z]{35,50}$/;

export function encodeAddress(publicKey: Uint8Array): string {
  const payload = Buffer.concat([Uint8Array.of(SUBSTRATE_PREFIX), publicKey]);
  return base58.encode(Buffer.concat([payload, checksum(payload)]));
}

/** The public key in an address of any network. */
export function decodeAddress(address: string): Uint8Array {
  if (!ADDRESS.test(address)) reject("the hotkey is not an SS58 address");
  const bytes = base58.decode(address);
  const first = bytes[0] ?? 0;
  const prefixBytes = first < 64 ? 1 : 2;
  const payload = bytes.subarray(0, -2);
  if (first >= 128 || payload.length !== prefixBytes + KEY_BYTES) {
    reject("the hotkey does not hold a public key");
  }
  if (!checksum(payload).equals(bytes.subarray(-2))) reject("the hotkey has a bad checksum");
  return payload.subarray(prefixBytes);
}

function checksum(payload: Uint8Array): Buffer {
  return createHash("blake2b512").update("SS58PRE").update(payload).digest().subarray(0, 2);
}
