import { gunzipSync } from "node:zlib";
import { Field } from "../json/field.ts";
import { parseJsonBytes } from "../json/parse.ts";
import type { Json } from "../json/value.ts";
import { reject } from "../rejection.ts";
import { coerceToInteger } from "../wire/coercion.ts";
import { type HttpReply, MAX_REPLY_BYTES } from "./http.ts";
import type { Miner, Validator } from "./types.ts";

const JSON_CONTENT_TYPE = /^application\/(?:[\w.+-]+\+)?json\s*(?:;|$)/i;
// Far beyond any honest reply. Stopping here makes megabytes of brackets cost nothing.
const MAX_DEPTH = 512;

/** The synapse in an HTTP 200 reply. Refuses one that is not a success from this very miner. */
export function openReply(
  reply: HttpReply,
  miner: Miner,
  transport: Validator["transport"],
): Field {
  if (!JSON_CONTENT_TYPE.test(reply.headers["content-type"] ?? "")) reject("the reply is not JSON");
  const body = new Field(parseJsonBytes(decodedBody(reply), MAX_DEPTH), "reply");
  const axonField = (name: string): Json =>
    reply.headers[`bt_header_axon_${name}`] ?? body.nullable("axon")?.get(name).value ?? null;

  if (transport === "sdk10") {
    new Field(coerceToInteger(axonField("status_code")), "axon.status_code").integer(200, 200);
  }
  const hotkey = axonField("hotkey");
  if (hotkey !== null && hotkey !== miner.hotkey) reject("the reply is from another hotkey");
  return body;
}

function decodedBody({ headers, body }: HttpReply): Buffer {
  if (headers["content-encoding"]?.toLowerCase() !== "gzip") return body;
  try {
    return gunzipSync(body, { maxOutputLength: MAX_REPLY_BYTES });
  } catch {
    return reject("the reply does not inflate within the size limit");
  }
}
