import type { ServerResponse } from 'node:http';

/** Checks that need no I/O answer at once, which spares a probe its promises and timers. */
export type Eventually<T> = T | Promise<T>;

export function whenKnown<T, R>(value: Eventually<T>, next: (value: T) => R): Eventually<R> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** The port that a request came in on. Reaching the management port is what counts as being authorized. */
export type Side = 'app' | 'management';

export interface Question {
  readonly side: Side;
  /** The path segment after the endpoint's name. */
  readonly selector: string | undefined;
  readonly accept: string | undefined;
}

export interface Answer {
  readonly status: number;
  readonly type: string;
  /** Bytes are shared by all who read them. A text is copied for each. */
  readonly body: string | Buffer;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface Endpoint {
  readonly method: 'GET' | 'POST';
  /** Whether it serves paths one segment below its own. */
  readonly takesSelector?: boolean;
  answer(question: Question): Eventually<Answer>;
}

export const JSON_TYPE = 'application/json; charset=utf-8';

export function json(value: unknown, status = 200, type = JSON_TYPE): Answer {
  return { status, type, body: JSON.stringify(value) };
}

/** In the shape of Nest's own errors. */
export function failure(statusCode: number, message: string): Answer {
  return json({ statusCode, message }, statusCode);
}

export const NOT_FOUND: Answer = failure(404, 'Not Found');

export function headersOf({ type, headers }: Answer): Record<string, string> {
  return { 'content-type': type, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff', ...headers };
}

export function send(response: ServerResponse, answer: Answer): void {
  if (response.headersSent) return;
  const headers = headersOf(answer);
  headers['content-length'] = String(Buffer.byteLength(answer.body));
  response.writeHead(answer.status, headers).end(answer.body);
}

/** Without the query and a final slash. */
export function pathOf(url = '/'): string {
  const query = url.indexOf('?');
  const path = query < 0 ? url : url.slice(0, query);
  return path.endsWith('/') ? path.slice(0, -1) : path;
}
