import { type DynamicModule, Inject, Module, type OnApplicationShutdown } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { DiscoveryClient, DiscoverySources, peerMissing } from 'nest-cloud-kubernetes/core/internal';
import { CoreModule, refuseSecondImport } from 'nest-cloud-kubernetes/runtime/internal';
import { DiscoveryResolver } from './discovery-resolver.js';
import { GrpcResolver } from './grpc-resolver.js';

async function createResolver(
  discovery: DiscoveryClient,
  sources: DiscoverySources,
  modules: ModulesContainer,
): Promise<GrpcResolver> {
  refuseSecondImport(modules, GrpcResolverModule, GrpcResolver);
  sources.require('GrpcResolverModule');
  const missing = (cause: unknown): never => peerMissing('GrpcResolverModule', '@grpc/grpc-js@^1.14', cause);
  const grpc = await import('@grpc/grpc-js').catch(missing);
  if (!('statusOrFromValue' in grpc.experimental)) missing('The installed one has an older API for resolvers.');
  return new DiscoveryResolver(grpc, discovery);
}

/** Makes `GrpcResolver` injectable everywhere. */
@Module({
  imports: [CoreModule],
  providers: [
    {
      provide: GrpcResolver,
      inject: [DiscoveryClient, DiscoverySources, ModulesContainer],
      useFactory: createResolver,
    },
  ],
  exports: [GrpcResolver],
})
export class GrpcResolverModule implements OnApplicationShutdown {
  static forRoot(): DynamicModule {
    return { module: GrpcResolverModule, global: true };
  }

  // Typed as a shape, so that this class's declaration needs no optional peer.
  constructor(@Inject(GrpcResolver) private readonly resolver: { close(): void }) {}

  onApplicationShutdown(): void {
    this.resolver.close();
  }
}
