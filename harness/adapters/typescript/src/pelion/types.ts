import type { Field } from "../json/field.ts";
import type { JsonInteger } from "../json/value.ts";
import { listOf, model, type Reader, type Spelling } from "./model.ts";

export const UNRESOLVABLE = -1;
export const MAX_CONFIDENCE = 10000;
export const MAX_NETUID = 255;

function integer(min?: number, max?: number): Reader<JsonInteger> {
  return (field) => field.integer(min, max);
}

function matching(pattern: RegExp, description: string): Reader<string> {
  return (field) => field.matching(pattern, description);
}

const text: Reader<string> = (field) => field.string();
const label: Reader<string> = (field) => field.nonEmptyString();
const time = integer();
const outcome = integer(UNRESOLVABLE);
const confidence = integer(0, MAX_CONFIDENCE);
const version = matching(/^0\.1$/, '"0.1"');
const questionId = matching(/^0x[0-9a-fA-F]{64}$/, "0x and 64 hex digits");
const address = matching(/^0x[0-9a-fA-F]{40}$/, "0x and 40 hex digits");
const contentHash = matching(/^sha256:[0-9a-fA-F]{64}$/, "sha256: and 64 hex digits");
const hexString = matching(/^(?:0x)?[0-9a-fA-F]*$/, "a hex string");
const amount = matching(/^[0-9]+$/, "a decimal string");

export const readEvidencePolicy = model({
  allowedSourceCategories: listOf(text),
  allowedDomains: listOf(text),
  maxAgeHours: integer(0),
  minSourceCount: integer(1),
});

const readQuestionFields = model({
  version,
  questionId,
  requester: address,
  text,
  resolutionCriteria: text,
  resolutionTime: time,
  expirationTime: time,
  evidencePolicy: readEvidencePolicy,
  subnetRouting: listOf(integer(0, MAX_NETUID)),
  reward: amount,
  bondAmount: amount,
  submittedAt: time,
});

export function readQuestion(field: Field, spelling: Spelling): Question {
  const question = readQuestionFields(field, spelling);
  if (question.expirationTime.compare(question.resolutionTime) < 0) {
    field.get("expirationTime").refuse("is before resolutionTime");
  }
  return question;
}

export const readEvidenceSource = model({
  url: text,
  contentHash,
  retrievedAt: time,
  relevantExcerpt: text,
});

export const readEvidence = model({ sources: listOf(readEvidenceSource) });

export const readMinerProvenance = model({
  minerHotkey: text,
  individualVerdict: outcome,
  individualConfidence: confidence,
  reasoningText: text,
});

export const readReasoning = model({
  minerProvenance: listOf(readMinerProvenance),
  consensusRationale: text,
});

export const readSubnetMetadata = model({
  subnetId: integer(0),
  blockHeight: integer(0),
  validatorSetHash: hexString,
  weightedValidatorConsensus: text,
});

export const readVerdict = model({
  version,
  questionId,
  outcome,
  outcomeLabel: label,
  confidence,
  evidence: readEvidence,
  reasoning: readReasoning,
  subnetMetadata: readSubnetMetadata,
  validatorSignatures: hexString,
  timestamp: time,
});

export type Question = ReturnType<typeof readQuestionFields>;
export type EvidencePolicy = ReturnType<typeof readEvidencePolicy>;
export type Evidence = ReturnType<typeof readEvidence>;
