import type { Field } from "../json/field.ts";
import { readSigner } from "../wire/keys.ts";
import type { Miner, Validator } from "./types.ts";

const MAX_TIMEOUT_SECONDS = 86400;

export function readValidator(input: Field): Validator {
  const transport = input.get("transport").string();
  if (transport !== "sdk10" && transport !== "btauth") {
    return input.get("transport").refuse("is neither sdk10 nor btauth");
  }
  return {
    transport,
    signer: readSigner(input.get("seed")),
    timeoutSeconds: input.get("timeout_seconds").finite(0, MAX_TIMEOUT_SECONDS),
  };
}

/** A round's miners, by ascending UID. */
export function readMiners(round: Field): Miner[] {
  const miners = round.get("miners").map((miner) => ({
    uid: miner.get("uid").integer(0).value,
    hotkey: miner.get("hotkey").matching(/^[!-~]+$/, "fit for a header"),
    url: readLoopbackUrl(miner.get("url")),
    registeredBlock: miner.get("registered_block").integer().value,
  }));
  if (new Set(miners.map((miner) => miner.uid)).size !== miners.length) {
    round.get("miners").refuse("repeats a UID");
  }
  return miners.sort((a, b) => a.uid - b.uid);
}

function readLoopbackUrl(field: Field): URL {
  const url = field.matching(/^http:\/\/127\.0\.0\.1:[0-9]+\/?$/, "http://127.0.0.1:PORT");
  return URL.canParse(url) ? new URL(url) : field.refuse("has no valid port");
}
