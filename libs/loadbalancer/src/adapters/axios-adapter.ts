import type { Readable } from 'node:stream';
import { type Dispatcher, interceptors } from 'undici';
import type { AxiosConfig } from '../load-balancer.js';
import { AxiosRequest, type NodeRequestOptions } from './axios-request.js';

/** As axios's own. */
const DEFAULT_MAX_REDIRECTS = 21;
const ABSOLUTE_URL = /^[a-z][a-z\d+.-]*:\/\//i;

/** Runs axios's own adapter, with the balancer as its transport when the host is a service. */
export function balancingAdapter<Config extends AxiosConfig, Result>(
  adapter: (config: Config) => Promise<Result>,
  dispatcher: Dispatcher,
  isService: (url: string) => Promise<boolean>,
): (config: Config) => Promise<Result> {
  const redirecting = dispatcher.compose(interceptors.redirect());
  return async (config) => {
    if (config.socketPath || config.transport || !(await isService(urlOf(config)))) return adapter(config);
    // Guards on redirects could not be kept here, so with one of them no redirect is followed.
    const isGuarded = config.beforeRedirect !== undefined || config.sensitiveHeaders !== undefined;
    const maxRedirections = isGuarded ? 0 : (config.maxRedirects ?? DEFAULT_MAX_REDIRECTS);
    const timeout = config.timeout || undefined;
    // As with axios's own transport, the timeout also ends the wait for a body that stands still.
    const extras = { maxRedirections, timeout, bodyTimeout: config.responseType === 'stream' ? undefined : timeout };
    const send = (options: Dispatcher.RequestOptions): Promise<Dispatcher.ResponseData> =>
      redirecting.request({ ...options, ...extras });
    const request = (options: NodeRequestOptions, onResponse: (response: Readable) => void): AxiosRequest =>
      new AxiosRequest(send, options, onResponse);
    // In place, because axios hands this very object back, and retry plug-ins send it again.
    const { proxy } = config;
    Object.assign(config, { transport: { request }, proxy: false });
    return adapter(config).finally(() => Object.assign(config, { transport: undefined, proxy }));
  };
}

function urlOf({ url = '', baseURL, allowAbsoluteUrls }: AxiosConfig): string {
  return baseURL && (allowAbsoluteUrls === false || !ABSOLUTE_URL.test(url)) ? baseURL : url;
}
