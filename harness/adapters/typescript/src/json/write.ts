import { compareUtf8 } from "../text.ts";
import { type Json, JsonFloat, JsonInteger } from "./value.ts";

/** Parsed JSON, mixed freely with plain numbers and records. An undefined member is left out. */
export type Writable =
  | Json
  | number
  | readonly Writable[]
  | ReadonlyMap<string, Writable>
  | { readonly [key: string]: Writable | undefined };

interface OpenContainer {
  /** Undefined for a list. */
  keys: string[] | undefined;
  values: readonly (Writable | undefined)[];
  written: number;
}

/** Compact JSON as pydantic writes it, at any depth. */
export function writeJson(root: Writable, keyOrder: "given" | "sorted" = "given"): string {
  const open: OpenContainer[] = [];
  let text = begin(root, open, keyOrder);
  for (let top = open.at(-1); top !== undefined; top = open.at(-1)) {
    const value = top.values[top.written];
    if (value === undefined) {
      text += top.keys === undefined ? "]" : "}";
      open.pop();
      continue;
    }
    if (top.written > 0) text += ",";
    if (top.keys !== undefined) text += `${JSON.stringify(top.keys[top.written])}:`;
    top.written++;
    text += begin(value, open, keyOrder);
  }
  return text;
}

/** The whole text of a scalar, or the bracket of a container, which is then left open. */
function begin(value: Writable, open: OpenContainer[], keyOrder: "given" | "sorted"): string {
  // The adapter protocol reads a bare `Infinity`, and tells the two zeros apart.
  if (typeof value === "number") return Object.is(value, -0) ? "-0.0" : String(value);
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (value instanceof JsonInteger) return value.text;
  if (value instanceof JsonFloat) return writeFloat(value.value);
  if (Array.isArray(value)) {
    open.push({ keys: undefined, values: value, written: 0 });
    return "[";
  }
  const record = value as Record<string, Writable | undefined>;
  const member = (key: string): Writable | undefined =>
    value instanceof Map ? value.get(key) : record[key];
  const allKeys: string[] = value instanceof Map ? [...value.keys()] : Object.keys(value);
  const keys = allKeys.filter((key) => member(key) !== undefined);
  if (keyOrder === "sorted") keys.sort(compareUtf8);
  open.push({ keys, values: keys.map(member), written: 0 });
  return "{";
}

/** The shortest digits that read back exactly, spelt as pydantic 2.13 and later spell them. */
export function writeFloat(value: number): string {
  if (!Number.isFinite(value)) return "null";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const magnitude = Math.abs(value);
  if (magnitude < 1e-5 || magnitude >= 1e16) return value.toExponential();
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
