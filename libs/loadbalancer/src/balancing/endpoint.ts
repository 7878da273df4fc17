import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { Candidate } from '../strategies/strategy.js';
import { isFailure, type Outcome } from './outcome.js';

/** An ejected endpoint goes on `probation` when its time is up, and is `probing` while the one trial call runs. */
export type Standing = 'active' | 'ejected' | 'probation' | 'probing';

// Draws that a suspect loses before it gets a call: few at first, since the others may need its help, and in the end so
// many that the call is about 1% of its fair share.
const MIN_PATIENCE = 3;
const MAX_PATIENCE = 200;
const MIN_LATENCY_MS = 0.05;
// The first answers pay for a new connection and a cold process, so only the best of these counts.
const FIRST_ANSWERS = 3;
/** About how many attempts `failureRate` looks back on. */
const RATE_MEMORY = 16;
const NEGLIGIBLE_RATE = 1e-9;

/** An instance and its record, which lasts for as long as the instance is listed. */
export class Endpoint implements Candidate {
  inFlight = 0;
  /** Those in flight that have no answer yet. An open stream or a long poll is no sign of load. */
  waiting = 0;
  attempts = 0;
  failures = 0;
  consecutiveFailures = 0;
  /** When the first attempt of that run began. */
  failingFrom = 0;
  /** The share of its latest attempts that failed. */
  failureRate = 0;
  /** The same, with answers such as 404 and 429. */
  errorRate = 0;
  /** Whether the latest try to connect has failed. */
  isUnreachable = false;
  /** The service's count of attempts when this one last got one. */
  lastTurn = 0;
  latencyMs: number | undefined = undefined;
  /** How far its latencies stray from `latencyMs`, as a mean logarithm. A mix of quick and slow routes makes it large. */
  spread = 0;
  // These six are the `StallDetector`'s.
  stalled = false;
  answeredAt = -Infinity;
  /** As `answeredAt`, with pings. */
  heardAt = -Infinity;
  /** When the youngest attempt that it has served began. */
  servedFrom = -Infinity;
  hungCalls = 0;
  hungAt = -Infinity;
  standing: Standing = 'active';
  /** Whether discovery has stopped listing it. Its calls in flight still finish. */
  gone = false;
  #lostDraws = 0;
  #patience = MIN_PATIENCE;
  #latencyIsOutdated = false;
  #answers = 0;
  #bestFirstMs = Infinity;
  #leaveListeners: (() => void)[] = [];

  constructor(public instance: ServiceInstance) {}

  note(outcome: Outcome): void {
    const failed = isFailure(outcome) || outcome === 'throttled';
    this.isUnreachable = outcome === 'unreachable';
    this.consecutiveFailures = failed ? this.consecutiveFailures + 1 : 0;
    this.failureRate = movingRate(this.failureRate, failed);
    this.errorRate = movingRate(this.errorRate, failed || outcome === 'client-error');
  }

  /** A moving geometric mean, on which one outlier has little effect. */
  observeLatency(elapsedMs: number): void {
    const sample = Math.max(elapsedMs, MIN_LATENCY_MS);
    if (this.latencyMs) this.spread += (Math.abs(Math.log(sample / this.latencyMs)) - this.spread) / RATE_MEMORY;
    if (++this.#answers <= FIRST_ANSWERS) {
      this.#bestFirstMs = Math.min(this.#bestFirstMs, sample);
      if (this.#answers === FIRST_ANSWERS) this.latencyMs = this.#bestFirstMs;
      return;
    }
    const known = this.#latencyIsOutdated ? undefined : this.latencyMs;
    this.latencyMs = known === undefined ? sample : known * Math.sqrt(Math.sqrt(sample / known));
    this.#latencyIsOutdated = false;
  }

  /**
   * Counts a draw lost for looking slow or broken. Now and then it wins all the same, and that call alone sets its
   * latency: so a new pod whose first answers were slow, or one that has recovered, is soon back in full.
   */
  earnsAnotherChance(): boolean {
    if (this.standing !== 'probation' && ++this.#lostDraws < this.#patience) return false;
    this.#lostDraws = 0;
    this.#patience = Math.min(this.#patience * 2, MAX_PATIENCE);
    this.#latencyIsOutdated = true;
    return true;
  }

  trust(): void {
    this.#patience = MIN_PATIENCE;
  }

  /** Calls `listener` once, when the instance is no longer listed or its service is closed. It must not throw. */
  onLeave(listener: () => void): void {
    if (this.gone) listener();
    else this.#leaveListeners.push(listener);
  }

  leave(): void {
    this.gone = true;
    for (const listener of this.#leaveListeners.splice(0)) listener();
  }
}

function movingRate(rate: number, happened: boolean): number {
  // Left to itself it would end among the denormal numbers, on which arithmetic is slow.
  return happened || rate > NEGLIGIBLE_RATE ? rate + (Number(happened) - rate) / RATE_MEMORY : rate;
}
