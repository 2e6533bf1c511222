import UNASSIGNED from "@unicode/unicode-14.0.0/General_Category/Unassigned/regex.mjs";
import { JsonInteger } from "../json/value.ts";

// Python 3.11 has Unicode 14.0. Node's own `\p{Cn}` follows whichever version it was built with.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}]/u;
const MAY_NEED_ESCAPE = /[^ -~]|["'\\]/gu;
const SHORT_ESCAPES = new Map([
  ["\t", "\\t"],
  ["\n", "\\n"],
  ["\r", "\\r"],
  ["\\", "\\\\"],
]);

/** What Python's `str()` gives for a dict of integers and lists of strings. */
export function reprDict(dict: Record<string, string[] | JsonInteger>): string {
  const members = Object.entries(dict).map(([key, value]) => {
    const text =
      value instanceof JsonInteger ? value.text : `[${value.map(reprString).join(", ")}]`;
    return `${reprString(key)}: ${text}`;
  });
  return `{${members.join(", ")}}`;
}

function reprString(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const inside = text.replace(MAY_NEED_ESCAPE, (character) =>
    character === quote ? `\\${quote}` : reprCharacter(character),
  );
  return quote + inside + quote;
}

function reprCharacter(character: string): string {
  const short = SHORT_ESCAPES.get(character);
  if (short !== undefined) return short;
  if (!INVISIBLE.test(character) && !UNASSIGNED.test(character)) return character;
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}
