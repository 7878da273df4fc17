import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Http2Session } from 'node:http2';
import { Server as NetServer, type Socket } from 'node:net';
import { gateOf } from 'nest-cloud-kubernetes/core/internal';
import { type Drain, until } from './drain.js';
import { OpenSet } from './open-set.js';

/** Time for the end of an event stream to be written, before its socket goes. */
const FLUSH_MS = 100;

/** Drains an HTTP/1 or HTTP/2 server below its framework. */
export class HttpDrain implements Drain {
  readonly #sockets = new OpenSet<Socket>();
  readonly #sessions = new OpenSet<Http2Session>();
  /** Each connection's latest response. One that was queued behind another never emits `close` if the client leaves. */
  readonly #responses = new WeakMap<Socket, ServerResponse>();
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

  async finish(deadline: AbortSignal): Promise<boolean> {
    let isServerClosed = false;
    // The HTTP server's own `close` would close idle connections at once, which is not always safe: see `#closeIdle`.
    NetServer.prototype.close.call(this.server, () => (isServerClosed = true));
    // Streams' producers stop when their socket has emitted `close`, which is after the server has.
    const isClosed = (): boolean => isServerClosed && this.#sockets.size === 0;
    await until(() => {
      this.#closeIdle();
      return isClosed();
    }, deadline);
    if (isClosed()) return true;

    for (const response of this.#running()) if (isEventStream(response)) endStream(response);
    await until(isClosed, AbortSignal.timeout(FLUSH_MS));
    // Anything else is broken off, so that half a download cannot pass for a whole one.
    for (const socket of this.#sockets) socket.destroy();
    this.server.closeAllConnections?.();
    await until(isClosed, AbortSignal.timeout(FLUSH_MS));
    return false;
  }

  #track(request: IncomingMessage, response: ServerResponse): void {
    if (request.httpVersionMajor !== 1) return;
    this.#responses.set(request.socket, response);
    if (this.#isAnnounced) closeAfter(response);
  }

  #running(): ServerResponse[] {
    return [...this.#sockets]
      .flatMap((socket) => this.#responses.get(socket) ?? [])
      .filter((response) => !response.writableFinished);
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

function isEventStream(response: ServerResponse): boolean {
  // Headers that were given to `writeHead` alone are kept only as text.
  const head = (response as { _header?: string | null })._header ?? '';
  return /^content-type: text\/event-stream/im.test(head);
}

function endStream(response: ServerResponse): void {
  // Its producer may write once more before it hears of the end.
  response.on('error', () => {}).end();
}
