import type { Duplex } from 'node:stream';
import type { Client, Dispatcher } from 'undici';
import type { Receiver, ResponseHeaders } from './contract.js';
import type { PodConnections } from './pod-connections.js';

type Controller = Dispatcher.DispatchController;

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

  onRequestStart(controller: Controller): void {
    if (!this.#listener) return controller.abort(new Error('The attempt was abandoned.'));
    this.sent = true;
    this.#listener.onSending();
  }

  onResponseStarted(): void {
    this.#listener?.onResponseStarted();
  }

  onResponseStart(controller: Controller, status: number, headers: ResponseHeaders, statusText = ''): void {
    const raw = controller.rawHeaders as Buffer[];
    if (this.#listener?.onHeaders(status, raw, () => controller.resume(), statusText, headers) === false)
      controller.pause();
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (this.#listener?.onData(chunk) === false) controller.pause();
  }

  onResponseEnd(controller: Controller): void {
    this.#giveBack();
    this.#listener?.onComplete(controller.rawTrailers as string[] | null);
  }

  onRequestUpgrade(controller: Controller, status: number, _headers: ResponseHeaders, socket: Duplex): void {
    this.#giveBack();
    if (this.#listener) this.#listener.onUpgrade(status, controller.rawHeaders as Buffer[], socket);
    else socket.destroy();
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    this.#listener?.onAttemptError(error);
  }

  #giveBack(): void {
    if (this.#client) this.#connections.giveBack(this.#client);
    this.#client = undefined;
  }
}
