import { Readable } from 'node:stream';
import { type CallTrace, type Receiver, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { abortedBy } from './abort-listeners.js';
import type { ClientResponse, ResponseHeaders } from './exchange.js';

const EMPTY = Buffer.alloc(0);
const NO_HEADERS: ResponseHeaders = Object.freeze({});

export interface Reading {
  /** Names the route in errors. */
  readonly label: string;
  readonly maxBytes: number;
  readonly streams: boolean;
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

/** Receives one call's answer, and then is that answer. */
export class Answer implements Receiver, ClientResponse {
  status = 0;
  headers: ResponseHeaders = NO_HEADERS;
  body: Buffer | Readable = EMPTY;
  readonly buffers: boolean;
  #trace: CallTrace | undefined;
  #chunks: Buffer[] = [];
  #bytes = 0;
  #stream: Readable | undefined;
  #abort: (reason?: Error) => void = () => {};
  readonly #reading: Reading;
  readonly #signal: AbortSignal | undefined;
  readonly #resolve: (answer: Answer) => void;
  readonly #reject: (error: Error) => void;

  constructor(
    reading: Reading,
    signal: AbortSignal | undefined,
    resolve: (answer: Answer) => void,
    reject: (error: Error) => void,
  ) {
    this.buffers = !reading.streams;
    this.#reading = reading;
    this.#signal = signal;
    this.#resolve = resolve;
    this.#reject = reject;
  }

  get trace(): CallTrace | undefined {
    return this.#trace;
  }

  onTrace(trace: CallTrace): void {
    this.#trace = trace;
  }

  onConnect(abort: (reason?: Error) => void): void {
    this.#abort = abort;
    if (this.#signal?.aborted) abort(this.#signal.reason as Error);
    else if (this.#signal) abortedBy(this.#signal).add(abort);
  }

  onHeaders(
    status: number,
    _raw: Buffer[],
    resume: () => void,
    _statusText: string,
    headers: ResponseHeaders,
  ): boolean {
    this.status = status;
    this.headers = headers;
    if (this.#bytes > 0) this.#chunks = [];
    this.#bytes = 0;
    if (this.#reading.streams && isSuccess(status)) this.#openStream(resume);
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.#stream) return this.#stream.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes <= this.#reading.maxBytes) this.#chunks.push(chunk);
    else this.#abort(tooLarge(this.#reading, this.#trace!));
    return true;
  }

  onComplete(): void {
    this.#stopListening();
    if (this.#stream) return void this.#stream.push(null);
    this.body = this.#chunks.length > 1 ? Buffer.concat(this.#chunks, this.#bytes) : (this.#chunks[0] ?? EMPTY);
    this.#resolve(this);
  }

  onError(error: Error): void {
    this.#stopListening();
    if (this.#stream) this.#stream.destroy(error);
    else this.#reject(error);
  }

  #openStream(resume: () => void): void {
    const destroy = (error: Error | null, done: (error: Error | null) => void): void => {
      this.#abort(error ?? undefined);
      done(error);
    };
    // A body may break before the caller has begun to read it, which must not end the process.
    this.body = this.#stream = new Readable({ read: resume, destroy }).on('error', () => {});
    this.#resolve(this);
  }

  #stopListening(): void {
    if (this.#signal) abortedBy(this.#signal).delete(this.#abort);
  }
}

export function tooLarge({ label, maxBytes }: Reading, trace: CallTrace): Error {
  const problem = `the answer to ${label} is over ${maxBytes} bytes. Raise maxResponseSize, or use responseType: 'stream'.`;
  return new ServiceCallError('RESPONSE_TOO_LARGE', problem, trace);
}
