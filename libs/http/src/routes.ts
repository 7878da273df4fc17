import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { UNCHECKED } from './encoding/validation.js';
import type { Typed } from './received.js';
import type { CallArguments, RouteMaker, RouteOptions, WithFallback } from './route-types.js';

export interface RouteDefinition {
  readonly method: string;
  readonly path: string;
  readonly options: RouteOptions & WithFallback<CallArguments, unknown>;
}

const DEFINITION = Symbol('RouteDefinition');

/** Set if `member` was made by `get`, `post` or one of the others. */
export function definitionOf(member: unknown): RouteDefinition | undefined {
  return (member as { [DEFINITION]?: RouteDefinition } | null | undefined)?.[DEFINITION];
}

/** A route is only a description until `ServiceClientModule` puts the working function in its place. */
function maker<Maker>(method: string, defaults?: RouteOptions): Maker {
  const make = (path: string, options?: RouteOptions): unknown => {
    const message = `${method} ${path} belongs to no registered client. List its class in ServiceClientModule.register, inject it, and keep the route in a field that is not #private.`;
    const unbound = (): Promise<never> => Promise.reject(new NestCloudError('CLIENT_NOT_REGISTERED', message));
    return Object.assign(unbound, { [DEFINITION]: { method, path, options: { ...defaults, ...options } } });
  };
  return make as Maker;
}

export const get: RouteMaker<never> = maker('GET');
export const post: RouteMaker<unknown> = maker('POST');
export const put: RouteMaker<unknown> = maker('PUT');
export const patch: RouteMaker<unknown> = maker('PATCH');
export const del: RouteMaker<unknown> = maker('DELETE');
/** Gives the status and headers, since there is no body. */
export const head: RouteMaker<never, true> = maker('HEAD', { fullResponse: true });

/** In place of a schema: gives a body, query or response a type, and checks nothing. */
export function typed<T>(): Typed<T> {
  return { '~standard': { version: 1, vendor: UNCHECKED, validate: (value) => ({ value: value as T }) } };
}
