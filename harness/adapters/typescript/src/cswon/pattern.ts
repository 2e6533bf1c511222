import { createRequire } from "node:module";
import { unlessRejected } from "../rejection.ts";
import { toRe2Syntax } from "./pattern-syntax.ts";

type Re2 = typeof import("re2js");
type Matcher = (text: string) => boolean;

const MAX_CACHED = 256;
const cache = new Map<string, Matcher>();
let re2: Re2 | undefined;

/**
 * Whether `pattern` matches anywhere, ignoring case; false if it does not compile. RE2 takes linear
 * time, whereas a miner's text could keep the built-in engine backtracking for years.
 */
export function patternMatches(pattern: string, text: string): boolean {
  const matcher = cache.get(pattern) ?? compile(pattern);
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(pattern, matcher);
  return matcher(text);
}

function compile(pattern: string): Matcher {
  const translated = unlessRejected(() => toRe2Syntax(pattern));
  if (translated === undefined) return () => false;
  re2 ??= createRequire(import.meta.url)("re2js") as Re2;
  try {
    const compiled = re2.RE2JS.compile(translated, re2.RE2JS.CASE_INSENSITIVE);
    return (text) => compiled.test(text);
  } catch (error) {
    if (error instanceof re2.RE2JSException) return () => false;
    throw error;
  }
}
