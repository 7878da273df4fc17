import type { ClientRequest } from '../exchange.js';
import type { RequestHeaders } from '../route-types.js';
import { textOf } from './fields.js';

export type Headers = ClientRequest['headers'];

/** These describe one connection, or how one body crosses it. HTTP/2's start with a colon. */
const HOP_BY_HOP = /^(?::|(?:connection|proxy-connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect)$)/;

/** A copy of `base` with `headers` over it, whatever their letter case. `undefined` sets nothing. */
export function withHeaders(base: Readonly<Headers>, headers: RequestHeaders | undefined): Headers {
  const merged = { ...base };
  if (headers === undefined) return merged;
  const entries = headers instanceof globalThis.Headers ? [...headers] : Object.entries(headers);
  for (const [name, value] of entries) {
    if (value == null) continue;
    merged[name.toLowerCase()] = Array.isArray(value) ? [...(value as string[])] : textOf(value, name, 'headers');
  }
  return merged;
}

/** A call's own headers over its route's. They may be an incoming request's, which framed another body. */
export function callHeaders(route: Readonly<Headers>, given: RequestHeaders | undefined, body: unknown): Headers {
  if (given === undefined) return { ...route };
  const own = withHeaders({}, given);
  const length = own['content-length'];
  if ((length ?? own['transfer-encoding']) !== undefined && !isSentAsItIs(body, length)) {
    for (const name of ['content-length', 'content-type', 'content-encoding']) delete own[name];
  }
  return { ...route, ...Object.fromEntries(Object.entries(own).filter(([name]) => !HOP_BY_HOP.test(name))) };
}

/** Whether this may be the very body that the headers were written for. */
function isSentAsItIs(body: unknown, length: Headers[string] | undefined): boolean {
  if (typeof body === 'object' && body !== null && Symbol.asyncIterator in body) return true;
  const bytes =
    typeof body === 'string'
      ? Buffer.byteLength(body)
      : body instanceof Blob
        ? body.size
        : (body as Partial<Uint8Array> | undefined)?.byteLength;
  return bytes !== undefined && (length === undefined || Number(length) === bytes);
}
