import { Global, Inject, Logger, Module, type OnApplicationShutdown } from '@nestjs/common';
import { CompositeDiscoveryClient } from './discovery/composite-discovery-client.js';
import {
  Availability,
  Contributions,
  DiscoveryClient,
  DiscoverySources,
  GracefulShutdown,
  PlatformBackends,
  RegistryBackends,
} from 'nest-cloud-kubernetes/core/internal';
import { LifecycleModule } from './lifecycle/lifecycle.module.js';
import { ShutdownHandle } from './lifecycle/shutdown-handle.js';
import { Startup } from './lifecycle/startup.js';

function createDiscoveryClient(sources: DiscoverySources): CompositeDiscoveryClient {
  const client = new CompositeDiscoveryClient(new Logger('Discovery'));
  sources.backends.subscribe((backends) => client.use(backends, sources.standIn));
  return client;
}

/** What the modules share. Each of them imports it, and Nest builds it once for each application. */
@Global()
@Module({
  imports: [LifecycleModule],
  providers: [
    Contributions,
    ShutdownHandle,
    { provide: GracefulShutdown, useExisting: ShutdownHandle },
    { provide: Availability, useFactory: () => new Availability(new Logger('Availability')) },
    {
      provide: Startup,
      inject: [Availability],
      useFactory: (availability: Availability) => new Startup(availability, new Logger('Availability')),
    },
    {
      provide: DiscoverySources,
      // Each has at most one provider, since a second import of its module stops the boot.
      inject: [
        { token: PlatformBackends, optional: true },
        { token: RegistryBackends, optional: true },
      ],
      useFactory: (platform?: PlatformBackends, registry?: RegistryBackends) =>
        new DiscoverySources(platform, registry),
    },
    { provide: CompositeDiscoveryClient, inject: [DiscoverySources], useFactory: createDiscoveryClient },
    { provide: DiscoveryClient, useExisting: CompositeDiscoveryClient },
  ],
  exports: [Availability, Contributions, DiscoveryClient, DiscoverySources, GracefulShutdown, ShutdownHandle, Startup],
})
export class CoreModule implements OnApplicationShutdown {
  constructor(@Inject(CompositeDiscoveryClient) private readonly discovery: CompositeDiscoveryClient) {}

  // The last of Nest's hooks, so that look-ups work in all the others.
  onApplicationShutdown(): void {
    this.discovery.close();
  }
}
