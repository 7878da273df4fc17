import {
  Global,
  Inject,
  Logger,
  Module,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { CompositeDiscoveryClient } from './discovery/composite-discovery-client.js';
import { PlatformBackends, RegistryBackends } from './discovery/discovery-backend.js';
import { DiscoveryClient } from './discovery/discovery-client.js';
import { Availability } from './operations/availability.js';
import { Contributions } from './operations/contributions.js';

/** What the modules share. Each of them imports it, and Nest builds it once for each application. */
@Global()
@Module({
  providers: [
    Contributions,
    { provide: Availability, useFactory: () => new Availability(new Logger('Availability')) },
    {
      provide: CompositeDiscoveryClient,
      inject: [
        { token: PlatformBackends, optional: true },
        { token: RegistryBackends, optional: true },
      ],
      useFactory: (platform?: PlatformBackends, registry?: RegistryBackends) =>
        new CompositeDiscoveryClient(
          [...(platform?.backends ?? []), ...(registry?.backends ?? [])],
          new Logger('Discovery'),
        ),
    },
    { provide: DiscoveryClient, useExisting: CompositeDiscoveryClient },
  ],
  exports: [Availability, Contributions, DiscoveryClient],
})
export class CoreModule implements OnApplicationBootstrap, OnApplicationShutdown {
  constructor(
    @Inject(Availability) private readonly availability: Availability,
    @Inject(CompositeDiscoveryClient) private readonly discovery: CompositeDiscoveryClient,
  ) {}

  onApplicationBootstrap(): void {
    this.availability.enter('running');
  }

  // The last of Nest's hooks, so that look-ups work in all the others.
  onApplicationShutdown(): void {
    this.availability.enter('draining');
    this.discovery.close();
  }
}
