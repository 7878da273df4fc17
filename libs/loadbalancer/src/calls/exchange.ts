import type { Duplex } from 'node:stream';
import type { Client, Dispatcher } from 'undici';
import type { Attempt } from '../balancing/attempt.js';
import type { CallSpan } from '../context/call-span.js';
import type { Receiver, ResponseHeaders } from './contract.js';
import type { PodConnections } from './pod-connections.js';

type Controller = Dispatcher.DispatchController;

/** Only the attempt whose headers were taken gets further than those, so the rest need not say which it is. */
export interface ExchangeListener extends Pick<Receiver, 'onData' | 'onComplete'> {
  /** The request is about to be written. */
  onSending(attempt: Attempt): void;
  onResponseStarted(): void;
  onHeaders(attempt: Attempt, ...head: Parameters<Receiver['onHeaders']>): boolean;
  onUpgrade(attempt: Attempt, status: number, headers: Buffer[], socket: Duplex): void;
  onAttemptError(attempt: Attempt, error: Error): void;
}

/** An attempt's request on one connection. Once abandoned it tells its call nothing more, whatever undici still reports. */
export class Exchange implements Dispatcher.DispatchHandler {
  #listener: ExchangeListener | undefined;
  #client: Client | undefined;
  readonly #attempt: Attempt;
  readonly #connections: PodConnections;

  constructor(listener: ExchangeListener, attempt: Attempt, connections: PodConnections) {
    this.#listener = listener;
    this.#attempt = attempt;
    this.#connections = connections;
    attempt.wire = this;
  }

  start(options: Dispatcher.DispatchOptions, span: CallSpan | undefined): void {
    const { previous } = this.#attempt;
    // Whatever broke the last connection may have closed all the idle ones.
    const client = (this.#client = this.#connections.take(previous?.outcome === 'failure' && !previous.status));
    if (span) span.send(this.#attempt, options, (traced) => client.dispatch(traced, this));
    else client.dispatch(options, this);
  }

  abandon(): void {
    this.#listener = undefined;
    if (!this.#client) return;
    // Not from within undici's parser. And if the rest of the answer is in the same packet, the connection is kept.
    queueMicrotask(() => {
      this.#client?.destroy(() => {});
      this.#client = undefined;
    });
  }

  onRequestStart(controller: Controller): void {
    if (this.#listener) this.#listener.onSending(this.#attempt);
    else controller.abort(new Error('The attempt was abandoned.'));
  }

  onResponseStarted(): void {
    this.#listener?.onResponseStarted();
  }

  onResponseStart(controller: Controller, status: number, headers: ResponseHeaders, statusText = ''): void {
    const raw = controller.rawHeaders as Buffer[];
    if (this.#listener?.onHeaders(this.#attempt, status, raw, () => controller.resume(), statusText, headers) === false)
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
    if (this.#listener) this.#listener.onUpgrade(this.#attempt, status, controller.rawHeaders as Buffer[], socket);
    else socket.destroy();
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    this.#listener?.onAttemptError(this.#attempt, error);
  }

  #giveBack(): void {
    if (this.#client) this.#connections.giveBack(this.#client);
    this.#client = undefined;
  }
}
