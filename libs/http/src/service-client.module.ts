import { type DynamicModule, type FactoryProvider, Module, type ModuleMetadata, type Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { HttpCalls } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { checkClientOptions } from './check-options.js';
import { bindRoutes, checkClient } from './client.js';
import { invalidClient } from './errors.js';
import type { ClientInterceptor, Interceptor } from './exchange.js';
import { InterceptorProviders } from './interceptor-providers.js';
import { RouteMetrics } from './route-metrics.js';
import { RouteMetricsModule } from './route-metrics.module.js';
import { clientDefinitionOf } from './service-client.decorator.js';

export interface RegisterOptions {
  /** The modules that export what the clients and their interceptors inject. */
  readonly imports?: ModuleMetadata['imports'];
  /** For all these clients, outside their own. */
  readonly interceptors?: readonly Interceptor[];
}

@Module({ imports: [RouteMetricsModule] })
export class ServiceClientModule {
  /** Makes these `@ServiceClient` classes injectable everywhere. */
  static register(clients: readonly Type[], { imports, interceptors = [] }: RegisterOptions = {}): DynamicModule {
    checkClientOptions('ServiceClientModule.register', { interceptors });
    const instances = new InterceptorProviders();
    const providers = [
      ...clients.map((client) => clientProvider(client, interceptors, instances)),
      ...instances.providers,
    ];
    return { module: ServiceClientModule, global: true, imports, providers, exports: [...clients] };
  }
}

function clientProvider(type: Type, common: readonly Interceptor[], instances: InterceptorProviders): FactoryProvider {
  const definition = clientDefinitionOf(type);
  if (!definition)
    throw invalidClient(`${type?.name ?? 'A client'} needs the decorator @ServiceClient('its-service').`);
  checkClient(type.name, definition);
  const declared = [...common, ...(definition.options.interceptors ?? [])];
  return {
    provide: type,
    inject: [
      ModuleRef,
      RouteMetrics,
      { token: HttpCalls, optional: true },
      ...declared.map((interceptor) => instances.tokenOf(interceptor)),
    ],
    useFactory: async (
      moduleRef: ModuleRef,
      metrics: RouteMetrics,
      calls: HttpCalls | undefined,
      ...interceptors: ClientInterceptor[]
    ) => {
      if (!calls) {
        throw new NestCloudError(
          'MODULE_MISSING',
          `${type.name} needs a balancer. Import LoadBalancerModule.forRoot().`,
        );
      }
      const client = (await moduleRef.create(type)) as object;
      bindRoutes(client, definition, { calls, metrics, interceptors });
      return client;
    },
  };
}
