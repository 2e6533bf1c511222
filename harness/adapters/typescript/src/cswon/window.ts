import { sum } from "../sum.ts";

const WINDOW_LENGTH = 100;
const WARM_UP_TASKS = 20;
const FLOOR = 0.05;

/** One miner's recent scores. */
export class ScoreWindow {
  private readonly scores: number[] = [];
  private earlierScores = 0;

  add(score: number, immune: boolean): void {
    const scale = immune ? Math.min(1, this.earlierScores / WARM_UP_TASKS) : 1;
    this.scores.push(score * scale);
    this.earlierScores++;
    if (this.scores.length > WINDOW_LENGTH) this.scores.shift();
  }

  mean(): number {
    if (this.scores.length === 0) return 0;
    const mean = sum(this.scores) / this.scores.length;
    return mean <= FLOOR ? 0 : mean;
  }
}
