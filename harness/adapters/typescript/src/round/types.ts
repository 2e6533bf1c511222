import type { Writable } from "../json/write.ts";
import type { Signer } from "../wire/keys.ts";

export interface Validator {
  transport: "sdk10" | "btauth";
  signer: Signer;
  timeoutSeconds: number;
}

export interface Miner {
  uid: number;
  hotkey: string;
  url: URL;
  registeredBlock: number;
}

/** One synapse, as it goes to every miner of a round. */
export interface Query {
  className: string;
  fields: Record<string, Writable>;
  bodyHash: string;
  /** A valid, empty value for each field that has no default. */
  placeholders: Record<string, Writable>;
}

export type MinerScore = { uid: number; score: number };
