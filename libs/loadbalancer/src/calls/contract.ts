import type { Duplex } from 'node:stream';
import type { Duration } from 'nest-cloud-kubernetes/core';
import type { Dispatcher } from 'undici';
import type { CallTrace } from '../errors.js';
import type { HttpTarget } from './http-target.js';

/** undici's options for a request, and ours. */
export interface HttpRequest extends Omit<Dispatcher.DispatchOptions, 'body'> {
  readonly body?: unknown;
  /** Replaces the service's overall limit. */
  readonly timeout?: Duration;
  /** `false` for a GET that must not run twice at once unless its pod is surely gone. */
  readonly backup?: boolean;
  /** The template of the path, which names the call's span. */
  readonly route?: string;
  /** Sees the error before the receiver does. */
  readonly onFailure?: (error: Error) => void;
}

/** By their names in lower case. */
export type ResponseHeaders = Record<string, string | string[] | undefined>;

/** Takes a call's answer. The handlers that Node's `fetch` and undici's `request` dispatch with fit this as they are. */
export interface Receiver {
  /**
   * Set if nothing is passed on before `onComplete`. The overall limit then covers the body, and a body that breaks
   * off can be fetched again: `onHeaders` comes anew.
   */
  readonly buffers?: boolean;
  /** Comes first, and once. */
  onConnect(abort: (reason?: Error) => void, context?: unknown): void;
  /** Comes before `onConnect`. The trace follows the call. */
  onTrace?(trace: CallTrace): void;
  onResponseStarted?(): void;
  /** Here and in `onData`, false pauses the body until `resume`. */
  onHeaders(status: number, raw: Buffer[], resume: () => void, statusText: string, headers: ResponseHeaders): boolean;
  onData(chunk: Buffer): boolean;
  onComplete(trailers: string[] | null): void;
  onUpgrade?(status: number, headers: Buffer[] | string[] | null, socket: Duplex): void;
  onError(error: Error): void;
}

/** The core on which every way in stands. */
export abstract class HttpCalls {
  /** Never throws: the receiver gets exactly one of `onComplete`, `onUpgrade` and `onError`. */
  abstract send(target: HttpTarget, request: HttpRequest, receiver: Receiver): void;
  abstract close(): Promise<void>;
}
