import { isNumber, type Json, JsonFloat, JsonInteger, type JsonNumber } from "./value.ts";

/** Equality that ignores key order and compares numbers by exact value, at any depth. */
export function jsonEqual(left: Json, right: Json | undefined): boolean {
  const pending: [Json, Json | undefined][] = [[left, right]];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const [a, b] = pair;
    if (a instanceof Map) {
      if (!(b instanceof Map) || a.size !== b.size) return false;
      for (const [key, member] of a) pending.push([member, b.get(key)]);
    } else if (Array.isArray(a)) {
      if (!Array.isArray(b) || a.length !== b.length) return false;
      for (const [index, item] of a.entries()) pending.push([item, b[index]]);
    } else if (isNumber(a)) {
      if (!isNumber(b) || !numbersEqual(a, b)) return false;
    } else if (a !== b) {
      return false;
    }
  }
  return true;
}

function numbersEqual(a: JsonNumber, b: JsonNumber): boolean {
  if (a instanceof JsonFloat && b instanceof JsonFloat) return a.value === b.value;
  return integerDigits(a) === integerDigits(b);
}

function integerDigits(number: JsonNumber): string | undefined {
  if (number instanceof JsonInteger) return number.text;
  return Number.isInteger(number.value) ? BigInt(number.value).toString() : undefined;
}
