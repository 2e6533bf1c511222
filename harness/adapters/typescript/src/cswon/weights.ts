import { pairwiseSum, sum } from "../sum.ts";

const CAP = 0.15;
const TIE = 1e-12;
const SHIFT = 1e-5;
const U16_MAX = 65535;

/** Weights for window means that are given in ascending UID order. */
export function weightsFromMeans(means: number[]): number[] {
  if (means.every((mean) => mean === 0)) return means.map(() => 0);
  if (means.length === 1) return [1];
  return applyCap(normalise(means));
}

/** The chain's form of each weight. The caller drops the zeros. */
export function toU16(weights: number[]): number[] {
  const narrowed = weights.map(Math.fround);
  const top = largest(narrowed);
  return narrowed.map((weight) => (top > 0 ? roundHalfToEven((weight / top) * U16_MAX) : 0));
}

function normalise(means: number[]): number[] {
  const mean = pairwiseSum(means) / means.length;
  const sd = Math.sqrt(pairwiseSum(means.map((x) => (x - mean) * (x - mean))) / means.length);
  const tied = largest(means) - smallest(means) <= TIE;
  const zScores = means.map((x) => (tied ? 0 : (x - mean) / sd));
  const lowest = smallest(zScores);
  const shifted = zScores.map((z) => z - lowest + SHIFT);
  const total = pairwiseSum(shifted);
  return shifted.map((height) => height / total);
}

function applyCap(weights: number[]): number[] {
  const shares = weights.map((weight) => ({ weight }));
  let free = shares;
  while (free.some((share) => share.weight > CAP)) {
    const over = free.filter((share) => share.weight > CAP);
    free = free.filter((share) => share.weight <= CAP);
    const excess = sum(over.map((share) => share.weight - CAP));
    const rest = sum(free.map((share) => share.weight));
    for (const share of over) share.weight = CAP;
    for (const share of free) share.weight += excess * (share.weight / rest);
  }
  const total = sum(shares.map((share) => share.weight));
  return shares.map((share) => share.weight / total);
}

function roundHalfToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

// Spreading a long list into Math.max would overflow the stack.
function largest(values: number[]): number {
  return values.reduce((a, b) => Math.max(a, b), -Infinity);
}

function smallest(values: number[]): number {
  return values.reduce((a, b) => Math.min(a, b), Infinity);
}
