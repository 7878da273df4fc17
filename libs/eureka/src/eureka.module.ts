import type { Server } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import {
  Inject,
  Logger,
  Module,
  type OnApplicationShutdown,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Availability, Contributions, RegistryBackends, ServiceRegistry } from 'nest-cloud-kubernetes/core/internal';
import {
  BootEnvironment,
  LayeredEnvironment,
  SharedEnvironmentModule,
} from 'nest-cloud-kubernetes/environment/internal';
import { configurableModule } from 'nest-cloud-kubernetes/runtime/internal';
import { EurekaClient } from './eureka-client.js';
import type { Listener } from './registration/own-instance.js';
import { eurekaClientSettings, eurekaInstanceSettings, type EurekaOptions } from './settings.js';

const OPTIONS = Symbol('EurekaOptions');

function createClient(
  options: EurekaOptions,
  environment: LayeredEnvironment,
  { inPod }: BootEnvironment,
  availability: Availability,
  contributions: Contributions,
  host: HttpAdapterHost,
): EurekaClient {
  const client = environment.bind(eurekaClientSettings, options.client).value;
  const instance = environment.bind(eurekaInstanceSettings, options.instance);
  const listener = (): Listener | undefined => listenerOf(host.httpAdapter?.getHttpServer() as Server | undefined);
  return new EurekaClient({
    client,
    instance,
    applicationName: environment.applicationName,
    inPod,
    availability,
    contributions,
    listener,
    listening: host.listen$,
    log: new Logger('Eureka'),
  });
}

function listenerOf(server: Server | undefined): Listener | undefined {
  const address = server?.address();
  return address && typeof address === 'object' ? { ...address, tls: server instanceof TlsServer } : undefined;
}

/** Registers the app with Eureka, and makes Eureka a backend of `DiscoveryClient`. Without servers it is idle. */
@Module({
  imports: [SharedEnvironmentModule],
  providers: [
    {
      provide: EurekaClient,
      inject: [OPTIONS, LayeredEnvironment, BootEnvironment, Availability, Contributions, HttpAdapterHost],
      useFactory: createClient,
    },
    { provide: RegistryBackends, useExisting: EurekaClient },
    { provide: ServiceRegistry, inject: [EurekaClient], useFactory: (client: EurekaClient) => client.registry },
  ],
  exports: [RegistryBackends, ServiceRegistry],
})
export class EurekaModule
  extends configurableModule<EurekaOptions>(OPTIONS)
  implements OnModuleInit, OnModuleDestroy, OnApplicationShutdown
{
  constructor(@Inject(EurekaClient) private readonly client: EurekaClient) {
    super();
  }

  onModuleInit(): Promise<void> {
    return this.client.start();
  }

  // For an app that closes without a drain.
  onModuleDestroy(): Promise<void> {
    return this.client.leave();
  }

  onApplicationShutdown(): Promise<void> {
    return this.client.close();
  }
}
