import type { Policy } from '../settings.js';
import { RollingCount, WINDOW_SECONDS } from './rolling-count.js';

/** Keeps retries from multiplying the load on a service that is already failing. */
export class RetryBudget {
  readonly #calls = new RollingCount();
  readonly #retries = new RollingCount();

  deposit(now: number): void {
    this.#calls.add(now);
  }

  allows({ budgetPercent, budgetPerSecond }: Policy['retry'], now: number): boolean {
    const allowed = (this.#calls.total(now) * budgetPercent) / 100 + budgetPerSecond * WINDOW_SECONDS;
    return this.#retries.total(now) + 1 <= allowed;
  }

  withdraw(now: number): void {
    this.#retries.add(now);
  }
}
