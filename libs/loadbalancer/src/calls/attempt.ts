import type { Duplex } from 'node:stream';
import type { Client, Dispatcher } from 'undici';
import type { Receiver } from './contract.js';
import type { PodConnections } from './pod-connections.js';

export type AttemptListener = Required<Pick<Receiver, 'onHeaders' | 'onData' | 'onComplete' | 'onUpgrade'>> & {
  /** The request is about to be written. */
  onSending(): void;
  onResponseStarted(): void;
  onAttemptError(error: Error): void;
};

/** One request on one connection. Once abandoned it tells its call nothing more, whatever undici still reports. */
export class Attempt implements Dispatcher.DispatchHandler {
  /** Whether any of the request may have left this process. */
  sent = false;
  #listener: AttemptListener | undefined;
  #client: Client | undefined;
  readonly #connections: PodConnections;

  constructor(listener: AttemptListener, connections: PodConnections) {
    this.#listener = listener;
    this.#connections = connections;
  }

  start(options: Dispatcher.DispatchOptions, fresh: boolean): void {
    this.#client = this.#connections.take(fresh);
    this.#client.dispatch(options, this);
  }

  abandon(): void {
    this.#listener = undefined;
    // Not from within undici's parser. And if the rest of the answer is in the same packet, the connection is kept.
    queueMicrotask(() => {
      this.#client?.destroy(() => {});
      this.#client = undefined;
    });
  }

  onConnect(abort: () => void): void {
    if (!this.#listener) return abort();
    this.sent = true;
    this.#listener.onSending();
  }

  onResponseStarted(): void {
    this.#listener?.onResponseStarted();
  }

  onHeaders(status: number, headers: Buffer[], resume: () => void, statusText: string): boolean {
    return this.#listener?.onHeaders(status, headers, resume, statusText) ?? true;
  }

  onData(chunk: Buffer): boolean {
    return this.#listener?.onData(chunk) ?? true;
  }

  onComplete(trailers: string[] | null): void {
    this.#giveBack();
    this.#listener?.onComplete(trailers);
  }

  onUpgrade(status: number, headers: Buffer[] | string[] | null, socket: Duplex): void {
    this.#giveBack();
    if (this.#listener) this.#listener.onUpgrade(status, headers, socket);
    else socket.destroy();
  }

  onError(error: Error): void {
    this.#listener?.onAttemptError(error);
  }

  #giveBack(): void {
    if (this.#client) this.#connections.giveBack(this.#client);
    this.#client = undefined;
  }
}
