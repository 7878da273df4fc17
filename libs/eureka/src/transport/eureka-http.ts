import { loadNodesFetch } from 'nest-cloud-kubernetes/core/internal';
import type { Agent, Dispatcher } from 'undici';
import type { ClientSettings } from '../settings.js';
import { readBody } from './read-body.js';
import type { ServerAddress } from './server-address.js';
import { secureContextOf } from './tls-options.js';

export interface Call {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Below the server's URL, already escaped. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly json?: string;
}

export interface Answer {
  readonly status: number;
  readonly headers: Dispatcher.ResponseData['headers'];
  readonly body: Buffer;
}

// The read timeout only limits silence, so an answer that trickles needs an end of its own.
const READ_TIMEOUTS_A_CALL = 8;

/** One path segment. Colons stay, as Java's clients leave them. */
export function segment(name: string): string {
  return encodeURIComponent(name).replaceAll('%3A', ':');
}

/** Calls Eureka servers, for a client or for a peer. It follows no redirect, so credentials go nowhere else. */
export class EurekaHttp {
  readonly #agent: Promise<Agent>;

  constructor(private readonly settings: ClientSettings) {
    // undici takes whole milliseconds only, and 2.01 * 1000 is none.
    const readTimeoutMs = Math.ceil(settings.eurekaServerReadTimeoutSeconds * 1000);
    const options = {
      connect: {
        timeout: settings.eurekaServerConnectTimeoutSeconds * 1000,
        secureContext: secureContextOf(settings.tls),
      },
      headersTimeout: readTimeoutMs,
      bodyTimeout: readTimeoutMs,
    };
    loadNodesFetch();
    this.#agent = import('undici').then(({ Agent }) => new Agent(options));
  }

  async send({ url, authorization }: ServerAddress, { method, path, json, ...call }: Call): Promise<Answer> {
    const { origin, pathname } = new URL(url);
    const { eurekaServerReadTimeoutSeconds, gZipContent, maxResponseSize } = this.settings;
    const { statusCode, headers, body } = await (
      await this.#agent
    ).request({
      origin,
      path: pathname + path,
      method,
      body: json,
      headers: {
        authorization,
        accept: 'application/json',
        'accept-encoding': gZipContent ? 'gzip' : undefined,
        'content-type': json && 'application/json',
        ...call.headers,
      },
      signal: AbortSignal.timeout(Math.ceil(eurekaServerReadTimeoutSeconds * 1000 * READ_TIMEOUTS_A_CALL)),
    });
    try {
      return { status: statusCode, headers, body: await readBody(body, headers, maxResponseSize) };
    } finally {
      body.on('error', () => {}).destroy();
    }
  }

  /** Ends the calls in flight too. */
  async close(): Promise<void> {
    await (await this.#agent).destroy();
  }
}

/** Why an answer is of no use, with the remedy where the status tells one. */
export function describeRefusal({ status }: Answer): string {
  if (status === 401) return 'it answered 401; check the user and password in its URL';
  if (status === 403) return 'it answered 403; it is still starting, or does not admit this caller';
  if (status === 404) return 'it answered 404; its URL usually ends in /eureka/ or /eureka/v2/';
  if (status === 400 || status === 413) return `it answered ${status}; check eureka.instance and the metadata's size`;
  return `it answered ${status}`;
}
