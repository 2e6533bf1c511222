import type { Field } from "../json/field.ts";
import { reject } from "../rejection.ts";
import { asciiLowerCase } from "../text.ts";
import { parseInteger } from "./coercion.ts";

/** By lower-case name. */
export type Headers = Map<string, string>;

export function readHeaders(field: Field): Headers {
  return new Map(field.members().map(([name, value]) => [asciiLowerCase(name), value.string()]));
}

export function requiredHeader(headers: Headers, name: string): string {
  return headers.get(name) || reject(`the ${name} header is missing`);
}

export function integerHeader(headers: Headers, name: string): bigint {
  const integer = parseInteger(requiredHeader(headers, name));
  return BigInt(integer?.text ?? reject(`the ${name} header is not an integer`));
}
