import { Field } from "./json/field.ts";
import { tryParseJson } from "./json/parse.ts";
import { writeJson } from "./json/write.ts";
import { findOperation, OPERATION_NAMES } from "./ops/index.ts";
import type { Answer } from "./ops/operation.ts";
import { Rejection } from "./rejection.ts";

const GREETING = { name: "synaptest-typescript", version: "0.1.0", ops: OPERATION_NAMES };

/** The reply to one request line, or undefined if the line has no id to echo. */
export async function answer(line: string): Promise<string | undefined> {
  const request = tryParseJson(line);
  if (!(request instanceof Map)) return undefined;
  const id = request.get("id");
  if (id === undefined) return undefined;
  try {
    const op = new Field(request.get("op"), "op").string();
    return writeJson({ id, ...(await run(op, new Field(request.get("input"), "input"))) });
  } catch (error) {
    if (error instanceof Rejection) return writeJson({ id, reject: error.reason });
    return writeJson({ id, crash: String(error), site: crashSite(error) });
  }
}

async function run(op: string, input: Field): Promise<Answer> {
  if (op === "hello") return { ok: GREETING };
  const operation = await findOperation(op);
  if (operation === undefined) return { skip: `unknown operation ${op}` };
  return { ok: await operation(input) };
}

/** The error's class and the innermost frame of our own code, as `TypeError cswon/plan.js:88`. */
function crashSite(error: unknown): string {
  if (!(error instanceof Error)) return typeof error;
  const root = new URL(".", import.meta.url).href;
  const frame = error.stack?.split(root)[1]?.match(/^[^:]+:\d+/)?.[0];
  return frame === undefined ? error.name : `${error.name} ${frame}`;
}
