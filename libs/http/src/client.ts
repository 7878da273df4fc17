import { isServiceId, quote } from 'nest-cloud-kubernetes/core/internal';
import {
  fixedTarget,
  type HttpCalls,
  type HttpTarget,
  serviceTarget,
} from 'nest-cloud-kubernetes/loadbalancer/internal';
import { BoundRoute } from './bound-route.js';
import { checkClientOptions, checkRouteOptions } from './check-options.js';
import { invalidClient } from './errors.js';
import type { Interceptor, InterceptorFunction } from './exchange.js';
import type { CallArguments, SharedOptions } from './route-types.js';
import { definitionOf } from './routes.js';

export interface ServiceClientOptions extends SharedOptions {
  /** Goes before the path of every route. */
  readonly path?: string;
  /** A port of the Service, by number or name. */
  readonly port?: number | string;
  readonly scheme?: 'http' | 'https';
  /** One fixed address, in place of discovery. It may have a path. */
  readonly url?: string;
  /** The outermost first. */
  readonly interceptors?: readonly Interceptor[];
}

export interface ClientDefinition {
  readonly serviceId: string;
  readonly options: ServiceClientOptions;
}

export function checkClient(name: string, { serviceId, options }: ClientDefinition): void {
  if (!isServiceId(serviceId)) {
    throw invalidClient(`${name} must name a service, such as "catalog". Give a port or a url in its options.`);
  }
  checkClientOptions(name, options);
}

/** Puts a working function in the place of each route of `client`. */
export function bindRoutes(
  client: object,
  { serviceId, options }: ClientDefinition,
  calls: HttpCalls,
  interceptors: readonly InterceptorFunction[],
): void {
  const url = options.url === undefined ? undefined : new URL(options.url);
  const basePath = [url?.pathname, options.path].map((part = '') => part.replace(/\/$/, '')).join('');
  if (basePath.includes('/:')) throw invalidClient(`The path ${quote(basePath)} of a client cannot have parameters.`);
  const binding = { calls, target: targetOf(serviceId, options, url), basePath, options, interceptors };
  for (const [name, member] of Object.entries(client)) {
    const definition = definitionOf(member);
    if (!definition) continue;
    checkRouteOptions(`${client.constructor.name}.${name}`, definition.options);
    const route = new BoundRoute(binding, definition);
    Object.assign(client, { [name]: (call?: CallArguments) => route.call(call) });
  }
}

function targetOf(serviceId: string, { port, scheme }: ServiceClientOptions, url: URL | undefined): HttpTarget {
  return url ? fixedTarget(serviceId, url) : serviceTarget({ serviceId, port, scheme });
}
