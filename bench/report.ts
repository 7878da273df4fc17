/** One measurement beside its peer or floor, taken in the same run. */
export interface Comparison {
  readonly name: string;
  readonly unit: string;
  readonly ours: number;
  readonly peer: string;
  readonly theirs: number;
  /** The highest `ours / theirs` that meets the goal. Without it the row only informs. */
  readonly atMost?: number;
}

export function progress(step: string): void {
  console.log(`  ... ${step}`);
}

export function report({ name, unit, ours, peer, theirs, atMost }: Comparison): void {
  const ratio = ours === theirs ? 1 : ours / theirs;
  const verdict = atMost === undefined ? '' : `, goal ${short(atMost)}x: ${ratio <= atMost ? 'met' : 'MISSED'}`;
  console.log(`  ${name}: ${short(ours)} ${unit}; ${peer}: ${short(theirs)} ${unit}; ${short(ratio)}x${verdict}`);
}

export function quantile(samples: readonly number[], q: number): number {
  return samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * q))] ?? NaN;
}

export function median(samples: readonly number[]): number {
  return quantile(samples, 0.5);
}

function short(value: number): number {
  return Number(value.toPrecision(3));
}
