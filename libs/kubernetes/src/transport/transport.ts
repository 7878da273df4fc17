import type { TLSSocket } from 'node:tls';
import type { Credentials } from '../connection/connection.js';
import { Dialer } from './dialer.js';
import { orAbort, type Request, type Response, TurnedAway } from './exchange.js';
import { Http1Pool } from './http1-pool.js';
import { Http2Connection } from './http2-connection.js';

// In a burst, one request can cross several GOAWAYs. A server that refuses everything must not be asked for ever.
const MAX_SENDS = 10;

/** Sends over HTTP/2 where the server speaks it, filling one connection before it opens another. */
export class Transport {
  /** Whether requests go over HTTP/2, where a dead connection is noticed. */
  multiplexed: boolean;
  readonly #dialer: Dialer;
  readonly #http1: Http1Pool;
  readonly #connections = new Map<Http2Connection, Credentials['tls']>();
  #opening: Promise<void> | undefined;

  constructor(
    private readonly url: URL,
    connectTimeoutMs: number,
  ) {
    this.multiplexed = url.protocol === 'https:';
    this.#dialer = new Dialer(url, connectTimeoutMs);
    this.#http1 = new Http1Pool(url, this.#dialer);
  }

  async send(request: Request): Promise<Response> {
    for (let sends = 1; ; sends++) {
      try {
        return await this.#sendOnce(request);
      } catch (error) {
        if (!(error instanceof TurnedAway) || sends === MAX_SENDS) throw error;
      }
    }
  }

  noteSilence(): void {
    this.#http1.dropIdleSockets();
  }

  close(): void {
    this.#dialer.close();
  }

  async #sendOnce(request: Request): Promise<Response> {
    const { tls, proxy } = request.credentials;
    if (proxy) this.multiplexed = false;
    while (this.multiplexed) {
      request.signal.throwIfAborted();
      for (const [connection, { cert }] of this.#connections) {
        // A connection keeps the client certificate with which it was opened.
        if (connection.hasRoom && String(cert as string) === String(tls.cert as string))
          return connection.send(request);
      }
      this.#opening ??= this.#open(tls).finally(() => (this.#opening = undefined));
      await orAbort(this.#opening, request.signal);
    }
    return this.#http1.send(request);
  }

  async #open(tls: Credentials['tls']): Promise<void> {
    const socket = await this.#dialer.dial(tls, ['h2', 'http/1.1']);
    if ((socket as TLSSocket).alpnProtocol !== 'h2') {
      this.multiplexed = false;
      return void socket.destroy();
    }
    const connection: Http2Connection = new Http2Connection(this.url, socket, () =>
      this.#connections.delete(connection),
    );
    await connection.ready;
    this.#connections.set(connection, tls);
  }
}
