import { type Json, walk } from "../json/value.ts";
import { writeJson } from "../json/write.ts";
import { lookUp } from "./output.ts";

const DATA_REF = /\$\{([A-Za-z0-9_]+)\.output\.([A-Za-z0-9_.]+)\}/g;

/** What the DataRefs of one node stand for. */
export interface Bindings {
  texts: Map<string, string>;
  /** All that substitution would insert: a small plan can ask for gigabytes. */
  insertedLength: number;
}

/** Finds the text of every DataRef in `params`; undefined if one of them leads nowhere. */
export function bindDataRefs(params: Json, outputs: Map<string, Json>): Bindings | undefined {
  const strings: string[] = [];
  walk(params, (value) => {
    if (typeof value === "string" && value.includes("${")) strings.push(value);
  });
  const texts = new Map<string, string>();
  let insertedLength = 0;
  for (const string of strings) {
    for (const [ref, id = "", path = ""] of string.matchAll(DATA_REF)) {
      const text = texts.get(ref) ?? render(lookUp(outputs.get(id), path.split(".")));
      if (text === undefined) return undefined;
      texts.set(ref, text);
      insertedLength += text.length;
    }
  }
  return { texts, insertedLength };
}

/** Replaces DataRefs in one pass. Admission has bounded the depth, so recursion is safe. */
export function substitute(value: Json, bindings: Bindings): Json {
  if (typeof value === "string") {
    return value.replace(DATA_REF, (ref) => bindings.texts.get(ref) ?? ref);
  }
  if (Array.isArray(value)) return value.map((item) => substitute(item, bindings));
  if (value instanceof Map) {
    return new Map([...value].map(([key, member]) => [key, substitute(member, bindings)]));
  }
  return value;
}

function render(value: Json | undefined): string | undefined {
  return value === undefined || typeof value === "string" ? value : writeJson(value, "sorted");
}
