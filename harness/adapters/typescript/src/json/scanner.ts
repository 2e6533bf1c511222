import { reject } from "../rejection.ts";
import { type Json, JsonFloat, JsonInteger } from "./value.ts";

const INTEGER_PART = /-?(?:0|[1-9][0-9]*)/y;
const FLOAT_PART = /(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids exactly these in a string
const PLAIN_CHARACTERS = /[^"\\\x00-\x1f]*/y;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Reads the tokens of JSON text, refusing all that RFC 8259 does not allow. */
export class Scanner {
  private readonly text: string;
  private at = 0;

  constructor(text: string) {
    this.text = text;
  }

  fail(problem: string): never {
    return reject(`bad JSON at offset ${this.at}: ${problem}`);
  }

  /** Skips white space, and gives the next character or "" at the end. */
  peek(): string {
    for (;;) {
      const next = this.text.charAt(this.at);
      if (next !== " " && next !== "\n" && next !== "\r" && next !== "\t") return next;
      this.at++;
    }
  }

  take(punctuation: string): boolean {
    if (this.peek() !== punctuation) return false;
    this.at++;
    return true;
  }

  expect(punctuation: string): void {
    if (!this.take(punctuation)) this.fail(`expected ${punctuation}`);
  }

  scalar(): Json {
    switch (this.peek()) {
      case '"':
        return this.string();
      case "t":
        return this.word("true", true);
      case "f":
        return this.word("false", false);
      case "n":
        return this.word("null", null);
      default:
        return this.number();
    }
  }

  string(): string {
    this.expect('"');
    const start = this.at;
    let hasEscapes = false;
    for (this.skip(PLAIN_CHARACTERS); this.text[this.at] === "\\"; this.skip(PLAIN_CHARACTERS)) {
      hasEscapes = true;
      this.at += 2;
    }
    if (this.text[this.at] !== '"') this.fail("unclosed string, or a control character in it");
    this.at++;
    if (!hasEscapes) return this.text.slice(start, this.at - 1);
    return this.unescape(this.text.slice(start - 1, this.at));
  }

  private unescape(literal: string): string {
    let decoded: string;
    try {
      decoded = JSON.parse(literal);
    } catch {
      this.fail("invalid escape");
    }
    if (LONE_SURROGATE.test(decoded)) this.fail("unpaired surrogate");
    return decoded;
  }

  private number(): Json {
    const start = this.at;
    if (!this.skip(INTEGER_PART)) this.fail("expected a value");
    const isFloat = this.skip(FLOAT_PART);
    const literal = this.text.slice(start, this.at);
    return isFloat ? new JsonFloat(Number(literal)) : new JsonInteger(literal);
  }

  private word(spelling: string, value: Json): Json {
    if (!this.text.startsWith(spelling, this.at)) this.fail("expected a value");
    this.at += spelling.length;
    return value;
  }

  /** Moves past a match of a sticky pattern, and says whether that was any distance. */
  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text) || pattern.lastIndex === this.at) return false;
    this.at = pattern.lastIndex;
    return true;
  }
}
