import { stem } from "./stemmer.ts";

export function rougeL(candidateText: string, referenceText: string): number {
  const numbering = new Map<string, number>();
  const candidate = numberedTokens(candidateText, numbering);
  const reference = numberedTokens(referenceText, numbering);
  const common = longestCommonSubsequence(candidate, reference);
  if (common === 0) return 0;
  const precision = common / candidate.length;
  const recall = common / reference.length;
  return (2 * precision * recall) / (precision + recall);
}

/** Equal stems get equal numbers, which are quicker to compare than strings. */
function numberedTokens(text: string, numbering: Map<string, number>): number[] {
  const tokens = text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return tokens.map(stem).map((word) => {
    const number = numbering.get(word) ?? numbering.size;
    numbering.set(word, number);
    return number;
  });
}

function longestCommonSubsequence(a: number[], b: number[]): number {
  const row = new Uint32Array(b.length);
  for (const token of a) {
    let diagonal = 0;
    let left = 0;
    for (let column = 0; column < b.length; column++) {
      const above = row[column] ?? 0;
      left = token === b[column] ? diagonal + 1 : Math.max(left, above);
      row[column] = left;
      diagonal = above;
    }
  }
  return row.at(-1) ?? 0;
}
