import type { InjectionToken, Provider, Type } from '@nestjs/common';
import { ModuleRef, ModulesContainer } from '@nestjs/core';
import { invalidClient } from './errors.js';
import type { ClientInterceptor, Interceptor, InterceptorFunction } from './exchange.js';

/** A provider for each interceptor of one `register`, so that a class is built once and gets Nest's lifecycle hooks. */
export class InterceptorProviders {
  readonly providers: Provider[] = [];
  readonly #tokens = new Map<Interceptor, symbol>();

  tokenOf(interceptor: Interceptor): InjectionToken {
    const known = this.#tokens.get(interceptor);
    if (known) return known;
    const token = Symbol('ClientInterceptor');
    this.#tokens.set(interceptor, token);
    this.providers.push(providerOf(token, interceptor));
    return token;
  }
}

function providerOf(provide: symbol, interceptor: Interceptor): Provider {
  if ('intercept' in interceptor) return { provide, useValue: standIn(() => interceptor) };
  const isClass = Object.getOwnPropertyDescriptor(interceptor, 'prototype')?.writable === false;
  if (!isClass) return { provide, useValue: { intercept: interceptor as InterceptorFunction } };
  const type = interceptor as Type<ClientInterceptor>;
  return {
    provide,
    inject: [ModuleRef, ModulesContainer, { token: type, optional: true }],
    useFactory: async (moduleRef: ModuleRef, modules: ModulesContainer, visible?: ClientInterceptor) => {
      if (visible) return standIn(() => visible);
      // A provider of a module that exports it to nobody, such as the root module, may not have been built yet.
      const isProvided = [...modules.values()].some((module) => module.providers.get(type)?.isTransient === false);
      if (isProvided) return standIn(() => moduleRef.get(type, { strict: false }));
      const instance = await moduleRef.create(type);
      if (typeof instance.intercept !== 'function') throw invalidClient(`${type.name} needs an intercept method.`);
      return instance;
    },
  };
}

/** Keeps Nest from running the hooks of somebody else's instance a second time. */
function standIn(instance: () => ClientInterceptor): ClientInterceptor {
  return { intercept: (request, next) => instance().intercept(request, next) };
}
