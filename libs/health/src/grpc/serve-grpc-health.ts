import { type Availability, type Log, messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { grpcServerOf, type Startup } from 'nest-cloud-kubernetes/runtime/internal';
import type { HealthRegistry } from '../checks/health-registry.js';

/** Adds the health service to each gRPC server of the app, as it begins to listen. */
export async function serveGrpcHealth(
  startup: Startup,
  registry: HealthRegistry,
  availability: Availability,
  log: Log,
): Promise<void> {
  const { GrpcHealthService } = await import('./health-service.js').catch((cause: unknown) => {
    const message = 'gRPC health needs @grpc/proto-loader: run "npm install @grpc/grpc-js @grpc/proto-loader".';
    throw new NestCloudError('PEER_MISSING', message, { cause });
  });
  startup.listening.subscribe((transport) => {
    const server = grpcServerOf(transport);
    try {
      if (server) new GrpcHealthService(server, registry, availability).serve();
    } catch (error) {
      log.error(`grpc.health.v1 was not added, most likely because the app serves it itself: ${messageOf(error)}`);
    }
  });
}
