import type { Field } from "../json/field.ts";
import type { JsonInteger } from "../json/value.ts";
import type { Answer } from "../ops/operation.ts";
import { scorePelionReply } from "../pelion/score.ts";
import { type PelionInputs, snakeCasePolicy } from "../pelion/synapse.ts";
import { type Question, readQuestion } from "../pelion/types.ts";
import { sum } from "../sum.ts";
import { pelionBodyHash } from "../wire/body-hash.ts";
import { readMiners, readValidator } from "./input.ts";
import { pollMiners } from "./poll.ts";
import type { MinerScore, Query } from "./types.ts";

const PLACEHOLDERS = {
  question_id: "",
  text: "",
  resolution_criteria: "",
  resolution_time: 0,
  // The SDK's own `{}` is no valid policy, and an axon validates each placeholder.
  evidence_policy: {
    allowed_source_categories: [],
    allowed_domains: [],
    max_age_hours: 0,
    min_source_count: 1,
  },
  deadline: 0,
};

const UNSET_OUTPUTS = {
  outcome: null,
  outcome_label: null,
  confidence: null,
  evidence: null,
  reasoning_text: null,
};

export async function playPelionRounds(input: Field): Promise<Answer> {
  const validator = readValidator(input);
  const rounds = input.get("rounds").map((round) => {
    const task = round.get("task");
    return {
      question: readQuestion(task.get("question"), "camel"),
      deadline: task.get("deadline").integer(),
      consensus: task.get("outcome").integer(),
      miners: readMiners(round),
    };
  });

  const results: { scores: MinerScore[] }[] = [];
  for (const { question, deadline, consensus, miners } of rounds) {
    const score = (reply: Field): number => scorePelionReply(question, consensus, reply);
    const scores = await pollMiners(validator, pelionQuery(question, deadline), miners, score);
    results.push({ scores });
  }

  const uids = rounds.at(-1)?.miners.map((miner) => miner.uid) ?? [];
  const lastScores = new Map(results.at(-1)?.scores.map(({ uid, score }) => [uid, score]));
  const total = sum([...lastScores.values()]);
  const weights = uids.map((uid) => (total === 0 ? 0 : (lastScores.get(uid) ?? 0) / total));
  return { rounds: results, uids, weights };
}

function pelionQuery(question: Question, deadline: JsonInteger): Query {
  const inputs: PelionInputs = {
    question_id: question.questionId,
    text: question.text,
    resolution_criteria: question.resolutionCriteria,
    resolution_time: question.resolutionTime,
    evidence_policy: question.evidencePolicy,
    deadline,
  };
  return {
    className: "PelionSynapse",
    fields: {
      ...inputs,
      evidence_policy: snakeCasePolicy(inputs.evidence_policy),
      ...UNSET_OUTPUTS,
    },
    bodyHash: pelionBodyHash(inputs),
    placeholders: PLACEHOLDERS,
  };
}
