import type { Socket } from 'node:net';
import type { ReadPacket, WritePacket } from '@nestjs/microservices';

/** What is used of Nest's `ClientTCP`, which does the framing and matches replies to requests. */
export interface Wire {
  connect(): Promise<unknown>;
  unwrap(): Socket;
  publish(packet: ReadPacket, onReply: (reply: WritePacket) => void): () => void;
  dispatchEvent(packet: ReadPacket): Promise<unknown>;
}

/** `closed` is by the app. The other two say that nothing was sent, and `broken` that something may have been. */
export type Loss = 'refused' | 'unreachable' | 'broken' | 'closed';

/** A call that waits for a connection, or uses it. */
export interface PendingCall {
  onOpen(connection: PodConnection): void;
  onLoss(loss: Loss, cause: unknown): void;
}

// How long a closing connection may take to flush events, and to hear the pod's goodbye.
const CLOSE_GRACE_MS = 3000;
const KEEP_ALIVE_MS = 15_000;

/** One TCP connection to one pod, shared by all calls. It is never opened again. */
export class PodConnection {
  readonly socket: Socket;
  readonly closed: Promise<void>;
  isOpen = false;
  /** Whether new calls may use it. */
  isUsable = true;
  readonly #calls = new Set<PendingCall>();
  #timer: NodeJS.Timeout;

  constructor(
    readonly wire: Wire,
    connectTimeoutMs: number,
  ) {
    wire.connect().then(
      () => this.#open(),
      (cause: unknown) => this.#lose('refused', cause),
    );
    // The calls' own timers keep the process alive, so an idle connection does not.
    this.socket = wire.unwrap().unref();
    this.#timer = setTimeout(
      () => this.#lose('unreachable', new Error(`no connection within ${connectTimeoutMs} ms`)),
      connectTimeoutMs,
    );
    const lose = (cause: unknown): void => this.#lose(this.isOpen ? 'broken' : 'refused', cause);
    // Before Nest's listeners, whose error would look like a handler's.
    this.socket.prependListener('error', lose).prependListener('close', () => lose(new Error('the connection closed')));
    this.socket.once('end', () => (this.isUsable = false));
    this.closed = new Promise((resolve) => this.socket.once('close', () => resolve()));
  }

  attach(call: PendingCall): void {
    this.#calls.add(call);
    if (this.isOpen) call.onOpen(this);
  }

  detach(call: PendingCall): void {
    if (this.#calls.delete(call) && !this.isUsable) this.retire();
  }

  /** Takes no more calls, and closes when the present ones have ended. */
  retire(): void {
    this.isUsable = false;
    if (this.#calls.size > 0 || this.socket.destroyed || this.socket.writableEnded) return;
    clearTimeout(this.#timer);
    if (this.isOpen) this.socket.end();
    else this.socket.destroy();
    this.#timer = setTimeout(() => this.socket.destroy(), CLOSE_GRACE_MS).unref();
  }

  /** Fails the present calls. Events that have been written are still flushed. */
  close(): Promise<void> {
    this.#dismiss('closed', undefined);
    this.retire();
    this.#timer.ref();
    return this.closed;
  }

  #open(): void {
    if (this.socket.destroyed) return;
    clearTimeout(this.#timer);
    this.isOpen = true;
    this.socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
    for (const call of Array.from(this.#calls)) if (this.#calls.has(call)) call.onOpen(this);
  }

  #lose(loss: Loss, cause: unknown): void {
    clearTimeout(this.#timer);
    this.socket.destroy();
    this.#dismiss(loss, cause);
  }

  #dismiss(loss: Loss, cause: unknown): void {
    this.isUsable = false;
    for (const call of this.#calls) if (this.#calls.delete(call)) call.onLoss(loss, cause);
  }
}
