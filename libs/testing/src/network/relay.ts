import { connect, type Socket } from 'node:net';

/** Carries one client's bytes to the HTTP server and back. It sits below TLS, where a network's faults happen. */
export class Relay {
  readonly #client: Socket;
  readonly #server: Socket;
  #dead = false;

  constructor(client: Socket, server: { host: string; port: number }) {
    this.#client = client;
    this.#server = connect({ ...server, noDelay: true });
    client.on('error', () => this.reset()).on('close', () => this.#server.destroy());
    this.#server.on('error', () => this.#dead || this.reset());
    // A client's last bytes, such as its own GOAWAY, would otherwise lie unread in front of its leaving.
    this.#server.on('close', () => client.unpipe(this.#server).resume());
  }

  /** The port from which the HTTP server sees this client come. */
  get innerPort(): number | undefined {
    return this.#server.localPort;
  }

  flow(): void {
    if (!this.#dead) this.#client.pipe(this.#server).pipe(this.#client);
  }

  /** Bytes wait in both directions, until `flow()`. */
  hold(): void {
    if (this.#dead) return;
    this.#client.unpipe(this.#server);
    this.#server.unpipe(this.#client);
  }

  /** Bytes vanish in both directions, for good. Reading goes on, so that the client's leaving is noticed. */
  silence(): void {
    this.hold();
    this.#dead = true;
    this.#client.resume();
    this.#server.resume();
  }

  reset(): void {
    // The system refuses to reset a socket that is being shut down.
    if (this.#client.writable) this.#client.resetAndDestroy();
    else this.#client.destroy();
    this.#server.destroy();
  }
}
