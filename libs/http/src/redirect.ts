import type { HttpTarget } from 'nest-cloud-kubernetes/loadbalancer/internal';
import type { Answer } from './answer.js';
import type { ClientRequest } from './exchange.js';

/** The request that a redirect asks for, if it stays within the service and loses nothing. */
export function redirected(request: ClientRequest, answer: Answer, target: HttpTarget): ClientRequest | undefined {
  const { status } = answer;
  const { location } = answer.headers;
  const own = `${target.secure ? 'https' : 'http'}://${String(request.headers.host ?? target.hostHeader)}`;
  if (typeof location !== 'string' || !URL.canParse(location, own + request.path)) return undefined;
  const url = new URL(location, own + request.path);
  // A server builds the location from its own address, or from the Host header, which in a mesh names the namespace.
  const { uri = own, namespace } = answer.trace?.instance ?? {};
  const origins = [own, uri, namespace ? own.replace(/(:\d+)?$/, `.${namespace}$&`) : own];
  if (!origins.some((origin) => URL.canParse(origin) && new URL(origin).origin === url.origin)) return undefined;

  const path = url.pathname + url.search;
  const { method, body } = request;
  if (status === 303) {
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => !name.startsWith('content-')),
    );
    return { ...request, path, headers, method: method === 'HEAD' ? method : 'GET', body: undefined };
  }
  // `fetch` makes a GET of a POST at 301 and 302, and so reports success for a write that never happened.
  const isKept = status === 307 || status === 308 || ((status === 301 || status === 302) && method !== 'POST');
  const isSpent = typeof body === 'object' && Symbol.asyncIterator in body;
  return isKept && !isSpent ? { ...request, path } : undefined;
}
