import { once } from 'node:events';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { type Credentials, TRUST_AS_KUBECTL } from '../connection/connection.js';

// Each watch backs off by itself, but hundreds of them together would still dial many times a second.
const REST_AFTER_FAILURE_MS = 500;

/** Opens every socket to the API server, and knows them all, so that closing leaves none. */
export class Dialer {
  readonly #sockets = new Set<Socket>();
  #failure: { error: unknown; at: number } | undefined;

  constructor(
    private readonly url: URL,
    private readonly timeoutMs: number,
  ) {}

  /** The socket does not keep the process alive. */
  async dial(tls: Credentials['tls'], protocols: string[]): Promise<Socket> {
    if (this.#failure && performance.now() - this.#failure.at < REST_AFTER_FAILURE_MS) throw this.#failure.error;
    const secure = this.url.protocol === 'https:';
    const host = this.url.hostname.replace(/^\[|\]$/g, '');
    const port = Number(this.url.port) || (secure ? 443 : 80);
    const servername = tls.servername ?? (isIP(host) ? undefined : host);
    const socket = secure
      ? connectTls({ ...tls, ...TRUST_AS_KUBECTL, host, port, servername, ALPNProtocols: protocols })
      : connectTcp({ host, port });
    this.#sockets.add(socket.unref().setNoDelay());
    // Whoever uses the socket hears of its errors by its own means; this only keeps one from being unhandled.
    socket.on('error', () => {}).once('close', () => this.#sockets.delete(socket));
    const timer = setTimeout(
      () => socket.destroy(new Error(`no connection within ${this.timeoutMs} ms`)),
      this.timeoutMs,
    ).unref();
    try {
      await once(socket, secure ? 'secureConnect' : 'connect');
      return socket;
    } catch (error) {
      this.#failure = { error, at: performance.now() };
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy(new Error('the application closed'));
  }
}
