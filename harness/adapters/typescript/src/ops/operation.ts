import { Field } from "../json/field.ts";
import { parseJsonBytes } from "../json/parse.ts";
import { type Writable, writeJson } from "../json/write.ts";

export type Answer = Record<string, Writable | undefined>;

/** Takes a request's `input` and gives the reply's `ok`, or throws a Rejection. */
export type Operation = (input: Field) => Answer | Promise<Answer>;

/** The document in the input's `bytes`. */
export function documentOf(input: Field): Field {
  return new Field(parseJsonBytes(input.get("bytes").base64()), "$");
}

export function bytesAnswer(document: Writable): Answer {
  return { bytes: Buffer.from(writeJson(document)).toString("base64") };
}
