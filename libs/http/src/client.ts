import { isServiceId, quote } from 'nest-cloud-kubernetes/core/internal';
import { fixedTarget, type HttpTarget, serviceTarget } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { BoundRoute, type ClientBinding } from './bound-route.js';
import { checkClientOptions, checkRouteOptions } from './check-options.js';
import { tokensOf } from './encoding/path-tokens.js';
import { invalidClient } from './errors.js';
import type { Interceptor } from './exchange.js';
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
  shared: Pick<ClientBinding, 'calls' | 'metrics' | 'interceptors'>,
): void {
  const url = options.url === undefined ? undefined : new URL(options.url);
  // A URL's path is only text, whatever colons it has.
  const parts = [url?.pathname.replace(/[:*]/g, '\\$&'), options.path];
  const basePath = parts.map((part = '') => part.replace(/\/$/, '')).join('');
  if (!tokensOf(basePath).every((token) => typeof token === 'string')) {
    throw invalidClient(`The path ${quote(basePath)} of a client cannot have parameters. Move them to its routes.`);
  }
  const binding = { ...shared, target: targetOf(serviceId, options, url), basePath, options };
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
