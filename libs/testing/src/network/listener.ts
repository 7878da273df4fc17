import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createSecureServer, type Http2Session } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import type { Certificate } from './certificate.js';
import { Exchange } from './exchange.js';
import { Relay } from './relay.js';

export interface ListenerOptions {
  readonly host: string;
  readonly port: number;
  readonly certificate: Certificate | undefined;
  readonly http2: boolean;
}

// The real server's limit.
const MAX_STREAMS = 100;

/** The sockets: a TCP listener that clients dial, which relays to an HTTP server on a port of its own. */
export class Listener {
  readonly relays = new Set<Relay>();
  readonly sessions = new Set<Http2Session>();
  port: number;
  readonly #host: string;
  readonly #front = createServer({ noDelay: true }, (client) => this.#accept(client));
  readonly #http: Server;
  #frozen = false;

  constructor(options: ListenerOptions, handle: (exchange: Exchange) => Promise<void>) {
    this.port = options.port;
    this.#host = options.host;
    this.#http = httpServer(options).on('request', (request: IncomingMessage, response: ServerResponse) => {
      const { remotePort } = request.socket;
      const reset = (): void => [...this.relays].find((relay) => relay.innerPort === remotePort)?.reset();
      void handle(new Exchange(request, response, reset));
    });
    this.#http.on('session', (session: Http2Session) => {
      this.sessions.add(session.once('close', () => this.sessions.delete(session)));
    });
  }

  async open(): Promise<void> {
    if (this.#front.listening) return;
    await once(this.#front.listen(this.port, this.#host), 'listening');
    this.port = portOf(this.#front);
    // Only now, so that the system cannot hand it the port that clients know.
    await once(this.#http.listen(0, this.#host), 'listening');
  }

  async close(): Promise<void> {
    const closed = [this.#front, this.#http].map((server) => new Promise((resolve) => server.close(resolve)));
    for (const relay of this.relays) relay.reset();
    await Promise.all(closed);
  }

  setFrozen(frozen: boolean): void {
    if (frozen === this.#frozen) return;
    this.#frozen = frozen;
    for (const relay of this.relays) {
      if (frozen) relay.hold();
      else relay.flow();
    }
  }

  #accept(client: Socket): void {
    if (!this.#http.listening) return void client.destroy();
    const relay = new Relay(client, { host: this.#host, port: portOf(this.#http) });
    this.relays.add(relay);
    client.on('close', () => this.relays.delete(relay));
    if (!this.#frozen) relay.flow();
  }
}

function portOf(server: Server): number {
  return (server.address() as AddressInfo).port;
}

function httpServer({ certificate, http2 }: ListenerOptions): Server {
  if (certificate && http2) {
    const settings = { maxConcurrentStreams: MAX_STREAMS };
    return createSecureServer({ ...certificate, allowHTTP1: true, noDelay: true, maxSessionMemory: 1024, settings });
  }
  const patient = { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 };
  return certificate ? createHttpsServer({ ...certificate, ...patient }) : createHttpServer(patient);
}
