import { isFailure, type Outcome } from './outcome.js';

export const LATENCY_BOUNDS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000];

export function bucketOf(elapsedMs: number): number {
  let bucket = 0;
  while (bucket < LATENCY_BOUNDS_MS.length && elapsedMs > LATENCY_BOUNDS_MS[bucket]!) bucket++;
  return bucket;
}

/** One service's counters. They are plain numbers, and become metrics only when somebody asks. */
export class CallStatistics {
  /** `rejected` calls made no attempt: no instances, an open circuit, an overload or the concurrency limit. */
  readonly calls = { success: 0, failure: 0, cancelled: 0, rejected: 0 };
  readonly latencyCounts: number[] = Array.from({ length: LATENCY_BOUNDS_MS.length + 1 }, () => 0);
  latencySumMs = 0;
  inFlight = 0;
  /** Those in flight that have no answer yet. */
  waiting = 0;
  attempts = 0;
  retries = 0;
  backups = 0;
  stalls = 0;
  ejections = 0;

  record(outcome: Outcome, elapsedMs: number): void {
    if (outcome === 'cancelled') this.calls.cancelled++;
    else if (isFailure(outcome)) this.calls.failure++;
    else this.calls.success++;
    this.latencyCounts[bucketOf(elapsedMs)]!++;
    this.latencySumMs += elapsedMs;
  }
}
