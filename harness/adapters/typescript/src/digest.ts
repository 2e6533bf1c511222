import { createHash } from "node:crypto";

export function sha256Hex(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

export function sha3Hex(text: string): string {
  return createHash("sha3-256").update(text).digest("hex");
}
