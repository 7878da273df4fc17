import type { Socket } from 'node:net';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { Endpoint } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { PodConnection, type Wire } from './pod-connection.js';

export interface ConnectionListener {
  onSocket(socket: Socket): void;
  /** Whether any connection is open. */
  onStatus(isConnected: boolean): void;
}

/** One client's connections: at most one for each pod takes calls, and it is opened by the first of them. */
export class PodConnections {
  readonly #current = new WeakMap<Endpoint, PodConnection>();
  /** Those that are retired too, until they have closed. */
  readonly #all = new Set<PodConnection>();

  constructor(
    private readonly createWire: (instance: ServiceInstance) => Wire,
    private readonly listener: ConnectionListener,
  ) {}

  get sockets(): Socket[] {
    return Array.from(this.#all, ({ socket }) => socket);
  }

  to(endpoint: Endpoint, connectTimeoutMs: number): PodConnection {
    const known = this.#current.get(endpoint);
    if (known?.isUsable) return known;
    const connection = new PodConnection(this.createWire(endpoint.instance), connectTimeoutMs);
    this.#current.set(endpoint, connection);
    this.#all.add(connection);
    if (!known) endpoint.onLeave(() => this.#current.get(endpoint)?.retire());
    this.#observe(connection);
    return connection;
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#all, (connection) => connection.close()));
  }

  #observe(connection: PodConnection): void {
    this.listener.onSocket(connection.socket);
    connection.socket.once('connect', () => this.listener.onStatus(true));
    void connection.closed.then(() => {
      this.#all.delete(connection);
      this.listener.onStatus([...this.#all].some(({ socket }) => !socket.connecting));
    });
  }
}
