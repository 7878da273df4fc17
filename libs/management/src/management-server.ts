import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Log, messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { ManagementSettings } from './settings.js';
import type { Router } from './router.js';

/** The management port. It never keeps the process alive, so a Job still ends by itself. */
export class ManagementServer {
  #server: Server | undefined;

  constructor(
    private readonly settings: ManagementSettings['server'],
    private readonly router: Router,
    private readonly log: Log,
  ) {}

  /** The port that it listens on, if the app has a management port and has started. */
  get port(): number | undefined {
    return (this.#server?.address() as AddressInfo | null | undefined)?.port;
  }

  async listen(): Promise<void> {
    if (this.#server || this.router.layout.side !== 'management') return;
    const { port, address } = this.settings;
    const server = createServer((request, response) => this.router.serve(request, response, 'management'));
    this.#server = server.on('connection', (socket) => socket.unref());
    try {
      await once(server.listen(port, address), 'listening');
    } catch (cause) {
      const message = `The management port ${port} cannot be opened: ${messageOf(cause)}. Change management.server.port or .address.`;
      throw new NestCloudError('MANAGEMENT_PORT_UNAVAILABLE', message, { cause });
    }
    server.unref().on('error', (error) => this.log.error(`The management port failed: ${messageOf(error)}`));
    this.log.log(`Management endpoints on port ${this.port}: ${this.router.layout.exposed.join(', ') || 'the probes'}`);
  }

  async close(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    if (!server?.listening) return;
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
  }
}
