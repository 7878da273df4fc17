/** Timeouts in a row that show an overload, if no later call was answered sooner. */
const TIMEOUTS_IN_A_ROW = 8;
const MIN_LIMIT = 2;
/** One refused call in this many is let through all the same, and at least one in this time, to notice a recovery. */
const SCOUT_EVERY = 40;
const MIN_SCOUT_GAP_MS = 500;
const MIN_CALM_MS = 1000;
const CREEP = 0.02;
const DRAINED = 0.65;
/** How many times the usual number of calls must wait, and how many answers "usual" looks back on. */
const GROWTH = 1.3;
const USUAL_MEMORY = 2000;

/**
 * Limits the calls that wait for a service, but only once they are running out of time. A server works through its queue
 * whether or not the callers are still there, so when the wait passes their limit, all its work is wasted until they send
 * less. It shows as answers that come later and later, and then none. Beside a broken route or a frozen pod, later calls
 * are answered; and when all pods stand still, the calls that wait for them succeed as soon as they run again.
 */
export class OverloadLimit {
  #limit = Infinity;
  #timeouts = 0;
  /** When the youngest call that was answered began. */
  #answeredFrom = -Infinity;
  #lastAnswerMs = 0;
  /** How many calls waited beside the last one that was answered before the limit came on. */
  #lastWaiting = 0;
  #usualWaiting = 0;
  #answers = 0;
  /** By when the abandoned calls must have left the queue, until an answer shows that they have. */
  #drainedBy = Infinity;
  #lastCallAt = -Infinity;
  #waitingNow = 0;
  #limitedAt = 0;
  #troubledAt = 0;
  #scoutedAt = 0;
  #refusals = 0;
  /** How long the calls that ran out of time had waited, and the limit that they were given. An abort may come sooner. */
  #patienceMs = 0;
  #timeLimitMs = 0;
  #fastestMs = Infinity;

  constructor(private readonly onChange: (isOn: boolean) => void) {}

  get isOn(): boolean {
    return this.#limit < Infinity;
  }

  admits(waiting: number, timeLimitMs: number, now: number): boolean {
    this.#lastCallAt = now;
    this.#waitingNow = waiting;
    if (!this.isOn) return true;
    if (now - this.#troubledAt > Math.max(this.#patienceMs, MIN_CALM_MS) || now > this.#drainedBy) this.lift();
    // A call that can wait much longer than those which failed may well succeed.
    if (waiting < this.#limit || timeLimitMs > 2 * this.#timeLimitMs) return true;
    this.#troubledAt = now;
    const scoutGapMs = Math.max(this.#patienceMs / 10, MIN_SCOUT_GAP_MS);
    if (++this.#refusals < SCOUT_EVERY && now - this.#scoutedAt < scoutGapMs) return false;
    this.#refusals = 0;
    this.#scoutedAt = now;
    return true;
  }

  /** `waiting` is how many calls waited when this one began, itself included. */
  noteAnswer(startedAt: number, waiting: number, now: number): void {
    this.#timeouts = 0;
    if (startedAt > this.#answeredFrom) {
      this.#answeredFrom = startedAt;
      this.#lastAnswerMs = now - startedAt;
      if (!this.isOn) this.#lastWaiting = waiting;
    }
    if (!this.isOn) this.#usualWaiting += (waiting - this.#usualWaiting) / Math.min(++this.#answers, USUAL_MEMORY);
    if (!this.isOn || startedAt < this.#limitedAt) return;
    this.#drainedBy = Infinity;
    const elapsedMs = now - startedAt;
    this.#fastestMs = Math.min(this.#fastestMs, elapsedMs);
    if (elapsedMs < DRAINED * this.#patienceMs) {
      // The abandoned calls have left the queue. Growing from the least would take a slow service many seconds.
      this.#limit = Math.max(this.#limit, this.#lastWaiting / 2);
      this.#lastWaiting = 0;
    }
    // By Little's law, the number of waiting calls at which the queue would use half of the time that there is to spare.
    const affordable = (waiting * (this.#fastestMs + this.#patienceMs)) / 2 / elapsedMs;
    this.#limit = Math.max(
      this.#limit,
      Math.min(affordable, 2 * waiting + 2),
      Math.min(this.#limit, waiting + 1) + CREEP,
    );
  }

  noteTimeout(startedAt: number, waiting: number, timeLimitMs: number, now: number): void {
    const waitedMs = now - startedAt;
    if (startedAt <= this.#answeredFrom) return;
    if (this.isOn) {
      this.#limit = Math.max(MIN_LIMIT, Math.min(this.#limit, waiting / 2));
      return;
    }
    // Long polls, and a route that is always slow, also answer late. But beside them no more calls wait than ever.
    if (this.#lastAnswerMs < waitedMs / 2 || this.#lastWaiting < GROWTH * this.#usualWaiting) return;
    if (this.#waitingNow < this.#lastWaiting) return;
    // A burst that has timed out leaves nothing to limit.
    if (++this.#timeouts < TIMEOUTS_IN_A_ROW || this.#lastCallAt < now - waitedMs / 2) return;
    this.#limit = MIN_LIMIT;
    this.#limitedAt = this.#troubledAt = this.#scoutedAt = now;
    this.#drainedBy = now + waitedMs * (2 + (2 * this.#waitingNow) / this.#lastWaiting);
    this.#patienceMs = waitedMs;
    this.#timeLimitMs = timeLimitMs;
    this.#fastestMs = Infinity;
    this.onChange(true);
  }

  lift(): void {
    if (!this.isOn) return;
    this.#limit = Infinity;
    this.#timeouts = this.#lastAnswerMs = 0;
    this.onChange(false);
  }
}
