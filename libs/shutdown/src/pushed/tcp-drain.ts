import type { Server, Socket } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import { NEVER, throwError } from 'rxjs';
import { closeOf, endsWithin } from '../drain.js';
import type { Handler, TransportKind } from '../transport.js';
import { ConnectionWork, destroyWhenSilent } from './connection-work.js';
import { OpenSet } from './open-set.js';

/** A call that is accepted later than this after the listener has closed might be cut off by the default timeout. */
const ACCEPT_LIMIT_MS = 5000;
const REFUSAL = { status: 'error', message: 'The server is shutting down, and has not run this call. Send it again.' };

interface TcpContext {
  getSocketRef(): { readonly netSocket: Socket };
}

/** Drains Nest's TCP transport. Its stock client fails every unanswered call when the connection closes. */
export class TcpDrain implements TransportKind {
  readonly name = 'TCP connections';
  readonly #sockets = new OpenSet<Socket>();
  readonly #calls = new WeakMap<Socket, ConnectionWork>();
  readonly #refusing = new WeakSet<Socket>();

  constructor(private readonly server: Server) {
    server.on(server instanceof TlsServer ? 'secureConnection' : 'connection', (socket: Socket) =>
      this.#callsOf(socket),
    );
  }

  get listening(): boolean {
    return this.server.listening;
  }

  around(handler: Handler, args: unknown[]): unknown {
    const socket = (args[1] as Partial<TcpContext> | undefined)?.getSocketRef?.().netSocket;
    // An event needs no answer, and its sender would never learn of a refusal.
    if (handler.isEventHandler || !socket) return handler(...args);
    if (!this.#refusing.has(socket)) return this.#callsOf(socket).follow(handler(...args));
    return Promise.resolve(socket.writableEnded ? NEVER : throwError(() => REFUSAL));
  }

  finish(): Promise<unknown> {
    // With `retryAttempts`, Nest answers the server's `close` event by listening again.
    this.server.listen = () => this.server;
    if (this.server.listening) this.server.close();
    return Promise.all(Array.from(this.#sockets, (socket) => this.#close(socket)));
  }

  cutOff(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  async #close(socket: Socket): Promise<void> {
    const closed = closeOf(socket);
    const calls = this.#callsOf(socket);
    await endsWithin(ACCEPT_LIMIT_MS, Promise.race([closed, calls.pause()]));
    this.#refusing.add(socket);
    await Promise.race([closed, calls.idle()]);
    // Only our half, so that events which are on their way are still read.
    destroyWhenSilent(socket.end());
    await closed;
  }

  #callsOf(socket: Socket): ConnectionWork {
    let calls = this.#calls.get(socket);
    if (!calls) {
      this.#calls.set(socket, (calls = new ConnectionWork()));
      if (!socket.destroyed) this.#sockets.add(socket);
    }
    return calls;
  }
}
