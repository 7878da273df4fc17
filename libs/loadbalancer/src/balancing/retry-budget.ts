import type { Policy } from '../settings.js';
import { RollingCount, WINDOW_SECONDS } from './rolling-count.js';

/** Why a request is sent again: the pod `declined` it with a status, or left it `unanswered`. */
export type RetryKind = 'declined' | 'unanswered';

/**
 * Keeps retries from multiplying the load on a service that is already failing. Each kind has its own allowance, so that
 * a route that says 503 everywhere does not spend what the other routes need when a pod dies.
 */
export class RetryBudget {
  readonly #calls = new RollingCount();
  readonly #retries = { declined: new RollingCount(), unanswered: new RollingCount() };

  deposit(now: number): void {
    this.#calls.add(now);
  }

  allows(kind: RetryKind, { budgetPercent, budgetPerSecond }: Policy['retry'], now: number): boolean {
    const allowed = (this.#calls.total(now) * budgetPercent) / 100 + budgetPerSecond * WINDOW_SECONDS;
    return this.#retries[kind].total(now) + 1 <= allowed;
  }

  withdraw(kind: RetryKind, now: number): void {
    this.#retries[kind].add(now);
  }
}
