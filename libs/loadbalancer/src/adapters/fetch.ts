import { NestCloudError } from 'nest-cloud-kubernetes/core';
import type { Dispatcher } from 'undici';
import { withPortInHost } from './origins.js';

const REFUSED_URL = /^(Failed to parse URL|Request cannot be constructed from a URL)/;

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
    return dispatcher.dispatch(request, handler);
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

/** `fetch` repeats a URL that it refuses, password and all. */
function withoutUrl(error: unknown, resource: unknown): unknown {
  if (!REFUSED_URL.test((error as Partial<Error> | undefined)?.message ?? '')) return error;
  const problem = URL.canParse(String(resource)) ? 'holds credentials: send them in a header' : 'cannot be parsed';
  return new NestCloudError('INVALID_URL', `The URL ${problem}.`);
}
