import { randomUUID } from "node:crypto";
import { JsonFloat, JsonInteger } from "../json/value.ts";
import { type Writable, writeFloat, writeJson } from "../json/write.ts";
import { btauthSignedText } from "../wire/btauth.ts";
import { sdk10SignedText } from "../wire/sdk10.ts";
import type { HttpRequest } from "./http.ts";
import type { Miner, Query, Validator } from "./types.ts";

const SDK_VERSION = 10005000;

let lastNonce = 0n;

/** The clock in nanoseconds, nudged so that no two nonces are equal. */
function nextNonce(): bigint {
  const now = BigInt(Date.now()) * 1_000_000n;
  lastNonce = now > lastNonce ? now : lastNonce + 1n;
  return lastNonce;
}

export function signedRequest(validator: Validator, query: Query, miner: Miner): HttpRequest {
  const build = validator.transport === "sdk10" ? sdk10Request : btauthRequest;
  const { headers, body } = build(validator, query, miner);
  return {
    url: new URL(`/${query.className}`, miner.url),
    headers: { ...headers, "Content-Type": "application/json", "Content-Length": `${body.length}` },
    body,
  };
}

function sdk10Request(validator: Validator, query: Query, miner: Miner): Omit<HttpRequest, "url"> {
  const { hotkey, sign } = validator.signer;
  const nonce = nextNonce();
  // An axon wants rising nonces for each uuid, and concurrent requests may arrive in any order.
  const uuid = randomUUID();
  const signature = sign(
    sdk10SignedText({
      nonce,
      sender: hotkey,
      receiver: miner.hotkey,
      uuid,
      bodyHash: query.bodyHash,
    }),
  );
  const headers: Record<string, string> = {
    name: query.className,
    timeout: writeFloat(validator.timeoutSeconds),
    bt_header_axon_ip: miner.url.hostname,
    bt_header_axon_port: `${portOf(miner)}`,
    bt_header_axon_hotkey: miner.hotkey,
    bt_header_dendrite_version: `${SDK_VERSION}`,
    bt_header_dendrite_nonce: `${nonce}`,
    bt_header_dendrite_uuid: uuid,
    bt_header_dendrite_hotkey: hotkey,
    bt_header_dendrite_signature: signature,
    computed_body_hash: query.bodyHash,
  };
  for (const [field, empty] of Object.entries(query.placeholders)) {
    headers[`bt_header_input_obj_${field}`] = Buffer.from(writeJson(empty)).toString("base64");
  }
  const dendrite = { version: SDK_VERSION, nonce: new JsonInteger(nonce), uuid, hotkey, signature };
  return { headers, body: synapseBody(validator, query, miner, dendrite) };
}

function btauthRequest(validator: Validator, query: Query, miner: Miner): Omit<HttpRequest, "url"> {
  const { hotkey, sign } = validator.signer;
  const nonce = nextNonce();
  const body = synapseBody(validator, query, miner, { hotkey });
  const text = btauthSignedText(
    { method: "POST", path: `/${query.className}`, body },
    { scheme: "sr25519", nonce, sender: hotkey, receiver: miner.hotkey },
  );
  const headers = {
    "X-Bittensor-Version": "1",
    "X-Bittensor-Hotkey": hotkey,
    "X-Bittensor-Nonce": `${nonce}`,
    "X-Bittensor-Signature": sign(text),
    "X-Bittensor-Receiver": miner.hotkey,
  };
  return { headers, body };
}

function synapseBody(validator: Validator, query: Query, miner: Miner, dendrite: Writable): Buffer {
  const synapse = {
    name: query.className,
    timeout: new JsonFloat(validator.timeoutSeconds),
    dendrite,
    axon: { ip: miner.url.hostname, port: portOf(miner), hotkey: miner.hotkey },
    computed_body_hash: "",
    ...query.fields,
  };
  return Buffer.from(writeJson(synapse));
}

function portOf(miner: Miner): number {
  return Number(miner.url.port || 80);
}
