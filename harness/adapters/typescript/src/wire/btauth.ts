import { sha256Hex } from "../digest.ts";
import { reject } from "../rejection.ts";
import { type Headers, integerHeader, requiredHeader } from "./headers.ts";
import { checkSignature, type Scheme } from "./keys.ts";

const MAX_AGE_NS = 10_000_000_000n;
const MAX_AHEAD_NS = 2_000_000_000n;
const SCHEMES = new Map<string, Scheme>([
  ["ed25519", "ed25519"],
  ["0", "ed25519"],
  ["sr25519", "sr25519"],
  ["1", "sr25519"],
]);

export interface HttpMessage {
  method: string;
  path: string;
  body: Uint8Array;
}

export interface BtauthClaim {
  scheme: Scheme;
  nonce: bigint;
  sender: string;
  receiver: string | undefined;
}

export function btauthSignedText(message: HttpMessage, claim: BtauthClaim): string {
  return [
    "btauth/1",
    claim.scheme,
    message.method.toUpperCase(),
    message.path,
    sha256Hex(message.body),
    claim.nonce,
    claim.sender,
    claim.receiver ?? "-",
  ].join("\n");
}

/** Verifies requests at one clock reading, so no stored nonce ever grows old enough to drop. */
export class BtauthVerifier {
  private readonly selfHotkey: string;
  private readonly requireReceiver: boolean;
  private readonly nowNs: bigint;
  private readonly seen = new Set<string>();

  constructor(selfHotkey: string, requireReceiver: boolean, nowNs: bigint) {
    this.selfHotkey = selfHotkey;
    this.requireReceiver = requireReceiver;
    this.nowNs = nowNs;
  }

  verify(message: HttpMessage, headers: Headers): void {
    if (headers.get("x-bittensor-version") !== "1") reject("the btauth version is not 1");
    const claim: BtauthClaim = {
      scheme:
        SCHEMES.get(headers.get("x-bittensor-crypto") ?? "sr25519") ?? reject("unknown scheme"),
      nonce: integerHeader(headers, "x-bittensor-nonce"),
      sender: requiredHeader(headers, "x-bittensor-hotkey"),
      receiver: headers.get("x-bittensor-receiver"),
    };
    const signature = requiredHeader(headers, "x-bittensor-signature").replace(/^0x/, "");

    if (claim.receiver === undefined) {
      if (this.requireReceiver) reject("the request names no receiver");
    } else if (claim.receiver !== this.selfHotkey) {
      reject("the request is for another receiver");
    }
    if (this.nowNs - claim.nonce > MAX_AGE_NS) reject("the nonce is too old");
    if (claim.nonce - this.nowNs > MAX_AHEAD_NS) reject("the nonce is in the future");
    checkSignature(claim.scheme, claim.sender, btauthSignedText(message, claim), signature);

    const use = `${claim.sender}:${claim.nonce}`;
    if (this.seen.has(use)) reject("the nonce was used before");
    this.seen.add(use);
  }
}
