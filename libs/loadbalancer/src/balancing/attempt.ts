import type { BalancedService } from './balanced-service.js';
import type { Endpoint } from './endpoint.js';
import { isFailure, isServed, type Outcome } from './outcome.js';
import type { Allowance } from './retry-budget.js';

/** A `retry` follows a failure. A `backup` runs beside an attempt that may still succeed. */
export type AttemptReason = 'first' | 'retry' | 'backup';

/** One try of a call at one pod. It enters what becomes of it into that pod's record. */
export class Attempt {
  /** From when any of the request may have left this process. */
  sentAt: number | undefined = undefined;
  /** Set when it has ended. */
  outcome: Outcome | undefined = undefined;
  /** Of an HTTP answer. */
  status: number | undefined = undefined;
  /** What else happened, for an error's list of attempts. */
  note: string | undefined = undefined;
  /** The protocol's side of it, which is told when it has ended. */
  wire: { abandon(): void } | undefined = undefined;
  readonly #isProbe: boolean;
  #verdict: Outcome | undefined;
  #weighs = true;

  constructor(
    private readonly service: BalancedService,
    readonly endpoint: Endpoint,
    readonly startedAt: number,
    readonly reason: AttemptReason = 'first',
    readonly previous?: Attempt,
    /** What paid for it, and wants to know whether it helped. */
    private readonly allowance?: Allowance,
  ) {
    endpoint.attempts++;
    endpoint.lastTurn = ++service.statistics.attempts;
    endpoint.inFlight++;
    endpoint.waiting++;
    this.#isProbe = service.ejections.beginProbe(endpoint);
  }

  connected(now: number): void {
    this.sentAt = now;
    if (!this.endpoint.isUnreachable) return;
    // That was all that was wrong with it, and the answer may be many seconds away.
    this.endpoint.note('delivered');
    if (this.#isProbe) this.service.ejections.endProbe(this.endpoint, 'delivered', now);
  }

  /** What has come of it so far, such as `status 503` or `no answer`. */
  get summary(): string {
    return (
      this.note ?? (this.status ? `status ${this.status}` : this.sentAt === undefined ? 'no connection' : 'no answer')
    );
  }

  /** The pod has begun to answer, whatever it says. */
  heard(now: number): void {
    this.service.stalls.noteAnswer(this.endpoint, now);
  }

  /** From now on it is no sign that its pod is busy. */
  stopWeighing(): void {
    if (this.#weighs) this.endpoint.waiting--;
    this.#weighs = false;
  }

  /** Ends the wait. An answer that streams on keeps the attempt in flight until `end`. */
  judge(outcome: Outcome, now: number): void {
    if (this.#verdict) return;
    this.#verdict = outcome;
    const { endpoint, service } = this;
    this.stopWeighing();
    this.allowance?.noteResult(isServed(outcome));
    if (isServed(outcome)) service.stalls.noteServed(this);
    if (outcome === 'success') {
      const elapsedMs = now - (this.sentAt ?? this.startedAt);
      endpoint.observeLatency(elapsedMs);
      service.stalls.observeLatency(elapsedMs);
    }
    this.#record(outcome, now);
    if (this.#isProbe) service.ejections.endProbe(endpoint, outcome, now);
  }

  end(outcome: Outcome, now: number): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.endpoint.inFlight--;
    if (!this.#verdict) this.judge(outcome, now);
    else if (isFailure(outcome) && !isFailure(this.#verdict)) this.#record(outcome, now);
  }

  #record(outcome: Outcome, now: number): void {
    const { endpoint, service } = this;
    if (outcome === 'cancelled') return;
    if (isFailure(outcome)) endpoint.failures++;
    if (outcome === 'timeout' && !service.stalls.isPodsTimeout(this, now)) return service.ejections.probeAll();
    if (endpoint.consecutiveFailures === 0) endpoint.failingFrom = this.startedAt;
    endpoint.note(outcome);
    if (isFailure(outcome)) service.ejections.noteFailure(endpoint, outcome, now);
  }
}
