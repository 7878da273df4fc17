import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import { type CallTrace, ServiceCallError } from '../errors.js';
import type { CallInfo } from '../strategies/strategy.js';
import type { BalancedService } from './balanced-service.js';
import type { Endpoint } from './endpoint.js';
import { isFailure, type Outcome } from './outcome.js';
import type { RetryKind } from './retry-budget.js';

/**
 * How an attempt failed: the connection was `refused` or `unreachable` in time, so nothing was sent; it was `broken`
 * after that; the pod stayed `silent`; or it `declined` with an answer such as 503.
 */
export type FailureKind = 'refused' | 'unreachable' | 'broken' | 'silent' | 'declined';

const NO_INFO: CallInfo = { key: undefined, header: () => undefined };

/**
 * The one place where a call is admitted, and where its attempts are chosen, counted and settled, for any protocol.
 * Whoever makes one must `settle` it on every path.
 */
export class BalancedCall implements CallTrace {
  /** Where the current attempt goes. */
  endpoint: Endpoint;
  attempts = 0;
  readonly #service: BalancedService;
  readonly #info: CallInfo;
  readonly #canaryRoll = Math.random() * 100;
  readonly #startedAt: number;
  #attemptStartedAt = 0;
  #tried: Endpoint[] | undefined;
  #isProbe = false;
  #answered = false;
  #judged = false;
  #settled = false;

  /** Starts the first attempt. Throws `NO_INSTANCES`, `CONCURRENCY_LIMIT`, `CIRCUIT_OPEN` or `CLOSED`. */
  constructor(service: BalancedService, info = NO_INFO, now = performance.now()) {
    this.#service = service;
    this.#info = info;
    this.#startedAt = now;
    try {
      this.endpoint = service.pick(info, this.#canaryRoll, now);
      admit(service, now);
    } catch (error) {
      service.statistics.calls.rejected++;
      throw error;
    }
    service.statistics.inFlight++;
    service.budget.deposit(now);
    this.#beginAttempt(now);
  }

  get service(): string {
    return this.#service.query.serviceId;
  }

  get instance(): ServiceInstance {
    return this.endpoint.instance;
  }

  /**
   * If a retry is allowed and there is somewhere to go, fails this attempt and starts one on a new `endpoint`.
   * Otherwise nothing changes. Whether the request is safe to repeat is for the caller to know.
   */
  retry(failure: FailureKind, now = performance.now()): boolean {
    const { policy, budget, statistics } = this.#service;
    if (this.#settled || !policy.retry.enabled) return false;
    if (this.attempts > policy.retry.maxRetriesOnNextServiceInstance) return false;
    const charge = this.#chargeFor(failure);
    if (charge && !budget.allows(charge, policy.retry, now)) return false;
    const tried = [...(this.#tried ?? []), this.endpoint];
    const next = this.#another(failure, tried);
    if (!next) return false;

    if (charge) budget.withdraw(charge, now);
    statistics.retries++;
    this.#endAttempt(sentNothing(failure) ? 'unreachable' : 'failure', now);
    this.#tried = tried;
    this.endpoint = next;
    this.#beginAttempt(now);
    return true;
  }

  /** For an answer that will stream on: the call is timed and judged now, and stays in flight until `settle`. */
  answered(outcome: Outcome, now = performance.now()): void {
    if (this.#settled) return;
    this.#observe(outcome, now);
    this.#judge(outcome, now);
  }

  /** Ends the call. Only the first use counts. */
  settle(outcome: Outcome, now = performance.now()): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#service.statistics.inFlight--;
    this.#endAttempt(outcome, now);
    this.#judge(outcome, now);
  }

  /** What was never sent, or is moved off a pod that is out of service, is not extra work for anyone. */
  #chargeFor(failure: FailureKind): RetryKind | undefined {
    if (failure === 'declined') return failure;
    const isInService = this.endpoint.standing === 'active' && !this.endpoint.gone;
    return isInService && !sentNothing(failure) ? 'unanswered' : undefined;
  }

  #another(failure: FailureKind, tried: readonly Endpoint[]): Endpoint | undefined {
    // An answer in hand, or a pod that may yet answer, is worth more than a try at an ejected pod.
    const desperate = failure !== 'declined' && failure !== 'silent';
    const another = this.#service.pickAnother(this.#info, this.#canaryRoll, tried, desperate);
    if (another) return another;
    // A connection closed while idle, or a lost SYN, says little about the pod: a new connection gets one try.
    const mayBeChance = failure === 'broken' || failure === 'unreachable';
    return mayBeChance && !this.endpoint.gone && !this.#tried?.includes(this.endpoint) ? this.endpoint : undefined;
  }

  #beginAttempt(now: number): void {
    this.attempts++;
    this.endpoint.attempts++;
    this.endpoint.inFlight++;
    this.#attemptStartedAt = now;
    this.#answered = false;
    this.#isProbe = this.#service.ejections.beginProbe(this.endpoint);
  }

  #observe(outcome: Outcome, now: number): void {
    if (this.#answered) return;
    this.#answered = true;
    if (outcome === 'success') this.endpoint.observeLatency(now - this.#attemptStartedAt);
    else this.endpoint.observeWait(now - this.#attemptStartedAt);
    if (!this.#isProbe) return;
    if (outcome === 'success') this.endpoint.consecutiveFailures = 0;
    this.#service.ejections.endProbe(this.endpoint, outcome, now);
  }

  #endAttempt(outcome: Outcome, now: number): void {
    const { endpoint } = this;
    endpoint.inFlight--;
    this.#observe(outcome, now);
    if (outcome === 'success') return endpoint.noteSuccess();
    if (!isFailure(outcome)) return;
    endpoint.noteFailure();
    this.#service.ejections.noteFailure(endpoint, outcome, now);
  }

  #judge(outcome: Outcome, now: number): void {
    if (this.#judged) return;
    this.#judged = true;
    const { statistics, breaker, policy } = this.#service;
    statistics.record(outcome, now - this.#startedAt);
    breaker.record(policy.circuitBreaker, outcome, this.#startedAt, now);
  }
}

function sentNothing(failure: FailureKind): boolean {
  return failure === 'refused' || failure === 'unreachable';
}

function admit({ policy, statistics, breaker, query }: BalancedService, now: number): void {
  const limit = policy.maxConcurrentCalls;
  if (limit !== undefined && statistics.inFlight >= limit) {
    const problem = `${limit} calls are in flight already, which is its max-concurrent-calls.`;
    throw new ServiceCallError('CONCURRENCY_LIMIT', problem, { service: query.serviceId });
  }
  if (!breaker.admits(policy.circuitBreaker, now)) {
    const problem = 'its circuit is open, because too many calls failed. It closes when a trial call succeeds.';
    throw new ServiceCallError('CIRCUIT_OPEN', problem, { service: query.serviceId });
  }
}
