/** An integer literal, kept as decimal text so that any size is exact and cheap to read. */
export class JsonInteger {
  readonly text: string;

  constructor(value: string | number | bigint) {
    this.text = value === "-0" ? "0" : String(value);
  }

  get value(): number {
    return Number(this.text);
  }

  /** Negative, zero or positive as this integer is below, at or above the other. */
  compare(other: JsonInteger): number {
    const [a, b] = [this.text, other.text];
    const sign = a.startsWith("-") ? -1 : 1;
    if (a.startsWith("-") !== b.startsWith("-")) return sign;
    if (a.length !== b.length) return sign * (a.length - b.length);
    return a === b ? 0 : a < b ? -sign : sign;
  }
}

/** A number written with a fraction or an exponent. */
export class JsonFloat {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

/** A Map, because a plain object reorders integer-like keys and gives `__proto__` a meaning. */
export type JsonObject = Map<string, Json>;
export type JsonNumber = JsonInteger | JsonFloat;
export type Json = null | boolean | string | JsonNumber | Json[] | JsonObject;

export function isNumber(value: unknown): value is JsonNumber {
  return value instanceof JsonInteger || value instanceof JsonFloat;
}

/** Calls `visit` on every value, with the number of containers around it, and never recurses. */
export function walk(root: Json, visit: (value: Json, depth: number) => void): void {
  let level = [root];
  for (let depth = 0; level.length > 0; depth++) {
    const below: Json[] = [];
    for (const value of level) {
      visit(value, depth);
      if (isContainer(value)) for (const child of value.values()) below.push(child);
    }
    level = below;
  }
}

export function isContainer(value: Json): value is Json[] | JsonObject {
  return value instanceof Map || Array.isArray(value);
}
