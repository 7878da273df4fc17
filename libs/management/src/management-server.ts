import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Log, type ManagementAddress, messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { hideFromTracing } from 'nest-cloud-kubernetes/runtime/internal';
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
    return this.#bound()?.port;
  }

  /** An endpoint that is not exposed would give 404, so the readiness probe stands in for it. */
  get address(): ManagementAddress {
    const { layout } = this.router;
    const pathOf = (name: 'health' | 'info'): string =>
      `${layout.basePath}/${layout.exposed.includes(name) ? name : 'health/readiness'}`;
    return {
      server: this.#bound(),
      healthPath: pathOf('health'),
      infoPath: pathOf('info'),
      appHealthPath: layout.side === 'app' ? pathOf('health') : layout.readinessPath,
    };
  }

  async listen(): Promise<void> {
    if (this.#server || this.router.layout.side !== 'management') return;
    const { port, address } = this.settings;
    const server = createServer((request, response) => this.router.serve(request, response, 'management'));
    hideFromTracing(server, (request) => this.router.isProbe(request));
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

  #bound(): AddressInfo | undefined {
    return (this.#server?.address() as AddressInfo | null | undefined) ?? undefined;
  }
}
