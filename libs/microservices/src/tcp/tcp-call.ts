import { AsyncResource } from 'node:async_hooks';
import type { ReadPacket, WritePacket } from '@nestjs/microservices';
import { type ErrorCode, messageOf } from 'nest-cloud-kubernetes/core/internal';
import {
  type Attempt,
  BalancedCall,
  type BalancedService,
  type CallRequest,
  isCallersShortage,
  noteOf,
  type Outcome,
  type Sender,
  ServiceCallError,
} from 'nest-cloud-kubernetes/loadbalancer/internal';
import type { Loss } from './pod-connection.js';
import type { PodConnections } from './pod-connections.js';
import { type AttemptListener, TcpAttempt } from './tcp-attempt.js';

export interface Message {
  readonly packet: ReadPacket;
  /** An event gets no reply: `onReply` is told when it has been written. */
  readonly isEvent: boolean;
  readonly isReadOnly: boolean;
  readonly onReply: (reply: WritePacket) => void;
  readonly isFailure: ((error: unknown) => boolean) | undefined;
}

const READ_ONLY: CallRequest = { key: undefined, header: () => undefined, repetition: 'read-only' };
const ONCE: CallRequest = { ...READ_ONLY, repetition: 'never' };

/** One `send` or `emit`: it sends the attempts that its `BalancedCall` asks for, and it always ends. */
export class TcpCall implements Sender, AttemptListener {
  readonly packet: ReadPacket;
  readonly isEvent: boolean;
  readonly caller = new AsyncResource('ServiceCall');
  readonly #call: BalancedCall;
  readonly #timeouts: BalancedService['policy']['timeouts'];
  #timer: NodeJS.Timeout | undefined;
  #isStreaming = false;
  #hasEnded = false;

  /** Throws what `BalancedCall` does. */
  constructor(
    service: BalancedService,
    private readonly connections: PodConnections,
    private readonly message: Message,
  ) {
    const now = performance.now();
    this.packet = message.packet;
    this.isEvent = message.isEvent;
    this.#timeouts = service.policy.timeouts;
    this.#call = new BalancedCall(service, message.isReadOnly ? READ_ONLY : ONCE, this, this.#timeouts.overall, now);
    this.#schedule(now);
    this.#connect(this.#call.latest);
  }

  cancel(): void {
    this.#end(this.#isStreaming ? 'success' : 'cancelled');
  }

  /** On an open connection it would be written before the `BalancedCall` has finished its step. */
  send(attempt: Attempt): void {
    queueMicrotask(() => this.#connect(attempt));
  }

  onSending(attempt: Attempt): void {
    this.#call.sending(attempt, performance.now());
  }

  onWritten(): void {
    this.#end('delivered', { isDisposed: true });
  }

  onReply(attempt: Attempt, reply: WritePacket): void {
    const now = performance.now();
    attempt.heard(now);
    this.#call.takeAnswerOf(attempt, now);
    if (reply.err) return this.#end(this.#isPodsFault(reply.err) ? 'failure' : 'client-error', reply);
    if (reply.isDisposed) return this.#end('success', reply);
    if (this.#isStreaming) this.#timer?.refresh();
    else this.#beginStream(now);
    this.message.onReply(reply);
  }

  onLoss(attempt: Attempt, loss: Loss, cause: unknown): void {
    if (loss === 'closed')
      return this.#fail('cancelled', 'CLOSED', 'the client has closed. Await calls before it does.');
    const now = performance.now();
    const failure = isCallersShortage(cause) ? 'shortage' : loss;
    attempt.note = noteOf(cause, loss === 'broken');
    if (this.#call.survives(attempt, failure, now)) return this.#schedule(now);
    this.#giveUp(this.#call.outcomeOf(attempt, failure), cause);
  }

  onUnsendable(cause: unknown): void {
    this.#fail('cancelled', 'INVALID_REQUEST', `it cannot be sent: ${messageOf(cause)}`, cause);
  }

  #connect(attempt: Attempt): void {
    if (attempt.outcome) return;
    try {
      const connection = this.connections.to(attempt.endpoint, this.#timeouts.connect);
      connection.attach(new TcpAttempt(this, attempt, connection));
    } catch (error) {
      // Such as TLS options that Node cannot use.
      this.onUnsendable(error);
    }
  }

  #isPodsFault(error: unknown): boolean {
    try {
      return this.message.isFailure?.(error) ?? false;
    } catch {
      // An error that the user's test cannot even read is none that it was written to find.
      return false;
    }
  }

  #beginStream(now: number): void {
    this.#isStreaming = true;
    this.#call.answered('success', now);
    const { idle } = this.#timeouts;
    const problem = `its stream stood still for ${idle} ms, which is its timeouts.idle.`;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fail('timeout', 'CALL_TIMEOUT', problem), idle);
  }

  #schedule(now: number): void {
    const dueAt = Math.min(this.#call.reviewAt, this.#call.startedAt + this.#timeouts.overall);
    clearTimeout(this.#timer);
    // After a blocked event loop, replies that have long arrived are read before the call is found late.
    this.#timer = setTimeout(() => setImmediate(() => this.#onDue()), Math.ceil(dueAt - now));
  }

  #onDue(): void {
    if (this.#hasEnded || this.#isStreaming) return;
    const now = performance.now();
    const { overall, connect } = this.#timeouts;
    const deadline = this.#call.startedAt + overall;
    if (now >= deadline) {
      const problem = `no reply came within ${overall} ms, which is its timeouts.overall.`;
      this.#fail(this.#call.outcomeOfTimeout(deadline, now), 'CALL_TIMEOUT', problem);
    } else if (this.#call.review(now)) this.#schedule(now);
    else
      this.#giveUp(
        this.#call.outcomeOf(this.#call.latest, 'unreachable'),
        new Error(`no connection within ${connect} ms`),
      );
  }

  #giveUp(outcome: Outcome, cause: unknown): void {
    if (this.#call.mayHaveArrived)
      this.#fail(outcome, 'CONNECTION_LOST', `${messageOf(cause)}. The message may have arrived.`, cause);
    else this.#fail(outcome, 'CONNECT_FAILED', `${messageOf(cause)}. Nothing was sent.`, cause);
  }

  #fail(outcome: Outcome, code: ErrorCode, problem: string, cause?: unknown): void {
    this.#end(outcome, { err: new ServiceCallError(code, problem, this.#call, { cause }) });
  }

  #end(outcome: Outcome, last?: WritePacket): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    this.#call.settle(outcome, performance.now());
    if (last) this.caller.runInAsyncScope(this.message.onReply, undefined, last);
  }
}
