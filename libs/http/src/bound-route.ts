import { parseSize } from 'nest-cloud-kubernetes/environment';
import { type HttpCalls, type HttpTarget, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { parseDuration } from 'nest-cloud-kubernetes/core';
import type { ErrorCode } from 'nest-cloud-kubernetes/core/internal';
import { urlEncoded } from './encoding/fields.js';
import { callHeaders, type Headers, withHeaders } from './encoding/headers.js';
import { compilePath, type PathBuilder } from './encoding/path-template.js';
import { setBody } from './encoding/request-body.js';
import { argumentCheckOf, type Check, SchemaError } from './encoding/validation.js';
import { invalidArgument, ResponseError } from './errors.js';
import type { ClientInterceptor, ClientRequest, ClientResponse, Next } from './exchange.js';
import { acceptOf, ResultReader } from './result.js';
import type { RouteMetrics, RouteStatistics } from './route-metrics.js';
import type { CallArguments, SharedOptions } from './route-types.js';
import type { RouteDefinition } from './routes.js';
import { Transport } from './transport.js';

const DEFAULT_MAX_RESPONSE_SIZE = '64MB';
/** The service is in trouble, as opposed to the call being wrong or withdrawn. */
const OUTAGES = new Set<ErrorCode>([
  'NO_INSTANCES',
  'CONNECT_FAILED',
  'CONNECTION_LOST',
  'CALL_TIMEOUT',
  'CIRCUIT_OPEN',
  'CONCURRENCY_LIMIT',
  'OVERLOADED',
]);

/** What the routes of one client have in common. */
export interface ClientBinding {
  readonly calls: HttpCalls;
  readonly metrics: RouteMetrics;
  readonly target: HttpTarget;
  readonly basePath: string;
  readonly options: SharedOptions;
  /** The outermost first. */
  readonly interceptors: readonly ClientInterceptor[];
}

/** A route of a registered client. All that does not depend on a call's arguments is worked out here, once. */
export class BoundRoute {
  readonly #client: ClientBinding;
  readonly #method: string;
  readonly #template: string;
  readonly #options: RouteDefinition['options'];
  readonly #path: PathBuilder;
  readonly #headers: Headers;
  readonly #timeoutMs: number | undefined;
  readonly #checks: Record<'body' | 'query', Check | undefined>;
  readonly #results: ResultReader;
  readonly #statistics: RouteStatistics;
  readonly #send: Next;

  constructor(client: ClientBinding, { method, path, options }: RouteDefinition) {
    const {
      timeout = client.options.timeout,
      maxResponseSize = client.options.maxResponseSize,
      followRedirects = client.options.followRedirects ?? true,
    } = options;
    this.#client = client;
    this.#method = method;
    this.#template = client.basePath + (/^(\{?\/|$)/.test(path) ? path : `/${path}`) || '/';
    this.#options = options;
    this.#path = compilePath(this.#template);
    this.#headers = withHeaders(withHeaders({}, client.options.headers), options.headers);
    const accept = acceptOf(options);
    if (accept) this.#headers.accept ??= accept;
    this.#checks = { body: argumentCheckOf(options.body), query: argumentCheckOf(options.query) };
    this.#timeoutMs = timeout === undefined ? undefined : parseDuration(timeout);
    const label = `${method} ${this.#template}`;
    const maxBytes = parseSize(maxResponseSize ?? DEFAULT_MAX_RESPONSE_SIZE);
    const reading = { label, maxBytes, streams: options.responseType === 'stream' };
    const transport = new Transport(client, reading, {
      followRedirects,
      idempotent: options.idempotent,
      backup: options.backup,
    });
    this.#results = new ResultReader(client.target.query.serviceId, label, options);
    this.#statistics = client.metrics.of(client.target.query.serviceId, method, this.#template);
    this.#send = client.interceptors.reduceRight<Next>(
      (next, interceptor) => async (request) => interceptor.intercept(request, next),
      (request) => transport.send(request),
    );
  }

  async call(given: CallArguments = {}): Promise<unknown> {
    const request = this.#encode(this.#checks.body || this.#checks.query ? await this.#validated(given) : given);
    const startedAt = performance.now();
    let response: ClientResponse | undefined;
    try {
      response = await this.#send(request);
      this.#statistics.record(response.status, performance.now() - startedAt);
      return this.#results.read(response);
    } catch (error) {
      if (!response) this.#statistics.record(0, performance.now() - startedAt);
      return this.#recover(error, given);
    }
  }

  async #validated(given: CallArguments): Promise<CallArguments> {
    const check = async (part: 'body' | 'query', value: unknown): Promise<unknown> => {
      const outcome = (await this.#checks[part]?.(value)) ?? { value };
      if (!outcome.issues) return outcome.value;
      const trace = { service: this.#client.target.query.serviceId };
      throw new SchemaError(
        'INVALID_ARGUMENT',
        `the ${part} of ${this.#method} ${this.#template}`,
        outcome.issues,
        trace,
      );
    };
    return { ...given, query: await check('query', given.query ?? {}), body: await check('body', given.body) };
  }

  #encode({ params, query, headers, body, signal, timeout }: CallArguments): ClientRequest {
    if (signal != null && typeof signal.addEventListener !== 'function') {
      throw invalidArgument('signal must be an AbortSignal.');
    }
    const search = query === undefined ? '' : urlEncoded(query, 'query', this.#options.querySeparators);
    const path = this.#path(params) || '/';
    const request: ClientRequest = {
      service: this.#client.target.query.serviceId,
      method: this.#method,
      route: this.#template,
      path: search === '' ? path : `${path}?${search}`,
      headers: callHeaders(this.#headers, headers, body),
      body: undefined,
      signal,
      timeout: timeout ?? this.#timeoutMs,
    };
    if (body !== undefined) setBody(request, body, this.#options.bodyType);
    return request;
  }

  async #recover(error: unknown, given: CallArguments): Promise<unknown> {
    const { fallback, decodeError = this.#client.options.decodeError } = this.#options;
    if (fallback && isOutage(error)) return fallback(error, given);
    throw (error instanceof ResponseError ? await decodeError?.(error) : undefined) ?? error;
  }
}

function isOutage(error: unknown): error is ServiceCallError {
  if (error instanceof ResponseError) return error.status >= 500;
  return error instanceof ServiceCallError && OUTAGES.has(error.code);
}
