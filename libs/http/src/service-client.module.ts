import { type DynamicModule, type FactoryProvider, Module, type ModuleMetadata, type Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { HttpCalls } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { checkClientOptions } from './check-options.js';
import { bindRoutes, checkClient } from './client.js';
import { invalidClient } from './errors.js';
import type { ClientInterceptor, Interceptor, InterceptorFunction } from './exchange.js';
import { clientDefinitionOf } from './service-client.decorator.js';

export interface RegisterOptions {
  /** The modules that export what the clients and their interceptors inject. */
  readonly imports?: ModuleMetadata['imports'];
  /** For all these clients, outside their own. */
  readonly interceptors?: readonly Interceptor[];
}

@Module({})
export class ServiceClientModule {
  /** Makes these `@ServiceClient` classes injectable everywhere. */
  static register(clients: readonly Type[], { imports, interceptors = [] }: RegisterOptions = {}): DynamicModule {
    checkClientOptions('ServiceClientModule.register', { interceptors });
    const providers = clients.map((client) => clientProvider(client, interceptors));
    return { module: ServiceClientModule, global: true, imports, providers, exports: [...clients] };
  }
}

function clientProvider(type: Type, common: readonly Interceptor[]): FactoryProvider {
  const definition = clientDefinitionOf(type);
  if (!definition)
    throw invalidClient(`${type?.name ?? 'A client'} needs the decorator @ServiceClient('its-service').`);
  checkClient(type.name, definition);
  const declared = [...common, ...(definition.options.interceptors ?? [])];
  return {
    provide: type,
    inject: [ModuleRef, { token: HttpCalls, optional: true }],
    useFactory: async (moduleRef: ModuleRef, calls?: HttpCalls) => {
      if (!calls) {
        throw new NestCloudError(
          'MODULE_MISSING',
          `${type.name} needs a balancer. Import LoadBalancerModule.forRoot().`,
        );
      }
      const interceptors = await Promise.all(declared.map((interceptor) => asFunction(interceptor, moduleRef)));
      const client = (await moduleRef.create(type)) as object;
      bindRoutes(client, definition, calls, interceptors);
      return client;
    },
  };
}

async function asFunction(interceptor: Interceptor, moduleRef: ModuleRef): Promise<InterceptorFunction> {
  if ('intercept' in interceptor) return (request, next) => interceptor.intercept(request, next);
  const isClass = Object.getOwnPropertyDescriptor(interceptor, 'prototype')?.writable === false;
  if (!isClass) return interceptor as InterceptorFunction;
  const instance = await moduleRef.create(interceptor as Type<ClientInterceptor>);
  if (typeof instance.intercept !== 'function') throw invalidClient(`${interceptor.name} needs an intercept method.`);
  return asFunction(instance, moduleRef);
}
