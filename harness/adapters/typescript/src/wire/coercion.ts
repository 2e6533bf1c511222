// The SDK converts top-level fields and headers to their declared types, as Python would.

import { type Json, JsonFloat, JsonInteger } from "../json/value.ts";

const INTEGER = /^([+-]?)([0-9]+)$/;
const FLOAT = /^[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$/;

export function parseInteger(text: string): JsonInteger | undefined {
  const [, sign, digits] = INTEGER.exec(text.trim()) ?? [];
  if (digits === undefined) return undefined;
  return new JsonInteger((sign === "-" ? "-" : "") + (digits.replace(/^0+/, "") || "0"));
}

export function parseFinite(text: string): number | undefined {
  return FLOAT.test(text.trim()) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** An integer if the value stands for one, and otherwise the value itself. */
export function coerceToInteger(value: Json): Json {
  if (typeof value === "string") return parseInteger(value) ?? value;
  if (typeof value === "boolean") return new JsonInteger(Number(value));
  const isWhole = value instanceof JsonFloat && Number.isSafeInteger(value.value);
  return isWhole ? new JsonInteger(value.value) : value;
}

/** A float if the value stands for one, and otherwise the value itself. */
export function coerceToFloat(value: Json): Json {
  if (typeof value === "boolean") return new JsonFloat(Number(value));
  const parsed = typeof value === "string" ? parseFinite(value) : undefined;
  return parsed === undefined ? value : new JsonFloat(parsed);
}
