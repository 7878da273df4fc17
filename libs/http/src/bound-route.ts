import { parseSize } from 'nest-cloud-kubernetes/environment';
import { type HttpCalls, type HttpTarget, ServiceCallError } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { parseDuration } from 'nest-cloud-kubernetes/core';
import type { ErrorCode } from 'nest-cloud-kubernetes/core/internal';
import { Answer, type Reading } from './answer.js';
import { urlEncoded, withHeaders } from './encoding/fields.js';
import { compilePath, type PathBuilder } from './encoding/path-template.js';
import { setBody } from './encoding/request-body.js';
import { SchemaError, validate } from './encoding/validation.js';
import { invalidArgument, ResponseError } from './errors.js';
import type { ClientRequest, ClientResponse, InterceptorFunction, Next } from './exchange.js';
import { ResultReader } from './result.js';
import type { CallArguments, SharedOptions } from './route-types.js';
import type { RouteDefinition } from './routes.js';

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
  readonly target: HttpTarget;
  readonly basePath: string;
  readonly options: SharedOptions;
  /** The outermost first. */
  readonly interceptors: readonly InterceptorFunction[];
}

/** A route of a registered client. All that does not depend on a call's arguments is worked out here, once. */
export class BoundRoute {
  readonly #client: ClientBinding;
  readonly #method: string;
  readonly #template: string;
  readonly #options: RouteDefinition['options'];
  readonly #path: PathBuilder;
  readonly #headers: Record<string, string | string[]>;
  readonly #timeoutMs: number | undefined;
  readonly #reading: Reading;
  readonly #results: ResultReader;
  readonly #send: Next;

  constructor(client: ClientBinding, { method, path, options }: RouteDefinition) {
    const { timeout = client.options.timeout, maxResponseSize = client.options.maxResponseSize } = options;
    this.#client = client;
    this.#method = method;
    this.#template = client.basePath + path || '/';
    this.#options = options;
    this.#path = compilePath(path.startsWith('/') || path === '' ? this.#template : path);
    this.#headers = withHeaders(withHeaders({}, client.options.headers), options.headers);
    if (options.responseType === 'json') this.#headers.accept ??= 'application/json';
    this.#timeoutMs = timeout === undefined ? undefined : parseDuration(timeout);
    const label = `${method} ${this.#template}`;
    const maxBytes = parseSize(maxResponseSize ?? DEFAULT_MAX_RESPONSE_SIZE);
    this.#reading = { label, maxBytes, streams: options.responseType === 'stream' };
    this.#results = new ResultReader(client.target.query.serviceId, label, options);
    this.#send = client.interceptors.reduceRight<Next>(
      (next, interceptor) => async (request) => interceptor(request, next),
      (request) => this.#transmit(request),
    );
  }

  async call(given: CallArguments = {}): Promise<unknown> {
    const request = this.#encode(this.#options.body || this.#options.query ? await this.#validated(given) : given);
    try {
      return this.#results.read(await this.#send(request));
    } catch (error) {
      return this.#recover(error, given);
    }
  }

  async #validated(given: CallArguments): Promise<CallArguments> {
    const check = (part: 'body' | 'query', value: unknown): unknown => {
      const schema = this.#options[part];
      if (!schema) return given[part];
      return validate(schema, value, (issues) => {
        const trace = { service: this.#client.target.query.serviceId };
        return new SchemaError('INVALID_ARGUMENT', `the ${part} of ${this.#reading.label}`, issues, trace);
      });
    };
    return { ...given, query: await check('query', given.query ?? {}), body: await check('body', given.body) };
  }

  #encode({ params, query, headers, body, signal, timeout }: CallArguments): ClientRequest {
    if (signal != null && typeof signal.addEventListener !== 'function') {
      throw invalidArgument('signal must be an AbortSignal.');
    }
    const search = query === undefined ? '' : urlEncoded(query, 'query');
    const request: ClientRequest = {
      service: this.#client.target.query.serviceId,
      method: this.#method,
      route: this.#template,
      path: search === '' ? this.#path(params) : `${this.#path(params)}?${search}`,
      headers: withHeaders(this.#headers, headers),
      body: undefined,
      signal,
      timeout: timeout ?? this.#timeoutMs,
    };
    if (body !== undefined) setBody(request, body, this.#options.bodyType);
    return request;
  }

  #transmit({ method, path, headers, body, signal, timeout }: ClientRequest): Promise<ClientResponse> {
    const { calls, target } = this.#client;
    const { idempotent, backup } = this.#options;
    const request = { method, path, headers, body, timeout, idempotent, backup };
    return new Promise((resolve, reject) =>
      calls.send(target, request, new Answer(this.#reading, signal, resolve, reject)),
    );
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
