import { AsyncResource } from 'node:async_hooks';
import type { IncomingHttpHeaders } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Receiver, ResponseHeaders } from '../calls/contract.js';
import type { CallTrace } from '../errors.js';
import type { CallSpan } from './call-span.js';

/**
 * Whoever made an HTTP call: its async context, its span, and the request that it is serving. The receiver hears of the
 * answer in that context. A kept connection calls back in the context of whoever opened it, and an undici interceptor
 * that follows a redirect would go on from there.
 */
export class Caller extends AsyncResource implements Receiver {
  readonly buffers: boolean | undefined;
  #status: number | undefined;

  constructor(
    private readonly receiver: Receiver,
    readonly span: CallSpan | undefined,
    readonly incoming: IncomingHttpHeaders | undefined,
  ) {
    super('ServiceCall');
    this.buffers = receiver.buffers;
  }

  onTrace(trace: CallTrace): void {
    this.receiver.onTrace?.(trace);
  }

  onConnect(abort: (reason?: Error) => void): void {
    this.receiver.onConnect(abort);
  }

  onResponseStarted(): void {
    this.receiver.onResponseStarted?.();
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void, statusText: string, headers: ResponseHeaders): boolean {
    this.#status = status;
    return this.runInAsyncScope(() => this.receiver.onHeaders(status, raw, resume, statusText, headers));
  }

  onData(chunk: Buffer): boolean {
    return this.runInAsyncScope(() => this.receiver.onData(chunk));
  }

  onComplete(trailers: string[] | null): void {
    this.span?.end(this.#status);
    this.runInAsyncScope(() => this.receiver.onComplete(trailers));
  }

  onUpgrade(status: number, headers: Buffer[] | string[] | null, socket: Duplex): void {
    this.span?.end(status);
    this.runInAsyncScope(() => this.receiver.onUpgrade?.(status, headers, socket));
  }

  onError(error: Error): void {
    this.span?.end(this.#status, error);
    this.runInAsyncScope(() => this.receiver.onError(error));
  }
}
