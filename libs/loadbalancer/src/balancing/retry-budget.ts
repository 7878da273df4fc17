import type { Policy } from '../settings.js';
import { RollingCount, WINDOW_SECONDS } from './rolling-count.js';

/** From this credit on, any number may run at once: a pod that dies fails all its calls before one retry has ended. */
const TRUSTED = 3;
const MAX_CREDIT = 5;
/** So that one call in twenty finds out whether they help again. */
const CREDIT_PER_CALL = 0.05;
const BACKUPS_PER_SECOND = 1;

/**
 * One kind of extra attempt. Each that helps earns a credit and each that does not costs one, as in gRPC's throttling.
 * That needs no clock, so it holds at one call a minute as at thousands a second.
 */
export class Allowance {
  readonly spent = new RollingCount();
  #credit = TRUSTED;
  #running = 0;

  get isHelping(): boolean {
    return this.#credit >= Math.min(TRUSTED, this.#running + 1);
  }

  spend(now: number): void {
    this.spent.add(now);
    this.#running++;
  }

  noteResult(hasHelped: boolean): void {
    this.#running--;
    this.#credit = Math.max(-MAX_CREDIT, Math.min(this.#credit + (hasHelped ? 1 : -1), MAX_CREDIT));
  }

  noteCall(): void {
    if (this.#credit < 1) this.#credit += CREDIT_PER_CALL;
  }
}

/**
 * Keeps retries and backups from multiplying the load on a service that is already failing. Each kind has its own
 * allowance, so that a route that says 503 everywhere does not spend what the other routes need when a pod dies.
 */
export class RetryBudget {
  readonly declined = new Allowance();
  readonly unanswered = new Allowance();
  readonly backups = new Allowance();
  readonly #calls = new RollingCount();

  deposit(now: number): void {
    this.#calls.add(now);
    this.declined.noteCall();
    this.unanswered.noteCall();
    this.backups.noteCall();
  }

  allowsRetry(allowance: Allowance, { budgetPercent, budgetPerSecond }: Policy['retry'], now: number): boolean {
    return this.#allows(allowance, budgetPercent, budgetPerSecond, now);
  }

  allowsBackup({ budgetPercent }: Policy['backup'], now: number): boolean {
    return this.#allows(this.backups, budgetPercent, BACKUPS_PER_SECOND, now);
  }

  #allows({ isHelping, spent }: Allowance, percent: number, perSecond: number, now: number): boolean {
    return isHelping && spent.total(now) + 1 <= (this.#calls.total(now) * percent) / 100 + perSecond * WINDOW_SECONDS;
  }
}
