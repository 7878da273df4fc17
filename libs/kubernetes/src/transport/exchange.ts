import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import type { Credentials } from '../connection/connection.js';

export interface Request {
  readonly method: string;
  readonly path: string;
  readonly headers: Credentials['headers'];
  readonly body: string | undefined;
  readonly credentials: Credentials;
  /** Ends the request at any stage, its response's body too. */
  readonly signal: AbortSignal;
}

export interface Response {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable;
}

/** The request met a connection that the server was closing, and can be sent again on another. */
export class TurnedAway extends Error {
  constructor(cause?: unknown) {
    super('the server turned the request away', { cause });
  }
}

/** Waits for a promise that others share, and which therefore cannot be aborted itself. */
export function orAbort<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort, { once: true });
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
