import type { Server } from '@grpc/grpc-js';
import { expectPrivateMember } from './private-member.js';

/** Gives a test of whether a server has a service, such as `shop.Catalog`. grpc-js has no public list of them. */
export function grpcServicesOf(server: Server): (service: string) => boolean {
  const { handlers } = server as unknown as { handlers?: Map<string, unknown> };
  const consequence = "gRPC health does not know the server's services by name";
  if (!expectPrivateMember(typeof handlers?.keys === 'function', "grpc-js's Server.handlers", consequence))
    return () => false;
  return (service) => [...handlers!.keys()].some((path) => path.startsWith(`/${service}/`));
}
