/** Left to right, with no compensation. */
export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** NumPy's pairwise sum, to the bit. */
export function pairwiseSum(values: number[]): number {
  const count = values.length;
  if (count < 8) return sum(values);
  if (count > 128) {
    const split = Math.floor(count / 16) * 8;
    return pairwiseSum(values.slice(0, split)) + pairwiseSum(values.slice(split));
  }
  const blocks = values.slice(0, count - (count % 8));
  const lane = (j: number): number => sum(blocks.filter((_, index) => index % 8 === j));
  const quad = (j: number): number => lane(j) + lane(j + 1) + (lane(j + 2) + lane(j + 3));
  return sum([quad(0) + quad(4), ...values.slice(blocks.length)]);
}
