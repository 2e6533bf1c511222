import { jsonEqual } from "../json/equal.ts";
import type { Field } from "../json/field.ts";
import { tryParseJson } from "../json/parse.ts";
import type { Json } from "../json/value.ts";
import { trimWhiteSpace } from "../text.ts";
import { codeOf, textOf } from "./output.ts";
import { patternMatches } from "./pattern.ts";
import { rougeL } from "./rouge.ts";

const NOTHING_TO_COMPARE = 0.5;

export function outputQuality(taskType: string, output: Json, reference: Field): number {
  if (output === null) return 0;
  switch (taskType) {
    case "rag":
      return rougeL(textOf(output), reference.nullable("reference_answer")?.string() ?? "");
    case "code":
      return codeQuality(codeOf(output), reference);
    case "agent":
      return agentQuality(textOf(output), reference);
    case "data_transform":
      return transformQuality(textOf(output), reference);
    default:
      return 0;
  }
}

function codeQuality(code: string, reference: Field): number {
  const patterns = reference.nullable("expected_patterns")?.map((item) => item.string()) ?? [];
  if (code === "" || patterns.length === 0) return 0;
  return patterns.filter((pattern) => code.includes(pattern)).length / patterns.length;
}

function agentQuality(text: string, reference: Field): number {
  const results = reference.nullable("goal_checklist")?.map((item) => meets(text, item)) ?? [];
  if (results.length === 0) return NOTHING_TO_COMPARE;
  return results.filter((passed) => passed).length / results.length;
}

function meets(text: string, criterion: Field): boolean {
  const word = criterion.nullable("text")?.string() || criterion.nullable("value")?.string() || "";
  switch (criterion.nullable("type")?.string() ?? "keyword") {
    case "keyword":
      return word !== "" && text.toLowerCase().includes(word.toLowerCase());
    case "json_key": {
      const document = tryParseJson(text);
      return document instanceof Map && document.has(word);
    }
    case "regex": {
      const pattern = criterion.nullable("pattern")?.string() ?? "";
      return pattern !== "" && patternMatches(pattern, text);
    }
    default:
      return false;
  }
}

function transformQuality(text: string, reference: Field): number {
  const stated = reference.nullable("expected_output")?.json();
  if (stated === undefined) return NOTHING_TO_COMPARE;
  const actual = tryParseJson(text);
  const expected = typeof stated === "string" ? tryParseJson(stated) : stated;
  if (actual === undefined || expected === undefined) {
    return typeof stated === "string" && trimWhiteSpace(stated) === trimWhiteSpace(text) ? 1 : 0;
  }
  if (jsonEqual(actual, expected)) return 1;
  if (!(actual instanceof Map && expected instanceof Map)) return 0;
  const equalMembers = [...actual].filter(([key, member]) => jsonEqual(member, expected.get(key)));
  return equalMembers.length / new Set([...actual.keys(), ...expected.keys()]).size;
}
