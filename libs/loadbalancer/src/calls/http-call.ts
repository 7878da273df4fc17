import type { Duplex } from 'node:stream';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import { errors } from 'undici';
import type { Attempt } from '../balancing/attempt.js';
import { BalancedCall, type Sender } from '../balancing/balanced-call.js';
import type { BalancedService } from '../balancing/balanced-service.js';
import { type Outcome, outcomeOfStatus } from '../balancing/outcome.js';
import type { Caller } from '../context/caller.js';
import { type AttemptReport, type CallTrace, ServiceCallError } from '../errors.js';
import type { HttpRequest, ResponseHeaders } from './contract.js';
import type { Deadline } from './deadline-queue.js';
import { Exchange, type ExchangeListener } from './exchange.js';
import { connectionFailure, invalidRequest, isCallersFault, isCallersShortage, noteOf } from './failures.js';
import type { HttpTarget } from './http-target.js';
import { OutgoingRequest } from './outgoing-request.js';
import { type Phase, TimeLimits } from './time-limits.js';
import type { CallContext } from './undici-calls.js';

/** One HTTP call from start to end: it sends the attempts that its `BalancedCall` asks for, and keeps the time. */
export class HttpCall implements Deadline, Sender, ExchangeListener, CallTrace {
  dueAt = Infinity;
  slot = -1;
  readonly #request: OutgoingRequest;
  readonly #limits: TimeLimits;
  #phase: Phase = 'discovery';
  #phaseEndsAt = Infinity;
  #balanced: BalancedCall | undefined;
  #stopWaiting: (() => void) | undefined;
  #outcome: Outcome = 'success';
  /** Whether the caller has seen any of an answer, after which there can be no other. */
  #committed = false;
  #ended = false;

  constructor(
    private readonly context: CallContext,
    private readonly target: HttpTarget,
    private readonly pods: BalancedService,
    request: HttpRequest,
    readonly caller: Caller,
    now: number,
  ) {
    this.#request = new OutgoingRequest(target, request);
    this.#limits = new TimeLimits(pods.policy.timeouts, request, now);
  }

  get service(): string {
    return this.target.query.serviceId;
  }

  get instance(): ServiceInstance | undefined {
    return this.#balanced?.instance;
  }

  get history(): readonly AttemptReport[] | undefined {
    return this.#balanced?.history;
  }

