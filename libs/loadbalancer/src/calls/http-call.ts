import type { Duplex } from 'node:stream';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import { errors } from 'undici';
import { BalancedCall, type FailureKind } from '../balancing/balanced-call.js';
import type { BalancedService } from '../balancing/balanced-service.js';
import type { Outcome } from '../balancing/outcome.js';
import { type CallTrace, ServiceCallError } from '../errors.js';
import type { DeadlineQueue, Deadline } from './deadline-queue.js';
import { Attempt, type AttemptListener } from './attempt.js';
import type { HttpRequest, Receiver, ResponseHeaders } from './contract.js';
import { connectionFailure, invalidRequest, isCallersFault } from './failures.js';
import type { HttpTarget } from './http-target.js';
import { OutgoingRequest } from './outgoing-request.js';
import type { Connections } from './pod-connections.js';
import { type Phase, TimeLimits } from './time-limits.js';

export interface CallContext {
  readonly deadlines: DeadlineQueue<HttpCall>;
  readonly connections: Connections;
}

/** One HTTP call from start to end: it sends each attempt, keeps the time, and decides what is safe to repeat. */
export class HttpCall implements Deadline, AttemptListener, CallTrace {
  dueAt = Infinity;
  slot = -1;
  readonly #request: OutgoingRequest;
  readonly #limits: TimeLimits;
  #phase: Phase = 'discovery';
  #balanced: BalancedCall | undefined;
  #attempt: Attempt | undefined;
  #stopWaiting: (() => void) | undefined;
  #outcome: Outcome = 'success';
  #mayHaveArrived = false;
  /** Whether the caller has seen any of an answer, after which there can be no other. */
  #committed = false;
  #ended = false;

  constructor(
    private readonly context: CallContext,
    private readonly target: HttpTarget,
    private readonly pods: BalancedService,
    request: HttpRequest,
    private readonly receiver: Receiver,
    now: number,
  ) {
    this.#request = new OutgoingRequest(target, request);
    this.#limits = new TimeLimits(pods.policy.timeouts, request, this.#request.repeatable, now);
  }

  get service(): string {
    return this.target.query.serviceId;
  }

  get instance(): ServiceInstance | undefined {
    return this.#balanced?.instance;
  }

  get attempts(): number {
    return this.#balanced?.attempts ?? 0;
  }

  start(now: number): void {
    this.receiver.onTrace?.(this);
    this.receiver.onConnect((reason) => this.fail(reason ?? new errors.RequestAbortedError(), 'cancelled'));
    if (this.#ended) return;
    this.context.deadlines.add(this);
    if (this.pods.known) return this.#begin(now);
    this.#enter('discovery', now);
    this.#stopWaiting = this.pods.whenKnown(() => this.#begin(performance.now()));
  }

  fail(error: Error, outcome: Outcome): void {
    if (!this.#end(outcome)) return;
    this.#attempt?.abandon();
    this.#request.failed(error);
    this.receiver.onError(error);
  }

  onSending(): void {
    this.#mayHaveArrived = true;
    this.#enter(this.#request.upload ? 'upload' : 'answer', performance.now());
  }

  onResponseStarted(): void {
    this.receiver.onResponseStarted?.();
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void, statusText: string, headers: ResponseHeaders): boolean {
    if (status < 200)
      return this.#relay(() => this.receiver.onHeaders(status, raw, resume, statusText, headers) || true);
    const declined = status >= 400 && this.pods.policy.retry.retryableStatusCodes.includes(status);
    if (declined && this.#retry('declined')) return true;
    this.#outcome = status >= 500 ? 'failure' : 'success';
    if (this.receiver.buffers) return this.receiver.onHeaders(status, raw, resume, statusText, headers);

    this.#committed = true;
    this.#balanced?.answered(this.#outcome);
    const resumeDownload = (): void => {
      // A stream asks for more even after its end, when the connection may be serving another call.
      if (this.#ended) return;
      if (this.#phase === 'paused') this.#enter('download', performance.now());
      resume();
    };
    return this.#flow(this.#relay(() => this.receiver.onHeaders(status, raw, resumeDownload, statusText, headers)));
  }

  onData(chunk: Buffer): boolean {
    if (this.#committed) return this.#flow(this.#relay(() => this.receiver.onData(chunk)));
    this.#enter('answer', performance.now());
    return this.receiver.onData(chunk);
  }

  onComplete(trailers: string[] | null): void {
    if (this.#end(this.#outcome)) this.receiver.onComplete(trailers);
  }

  onUpgrade(status: number, headers: Buffer[] | string[] | null, socket: Duplex): void {
    if (this.#end('success')) this.receiver.onUpgrade?.(status, headers, socket);
  }

  onAttemptError(error: Error): void {
    if (isCallersFault(error)) return this.fail(invalidRequest(error, this), 'cancelled');
    if (this.#retry(this.#attempt?.sent ? 'broken' : 'refused')) return;
    this.#giveUp(connectionFailure(error, this.#mayHaveArrived, this));
  }

  onDue(now: number): void {
    const phase = this.#phase;
    if (now < this.#limits.deadline) {
      if (phase === 'connect' && this.#retry('unreachable')) return;
      // With nowhere else to go, the pod gets the rest of the time.
      if (phase === 'answer') return this.#retry('silent') ? undefined : this.#enter('answer', now);
    }
    this.#giveUp(new ServiceCallError('CALL_TIMEOUT', this.#limits.describe(phase, now), this));
  }

  #giveUp(error: Error): void {
    this.fail(error, this.#mayHaveArrived ? 'failure' : 'unreachable');
  }

  #begin(now: number): void {
    try {
      this.#balanced = new BalancedCall(this.pods, this.#request, now);
    } catch (error) {
      return this.fail(error as Error, 'cancelled');
    }
    this.#enter('connect', now);
    this.#send(this.#balanced, false);
  }

  #send({ endpoint }: BalancedCall, fresh: boolean): void {
    if (this.#ended) return;
    const { policy } = this.pods;
    try {
      this.#attempt = new Attempt(this, this.context.connections.to(endpoint, policy, this.target.secure));
      this.#attempt.start(this.#request.optionsFor(policy, this.#request.upload && this.#upload()), fresh);
    } catch (error) {
      // A registry may list an address that is none.
      this.onAttemptError(new Error('its address or TLS settings cannot be used', { cause: error }));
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

  #retry(failure: FailureKind): boolean {
    const balanced = this.#balanced;
    const now = performance.now();
    const isSafe = !this.#committed && (this.#request.repeatable || !this.#mayHaveArrived);
    if (!isSafe || now >= this.#limits.deadline || !balanced?.retry(failure, now)) return false;
    this.#attempt?.abandon();
    this.#attempt = undefined;
    this.#enter('connect', now);
    // undici's parser may be running, and cannot be entered again.
    queueMicrotask(() => this.#send(balanced, failure === 'broken'));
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
    this.context.deadlines.set(this, this.#limits.dueAt(phase, now));
  }

  /** Whether this is what ended the call. */
  #end(outcome: Outcome): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.context.deadlines.remove(this);
    this.#stopWaiting?.();
    this.#balanced?.settle(outcome);
    return true;
  }
}
