import { createPublicKey, verify } from "node:crypto";
import {
  sr25519KeypairFromSeed,
  sr25519Sign,
  sr25519Verify,
  waitReady,
} from "@polkadot/wasm-crypto";
import type { Field } from "../json/field.ts";
import { reject } from "../rejection.ts";
import { decodeAddress, encodeAddress } from "./ss58.ts";

await waitReady();

export type Scheme = "sr25519" | "ed25519";

export interface Signer {
  hotkey: string;
  /** `0x` and 128 hex digits; different each time. */
  sign(text: string): string;
}

/** The signer for an sr25519 mini secret key. */
export function readSigner(seed: Field): Signer {
  const hex = seed.matching(/^[0-9a-fA-F]{64}$/, "64 hex digits");
  const pair = sr25519KeypairFromSeed(Buffer.from(hex, "hex"));
  const [secretKey, publicKey] = [pair.slice(0, 64), pair.slice(64)];
  return {
    hotkey: encodeAddress(publicKey),
    sign: (text) =>
      `0x${Buffer.from(sr25519Sign(publicKey, secretKey, Buffer.from(text))).toString("hex")}`,
  };
}

/** Refuses unless `hotkey` signed `text`, bare or wrapped as browser wallets wrap it. */
export function checkSignature(scheme: Scheme, hotkey: string, text: string, hex: string): void {
  const publicKey = decodeAddress(hotkey);
  if (!/^[0-9a-fA-F]{128}$/.test(hex)) reject("the signature is not 64 bytes of hex");
  const signature = Buffer.from(hex, "hex");
  const verifies = scheme === "sr25519" ? sr25519Verify : ed25519Verify;
  const isSigned = (message: string): boolean =>
    verifies(signature, Buffer.from(message), publicKey);
  if (!isSigned(text) && !isSigned(`<Bytes>${text}</Bytes>`))
    reject("the signature does not match");
}

function ed25519Verify(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean {
  const x = Buffer.from(publicKey).toString("base64url");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  return verify(null, message, key, signature);
}
