import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { type EngineConnection, engineConnectionsOf, webSocketOn } from 'nest-cloud-kubernetes/runtime/internal';
import { closeOf, type Drain, endsWithin } from '../drain.js';
import { ConnectionWork, destroyWhenSilent } from './connection-work.js';

const GOING_AWAY = 1001;
/** RFC 6455: a final frame with the opcode "close", and two bytes of code. */
const CLOSE_FRAME = Buffer.from([0x88, 2, GOING_AWAY >> 8, GOING_AWAY & 0xff]);
/** A polling client that has no request open gets this long to send one, and so to fetch its last packets. */
const LAST_POLL_MS = 500;

/** Closes each WebSocket with 1001 after its running handlers, and socket.io's polling clients with them. */
export class WebSocketDrain implements Drain {
  readonly name = 'WebSockets';
  /** The servers of Nest's gateways. */
  readonly gateways = new Set<object>();
  /** How much had been written to each socket when it asked for the upgrade. */
  readonly #sockets = new Map<Socket, number>();
  readonly #calls = new WeakMap<object, ConnectionWork>();

  constructor(private readonly trackedWork: ReadonlySet<Promise<unknown>>) {}

  onUpgrade({ headers }: IncomingMessage, socket: Socket): void {
    if (headers.upgrade?.toLowerCase() !== 'websocket') return;
    this.#sockets.set(socket, socket.bytesWritten);
    socket.once('close', () => this.#sockets.delete(socket));
  }

  has(socket: Socket): boolean {
    return this.#sockets.has(socket);
  }

  /** A socket.io client's namespaces share one connection. */
  callsOf(client: object): ConnectionWork {
    const connection = (client as { conn?: object }).conn ?? client;
    if (!this.#calls.has(connection)) this.#calls.set(connection, new ConnectionWork());
    return this.#calls.get(connection)!;
  }

  finish(): Promise<unknown> {
    const engines = [...new Set([...this.gateways].flatMap(engineConnectionsOf))];
    const engineOf = new Map(engines.map((engine) => [engine.transport.socket, engine]));
    // A server that is no gateway has no handlers that we know of, except what its owner gave to `track`.
    const tracked = Promise.allSettled(this.trackedWork);
    const close = async (socket: Socket): Promise<void> => {
      const webSocket = webSocketOn(socket);
      const engine = webSocket && engineOf.get(webSocket);
      if (engine) await this.#lastPacketOf(engine);
      else await ((webSocket && this.#calls.get(webSocket)?.pause()) ?? tracked);
      this.#sayGoodbye(socket);
    };
    return Promise.all([
      ...Array.from(this.#sockets.keys(), (socket) => Promise.race([closeOf(socket), close(socket)])),
      ...engines
        .filter(({ transport }) => !transport.socket)
        .map((engine) => Promise.race([closeOf(engine), this.#closePolling(engine)])),
    ]);
  }

  cutOff(): void {
    for (const socket of this.#sockets.keys()) this.#sayGoodbye(socket);
  }

  async #lastPacketOf(engine: EngineConnection): Promise<void> {
    await this.#calls.get(engine)?.pause();
    if (engine.writeBuffer.length > 0 && engine.transport.socket)
      await new Promise((resolve) => engine.once('drain', resolve));
  }

  /** Not `disconnect()`, after which a socket.io client does not reconnect. */
  async #closePolling(engine: EngineConnection): Promise<void> {
    const closed = closeOf(engine);
    await this.#lastPacketOf(engine);
    engine.close();
    if (!(await endsWithin(LAST_POLL_MS, closed))) engine.close(true);
  }

  #sayGoodbye(socket: Socket): void {
    destroyWhenSilent(socket);
    if (!socket.writable) return;
    const webSocket = webSocketOn(socket);
    // Through `ws` where it can be, which first sends the messages that it is still compressing.
    if (webSocket) webSocket.close(GOING_AWAY);
    else if (socket.bytesWritten > this.#sockets.get(socket)!) socket.on('error', () => {}).end(CLOSE_FRAME);
    // Its handshake has not been answered, so to its client this is a connection that failed.
    else socket.destroy();
  }
}
