import { Inject, Logger, Module, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Contributions, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { Environment, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { configurableModule } from 'nest-cloud-kubernetes/runtime/internal';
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
  imports: [ClusterModule, LeaderLifecycleModule],
  providers: [
    {
      provide: SETTINGS,
      inject: [Environment, OPTIONS],
      useFactory: (environment: Environment, options?: LeaderOptions) =>
        environment.bind(leaderSettings, leaderDefaults(options)).value,
    },
    {
      provide: ElectedLeadership,
      inject: [SETTINGS, LayeredEnvironment, Cluster, Pod, Contributions],
      useFactory: (
        settings: LeaderSettings,
        environment: LayeredEnvironment,
        cluster: Cluster,
        pod: Pod,
        shared: Contributions,
      ) => {
        const { applicationName } = environment;
        const log = environment.redacting(new Logger('Leader'));
        const leadership = createLeadership(settings, { applicationName, cluster, pod, log });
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
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
  ) {
    super();
  }

  onModuleInit(): void {
    for (const instance of this.#decoratedInstances()) enlist(instance, this.leadership);
  }

  /** A set, since one instance may be provided under several tokens. */
  #decoratedInstances(): Set<object> {
    const instances = new Set<object>();
    for (const { providers, controllers } of this.modules.values()) {
      for (const wrapper of [...providers.values(), ...controllers.values()]) {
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
    }
    return instances;
  }
}
