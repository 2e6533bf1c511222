import { isUtf8 } from "node:buffer";
import { reject, unlessRejected } from "../rejection.ts";
import { Scanner } from "./scanner.ts";
import type { Json, JsonObject } from "./value.ts";

interface OpenContainer {
  container: Json[] | JsonObject;
  key: string;
}

export function parseJsonBytes(bytes: Buffer, maxDepth = Infinity): Json {
  if (!isUtf8(bytes)) reject("the document is not UTF-8");
  return parseJson(bytes.toString("utf8"), maxDepth);
}

export function tryParseJson(text: string): Json | undefined {
  return unlessRejected(() => parseJson(text, Infinity));
}

/** Keeps its own stack, so no depth overflows the real one. The last of repeated keys wins. */
function parseJson(text: string, maxDepth: number): Json {
  const scanner = new Scanner(text);
  const open: OpenContainer[] = [];
  for (;;) {
    let value: Json;
    if (scanner.take("{")) {
      value = new Map();
      if (!scanner.take("}")) {
        if (open.push({ container: value, key: readKey(scanner) }) > maxDepth) break;
        continue;
      }
    } else if (scanner.take("[")) {
      value = [];
      if (!scanner.take("]")) {
        if (open.push({ container: value, key: "" }) > maxDepth) break;
        continue;
      }
    } else {
      value = scanner.scalar();
    }

    let parent = open.at(-1);
    while (parent !== undefined && addItem(scanner, parent, value) === "closed") {
      value = parent.container;
      open.pop();
      parent = open.at(-1);
    }
    if (parent === undefined) {
      return scanner.peek() === "" ? value : scanner.fail("text after the document");
    }
  }
  return scanner.fail(`nested more than ${maxDepth} deep`);
}

/** Stores a finished value, then reads up to the next one or past the container's end. */
function addItem(scanner: Scanner, parent: OpenContainer, value: Json): "open" | "closed" {
  const { container } = parent;
  if (container instanceof Map) {
    container.set(parent.key, value);
    if (scanner.take("}")) return "closed";
    scanner.expect(",");
    parent.key = readKey(scanner);
  } else {
    container.push(value);
    if (scanner.take("]")) return "closed";
    scanner.expect(",");
  }
  return "open";
}

function readKey(scanner: Scanner): string {
  const key = scanner.string();
  scanner.expect(":");
  return key;
}
