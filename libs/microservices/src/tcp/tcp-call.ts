import type { Socket } from 'node:net';
import type { ReadPacket, WritePacket } from '@nestjs/microservices';
import { type ErrorCode, messageOf } from 'nest-cloud-kubernetes/core/internal';
import {
  BalancedCall,
  type BalancedService,
  type Outcome,
  ServiceCallError,
} from 'nest-cloud-kubernetes/loadbalancer/internal';
import type { Loss, PendingCall, PodConnection } from './pod-connection.js';
import type { PodConnections } from './pod-connections.js';

export interface Message {
  readonly packet: ReadPacket;
  /** An event gets no reply: `onReply` is told when it has been written. */
  readonly isEvent: boolean;
  readonly onReply: (reply: WritePacket) => void;
  readonly isFailure: ((error: unknown) => boolean) | undefined;
}

/** One `send` or `emit`. It moves to another pod only while nothing has been sent, and it always ends. */
export class TcpCall implements PendingCall {
  readonly #call: BalancedCall;
  readonly #timeouts: BalancedService['policy']['timeouts'];
  #timer: NodeJS.Timeout;
  #connection: PodConnection | undefined;
  #forget: (() => void) | undefined;
  #bytesReadAtSending: number | undefined;
  #isStreaming = false;
  #hasEnded = false;

  /** Throws what `BalancedCall` does. */
  constructor(
    service: BalancedService,
    private readonly connections: PodConnections,
    private readonly message: Message,
  ) {
    this.#call = new BalancedCall(service);
    this.#timeouts = service.policy.timeouts;
    this.#timer = setTimeout(() => this.#timeOut(), this.#timeouts.overall);
    this.#connect();
  }

  cancel(): void {
    this.#end(this.#isStreaming ? 'success' : 'cancelled');
  }

  onOpen({ wire, socket }: PodConnection): void {
    const { packet, isEvent } = this.message;
    if (isEvent) {
      // Its sender may exit as soon as it is told of the write.
      socket.uncork();
      return void this.#emit(wire.dispatchEvent(packet));
    }
    corkForThisTick(socket);
    // What Nest reports before `publish` has returned is a packet that it could not serialise.
    this.#forget = wire.publish(packet, (reply) => (this.#forget ? this.#receive(reply) : this.#refuse(reply.err)));
    this.#bytesReadAtSending = socket.bytesRead;
  }

  onLoss(loss: Loss, cause: unknown): void {
    if (loss === 'closed')
      return this.#fail('cancelled', 'CLOSED', 'the client has closed. Await calls before it does.');
    if (loss === 'broken')
      return this.#fail('failure', 'CONNECTION_LOST', `${messageOf(cause)}. The message may have arrived.`, cause);
    if (this.#call.retry(loss)) this.#connect();
    else this.#fail('unreachable', 'CONNECT_FAILED', `${messageOf(cause)}. Nothing was sent.`, cause);
  }

  #connect(): void {
    try {
      this.#connection = this.connections.to(this.#call.endpoint, this.#timeouts.connect);
    } catch (error) {
      // Such as TLS options that Node cannot use.
      return this.#refuse(error);
    }
    this.#connection.attach(this);
  }

  async #emit(written: Promise<unknown>): Promise<void> {
    try {
      await written;
    } catch (error) {
      return this.#refuse(error);
    }
    // The time that a write takes says nothing of the pod, and must not pass for its latency.
    const { endpoint } = this.#call;
    const { latencyMs } = endpoint;
    this.#end('success', { isDisposed: true });
    endpoint.latencyMs = latencyMs;
  }

  #receive(reply: WritePacket): void {
    if (this.#hasEnded) return;
    if (reply.err) return this.#end(this.#isPodsFault(reply.err) ? 'failure' : 'success', reply);
    if (reply.isDisposed) return this.#end('success', reply);
    if (this.#isStreaming) this.#timer.refresh();
    else this.#beginStream();
    this.message.onReply(reply);
  }

  #isPodsFault(error: unknown): boolean {
    try {
      return this.message.isFailure?.(error) ?? false;
    } catch {
      // An error that the user's test cannot even read is none that it was written to find.
      return false;
    }
  }

  #beginStream(): void {
    this.#isStreaming = true;
    this.#call.answered('success');
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#timeOut(), this.#timeouts.idle);
  }

  #timeOut(): void {
    // A connection on which nothing at all has come since may be dead, so later calls get a new one.
    if (this.#connection?.socket.bytesRead === this.#bytesReadAtSending) this.#connection?.retire();
    const problem = this.#isStreaming
      ? `its stream stood still for ${this.#timeouts.idle} ms, which is its timeouts.idle.`
      : `no reply came within ${this.#timeouts.overall} ms, which is its timeouts.overall.`;
    this.#fail('failure', 'CALL_TIMEOUT', problem);
  }

  #refuse(cause: unknown): void {
    this.#fail('cancelled', 'INVALID_REQUEST', `it cannot be sent: ${messageOf(cause)}`, cause);
  }

  #fail(outcome: Outcome, code: ErrorCode, problem: string, cause?: unknown): void {
    this.#end(outcome, { err: new ServiceCallError(code, problem, this.#call, { cause }) });
  }

  #end(outcome: Outcome, last?: WritePacket): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    this.#forget?.();
    this.#connection?.detach(this);
    this.#call.settle(outcome);
    if (last) this.message.onReply(last);
  }
}

/** The messages of one tick then share a system call, which is most of what a message costs. */
function corkForThisTick(socket: Socket): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
