import { type ClientHttp2Session, connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import { type Request, type Response, TurnedAway } from './exchange.js';

// A connection that is quiet for one check gets a PING, and is dead if it stays quiet for two more. Checks are
// counted instead of time, so that a blocked event loop is not taken for a dead connection.
const CHECK_INTERVAL_MS = 2500;
const QUIET_CHECKS_UNTIL_DEAD = 3;
const IDLE_CHECKS_UNTIL_CLOSED = 12;
// The default of 64 KiB would make a large list wait for many round trips.
const WINDOW_BYTES = 8 * 1024 * 1024;

/** One HTTP/2 connection, which many watches share, and which finds out by itself that it has died. */
export class Http2Connection {
  /** Settles when the server has said how many streams it allows, or when the connection has failed. */
  readonly ready: Promise<void>;
  readonly #session: ClientHttp2Session;
  readonly #socket: Socket;
  #streams = 0;
  #bytesRead = 0;
  #quietChecks = 0;
  #idleChecks = 0;

  constructor(url: URL, socket: Socket, onClose: () => void) {
    this.#socket = socket;
    this.#session = connect(url.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 128,
    });
    this.#session.unref();
    const checker = setInterval(() => this.#check(), CHECK_INTERVAL_MS).unref();
    this.ready = new Promise((resolve, reject) => {
      this.#session.once('connect', () => this.#session.destroyed || this.#session.setLocalWindowSize(WINDOW_BYTES));
      this.#session.once('remoteSettings', () => resolve()).on('error', reject);
      socket.once('close', () => {
        clearInterval(checker);
        this.#session.destroy();
        onClose();
        reject(new Error('the connection closed'));
      });
    });
  }

  get hasRoom(): boolean {
    const { closed, destroyed, remoteSettings } = this.#session;
    return !closed && !destroyed && this.#streams < Math.max(1, remoteSettings.maxConcurrentStreams ?? 1);
  }

  send({ method, path, headers, body, signal }: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      const stream = this.#session.request(
        { ...headers, ':method': method, ':path': path },
        { signal, endStream: body === undefined },
      );
      this.#streams++;
      this.#idleChecks = 0;
      // After a GOAWAY, the streams that the server had not taken up yet end with this code.
      const fail = (error: Error): void =>
        reject(stream.rstCode === constants.NGHTTP2_REFUSED_STREAM ? new TurnedAway(error) : error);
      stream
        .on('error', fail)
        .once('frameError', () => reject(new TurnedAway()))
        .once('response', (head) => resolve({ status: head[':status'] ?? 0, headers: head, body: stream }));
      stream.once('close', () => {
        this.#streams--;
        fail(new Error('the connection closed'));
      });
      if (body !== undefined) stream.end(body);
    });
  }

  #check(): void {
    this.#quietChecks = this.#socket.bytesRead === this.#bytesRead ? this.#quietChecks + 1 : 0;
    this.#bytesRead = this.#socket.bytesRead;
    if (this.#quietChecks >= QUIET_CHECKS_UNTIL_DEAD) this.#end(new Error('the connection went silent'));
    else if (this.#streams === 0 && ++this.#idleChecks >= IDLE_CHECKS_UNTIL_CLOSED) this.#end();
    else if (this.#quietChecks === 1 && !this.#session.destroyed) this.#probe();
  }

  /**
   * After a GOAWAY the server goes on serving the open watches, but Node sends no more PINGs. An empty SETTINGS frame
   * must be answered too. Moving the watches instead would draw the next GOAWAY, since each request may.
   */
  #probe(): void {
    if (this.#session.closed) this.#session.settings({});
    else this.#session.ping(() => {});
  }

  #end(error?: Error): void {
    this.#session.destroy(error);
    // The session would wait for a goodbye that a dead peer never sends.
    this.#socket.destroy();
  }
}
