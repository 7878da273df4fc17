import { Inject, Logger, Module, type OnApplicationShutdown } from '@nestjs/common';
import { PlatformBackends } from 'nest-cloud-kubernetes/core/internal';
import { Environment } from 'nest-cloud-kubernetes/environment/internal';
import { configurableModule } from 'nest-cloud-kubernetes/runtime/internal';
import { Cluster, ClusterModule, Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { ConfiguredBackends } from './configured-backends.js';
import type { DiscoveryOptions } from './settings.js';

const OPTIONS = Symbol('DiscoveryOptions');

/** Puts Kubernetes, fixed addresses and any other chosen backends behind `DiscoveryClient`. */
@Module({
  imports: [ClusterModule],
  providers: [
    {
      provide: PlatformBackends,
      inject: [Environment, OPTIONS, Cluster, Pod],
      useFactory: (environment: Environment, options: DiscoveryOptions, cluster: Cluster, pod: Pod) =>
        new ConfiguredBackends(environment, options, cluster, pod, new Logger('Discovery')),
    },
  ],
  exports: [PlatformBackends],
})
export class DiscoveryModule extends configurableModule<DiscoveryOptions>(OPTIONS) implements OnApplicationShutdown {
  constructor(@Inject(PlatformBackends) private readonly backends: ConfiguredBackends) {
    super();
  }

  onApplicationShutdown(): void {
    this.backends.close();
  }
}
