import type { Server } from '@grpc/grpc-js';
import type { Transport } from '../lifecycle/startup.js';

/** The server under Nest's gRPC transport, while it listens. That transport refuses `unwrap()`. */
export function grpcServerOf(transport: Transport): Server | undefined {
  return (transport as { grpcClient?: Server | null }).grpcClient ?? undefined;
}
