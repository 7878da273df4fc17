export type { ServiceClientOptions } from './client.js';
export { SchemaError } from './encoding/validation.js';
export { ResponseError } from './errors.js';
export type {
  ClientInterceptor,
  ClientRequest,
  ClientResponse,
  FullResponse,
  Interceptor,
  InterceptorFunction,
  Next,
} from './exchange.js';
// A client's members are inferred, so a project that emits declarations must be able to name their types.
export type { ArgumentsOf, CallOptions, Query, RequestHeaders, ResultOf, Route, RouteOptions } from './route-types.js';
export type { PathParams } from './path-params.js';
export type { Received, Typed } from './received.js';
export { del, get, head, patch, post, put, typed } from './routes.js';
export { ServiceClient } from './service-client.decorator.js';
export { type RegisterOptions, ServiceClientModule } from './service-client.module.js';
export { UpstreamErrorFilter } from './upstream-error.filter.js';
