import type { Duration, ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { Dispatcher } from 'undici';

export interface ChooseOptions {
  /** A port of the Service, by number or name. */
  readonly port?: number | string;
  /** For the strategy `consistent-hash`. */
  readonly key?: string;
  /** For routes and hints. */
  readonly headers?: Readonly<Record<string, string>>;
}

export interface RequestOptions extends Omit<Dispatcher.RequestOptions, 'origin' | 'path' | 'method' | 'body'> {
  readonly method?: Dispatcher.HttpMethod;
  readonly body?: Dispatcher.RequestOptions['body'] | FormData | Blob | AsyncIterable<Uint8Array | string>;
  /** Replaces the service's overall limit. For an outside host it is undici's `headersTimeout`. */
  readonly timeout?: Duration;
  /** `false` keeps a GET from going to a second pod as soon as its first has stalled. */
  readonly backup?: boolean;
}

/** The parts of axios's request config that the balancer reads. */
export interface AxiosConfig {
  url?: string;
  baseURL?: string;
  allowAbsoluteUrls?: boolean;
  timeout?: number;
  responseType?: string;
  maxRedirects?: number;
  beforeRedirect?: unknown;
  sensitiveHeaders?: unknown;
  socketPath?: unknown;
  transport?: unknown;
  proxy?: unknown;
}

/** Sends `http://catalog/...` to one of that service's pods. Hosts that are not services pass through unchanged. */
export abstract class LoadBalancer {
  /** For undici's functions, and for whatever takes a `dispatcher`. */
  abstract readonly dispatcher: Dispatcher;

  /** The standard `fetch`, bound, so that it can be handed to an SDK. The balancer's errors are not wrapped. */
  abstract readonly fetch: typeof fetch;

  /** As undici's `request`. Read or `dump()` the body, or a large one holds its connection. */
  abstract request(url: string | URL, options?: RequestOptions): Promise<Dispatcher.ResponseData>;

  /** The instance that a call would go to now. What you then do with it is not counted. Rejects with `NO_INSTANCES`. */
  abstract choose(serviceId: string, options?: ChooseOptions): Promise<ServiceInstance>;

  /** An `adapter` for `HttpModule.registerAsync` or `axios.create`. Pass it axios's default export. */
  abstract axiosAdapter<Config extends AxiosConfig, Result>(axios: {
    getAdapter(name: 'http'): (config: Config) => Promise<Result>;
  }): (config: Config) => Promise<Result>;
}
