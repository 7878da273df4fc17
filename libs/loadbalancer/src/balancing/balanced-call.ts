import type { AsyncResource } from 'node:async_hooks';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import { type AttemptReport, type CallTrace, podOf } from '../errors.js';
import type { CallInfo } from '../strategies/strategy.js';
import { Attempt, type AttemptReason } from './attempt.js';
import { backupFor, nextReviewOf, type Repetition } from './backups.js';
import type { BalancedService } from './balanced-service.js';
import type { Endpoint } from './endpoint.js';
import { isServed, type Outcome } from './outcome.js';
import type { Allowance } from './retry-budget.js';
import type { Reach } from './subset.js';

/**
 * How an attempt failed: the connection was `refused` or `unreachable` in time, so nothing was sent; it was `broken`
 * after that; the pod `declined` with an answer such as 503, or `deferred` with one that has `Retry-After`; or this
 * process had a `shortage`, as of file descriptors.
 */
export type FailureKind = 'refused' | 'unreachable' | 'broken' | 'declined' | 'deferred' | 'shortage';

/** A timer that fires this much too late shows that it was this process which stood still. */
const BLOCKED_MS = 200;

export interface CallRequest extends CallInfo {
  readonly repetition: Repetition;
}

/** The protocol's part: it starts each retry and backup, and reports what becomes of them. */
export interface Sender {
  /** Where `send` and a user's strategy run. What sets off a retry is a timer, or a connection that others share. */
  readonly caller?: AsyncResource;
  send(attempt: Attempt): void;
}

/**
 * The one place where a call is admitted, and where its attempts are chosen, raced and settled, for any protocol and on
 * any clock. Whoever makes one sends its `latest` attempt, calls `review` at `reviewAt`, and must `settle` it.
 */
export class BalancedCall implements CallTrace {
  latest: Attempt;
  attempts = 1;
  reviewAt: number;
  /** Whether any attempt has been sent. */
  mayHaveArrived = false;
  readonly #canaryRoll = Math.random() * 100;
  readonly #waitingBeside: number;
  /** The attempt whose answer is being read. */
  #winner: Attempt | undefined;
  #judged = false;

