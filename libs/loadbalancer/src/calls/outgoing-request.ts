import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { PassThrough, type Readable } from 'node:stream';
import { type Dispatcher, FormData } from 'undici';
import type { Repetition } from '../balancing/backups.js';
import type { CallRequest } from '../balancing/balanced-call.js';
import type { BalancedService } from '../balancing/balanced-service.js';
import type { Policy } from '../settings.js';
import type { HttpRequest } from './contract.js';
import { hostHeaderOf, type HttpTarget } from './http-target.js';

const READ_ONLY_METHODS = new Set(['GET', 'HEAD', 'OPTIONS']);
const IDEMPOTENT_METHODS = new Set([...READ_ONLY_METHODS, 'PUT', 'DELETE', 'TRACE']);

type Chunks = AsyncIterable<unknown> | Iterable<unknown>;

/** A request in a form that can be sent to one pod after another. */
export class OutgoingRequest implements CallRequest {
  /** The body, if it can be read only once. */
  readonly upload: Chunks | undefined;
  readonly repetition: Repetition;
  readonly #target: HttpTarget;
  readonly #request: HttpRequest;
  readonly #headers: unknown[];
  readonly #body: unknown;
  /** Whether the last header is a Host that the caller did not give. */
  readonly #addedHost: boolean;

  constructor(target: HttpTarget, request: HttpRequest) {
    const { body } = request;
    this.#target = target;
    this.#request = request;
    this.#headers = flatten(request.headers);
    this.#addedHost = this.header('host') === undefined;
    if (this.#addedHost) this.#headers.push('host', target.hostHeader);
    this.#body = isForm(body) ? asUndiciForm(body) : body;
    this.upload = chunksOf(body);
    this.repetition = this.upload ? 'never' : repetitionOf(request);
    // A stream that fails before a pod is found must not end the process. Reading it brings the error up again.
    (this.upload as Partial<Readable> | undefined)?.on?.('error', () => {});
  }

  get key(): string {
    const { path, query } = this.#request;
    return query ? path + JSON.stringify(query) : path;
  }

  header(name: string): string | undefined {
    const headers = this.#headers;
    for (let i = 0; i < headers.length; i += 2) {
      const key = headers[i] as string;
      const isIt = key.length === name.length && key.toLowerCase() === name.toLowerCase();
      if (isIt && headers[i + 1] !== undefined) return String(headers[i + 1]);
    }
    return undefined;
  }

  /** For when discovery knows a name by which a mesh routes. The caller's own Host stays. */
  addressTo(hostName: string): void {
    if (this.#addedHost) this.#headers[this.#headers.length - 1] = hostHeaderOf(hostName, this.#target.query.port);
  }

  /** Adds the `propagateHeaders` that it lacks. A client's fixed `url` and an ExternalName are outside hosts. */
  passOn(incoming: IncomingHttpHeaders, { policy, state }: BalancedService): void {
    if (this.#target.fixed || state?.instances.some(({ metadata }) => metadata.type === 'ExternalName')) return;
    for (const name of policy.propagateHeaders ?? []) {
      if (Object.hasOwn(incoming, name) && this.header(name) === undefined) this.#headers.push(name, incoming[name]);
    }
  }

  /** `chunks` stands in for `upload`. */
  optionsFor(policy: Policy, chunks: Chunks | undefined): Dispatcher.DispatchOptions {
    const { path, method, query, upgrade, reset, typeOfService } = this.#request;
    const servername = policy.tls.servername ?? this.#target.servername;
    const body = chunks ?? this.#body;
    const options = { path, method, query, upgrade, reset, typeOfService, servername, body, headers: this.#headers };
    return options as Dispatcher.DispatchOptions;
  }

  failed(error: Error): void {
    this.#request.onFailure?.(error);
    this.release();
  }

  /** Frees what a stream holds, such as a file. A pod may also answer before it has read all, as with 413. */
  release(): void {
    const stream = this.upload as Partial<IncomingMessage> | undefined;
    // A server's request that is being forwarded would take its socket along, on which the error is yet to be answered.
    if (!stream?.method) stream?.destroy?.();
  }
}

function repetitionOf({
  method,
  idempotent = IDEMPOTENT_METHODS.has(method),
  backup,
  upgrade,
}: HttpRequest): Repetition {
  if (!idempotent) return 'never';
  return READ_ONLY_METHODS.has(method) && backup !== false && !upgrade ? 'read-only' : 'idempotent';
}

/** Any of undici's three forms of headers, as `[name, value, name, value]`. */
function flatten(headers: HttpRequest['headers']): unknown[] {
  if (!headers) return [];
  if (Array.isArray(headers) && !Array.isArray(headers[0])) return [...(headers as unknown[])];
  if (Symbol.iterator in headers) return Array.from(headers as Iterable<unknown[]>).flat();
  const flat: unknown[] = [];
  for (const name of Object.keys(headers)) flat.push(name, headers[name]);
  return flat;
}

function isForm(body: unknown): body is Iterable<[string, string | Blob]> {
  const form = body as FormData | null | undefined;
  // The form-data package's streams have the same tag.
  return form?.[Symbol.toStringTag] === 'FormData' && Symbol.iterator in form;
}

/** undici does not know Node's own `FormData`, which comes from another copy of it. */
function asUndiciForm(entries: Iterable<[string, string | Blob]>): FormData {
  const form = new FormData();
  for (const [name, value] of entries) form.append(name, value);
  return form;
}

function chunksOf(body: unknown): Chunks | undefined {
  if (typeof body !== 'object' || body === null || ArrayBuffer.isView(body) || isForm(body)) return undefined;
  if (Symbol.asyncIterator in body || Symbol.iterator in body) return body as Chunks;
  return 'pipe' in body ? fromOldStream(body as Readable) : undefined;
}

/** As the form-data package makes. It may end within `pipe`, which `pipeline` would miss. */
function fromOldStream(source: Readable): Readable {
  const chunks = new PassThrough();
  return source.on('error', (error) => chunks.destroy(error)).pipe(chunks);
}
