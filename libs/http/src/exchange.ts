import type { Readable } from 'node:stream';
import type { Duration } from 'nest-cloud-kubernetes/core';

export type ResponseHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** A call, encoded and about to be sent. Each call has its own, which interceptors may change. */
export interface ClientRequest {
  readonly service: string;
  readonly method: string;
  /** The route's template, such as `/items/:id`: a name for spans and logs that holds no arguments. */
  readonly route: string;
  /** With the query. */
  path: string;
  /** Names are in lower case. */
  headers: Record<string, string | string[]>;
  body: string | Uint8Array | Blob | FormData | AsyncIterable<Uint8Array | string> | undefined;
  signal: AbortSignal | undefined;
  timeout: Duration | undefined;
}

/** An answer of any status, not yet decoded. */
export interface ClientResponse {
  readonly status: number;
  readonly headers: ResponseHeaders;
  /** A stream only for a successful answer on a route with `responseType: 'stream'`. */
  readonly body: Buffer | Readable;
}

export type Next = (request: ClientRequest) => Promise<ClientResponse>;

/** Runs once for each call, around all its attempts. It may call `next` again, or not at all. */
export type InterceptorFunction = (request: ClientRequest, next: Next) => Promise<ClientResponse>;

/** An interceptor that has dependencies. Name its class, and Nest builds it. */
export interface ClientInterceptor {
  intercept(request: ClientRequest, next: Next): Promise<ClientResponse>;
}

export type Interceptor = InterceptorFunction | ClientInterceptor | (new (...args: never[]) => ClientInterceptor);

/** An answer with its body decoded. */
export interface FullResponse<Body = unknown> {
  readonly status: number;
  readonly headers: ResponseHeaders;
  readonly body: Body;
}
