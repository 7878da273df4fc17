import type { Duplex } from 'node:stream';
import { type Dispatcher, util } from 'undici';
import type { Receiver, ResponseHeaders } from '../calls/contract.js';

/** Serves a handler of undici's newer kind, as its interceptors make, and is the controller that it is given. */
export class ControllerReceiver implements Receiver, Dispatcher.DispatchController {
  aborted = false;
  paused = false;
  reason: Error | null = null;
  rawHeaders: Buffer[] | string[] | null = null;
  rawTrailers: string[] | null = null;
  #abort: ((reason: Error) => void) | undefined;
  #resume: (() => void) | undefined;

  constructor(private readonly handler: Dispatcher.DispatchHandler) {}

  abort(reason: Error): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.#abort?.(reason);
  }

  pause(): void {
    this.paused = true;
  }

  resume(): void {
    if (!this.paused) return;
    this.paused = false;
    this.#resume?.();
  }

  onConnect(abort: (reason: Error) => void, context?: unknown): void {
    this.#abort = abort;
    this.handler.onRequestStart?.(this, context);
  }

  onHeaders(
    status: number,
    raw: Buffer[],
    resume: () => void,
    statusText: string,
    headers: ResponseHeaders = util.parseHeaders(raw),
  ): boolean {
    this.#resume = resume;
    this.rawHeaders = raw;
    this.handler.onResponseStart?.(this, status, headers, statusText);
    return !this.paused;
  }

  onData(chunk: Buffer): boolean {
    this.handler.onResponseData?.(this, chunk);
    return !this.paused;
  }

  onComplete(trailers: string[] | null): void {
    this.rawTrailers = trailers;
    try {
      this.handler.onResponseEnd?.(this, util.parseHeaders(trailers ?? []));
    } catch (error) {
      this.onError(error as Error);
    }
  }

  onUpgrade(status: number, headers: Buffer[] | string[] | null, socket: Duplex): void {
    this.rawHeaders = headers;
    this.handler.onRequestUpgrade?.(this, status, util.parseHeaders(headers ?? []), socket);
  }

  onError(error: Error): void {
    this.handler.onResponseError?.(this, error);
  }
}
