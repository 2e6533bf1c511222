import type { Json } from "../json/value.ts";

const MAX_TEXT_BYTES = 16384;
const MAX_CODE_BYTES = 65536;

/** What lies at a path of object keys, or undefined if nothing does. */
export function lookUp(output: Json | undefined, path: string[]): Json | undefined {
  let value = output;
  for (const key of path) value = value instanceof Map ? value.get(key) : undefined;
  return value;
}

export function textOf(output: Json): string {
  return stringAt(output, ["text"]);
}

export function codeOf(output: Json): string {
  return stringAt(output, ["artifacts", "code"]);
}

export function isOversized(output: Json): boolean {
  return (
    Buffer.byteLength(textOf(output)) > MAX_TEXT_BYTES ||
    Buffer.byteLength(codeOf(output)) > MAX_CODE_BYTES
  );
}

function stringAt(output: Json, path: string[]): string {
  const value = lookUp(output, path);
  return typeof value === "string" ? value : "";
}
