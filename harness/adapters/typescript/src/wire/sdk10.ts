import { reject } from "../rejection.ts";
import { parseFinite } from "./coercion.ts";
import { type Headers, integerHeader, requiredHeader } from "./headers.ts";
import { checkSignature } from "./keys.ts";

const CLOCK_SKEW_SECONDS = 4;
const DEFAULT_TIMEOUT_SECONDS = 12;
const LONGEST_TIMEOUT_SECONDS = 60;

export interface Sdk10Claim {
  nonce: bigint;
  sender: string;
  receiver: string;
  uuid: string;
  bodyHash: string;
}

export function sdk10SignedText({ nonce, sender, receiver, uuid, bodyHash }: Sdk10Claim): string {
  return `${nonce}.${sender}.${receiver}.${uuid}.${bodyHash}`;
}

/** An axon's checks, and two that the SDK lacks: no future nonce, and no way round the age limit. */
export class Sdk10Verifier {
  private readonly selfHotkey: string;
  private readonly lastNonces = new Map<string, bigint>();

  constructor(selfHotkey: string) {
    this.selfHotkey = selfHotkey;
  }

  verify(headers: Headers, nowNs: bigint): void {
    const claim: Sdk10Claim = {
      nonce: integerHeader(headers, "bt_header_dendrite_nonce"),
      sender: requiredHeader(headers, "bt_header_dendrite_hotkey"),
      receiver: this.selfHotkey,
      uuid: headers.get("bt_header_dendrite_uuid") ?? "None",
      bodyHash: requiredHeader(headers, "computed_body_hash"),
    };
    const timeout = believedTimeout(headers);

    const pair = `${claim.sender}:${claim.uuid}`;
    const last = this.lastNonces.get(pair);
    const age = nowNs - claim.nonce;
    const maxAge = CLOCK_SKEW_SECONDS + (last === undefined ? timeout : LONGEST_TIMEOUT_SECONDS);
    if (last !== undefined && claim.nonce <= last) reject("the nonce is not above the last one");
    if (age >= maxAge * 1e9) reject("the nonce is too old");
    if (-age > CLOCK_SKEW_SECONDS * 1e9) reject("the nonce is in the future");

    const signature = requiredHeader(headers, "bt_header_dendrite_signature");
    if (!signature.startsWith("0x")) reject("the signature lacks its 0x");
    checkSignature("sr25519", claim.sender, sdk10SignedText(claim), signature.slice(2));
    this.lastNonces.set(pair, claim.nonce);
  }
}

/** The header is unsigned, so whoever replays a request could raise it to widen the window. */
function believedTimeout(headers: Headers): number {
  const timeout = parseFinite(headers.get("timeout") ?? "0");
  if (timeout === undefined) reject("the timeout header is not a number");
  return timeout > LONGEST_TIMEOUT_SECONDS ? DEFAULT_TIMEOUT_SECONDS : timeout;
}
