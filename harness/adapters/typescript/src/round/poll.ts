import { setImmediate as nextTurn } from "node:timers/promises";
import type { Field } from "../json/field.ts";
import { unlessRejected } from "../rejection.ts";
import { type HttpReply, post } from "./http.ts";
import { openReply } from "./reply.ts";
import { signedRequest } from "./request.ts";
import type { Miner, MinerScore, Query, Validator } from "./types.ts";

const REQUESTS_PER_TURN = 16;

/** Asks all miners at once, and scores those whose replies neither we nor `score` refuse. */
export async function pollMiners(
  validator: Validator,
  query: Query,
  miners: Miner[],
  score: (reply: Field) => number,
): Promise<MinerScore[]> {
  const exchanges: Promise<HttpReply | undefined>[] = [];
  for (const miner of miners) {
    exchanges.push(post(signedRequest(validator, query, miner), validator.timeoutSeconds * 1000));
    // Signing takes time, and the clocks of the first exchanges are already running.
    if (exchanges.length % REQUESTS_PER_TURN === 0) await nextTurn();
  }
  // Nothing is parsed until all have ended, so a costly reply cannot make another one late.
  const replies = await Promise.all(exchanges);

  return miners.flatMap((miner, index) => {
    const reply = replies[index];
    const result =
      reply && unlessRejected(() => score(openReply(reply, miner, validator.transport)));
    return result === undefined ? [] : [{ uid: miner.uid, score: result }];
  });
}
