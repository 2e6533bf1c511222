import type { Field } from "../json/field.ts";
import { unlessRejected } from "../rejection.ts";
import { BtauthVerifier, btauthSignedText, type HttpMessage } from "../wire/btauth.ts";
import { type Headers, readHeaders } from "../wire/headers.ts";
import { readSigner } from "../wire/keys.ts";
import { Sdk10Verifier, sdk10SignedText } from "../wire/sdk10.ts";
import type { Answer } from "./operation.ts";

export function sdk10Sign(input: Field): Answer {
  const { hotkey, sign } = readSigner(input.get("seed"));
  const text = sdk10SignedText({
    nonce: readDecimal(input.get("nonce")),
    sender: hotkey,
    receiver: input.get("receiver").string(),
    uuid: input.get("uuid").string(),
    bodyHash: input.get("body_hash").string(),
  });
  return { hotkey, signature: sign(text) };
}

export function sdk10Verify(input: Field): Answer {
  const verifier = new Sdk10Verifier(input.get("self_hotkey").string());
  const nowNs = readDecimal(input.get("now_ns"));
  for (const headers of input.nullable("earlier")?.map(readHeaders) ?? []) {
    unlessRejected(() => verifier.verify(headers, nowNs));
  }
  verifier.verify(readHeaders(input.get("headers")), nowNs);
  return {};
}

export function btauthSign(input: Field): Answer {
  const { hotkey, sign } = readSigner(input.get("seed"));
  const text = btauthSignedText(readMessage(input), {
    scheme: "sr25519",
    nonce: readDecimal(input.get("nonce")),
    sender: hotkey,
    receiver: input.nullable("receiver")?.string(),
  });
  return { hotkey, signature: sign(text) };
}

export function btauthVerify(input: Field): Answer {
  const verifier = new BtauthVerifier(
    input.get("self_hotkey").string(),
    input.get("require_receiver").boolean(),
    readDecimal(input.get("now_ns")),
  );
  const readRequest = (request: Field): [HttpMessage, Headers] => [
    readMessage(request),
    readHeaders(request.get("headers")),
  ];
  for (const request of input.nullable("earlier")?.map(readRequest) ?? []) {
    unlessRejected(() => verifier.verify(...request));
  }
  verifier.verify(...readRequest(input));
  return {};
}

function readMessage(request: Field): HttpMessage {
  return {
    method: request.get("method").string(),
    path: request.get("path").string(),
    body: request.get("bytes").base64(),
  };
}

function readDecimal(field: Field): bigint {
  return BigInt(field.matching(/^-?[0-9]+$/, "a decimal string"));
}
