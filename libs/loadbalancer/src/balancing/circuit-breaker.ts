import type { Policy } from '../settings.js';
import type { Outcome } from './outcome.js';
import { RollingCount } from './rolling-count.js';

type Rules = Policy['circuitBreaker'];

/** Judges whole calls, after their retries. While open it lets one trial through for each `openDuration`. */
export class CircuitBreaker {
  readonly #calls = new RollingCount();
  readonly #failures = new RollingCount();
  #open = false;
  #changedAt = -Infinity;
  #lastTrialAt = 0;

  constructor(private readonly onChange: (open: boolean) => void) {}

  get open(): boolean {
    return this.#open;
  }

  admits(rules: Rules, now: number): boolean {
    if (!this.#open || !rules.enabled) return true;
    if (now < this.#lastTrialAt + rules.openDuration) return false;
    this.#lastTrialAt = now;
    return true;
  }

  /** New instances may be the cure, so they are not refused for what the old ones did. */
  reset(now: number): void {
    if (this.#open) this.#change(false, now);
  }

  record(rules: Rules, outcome: Outcome, startedAt: number, now: number): void {
    // A straggler from before the last change says nothing about the present.
    if (outcome === 'cancelled' || startedAt < this.#changedAt) return;
    // An error status or a timeout may come from one route, and an open circuit refuses them all.
    const failed = outcome === 'unreachable' || (outcome === 'failure' && rules.countAllFailures);
    if (this.#open) {
      if (!failed || !rules.enabled) this.#change(false, now);
      return;
    }
    this.#calls.add(now);
    if (!failed || !rules.enabled) return;
    this.#failures.add(now);
    const calls = this.#calls.total(now);
    const rate = (this.#failures.total(now) * 100) / calls;
    if (calls >= rules.minimumCalls && rate >= rules.failureRateThreshold) this.#change(true, now);
  }

  #change(open: boolean, now: number): void {
    this.#open = open;
    this.#changedAt = this.#lastTrialAt = now;
    this.#calls.clear();
    this.#failures.clear();
    this.onChange(open);
  }
}
