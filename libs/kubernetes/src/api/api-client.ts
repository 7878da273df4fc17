import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Connection, Credentials } from '../connection/connection.js';
import { CredentialCache } from '../connection/credential-cache.js';
import type { ClientSettings } from '../settings.js';
import { orAbort, type Response } from '../transport/exchange.js';
import { Transport } from '../transport/transport.js';
import { closedError, KubernetesApiError, loginPending, malformed, type Status, unreachable } from './api-error.js';
import { type Access, pathOf, type Verb } from './resources.js';

export interface ApiCall {
  readonly verb: Verb;
  /** What is addressed, and the rule that a 403 asks for. */
  readonly access: Access;
  readonly name?: string | undefined;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: object;
  readonly signal?: AbortSignal | undefined;
}

const METHODS: Record<Verb, string> = { get: 'GET', list: 'GET', watch: 'GET', create: 'POST', update: 'PUT' };
// Half of the longest string that V8 can make.
const MAX_BODY_LENGTH = 256 * 1024 * 1024;

/** Calls to the API server. Every failure is a `NestCloudError`. */
export class ApiClient {
  readonly url: URL;
  readonly #credentials: CredentialCache;
  readonly #transport: Transport;
  readonly #underWay = new Set<AbortController>();
  readonly #timeoutMs: number;
  readonly #userAgent: string;
  #closed = false;

  constructor(connection: Connection, settings: ClientSettings) {
    this.url = connection.url;
    this.#credentials = new CredentialCache(connection, settings.loginTimeout);
    this.#transport = new Transport(connection.url, settings.connectionTimeout);
    this.#timeoutMs = settings.requestTimeout;
    this.#userAgent = settings.userAgent;
  }

  /** Whether a dead connection is noticed without a request's own deadline. */
  get detectsSilence(): boolean {
    return this.#transport.multiplexed;
  }

  credentials(): Promise<Credentials> {
    return this.#credentials.get();
  }

  /** Gives the parsed answer. The process stays alive until it has come. */
  async request<T>(call: ApiCall): Promise<T> {
    return parseAnswer<T>(await this.text(call));
  }

  text(call: ApiCall): Promise<string> {
    return join(this.stream(call));
  }

  /**
   * The answer's text as it comes, starting with an empty chunk when the server has accepted the call. With
   * `quietMs` the body may pause that long, and the call does not keep the process alive.
   */
  async *stream(call: ApiCall, quietMs?: number): AsyncGenerator<string> {
    const control = new AbortController();
    const abort = (): void => control.abort(new Error('the request was cancelled'));
    const giveUpAfter = (ms: number): NodeJS.Timeout => {
      const timer = setTimeout(() => this.#giveUp(control, ms), ms);
      return quietMs === undefined ? timer : timer.unref();
    };
    let timer = giveUpAfter(this.#timeoutMs);
    this.#underWay.add(control);
    call.signal?.addEventListener('abort', abort);
    if (this.#closed || call.signal?.aborted) abort();
    try {
      const { body } = await this.#open(call, control.signal);
      clearTimeout(timer);
      timer = giveUpAfter(quietMs ?? this.#timeoutMs);
      yield '';
      for await (const chunk of body.setEncoding('utf8')) {
        timer.refresh();
        yield chunk as string;
      }
      control.signal.throwIfAborted();
    } catch (error) {
      throw error instanceof NestCloudError ? error : unreachable(this.url, control.signal.reason ?? error);
    } finally {
      clearTimeout(timer);
      this.#underWay.delete(control);
      call.signal?.removeEventListener('abort', abort);
    }
  }

  close(): void {
    this.#closed = true;
    for (const control of this.#underWay) control.abort(closedError());
    this.#credentials.close();
    this.#transport.close();
  }

  #giveUp(control: AbortController, afterMs: number): void {
    this.#transport.noteSilence();
    control.abort(this.#credentials.isReading ? loginPending(afterMs) : new Error(`no answer within ${afterMs} ms`));
  }

  async #open(call: ApiCall, signal: AbortSignal): Promise<Response> {
    signal.throwIfAborted();
    const credentials = await orAbort(this.#credentials.get(), signal);
    let response = await this.#send(call, credentials, signal);
    if (response.status === 401) {
      const newer = await orAbort(this.#credentials.replace(credentials), signal);
      if (newer !== credentials) {
        response.body.destroy();
        response = await this.#send(call, newer, signal);
      }
    }
    if (response.status >= 200 && response.status < 300) return response;
    throw new KubernetesApiError(await statusOf(response), call.verb, call.access);
  }

  #send(
    { verb, access, name, query = {}, body }: ApiCall,
    credentials: Credentials,
    signal: AbortSignal,
  ): Promise<Response> {
    const search = new URLSearchParams(
      Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1])),
    );
    // Behind Rancher and the like, the server's URL has a path.
    const path = this.url.pathname.replace(/\/$/, '') + pathOf(access.resource, access.namespace, name);
    return this.#transport.send({
      method: METHODS[verb],
      path: search.size > 0 ? `${path}?${search.toString()}` : path,
      headers: {
        accept: 'application/json',
        'user-agent': this.#userAgent,
        ...(body && { 'content-type': 'application/json' }),
        ...credentials.headers,
      },
      body: body && JSON.stringify(body),
      credentials,
      signal,
    });
  }
}

export function parseAnswer<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    throw malformed('an answer that is not JSON');
  }
}

async function join(chunks: AsyncIterable<string>): Promise<string> {
  let text = '';
  for await (const chunk of chunks) {
    text += chunk;
    if (text.length > MAX_BODY_LENGTH) throw malformed(`an answer of more than ${MAX_BODY_LENGTH} characters`);
  }
  return text;
}

async function statusOf({ status: code, headers, body }: Response): Promise<Status> {
  // A proxy's refusal is seldom JSON.
  const status = await join(body.setEncoding('utf8'))
    .then((text) => JSON.parse(text) as Status | null)
    .catch(() => null);
  const retryAfterSeconds = Number(headers['retry-after']) || status?.details?.retryAfterSeconds;
  return { code, message: status?.message, details: { causes: status?.details?.causes, retryAfterSeconds } };
}
