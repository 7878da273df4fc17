import { type DynamicModule, Logger, Module } from '@nestjs/common';
import { GracefulShutdown } from 'nest-cloud-kubernetes/core';
import {
  BootEnvironment,
  EnvironmentModule,
  type EnvironmentOptions,
  ExternalSources,
  LayeredEnvironment,
} from 'nest-cloud-kubernetes/environment/internal';
import { type AsyncOptions, configurableModule } from 'nest-cloud-kubernetes/runtime/internal';
import { Cluster, ClusterModule } from 'nest-cloud-kubernetes/kubernetes/internal';
import { Reloader } from './reload/reloader.js';
import type { ConfigSourceOptions } from './settings.js';
import { ConfigSources } from './sources/config-sources.js';

export interface ConfigMapOptions extends ConfigSourceOptions, EnvironmentOptions {}

const OPTIONS = Symbol('ConfigMapOptions');
const IN_A_FEATURE_MODULE = 'For schemas of their own, they import EnvironmentModule.forRoot({ schemas }).';

/** Adds ConfigMaps, Secrets and mounts to the `Environment` before any provider can read it, and follows edits. */
@Module({
  imports: [ClusterModule],
  providers: [
    {
      provide: ExternalSources,
      inject: [BootEnvironment, Cluster, OPTIONS],
      useFactory: (boot: BootEnvironment, cluster: Cluster, options: ConfigSourceOptions) =>
        new ConfigSources(boot, cluster, options, new Logger('Config')),
    },
    {
      provide: Reloader,
      inject: [ExternalSources, LayeredEnvironment, GracefulShutdown],
      useFactory: (sources: ConfigSources, environment: LayeredEnvironment, shutdown: GracefulShutdown) =>
        new Reloader(sources.edits, environment, sources.settings.reload, shutdown, new Logger('Config')),
    },
  ],
  exports: [ExternalSources],
})
export class ConfigMapModule extends configurableModule<ConfigSourceOptions>(OPTIONS, IN_A_FEATURE_MODULE) {
  static override forRoot({ schemas, ...options }: ConfigMapOptions = {}): DynamicModule {
    return withSchemas(super.forRoot(options), schemas);
  }

  /** The factory cannot inject `Environment` or a config, which wait for its result. */
  static override forRootAsync({
    schemas,
    ...options
  }: AsyncOptions<ConfigSourceOptions> & EnvironmentOptions): DynamicModule {
    return withSchemas(super.forRootAsync(options), schemas);
  }
}

function withSchemas(module: DynamicModule, schemas: EnvironmentOptions['schemas']): DynamicModule {
  return { ...module, imports: [...(module.imports ?? []), EnvironmentModule.forRoot({ schemas })] };
}
