import { buffer } from 'node:stream/consumers';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import type { Dispatcher } from 'undici';
import { withPortInHost } from './origins.js';

const REFUSED_URL = /^(Failed to parse URL|Request cannot be constructed from a URL)/;
/** A `Request`, `Blob` or form gives its body only as a stream. Up to this size it is read first, so that it can be sent twice. */
const MAX_KEPT_BYTES = 2 ** 20;

/** Node's own `fetch`, so that `Request`, `Response` and `FormData` are the classes that the caller knows. */
export function fetchThrough(
  dispatcher: Dispatcher,
  input: string | URL | Request,
  init: RequestInit | undefined,
): Promise<Response> {
  const resource = typeof input === 'string' ? withPortInHost(input) : input;
  // A Request's members are getters, which the copy below would lose.
  if (init instanceof Request) return fetchRequest(dispatcher, resource, init);
  const whole = wholeBody(init?.body);
  // `fetch` hides every reason behind "fetch failed".
  let failure: Error | undefined;
  const onFailure = (error: Error): void => void (failure = error);
  const dispatch: Dispatcher['dispatch'] = (options, handler) => {
    // After a redirect there may be no body any more.
    const request = Object.assign({}, options, { body: options.body && (whole ?? options.body), onFailure });
    if (whole || !isWorthKeeping(options, init)) return dispatcher.dispatch(request, handler);
    const send = (body: unknown): boolean => dispatcher.dispatch(Object.assign(request, { body }), handler);
    buffer(options.body as unknown as AsyncIterable<Uint8Array>)
      .then(send)
      .catch((error: Error) =>
        handler.onError ? handler.onError(error) : handler.onResponseError?.(undefined!, error),
      );
    return true;
  };
  return fetch(resource, Object.assign({}, init, { dispatcher: { dispatch } }) as unknown as RequestInit).catch(
    (error: unknown) => {
      throw failure instanceof NestCloudError ? failure : withoutUrl(error, resource);
    },
  );
}

async function fetchRequest(
  dispatcher: Dispatcher,
  resource: string | URL | Request,
  init: Request,
): Promise<Response> {
  try {
    return await fetchThrough(dispatcher, new Request(resource, init), undefined);
  } catch (error) {
    throw withoutUrl(error, resource);
  }
}

/** `fetch` makes a stream of every body, which could not be sent twice. Bytes are copied, as `fetch` promises. */
function wholeBody(body: RequestInit['body']): string | Uint8Array | undefined {
  if (typeof body === 'string' || body instanceof URLSearchParams) return body.toString();
  if (!ArrayBuffer.isView(body)) return undefined;
  return new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice();
}

/** `fetch` sets a length for every body but a stream. Only these methods are sent again with one. */
function isWorthKeeping({ method, body, headers }: Dispatcher.DispatchOptions, init: RequestInit | undefined): boolean {
  if (!body || (method !== 'PUT' && method !== 'DELETE') || init?.duplex) return false;
  const length = new Headers(headers as Record<string, string>).get('content-length');
  return length !== null && Number.parseInt(length) <= MAX_KEPT_BYTES;
}

/** `fetch` repeats a URL that it refuses, password and all. */
function withoutUrl(error: unknown, resource: unknown): unknown {
  if (!REFUSED_URL.test((error as Partial<Error> | undefined)?.message ?? '')) return error;
  const problem = URL.canParse(String(resource)) ? 'holds credentials: send them in a header' : 'cannot be parsed';
  return new NestCloudError('INVALID_URL', `The URL ${problem}.`);
}
