export { GrpcResolverModule } from './grpc/grpc-resolver.module.js';
export { GrpcResolver } from './grpc/grpc-resolver.js';
export type { TcpClientOptions } from './tcp/options.js';
export { TcpClientsModule } from './tcp/tcp-clients.module.js';
