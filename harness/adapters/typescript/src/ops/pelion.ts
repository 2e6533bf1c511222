import { sha256Hex } from "../digest.ts";
import type { Field } from "../json/field.ts";
import { type Writable, writeJson } from "../json/write.ts";
import { checkEvidence } from "../pelion/admissibility.ts";
import { decodeBitmap, encodeBitmap } from "../pelion/bitmap.ts";
import type { Reader } from "../pelion/model.ts";
import { scorePelionReply } from "../pelion/score.ts";
import { readPelionSynapse } from "../pelion/synapse.ts";
import * as types from "../pelion/types.ts";
import { type Answer, bytesAnswer, documentOf } from "./operation.ts";

const READERS = new Map<string, Reader<Writable>>([
  ["Question", types.readQuestion],
  ["EvidencePolicy", types.readEvidencePolicy],
  ["Verdict", types.readVerdict],
  ["Evidence", types.readEvidence],
  ["EvidenceSource", types.readEvidenceSource],
  ["Reasoning", types.readReasoning],
  ["MinerProvenance", types.readMinerProvenance],
  ["SubnetMetadata", types.readSubnetMetadata],
  ["PelionSynapse", readPelionSynapse],
]);

export function canonical(input: Field): Answer {
  const type = input.get("type");
  const read = READERS.get(type.string()) ?? type.refuse("is not a Pelion type");
  return bytesAnswer(read(documentOf(input), "camel"));
}

export function commit(input: Field): Answer {
  const verdict = types.readVerdict(documentOf(input), "camel");
  return {
    evidence_hash: `0x${sha256Hex(writeJson(verdict.evidence))}`,
    reasoning_hash: `0x${sha256Hex(writeJson(verdict.reasoning))}`,
  };
}

export function bitmap(input: Field): Answer {
  const listed = input.get("netuids").map((netuid) => netuid.integer(0, types.MAX_NETUID).value);
  return { bitmap: encodeBitmap(listed) };
}

export function netuids(input: Field): Answer {
  const text = input.get("bitmap").matching(/^0x[0-9a-fA-F]{64}$/, "0x and 64 hex digits");
  return { netuids: decodeBitmap(text) };
}

export function admissible(input: Field): Answer {
  const question = types.readQuestion(input.get("question"), "camel");
  const verdict = types.readVerdict(input.get("verdict"), "camel");
  return {
    same_question: question.questionId.toLowerCase() === verdict.questionId.toLowerCase(),
    ...checkEvidence(question, verdict.evidence),
  };
}

export function score(input: Field): Answer {
  const question = types.readQuestion(input.get("question"), "camel");
  return { score: scorePelionReply(question, input.get("outcome").integer(), documentOf(input)) };
}
