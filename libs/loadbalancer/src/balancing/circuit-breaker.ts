import type { Policy } from '../settings.js';
import { isFailure, type Outcome } from './outcome.js';
import { RollingCount } from './rolling-count.js';

type Rules = Policy['circuitBreaker'];

const MIN_TRIAL_GAP_MS = 5;
const MAX_TRIAL_GAP_MS = 5000;

/** Judges whole calls, after their retries. While open it lets a trial through now and then. */
export class CircuitBreaker {
  readonly #calls = new RollingCount();
  readonly #failures = new RollingCount();
  #open = false;
  #changedAt = -Infinity;
  #lastTrialAt = 0;

  constructor(
    private readonly onChange: (open: boolean) => void,
    private readonly isEveryPodOut: () => boolean,
  ) {}

  get open(): boolean {
    return this.#open;
  }

  admits(rules: Rules, now: number): boolean {
    if (!this.#open || !rules.enabled) return true;
    // A plain client would succeed the moment that the service is back, so little is added to an outage.
    const gapMs = Math.min(Math.max((now - this.#changedAt) / 20, MIN_TRIAL_GAP_MS), MAX_TRIAL_GAP_MS);
    if (now < this.#lastTrialAt + (rules.openDuration ?? (rules.countAllFailures ? MAX_TRIAL_GAP_MS : gapMs)))
      return false;
    this.#lastTrialAt = now;
    return true;
  }

  /** For a sign that the service can be reached: a new instance, or a connection that has opened. */
  reset(now: number): void {
    if (this.#open) this.#change(false, now);
  }

  record(rules: Rules, outcome: Outcome, startedAt: number, now: number): void {
    // A straggler from before the last change says nothing about the present.
    if (outcome === 'cancelled' || startedAt < this.#changedAt) return;
    // An error status or a timeout may come from one route, and an open circuit refuses them all.
    const failed = outcome === 'unreachable' || (isFailure(outcome) && rules.countAllFailures);
    if (this.#open) {
      if (!failed || !rules.enabled) this.#change(false, now);
      return;
    }
    this.#calls.add(now);
    if (!failed || !rules.enabled) return;
    this.#failures.add(now);
    const calls = this.#calls.total(now);
    const rate = (this.#failures.total(now) * 100) / calls;
    if (calls < rules.minimumCalls || rate < rules.failureRateThreshold) return;
    // Refusals come back first, so in a burst they are all that has ended while the one good pod is still at work.
    if (rules.countAllFailures || rules.failureRateThreshold < 100 || this.isEveryPodOut()) this.#change(true, now);
  }

  #change(open: boolean, now: number): void {
    this.#open = open;
    this.#changedAt = this.#lastTrialAt = now;
    this.#calls.clear();
    this.#failures.clear();
    this.onChange(open);
  }
}
