import { grpcServerOf } from 'nest-cloud-kubernetes/runtime/internal';
import type { Drain } from '../drain.js';

export class GrpcDrain implements Drain {
  readonly name = 'gRPC calls';

  constructor(private readonly transport: object) {}

  get listening(): boolean {
    return grpcServerOf(this.transport) !== undefined;
  }

  /** Clients get GOAWAY, and start their next calls on another connection. */
  finish(): Promise<unknown> | undefined {
    const server = grpcServerOf(this.transport);
    return server && new Promise((resolve) => server.tryShutdown(resolve));
  }

  cutOff(): void {
    grpcServerOf(this.transport)?.forceShutdown();
  }
}