  /** Throws `NO_INSTANCES`, `CONCURRENCY_LIMIT`, `OVERLOADED`, `CIRCUIT_OPEN` or `CLOSED`. */
  constructor(
    readonly pods: BalancedService,
    readonly request: CallRequest,
    private readonly sender: Sender,
    /** The time that the call may take. */
    readonly limitMs: number,
    readonly startedAt: number,
  ) {
    const endpoint = pods.admit(request, this.#canaryRoll, limitMs, startedAt);
    this.#waitingBeside = ++pods.statistics.waiting;
    pods.statistics.inFlight++;
    this.latest = new Attempt(pods, endpoint, startedAt);
    this.reviewAt = nextReviewOf(this, this.latest, startedAt);
  }

  get service(): string {
    return this.pods.query.serviceId;
  }

  get instance(): ServiceInstance {
    return (this.#winner ?? this.latest).endpoint.instance;
  }

  get history(): AttemptReport[] {
    return this.#all().map(({ endpoint, reason, summary }) => ({
      pod: podOf(endpoint.instance),
      reason,
      outcome: summary,
    }));
  }

  /** Whether an attempt was sent and has not been answered in full. One that a pod declined has not run. */
  get mayHaveRun(): boolean {
    return this.#all().some(({ sentAt, status = 0 }) => sentAt !== undefined && status < 400);
  }

  /** Call before the first byte is written. Of connections that race, only the first to open carries the request. */
  sending(attempt: Attempt, now: number): void {
    attempt.connected(now);
    this.mayHaveArrived = true;
    if (!this.pods.policy.circuitBreaker.countAllFailures) this.pods.breaker.reset(now);
    if (this.attempts === 1) return;
    for (const rival of this.#running()) if (rival.sentAt === undefined) this.#drop(rival, 'cancelled', now);
  }

  /** Whether the call goes on without this attempt. If not, nothing has changed: settle it, or take its answer. */
  survives(attempt: Attempt, failure: FailureKind, now: number): boolean {
    const goesOn = this.#running().length > 1 || this.#retry(attempt, failure, now);
    if (!goesOn) return false;
    if (this.#winner === attempt) this.#winner = undefined;
    this.#drop(attempt, this.outcomeOf(attempt, failure), now);
    this.reviewAt = nextReviewOf(this, this.#running().at(-1)!, now);
    return true;
  }

  outcomeOf({ endpoint, startedAt }: Attempt, failure: FailureKind): Outcome {
    if (failure === 'shortage') return 'cancelled';
    // A pod that has answered meanwhile can be reached, however long a burst of TLS handshakes takes.
    if (failure === 'unreachable' && endpoint.answeredAt > startedAt) return 'timeout';
    return failure === 'refused' || failure === 'unreachable' ? 'unreachable' : 'failure';
  }

  outcomeOfTimeout(dueAt: number, now: number): Outcome {
    return now - dueAt > BLOCKED_MS ? 'cancelled' : 'timeout';
  }

  /** The first answer wins, and the other attempts are cancelled. */
  takeAnswerOf(attempt: Attempt, now: number): void {
    this.#winner = attempt;
    if (this.attempts === 1) return;
    for (const rival of this.#running()) {
      if (rival === attempt) continue;
      // A stall is held against its pod for just as long as it lasts.
      const wasOvertaken = rival.startedAt < attempt.startedAt && !rival.endpoint.stalled;
      this.#drop(rival, wasOvertaken ? 'failure' : 'cancelled', now);
    }
  }

  /** Starts a backup if one is due. Gives false if the last hope was a connection that has not opened in time. */
  review(now: number): boolean {
    const attempt = this.#running().at(-1)!;
    const connectedBy = attempt.sentAt === undefined ? attempt.startedAt + this.pods.policy.timeouts.connect : Infinity;
    if (now - this.reviewAt > BLOCKED_MS) {
      // A handshake takes several turns of the loop, and has had none.
      this.reviewAt = now + Math.min(now - this.reviewAt, this.pods.policy.timeouts.connect);
      return true;
    }
    if (now >= connectedBy) return this.survives(attempt, 'unreachable', now);
    if (this.pods.stalls.isOvertaken(attempt, now)) attempt.stopWeighing();
    const backup = backupFor(this, attempt, now);
    const endpoint = backup && this.#mayTryAgain(now) ? this.#another(backup.reach, now) : undefined;
    if (endpoint) this.#start(endpoint, 'backup', backup!.allowance, now);
    this.reviewAt = nextReviewOf(this, endpoint ? this.latest : attempt, now);
    return true;
  }

  /** For an answer that will stream on: the call is timed and judged now, and stays in flight until `settle`. */
  answered(outcome: Outcome, now: number): void {
    this.#winner?.judge(outcome, now);
    this.#judge(outcome, now);
  }

  /** Also for a caller that gave up for lack of time. That says that the service is slow, and nothing about a pod. */
  noteLate(now: number): void {
    if (this.#judged || !this.pods.policy.overload.enabled) return;
    this.pods.overload.noteTimeout(this.startedAt, this.#waitingBeside, this.limitMs, now);
  }

  /** Ends the call. Use it once. */
  settle(outcome: Outcome, now: number): void {
    this.pods.statistics.inFlight--;
    if (outcome === 'timeout') this.noteLate(now);
    for (let attempt: Attempt | undefined = this.latest; attempt; attempt = attempt.previous) {
      if (attempt.outcome) continue;
      this.#drop(attempt, this.#winner && attempt !== this.#winner ? 'cancelled' : outcome, now);
    }
    this.#judge(outcome, now);
  }

  #retry(failed: Attempt, failure: FailureKind, now: number): boolean {
    const isSafe = !this.mayHaveArrived || (this.request.repetition !== 'never' && !this.#judged);
    if (!isSafe || failure === 'deferred' || failure === 'shortage' || !this.#mayTryAgain(now)) return false;
    const allowance = this.#allowanceFor(failed.endpoint, failure);
    if (allowance && !this.pods.budget.allowsRetry(allowance, this.pods.policy.retry, now)) return false;
    // An answer in hand is worth more than a try at an ejected pod.
    const endpoint = this.#another(failure === 'declined' ? 'usable' : 'any', now) ?? this.#again(failed, failure);
    if (endpoint) this.#start(endpoint, 'retry', allowance, now);
    return endpoint !== undefined;
  }

  /** What was never sent, or is moved off a pod that is out of service, is not extra work for anyone. */
  #allowanceFor({ standing, gone }: Endpoint, failure: FailureKind): Allowance | undefined {
    if (failure === 'declined') return this.pods.budget.declined;
    return failure === 'broken' && standing === 'active' && !gone ? this.pods.budget.unanswered : undefined;
  }

  /** A connection closed while idle, or a lost SYN, says little about the pod: a new connection gets one try. */
  #again({ endpoint }: Attempt, failure: FailureKind): Endpoint | undefined {
    const mayBeChance = (failure === 'broken' || failure === 'unreachable') && !endpoint.gone;
    return mayBeChance && this.#all().filter((each) => each.endpoint === endpoint).length === 1 ? endpoint : undefined;
  }

  #mayTryAgain(now: number): boolean {
    const { enabled, maxRetriesOnNextServiceInstance } = this.pods.policy.retry;
    return enabled && this.attempts <= maxRetriesOnNextServiceInstance && now < this.startedAt + this.limitMs;
  }

  #another(reach: Reach, now: number): Endpoint | undefined {
    const tried = this.#all().map(({ endpoint }) => endpoint);
    return this.#asCaller(() => this.pods.pickAnother(this.request, this.#canaryRoll, tried, reach, now));
  }

  #start(endpoint: Endpoint, reason: AttemptReason, allowance: Allowance | undefined, now: number): void {
    allowance?.spend(now);
    this.pods.statistics[reason === 'retry' ? 'retries' : 'backups']++;
    this.attempts++;
    this.latest = new Attempt(this.pods, endpoint, now, reason, this.latest, allowance);
    this.#asCaller(() => this.sender.send(this.latest));
  }

  #asCaller<T>(work: () => T): T {
    return this.sender.caller ? this.sender.caller.runInAsyncScope(work) : work();
  }

  #drop(attempt: Attempt, outcome: Outcome, now: number): void {
    attempt.end(outcome, now);
    attempt.wire?.abandon();
  }

  #all(): Attempt[] {
    const all: Attempt[] = [];
    for (let attempt: Attempt | undefined = this.latest; attempt; attempt = attempt.previous) all.unshift(attempt);
    return all;
  }

  #running(): Attempt[] {
    return this.#all().filter(({ outcome }) => outcome === undefined);
  }

  #judge(outcome: Outcome, now: number): void {
    if (this.#judged) return;
    this.#judged = true;
    this.reviewAt = Infinity;
    const { statistics, breaker, overload, policy } = this.pods;
    statistics.waiting--;
    statistics.record(outcome, now - this.startedAt);
    breaker.record(policy.circuitBreaker, outcome, this.startedAt, now);
    if (isServed(outcome)) overload.noteAnswer(this.startedAt, this.#waitingBeside, now);
  }
}
