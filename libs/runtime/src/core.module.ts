import { Global, Inject, Logger, Module, type OnApplicationShutdown } from '@nestjs/common';
import { CompositeDiscoveryClient } from './discovery/composite-discovery-client.js';
import {
  Availability,
  Contributions,
  DiscoveryClient,
  DiscoverySources,
  GracefulShutdown,
  type Log,
  PlatformBackends,
  redactingLog,
  RegistryBackends,
} from 'nest-cloud-kubernetes/core/internal';
import { guarded } from './guarded-observable.js';
import { LifecycleModule } from './lifecycle/lifecycle.module.js';
import { ShutdownHandle } from './lifecycle/shutdown-handle.js';
import { Startup } from './lifecycle/startup.js';
import { checkRxjsSubscribers } from './nest/rxjs-subscribers.js';

function subscribersLog(context: string, shared: Contributions): Log {
  return redactingLog(new Logger(context), (text) => shared.redact(text));
}

function createAvailability(shared: Contributions): Availability {
  return new Availability((changes) => guarded(changes, subscribersLog('Availability', shared)));
}

function createDiscoveryClient(sources: DiscoverySources, shared: Contributions): CompositeDiscoveryClient {
  const client = new CompositeDiscoveryClient(subscribersLog('Discovery', shared));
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
    { provide: Availability, inject: [Contributions], useFactory: createAvailability },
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
    { provide: CompositeDiscoveryClient, inject: [DiscoverySources, Contributions], useFactory: createDiscoveryClient },
    { provide: DiscoveryClient, useExisting: CompositeDiscoveryClient },
  ],
  exports: [Availability, Contributions, DiscoveryClient, DiscoverySources, GracefulShutdown, ShutdownHandle, Startup],
})
export class CoreModule implements OnApplicationShutdown {
  constructor(@Inject(CompositeDiscoveryClient) private readonly discovery: CompositeDiscoveryClient) {
    checkRxjsSubscribers();
  }

  // The last of Nest's hooks, so that look-ups work in all the others.
  onApplicationShutdown(): void {
    this.discovery.close();
  }
}
