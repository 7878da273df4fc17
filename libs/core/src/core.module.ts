import {
  Global,
  Inject,
  Logger,
  Module,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { of } from 'rxjs';
import { CompositeDiscoveryClient } from './discovery/composite-discovery-client.js';
import { PlatformBackends, RegistryBackends } from './discovery/discovery-backend.js';
import { DiscoveryClient } from './discovery/discovery-client.js';
import { Availability } from './operations/availability.js';
import { Contributions } from './operations/contributions.js';

function createDiscoveryClient(platform?: PlatformBackends, registry?: RegistryBackends): CompositeDiscoveryClient {
  const client = new CompositeDiscoveryClient(new Logger('Discovery'));
  (platform?.backends ?? of([])).subscribe((backends) => client.use([...backends, ...(registry?.backends ?? [])]));
  return client;
}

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
      useFactory: createDiscoveryClient,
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
