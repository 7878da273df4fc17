import { Global, Inject, Logger, Module, type OnApplicationShutdown } from '@nestjs/common';
import { BootEnvironment, SharedEnvironmentModule } from 'nest-cloud-kubernetes/environment/internal';
import { configurableModule } from 'nest-cloud-kubernetes/runtime/internal';
import { Cluster } from './cluster.js';
import { KubernetesClient } from './kubernetes-client.js';
import { Pod } from './pod.js';
import type { KubernetesOptions } from './settings.js';

const OPTIONS = Symbol('KubernetesOptions');

/** The connection. Each module that needs one imports this, and Nest builds it once for each application. */
@Global()
@Module({
  imports: [SharedEnvironmentModule],
  providers: [
    {
      provide: Cluster,
      inject: [BootEnvironment, { token: OPTIONS, optional: true }],
      useFactory: (boot: BootEnvironment, options?: KubernetesOptions) =>
        Cluster.open(boot, options, new Logger('Kubernetes')),
    },
    { provide: KubernetesClient, inject: [Cluster], useFactory: (cluster: Cluster) => new KubernetesClient(cluster) },
    {
      provide: Pod,
      inject: [Cluster, BootEnvironment],
      useFactory: (cluster: Cluster, boot: BootEnvironment) => new Pod(cluster, boot),
    },
  ],
  exports: [Cluster, KubernetesClient, Pod],
})
export class ClusterModule implements OnApplicationShutdown {
  constructor(@Inject(Cluster) private readonly cluster: Cluster) {}

  onApplicationShutdown(): Promise<void> {
    return this.cluster.close();
  }
}

/** Gives the connection its options. The other modules connect without it. */
@Module({ imports: [ClusterModule], exports: [OPTIONS] })
export class KubernetesModule extends configurableModule<KubernetesOptions>(OPTIONS) {}
