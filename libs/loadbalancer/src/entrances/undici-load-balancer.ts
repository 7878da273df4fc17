import { NestCloudError, type ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { Dispatcher } from 'undici';
import type { Balancer } from '../balancing/balancer.js';
import type { HttpCalls } from '../calls/contract.js';
import { serviceTarget } from '../calls/http-target.js';
import { type AxiosConfig, type ChooseOptions, LoadBalancer, type RequestOptions } from '../load-balancer.js';
import { balancingAdapter } from './axios-adapter.js';
import { BalancingDispatcher } from './balancing-dispatcher.js';
import { Origins, parseUrl, withPortInHost } from './origins.js';

export class UndiciLoadBalancer extends LoadBalancer {
  readonly dispatcher: Dispatcher;
  readonly #origins: Origins;
  readonly #balancer: Balancer;

  constructor(balancer: Balancer, calls: HttpCalls) {
    super();
    this.#balancer = balancer;
    this.#origins = new Origins(balancer.discovery);
    this.dispatcher = new BalancingDispatcher(this.#origins, balancer, calls);
  }

  readonly fetch: typeof fetch = (input, init) => {
    const resource = typeof input === 'string' ? withPortInHost(input) : input;
    const dispatcher = this.#dispatcherFor(init?.body) as unknown as RequestInit['dispatcher'];
    return fetch(resource, { ...init, dispatcher }).catch((error: unknown) => {
      throw unwrapped(error, resource);
    });
  };

  request(url: string | URL, options?: RequestOptions): Promise<Dispatcher.ResponseData> {
    try {
      const { origin, pathname, search } = parseUrl(url);
      const method = options?.method ?? (options?.body ? 'PUT' : 'GET');
      const request = { ...options, origin, path: pathname + search, method };
      return this.dispatcher.request(request as Dispatcher.RequestOptions);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  async choose(serviceId: string, { port, key, headers = {} }: ChooseOptions = {}): Promise<ServiceInstance> {
    if (typeof serviceId !== 'string') throw new NestCloudError('INVALID_ARGUMENT', "Give choose a service's name.");
    const service = await this.#balancer.knownService(serviceTarget({ serviceId, port }));
    const header = (name: string): string | undefined =>
      Object.entries(headers).find(([given]) => given.toLowerCase() === name.toLowerCase())?.[1] ??
      (name === service.policy.hashHeader ? key : undefined);
    return service.pick({ key, header }, Math.random() * 100, performance.now()).instance;
  }

  axiosAdapter<Config extends AxiosConfig, Result>(axios: {
    getAdapter(name: 'http'): (config: Config) => Promise<Result>;
  }): (config: Config) => Promise<Result> {
    return balancingAdapter(axios.getAdapter('http'), this.dispatcher, (url) => this.#isService(url));
  }

  async #isService(url: string): Promise<boolean> {
    const origin = URL.canParse(url) ? new URL(url).origin : 'null';
    if (origin === 'null') return false;
    const target = this.#origins.targetOf(origin);
    const claim = this.#origins.claim(target);
    return claim === 'if-exists' ? !(await this.#balancer.knownService(target)).vacant : claim === 'yes';
  }

  /** `fetch` turns every body into a stream, which could not be sent twice. This puts the whole one back. */
  #dispatcherFor(body: RequestInit['body']): Pick<Dispatcher, 'dispatch'> {
    const whole = wholeBody(body);
    if (whole === undefined) return this.dispatcher;
    // After a redirect there may be no body any more.
    return {
      dispatch: (options, handler) => this.dispatcher.dispatch({ ...options, body: options.body && whole }, handler),
    };
  }
}

/** Bytes are copied, since `fetch` lets the caller reuse them at once. */
function wholeBody(body: RequestInit['body']): string | Uint8Array | undefined {
  if (typeof body === 'string' || body instanceof URLSearchParams) return body.toString();
  if (!ArrayBuffer.isView(body)) return undefined;
  return new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice();
}

/** `fetch` hides every reason behind "fetch failed", and repeats a URL that it refuses, password and all. */
function unwrapped(error: unknown, resource: unknown): unknown {
  const { cause, message } = (error ?? {}) as Partial<Error>;
  if (cause instanceof NestCloudError) return cause;
  if (!/^(Failed to parse URL|Request cannot be constructed from a URL)/.test(message ?? '')) return error;
  const problem = URL.canParse(String(resource)) ? 'holds credentials: send them in a header' : 'cannot be parsed';
  return new NestCloudError('INVALID_URL', `The URL ${problem}.`);
}
