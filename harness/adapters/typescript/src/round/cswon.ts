import { readTask, scoreWorkflowReply } from "../cswon/score.ts";
import { readWorkflowSynapse } from "../cswon/synapse.ts";
import { weightsFromMeans } from "../cswon/weights.ts";
import { ScoreWindow } from "../cswon/window.ts";
import { Field } from "../json/field.ts";
import type { Answer } from "../ops/operation.ts";
import { WORKFLOW_BODY_HASH } from "../wire/body-hash.ts";
import { readMiners, readValidator } from "./input.ts";
import { pollMiners } from "./poll.ts";
import type { Miner, MinerScore, Query } from "./types.ts";

const IMMUNITY_BLOCKS = 5000;

export async function playCswonRounds(input: Field): Promise<Answer> {
  const validator = readValidator(input);
  const rounds = input.get("rounds").map((round) => ({
    block: round.get("block").integer().value,
    task: readTask(round.get("task"), false),
    query: workflowQuery(round),
    miners: readMiners(round),
  }));

  const holders = new Map<number, { hotkey: string; window: ScoreWindow }>();
  const windowOf = ({ uid, hotkey }: Miner): ScoreWindow => {
    const known = holders.get(uid);
    const holder = known?.hotkey === hotkey ? known : { hotkey, window: new ScoreWindow() };
    holders.set(uid, holder);
    return holder.window;
  };

  const results: { scores: MinerScore[] }[] = [];
  for (const { block, task, query, miners } of rounds) {
    const composite = (reply: Field): number => scoreWorkflowReply(task, reply).composite;
    const scores = await pollMiners(validator, query, miners, composite);
    const scoreByUid = new Map(scores.map(({ uid, score }) => [uid, score]));
    for (const miner of miners) {
      // A new hotkey clears the window even if its first reply is discarded.
      const window = windowOf(miner);
      const score = scoreByUid.get(miner.uid);
      if (score !== undefined) window.add(score, block - miner.registeredBlock < IMMUNITY_BLOCKS);
    }
    results.push({ scores });
  }

  const lastMiners = rounds.at(-1)?.miners ?? [];
  return {
    rounds: results,
    uids: lastMiners.map((miner) => miner.uid),
    weights: weightsFromMeans(lastMiners.map((miner) => windowOf(miner).mean())),
  };
}

/** Only the synapse's own fields are copied, so the reference and the scripts stay here. */
function workflowQuery(round: Field): Query {
  const task = new Map(round.get("task").object()).set("send_block", round.get("block").integer());
  return {
    className: "WorkflowSynapse",
    fields: readWorkflowSynapse(new Field(task, "task", round)),
    bodyHash: WORKFLOW_BODY_HASH,
    placeholders: {},
  };
}
