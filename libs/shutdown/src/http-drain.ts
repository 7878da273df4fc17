import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Http2Session } from 'node:http2';
import { Server as NetServer, type Socket } from 'node:net';
import { gateOf } from 'nest-cloud-kubernetes/runtime/internal';
import { type Drain, until } from './drain.js';
import { OpenSet } from './open-set.js';
import { endSubscription, isSubscription } from './subscriptions.js';

/** Time for the end of an event stream to be written, before its socket goes. */
const FLUSH_MS = 100;

/** Drains an HTTP/1 or HTTP/2 server below its framework. */
export class HttpDrain implements Drain {
  readonly #sockets = new OpenSet<Socket>();
  readonly #sessions = new OpenSet<Http2Session>();
  /** Each connection's latest response. One that was queued behind another never emits `close` if the client leaves. */
  readonly #responses = new WeakMap<Socket, ServerResponse>();
  readonly #http2Responses = new OpenSet<ServerResponse>();
  /** A compressing middleware ends a response some time after it is told to. */
  readonly #ending = new WeakSet<ServerResponse>();
  #isAnnounced = false;

  constructor(private readonly server: Server) {
    server.on('connection', (socket: Socket) => this.#sockets.add(socket));
    server.on('secureConnection', (socket: Socket) => this.#sockets.add(socket));
    server.on('session', (session: Http2Session) => this.#sessions.add(session));
    gateOf(server).observers.push((request, response) => this.#track(request, response));
  }

  announce(): void {
    this.#isAnnounced = true;
    for (const response of this.#running()) closeAfter(response);
    for (const session of this.#sessions) session.close();
  }

  async finish(deadline: AbortSignal, subscriptionsDeadline?: AbortSignal): Promise<boolean> {
    let isServerClosed = false;
    // The HTTP server's own `close` would close idle connections at once, which is not always safe: see `#closeIdle`.
    NetServer.prototype.close.call(this.server, () => (isServerClosed = true));
    // Streams' producers stop when their socket has emitted `close`, which is after the server has.
    const isClosed = (): boolean => isServerClosed && this.#sockets.size === 0;
    await until(() => {
      if (subscriptionsDeadline?.aborted) this.#endSubscriptions();
      this.#closeIdle();
      return isClosed();
    }, deadline);
    if (isClosed()) return true;

    this.#endSubscriptions();
    await until(isClosed, AbortSignal.timeout(FLUSH_MS));
    // Anything else is broken off, so that half a download cannot pass for a whole one.
    for (const socket of this.#sockets) socket.destroy();
    this.server.closeAllConnections?.();
    await until(isClosed, AbortSignal.timeout(FLUSH_MS));
    return false;
  }

  #track(request: IncomingMessage, response: ServerResponse): void {
    if (request.httpVersionMajor !== 1) return this.#http2Responses.add(response);
    this.#responses.set(request.socket, response);
    if (this.#isAnnounced) closeAfter(response);
  }

  #running(): ServerResponse[] {
    return [...this.#sockets]
      .flatMap((socket) => this.#responses.get(socket) ?? [])
      .filter((response) => !response.writableFinished);
  }

  #endSubscriptions(): void {
    for (const response of [...this.#running(), ...this.#http2Responses]) {
      if (response.writableEnded || this.#ending.has(response) || !isSubscription(response)) continue;
      this.#ending.add(response);
      endSubscription(response);
    }
  }

  #closeIdle(): void {
    for (const session of this.#sessions) session.close();
    // Node counts a connection that has not sent anything yet as busy.
    for (const socket of this.#sockets) if (socket.bytesRead === 0 && this.#sessions.size === 0) socket.destroy();
    // And it counts one as idle whose response has ended, even while that is still on its way to a slow reader.
    if (!this.#running().some((response) => response.writableEnded)) this.server.closeIdleConnections?.();
  }
}

function closeAfter(response: ServerResponse): void {
  if (!response.headersSent) response.setHeader('Connection', 'close');
}
