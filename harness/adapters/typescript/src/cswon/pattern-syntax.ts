// Checklist patterns are read as Rust's `regex` crate reads them. RE2 differs in three ways that
// matter: its `\d`, `\s` and `\w` are ASCII, it limits repeats, and it takes a stray `{` literally.

import { reject } from "../rejection.ts";

const MAX_LENGTH = 200_000;
const MAX_NESTING = 250;

const ESCAPE = String.raw`\\(?:[pPxu]\{[^}]*\}|[pP].|x..|u....|.)`;
const CLASS = String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\\\]])*\]`;
const GROUP_OR_FLAGS = String.raw`\((?:\?P?<\w+>|\?[a-zA-Z-]*[:)])?`;
const REPEAT = String.raw`(?:[*+?]|\{ *\d+ *(?:, *\d* *)?\})\??`;
const TOKENS = new RegExp(`${ESCAPE}|${CLASS}|${GROUP_OR_FLAGS}|(${REPEAT})|.`, "gsu");
const ESCAPES = new RegExp(ESCAPE, "gsu");

const WORD = String.raw`\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}`;
const UNICODE_CLASSES = new Map([
  ["\\d", "\\p{Nd}"],
  ["\\D", "\\P{Nd}"],
  ["\\s", "\\p{White_Space}"],
  ["\\S", "\\P{White_Space}"],
]);

export function toRe2Syntax(pattern: string): string {
  if (pattern.length > MAX_LENGTH) reject("the pattern is too large");
  const enclosing: string[][] = [];
  let pieces: string[] = [];
  let growth = 0;
  let canRepeat = false;
  for (const [token, repeat] of pattern.matchAll(TOKENS)) {
    if (repeat !== undefined) {
      if (!canRepeat) reject("nothing to repeat");
      const atom = pieces.pop() ?? "";
      const repeated = spellOutRepeat(atom, repeat);
      growth += repeated.length - atom.length;
      if (growth > MAX_LENGTH) reject("the pattern is too large");
      pieces.push(repeated);
    } else if (token === ")") {
      const group = `${pieces.join("")})`;
      pieces = enclosing.pop() ?? reject("unopened group");
      pieces.push(group);
    } else if (token.startsWith("(") && !token.endsWith(")")) {
      if (enclosing.push(pieces) > MAX_NESTING) reject("groups nest too deep");
      pieces = [token.endsWith(":") ? token : "(?:"];
    } else {
      pieces.push(translateAtom(token));
    }
    canRepeat = token !== "|" && !token.startsWith("(");
  }
  if (enclosing.length > 0) reject("unclosed group");
  return pieces.join("");
}

/** Laziness is dropped: it changes where a match ends, and not whether there is one. */
function spellOutRepeat(atom: string, repeat: string): string {
  if (!repeat.startsWith("{")) return `(?:${atom}${repeat.charAt(0)})`;
  const [min = 0, stated] = (repeat.match(/\d+/g) ?? []).map(Number);
  const max = repeat.includes(",") ? stated : min;
  if (max !== undefined && max < min) reject("a repeat's bounds are reversed");
  if ((max ?? min) * atom.length > MAX_LENGTH) reject("the pattern is too large");
  const rest = max === undefined ? `${atom}*` : `${atom}?`.repeat(max - min);
  // An atom repeated no times still has to compile.
  return max === 0 ? `(?:${atom}{0})` : `(?:${atom.repeat(min)}${rest})`;
}

function translateAtom(token: string): string {
  if (token === "{" || token === "[" || token === "\\") reject(`stray ${token}`);
  if (token === "\\w") return `[${WORD}]`;
  if (token === "\\W") return `[^${WORD}]`;
  return token.replace(ESCAPES, translateEscape);
}

function translateEscape(sequence: string): string {
  if (/^\\[0-9QC]/.test(sequence)) reject(`unsupported escape ${sequence}`);
  if (sequence === "\\w") return WORD;
  if (sequence.startsWith("\\u")) return `\\x{${sequence.slice(2).replace(/[{}]/g, "")}}`;
  return UNICODE_CLASSES.get(sequence) ?? sequence;
}
