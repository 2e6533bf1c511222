import type { Field } from "../json/field.ts";
import type { JsonInteger } from "../json/value.ts";
import { checkEvidence } from "./admissibility.ts";
import { readPelionSynapse } from "./synapse.ts";
import { MAX_CONFIDENCE, type Question } from "./types.ts";

/** synaptest's own score: Pelion publishes none. The inputs echoed in the reply are not trusted. */
export function scorePelionReply(question: Question, consensus: JsonInteger, reply: Field): number {
  const { outcome, evidence } = readPelionSynapse(reply);
  if (outcome === null) return reply.get("outcome").refuse("is not set");
  if (evidence === null) return reply.get("evidence").refuse("is not set");
  reply.get("outcome_label").nonEmptyString();
  reply.get("reasoning_text").string();
  const confidence = reply.get("confidence").integer(0, MAX_CONFIDENCE).value;

  const score = outcome.compare(consensus) === 0 ? confidence : 0;
  const checks = checkEvidence(question, evidence);
  const admissible = checks.enough_sources && checks.domains_allowed && checks.fresh;
  return admissible ? score : Math.floor(score / 2);
}
