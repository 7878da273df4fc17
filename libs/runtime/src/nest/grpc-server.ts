import type { Server } from '@grpc/grpc-js';
import { extendsClassNamed } from './class-names.js';
import { expectPrivateMember } from './private-member.js';

/** The server under Nest's gRPC transport, once it has been told to listen. That transport refuses `unwrap()`. */
export function grpcServerOf(transport: object): Server | undefined {
  return (transport as { grpcClient?: Server | null }).grpcClient ?? undefined;
}

/** For a transport that listens. */
export function checkGrpcServer(transport: object): void {
  const holds =
    !extendsClassNamed(transport, 'ServerGrpc') || typeof grpcServerOf(transport)?.tryShutdown === 'function';
  expectPrivateMember(holds, "Nest's ServerGrpc.grpcClient", 'gRPC has no drain and no health service');
}
