import { Inject, Logger, Module, type OnModuleInit } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService } from '@nestjs/core';
import { Contributions, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { BootEnvironment, Environment, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { checkScheduleMetadata, configurableModule } from 'nest-cloud-kubernetes/runtime/internal';
import { Cluster, ClusterModule, Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { contribute } from './contribute.js';
import { createLeadership } from './create-leadership.js';
import { ElectedLeadership } from './elected-leadership.js';
import { Leadership } from './leadership.js';
import { LeaderLifecycleModule, SETTINGS } from './lifecycle.module.js';
import { leaderDefaults, type LeaderOptions, leaderSettings, type LeaderSettings } from './settings.js';
import { enlist, leaderMethodsOf } from './while-leader.decorator.js';

const OPTIONS = Symbol('LeaderOptions');

/** Elects one leader among an app's replicas, on a Lease. */
@Module({
  imports: [ClusterModule, DiscoveryModule, LeaderLifecycleModule],
  providers: [
    {
      provide: SETTINGS,
      inject: [Environment, Cluster, OPTIONS],
      useFactory: (environment: Environment, cluster: Cluster, options?: LeaderOptions) =>
        environment.bind(leaderSettings, leaderDefaults({ ...cluster.leaderOptions, ...options })).value,
    },
    {
      provide: ElectedLeadership,
      inject: [SETTINGS, LayeredEnvironment, BootEnvironment, Cluster, Pod, Contributions],
      useFactory: (
        settings: LeaderSettings,
        environment: LayeredEnvironment,
        { inPod }: BootEnvironment,
        cluster: Cluster,
        pod: Pod,
        shared: Contributions,
      ) => {
        const { applicationName } = environment;
        const log = environment.redacting(new Logger('Leader'));
        const leadership = createLeadership(settings, { applicationName, inPod, cluster, pod, log });
        contribute(leadership, shared);
        return leadership;
      },
    },
    { provide: Leadership, useExisting: ElectedLeadership },
  ],
  exports: [Leadership, ElectedLeadership, SETTINGS],
})
export class LeaderModule extends configurableModule<LeaderOptions>(OPTIONS) implements OnModuleInit {
  constructor(
    @Inject(Leadership) private readonly leadership: Leadership,
    @Inject(Cluster) private readonly cluster: Cluster,
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
  ) {
    super();
  }

  onModuleInit(): void {
    for (const { instance } of this.discovery.getProviders()) checkScheduleMetadata(instance);
    const enlistment = { leadership: this.leadership, takesOwnTerms: !this.cluster.enabled };
    for (const instance of this.#decoratedInstances()) enlist(instance, enlistment);
  }

  /** A set, since one instance may be provided under several tokens. */
  #decoratedInstances(): Set<object> {
    const instances = new Set<object>();
    for (const wrapper of [...this.discovery.getProviders(), ...this.discovery.getControllers()]) {
      const instance: unknown = wrapper.instance;
      if (typeof instance !== 'object' || instance === null || leaderMethodsOf(instance).length === 0) continue;
      if (wrapper.isTransient || !wrapper.isDependencyTreeStatic()) {
        throw new NestCloudError(
          'LEADER_TASK_SCOPED',
          `${instance.constructor.name} has @WhileLeader(), but is transient or request-scoped. Move the method to a singleton.`,
        );
      }
      instances.add(instance);
    }
    return instances;
  }
}