  start(now: number): void {
    this.caller.onTrace?.(this);
    this.caller.onConnect((reason) => this.#abort(reason));
    if (this.#ended) return;
    this.context.deadlines.add(this);
    if (this.pods.known) return this.#begin(now);
    this.#enter('discovery', now);
    this.#stopWaiting = this.pods.whenKnown(() => this.#begin(performance.now()));
  }

  fail(error: Error, outcome: Outcome): void {
    if (!this.#end(outcome)) return;
    this.#request.failed(error);
    this.caller.onError(error);
  }

  /** undici's parser may be running, and cannot be entered again. */
  send(attempt: Attempt): void {
    queueMicrotask(() => this.#send(attempt));
  }

  onSending(attempt: Attempt): void {
    const now = performance.now();
    this.#balanced!.sending(attempt, now);
    if (this.#request.upload) this.#enter('upload', now);
  }

  onResponseStarted(): void {
    this.caller.onResponseStarted?.();
  }

  onHeaders(
    attempt: Attempt,
    status: number,
    raw: Buffer[],
    resume: () => void,
    statusText: string,
    headers: ResponseHeaders,
  ): boolean {
    if (status < 200) return this.#relay(() => this.caller.onHeaders(status, raw, resume, statusText, headers) || true);
    const balanced = this.#balanced!;
    const now = performance.now();
    attempt.heard(now);
    attempt.status = status;
    if (status >= 400 && this.pods.policy.retry.retryableStatusCodes.includes(status)) {
      const asksToWait = headers['retry-after'] !== undefined && headers['retry-after'] !== '0';
      if (balanced.survives(attempt, asksToWait ? 'deferred' : 'declined', now)) return this.#awaitOthers(now);
    }
    balanced.takeAnswerOf(attempt, now);
    this.#outcome = outcomeOfStatus(status);
    if (this.caller.buffers) return this.caller.onHeaders(status, raw, resume, statusText, headers);

    this.#committed = true;
    balanced.answered(this.#outcome, now);
    const resumeDownload = (): void => {
      // A stream asks for more even after its end, when the connection may be serving another call.
      if (this.#ended) return;
      if (this.#phase === 'paused') this.#enter('download', performance.now());
      resume();
    };
    return this.#flow(this.#relay(() => this.caller.onHeaders(status, raw, resumeDownload, statusText, headers)));
  }

  onData(chunk: Buffer): boolean {
    return this.#committed ? this.#flow(this.#relay(() => this.caller.onData(chunk))) : this.caller.onData(chunk);
  }

  onComplete(trailers: string[] | null): void {
    if (!this.#end(this.#outcome)) return;
    this.#request.release();
    this.caller.onComplete(trailers);
  }

  onUpgrade(attempt: Attempt, status: number, headers: Buffer[], socket: Duplex): void {
    const now = performance.now();
    attempt.heard(now);
    this.#balanced!.takeAnswerOf(attempt, now);
    if (this.#end('success')) this.caller.onUpgrade?.(status, headers, socket);
  }

  onAttemptError(attempt: Attempt, error: Error): void {
    if (isCallersFault(error)) return this.fail(invalidRequest(error, this), 'cancelled');
    const balanced = this.#balanced!;
    const now = performance.now();
    const isSent = attempt.sentAt !== undefined;
    const failure = isCallersShortage(error) ? 'shortage' : isSent ? 'broken' : 'refused';
    attempt.note = noteOf(error, isSent);
    if (balanced.survives(attempt, failure, now)) this.#awaitOthers(now);
    else this.fail(connectionFailure(error, balanced), balanced.outcomeOf(attempt, failure));
  }

  onDue(now: number): void {
    const balanced = this.#balanced;
    if (now >= this.#phaseEndsAt) {
      const error = new ServiceCallError('CALL_TIMEOUT', this.#limits.describe(this.#phase), this);
      this.fail(error, balanced?.outcomeOfTimeout(this.#phaseEndsAt, now) ?? 'cancelled');
    } else if (balanced!.review(now)) this.#schedule();
    else {
      const problem = `no connection within ${this.pods.policy.timeouts.connect} ms (timeouts.connect).`;
      this.fail(
        new ServiceCallError('CALL_TIMEOUT', problem, this),
        balanced!.outcomeOf(balanced!.latest, 'unreachable'),
      );
    }
  }

  #abort(reason: Error = new errors.RequestAbortedError()): void {
    // As from `AbortSignal.timeout`.
    if (reason?.name === 'TimeoutError' && !this.#ended) this.#balanced?.noteLate(performance.now());
    this.fail(reason, 'cancelled');
  }

  #begin(now: number): void {
    try {
      if (this.caller.incoming) this.#request.passOn(this.caller.incoming, this.pods);
      this.#balanced = new BalancedCall(this.pods, this.#request, this, this.#limits.overallMs, now);
    } catch (error) {
      return this.fail(error as Error, 'cancelled');
    }
    this.#enter('answer', now);
    this.#send(this.#balanced.latest);
  }

  #send(attempt: Attempt): void {
    if (attempt.outcome) return;
    const { policy, state } = this.pods;
    if (state?.hostName) this.#request.addressTo(state.hostName);
    try {
      const connections = this.context.connections.to(attempt.endpoint, policy, this.target.secure);
      const options = this.#request.optionsFor(policy, this.#request.upload && this.#upload());
      new Exchange(this, attempt, connections).start(options, this.caller.span);
    } catch (error) {
      // A registry may list an address that is none.
      this.onAttemptError(attempt, new Error('its address or TLS settings cannot be used', { cause: error }));
    }
  }

  /** Reads the body only once a connection is open, so that it is still whole if another pod must be tried. */
  async *#upload(): AsyncIterable<unknown> {
    try {
      for await (const chunk of this.#request.upload ?? []) {
        if (this.#phase === 'upload' || this.#phase === 'download') this.#enter(this.#phase, performance.now());
        yield chunk;
      }
    } catch (error) {
      this.fail(error as Error, 'cancelled');
      throw error;
    }
    this.#limits.restart(performance.now());
    if (!this.#committed) this.#enter('answer', performance.now());
  }

  #awaitOthers(now: number): true {
    this.#enter('answer', now);
    return true;
  }

  /** A receiver that throws, as `pipeline`'s may, ends its own call and is not held against the pod. */
  #relay(deliver: () => boolean): boolean {
    try {
      return deliver();
    } catch (error) {
      this.fail(error as Error, 'cancelled');
      return true;
    }
  }

  #flow(wantsMore: boolean): boolean {
    this.#enter(wantsMore === false ? 'paused' : 'download', performance.now());
    return wantsMore;
  }

  #enter(phase: Phase, now: number): void {
    this.#phase = phase;
    this.#phaseEndsAt = this.#limits.dueAt(phase, now);
    this.#schedule();
  }

  #schedule(): void {
    this.context.deadlines.set(this, Math.min(this.#phaseEndsAt, this.#balanced?.reviewAt ?? Infinity));
  }

  /** Whether this is what ended the call. */
  #end(outcome: Outcome): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.context.deadlines.remove(this);
    this.#stopWaiting?.();
    this.#balanced?.settle(outcome, performance.now());
    return true;
  }
}
