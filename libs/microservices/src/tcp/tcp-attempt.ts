import type { AsyncResource } from 'node:async_hooks';
import type { Socket } from 'node:net';
import type { ReadPacket, WritePacket } from '@nestjs/microservices';
import type { Attempt } from 'nest-cloud-kubernetes/loadbalancer/internal';
import type { Loss, PendingCall, PodConnection } from './pod-connection.js';

export interface AttemptListener {
  /** Where serializers and subscribers run. A connection calls back in the context of whoever opened it. */
  readonly caller: AsyncResource;
  readonly packet: ReadPacket;
  readonly isEvent: boolean;
  /** The message is about to be written. */
  onSending(attempt: Attempt): void;
  onWritten(): void;
  onReply(attempt: Attempt, reply: WritePacket): void;
  onLoss(attempt: Attempt, loss: Loss, cause: unknown): void;
  /** The message cannot be sent to any pod. */
  onUnsendable(cause: unknown): void;
}

/** An attempt's message on its pod's connection. Once abandoned it tells its call nothing more. */
export class TcpAttempt implements PendingCall {
  #forget: (() => void) | undefined;
  #bytesReadAtSending: number | undefined;

  constructor(
    private readonly call: AttemptListener,
    private readonly attempt: Attempt,
    private readonly connection: PodConnection,
  ) {
    attempt.wire = this;
  }

  onOpen(connection: PodConnection): void {
    this.call.caller.runInAsyncScope(() => this.#write(connection));
  }

  #write({ wire, socket }: PodConnection): void {
    const { call, attempt } = this;
    call.onSending(attempt);
    if (call.isEvent) {
      // Its sender may exit as soon as it is told of the write.
      socket.uncork();
      const written = wire.dispatchEvent(call.packet);
      return void written.then(
        () => call.onWritten(),
        (error: unknown) => call.onUnsendable(error),
      );
    }
    corkForThisTick(socket);
    // What Nest reports before `publish` has returned is a packet that it could not serialise.
    this.#forget = wire.publish(call.packet, (reply) => {
      if (!this.#forget) call.onUnsendable(reply.err);
      else if (!attempt.outcome) call.caller.runInAsyncScope(() => call.onReply(attempt, reply));
    });
    this.#bytesReadAtSending = socket.bytesRead;
  }

  onLoss(loss: Loss, cause: unknown): void {
    this.call.onLoss(this.attempt, loss, cause);
  }

  abandon(): void {
    this.#forget?.();
    // A connection on which nothing at all has come since may be dead, so later calls get a new one.
    const isSilent = this.connection.socket.bytesRead === this.#bytesReadAtSending;
    if (isSilent && this.attempt.outcome === 'timeout') this.connection.retire();
    this.connection.detach(this);
  }
}

/** The messages of one tick then share a system call, which is most of what a message costs. */
function corkForThisTick(socket: Socket): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
