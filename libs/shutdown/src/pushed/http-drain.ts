import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Http2Session } from 'node:http2';
import { Server as NetServer, type Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { Server as TlsServer } from 'node:tls';
import { aroundEvents, type RunningWork } from 'nest-cloud-kubernetes/runtime/internal';
import { closeOf, type Drain, endsWithin } from '../drain.js';
import { OpenSet } from './open-set.js';
import { endSubscription, isSubscription } from './subscriptions.js';
import type { WebSocketDrain } from './websocket-drain.js';

/** Time for the end of an event stream to be written, before its socket goes. */
const FLUSH_MS = 100;
/** A client whose TLS handshake ends after the listener has closed sends its request within this, if it has one. */
const FIRST_REQUEST_MS = 500;

/** Drains an HTTP/1 or HTTP/2 server below its framework. */
export class HttpDrain implements Drain {
  readonly name = 'HTTP server';
  readonly #sockets = new OpenSet<Socket>();
  readonly #sessions = new OpenSet<Http2Session>();
  /** Each connection's latest response. One that was queued behind another never emits `close` if the client leaves. */
  readonly #responses = new WeakMap<Socket, ServerResponse>();
  readonly #http2Responses = new OpenSet<ServerResponse>();
  /** A compressing middleware ends a response some time after it is told to. */
  readonly #ending = new WeakSet<ServerResponse>();
  #hasBegun = false;
  #closed: Promise<unknown> | undefined;

  constructor(
    private readonly server: Server,
    private readonly work: RunningWork,
    private readonly webSockets: WebSocketDrain,
  ) {
    // Not through listeners: one for `upgrade` changes what Node does with such a request, and socket.io takes those for
    // `request` away and calls them only for requests that are not its own.
    aroundEvents(server, (event, args, proceed) => !this.#admit(event, args) || proceed(event, args));
  }

  get listening(): boolean {
    return this.server.listening;
  }

  begin(): void {
    this.#hasBegun = true;
    for (const response of this.#running()) askToClose(response);
    for (const session of this.#sessions) session.close();
  }

  finish(): Promise<unknown> {
    // The HTTP server's own `close` would close idle connections at once, which is not always safe: see `#closeIdle`.
    this.#closed = new Promise((resolve) => NetServer.prototype.close.call(this.server, resolve));
    for (const session of this.#sessions) session.close();
    for (const socket of this.#sockets) {
      this.#closeIfUnused(socket);
      void this.#closeOnceAnswered(socket);
      // Under each TLS socket lies a plain one.
      if ('encrypted' in socket === this.server instanceof TlsServer)
        this.work.watch(this.#nameOf(socket), closeOf(socket));
    }
    void this.#closeIdle();
    return this.#closed;
  }

  endSubscriptions(): void {
    for (const response of [...this.#running(), ...this.#http2Responses]) {
      if (response.writableEnded || this.#ending.has(response) || !isSubscription(response)) continue;
      this.#ending.add(response);
      endSubscription(response);
    }
  }

  async cutOff(): Promise<void> {
    this.endSubscriptions();
    await endsWithin(FLUSH_MS, this.#closed!);
    // Anything else is broken off, so that half a download cannot pass for a whole one.
    for (const socket of this.#sockets) socket.destroy();
    this.server.closeAllConnections?.();
  }

  #admit(event: string, [first, second]: unknown[]): boolean {
    if (event === 'request') this.#onRequest(first as IncomingMessage, second as ServerResponse);
    else if (event === 'connection' || event === 'secureConnection') this.#onSocket(first as Socket);
    else if (event === 'session') this.#onSession(first as Http2Session);
    else if (event === 'upgrade') {
      // A client that was told to leave must not come back over a connection that is still open, such as a proxy's.
      if (this.#closed) (second as Socket).destroy();
      else this.webSockets.onUpgrade(first as IncomingMessage, second as Socket);
      return !this.#closed;
    }
    return true;
  }

  #onRequest(request: IncomingMessage, response: ServerResponse): void {
    if (request.httpVersionMajor !== 1) return this.#http2Responses.add(response);
    this.#responses.set(request.socket, response);
    if (this.#hasBegun) askToClose(response);
    if (this.#closed) void this.#closeOnceAnswered(request.socket);
  }

  #onSocket(socket: Socket): void {
    this.#sockets.add(socket);
    if (this.#closed) setTimeout(() => this.#closeIfUnused(socket), FIRST_REQUEST_MS).unref();
  }

  #onSession(session: Http2Session): void {
    this.#sessions.add(session);
    if (this.#closed) setTimeout(() => session.close(), FIRST_REQUEST_MS).unref();
  }

  #running(): ServerResponse[] {
    return [...this.#sockets]
      .flatMap((socket) => this.#responses.get(socket) ?? [])
      .filter((response) => !response.writableFinished);
  }

  #nameOf(socket: Socket): string {
    if (this.webSockets.has(socket)) return 'WebSocket';
    const response = this.#responses.get(socket);
    return response && isSubscription(response) ? 'event stream' : 'HTTP connection';
  }

  /** Node counts a connection that has not sent anything yet as busy. */
  #closeIfUnused(socket: Socket): void {
    if (socket.bytesRead === 0 && this.#sessions.size === 0) socket.destroy();
  }

  /** For a response whose head has promised to keep the connection open. Closing under an upload would reset it. */
  async #closeOnceAnswered(socket: Socket): Promise<void> {
    const response = this.#responses.get(socket);
    if (!response || (response.writableFinished && response.req.complete)) return;
    if (!response.writableFinished) await closeOf(response);
    if (!response.req.complete) await finished(response.req).catch(() => {});
    if (this.#responses.get(socket) === response) socket.destroySoon();
  }

  /** Node counts a connection as idle whose response has ended, even while that is still on its way to a slow reader. */
  async #closeIdle(): Promise<void> {
    for (;;) {
      const unsent = this.#running().filter((response) => response.writableEnded && !response.req.socket.destroyed);
      if (unsent.length === 0) return this.server.closeIdleConnections?.();
      await Promise.all(unsent.map((response) => Promise.race([closeOf(response), closeOf(response.req.socket)])));
    }
  }
}

function askToClose(response: ServerResponse): void {
  if (!response.headersSent) response.setHeader('Connection', 'close');
}
