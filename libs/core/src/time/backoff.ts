export interface BackoffOptions {
  readonly initialMs: number;
  readonly maxMs: number;
  readonly random?: () => number;
}

/**
 * The pause after `failures` failures in a row (1 for the first). The ceiling doubles up to `maxMs`, and the pause
 * falls in its upper half, so that replicas that failed together do not return together.
 */
export function backoffMs(failures: number, { initialMs, maxMs, random = Math.random }: BackoffOptions): number {
  const ceiling = Math.min(maxMs, initialMs * 2 ** (failures - 1));
  return (ceiling * (1 + random())) / 2;
}
