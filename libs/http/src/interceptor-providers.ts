import type { InjectionToken, Provider, Type } from '@nestjs/common';
import { ModuleRef, ModulesContainer } from '@nestjs/core';
import { placeholderTest } from 'nest-cloud-kubernetes/runtime/internal';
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
      // With `forwardRef`, even an injected one may be a placeholder.
      if (visible) return onceBuilt(type, modules, () => visible);
      // A provider of a module that exports it to nobody, such as the root module, may not have been built yet.
      const isProvided = [...modules.values()].some((module) => module.providers.get(type)?.isTransient === false);
      if (isProvided) return onceBuilt(type, modules, () => moduleRef.get(type, { strict: false }));
      const instance = await moduleRef.create(type);
      if (typeof instance.intercept !== 'function') throw invalidClient(`${type.name} needs an intercept method.`);
      return instance;
    },
  };
}

/** Waiting for it could last for ever, since it may depend on the very factory that makes the call. */
function onceBuilt(type: Type, modules: ModulesContainer, find: () => ClientInterceptor): ClientInterceptor {
  const isPlaceholder = placeholderTest(modules, type);
  let built: ClientInterceptor | undefined;
  return standIn(() => {
    if (built) return built;
    const instance = find();
    if (!isPlaceholder(instance)) return (built = instance);
    throw invalidClient(
      `A client was called before Nest had built its interceptor ${type.name}. Export ${type.name} from a module, and ` +
        'name that in the imports of ServiceClientModule.register; or make the call in onModuleInit.',
    );
  });
}

/** Keeps Nest from running the hooks of somebody else's instance a second time. */
function standIn(instance: () => ClientInterceptor): ClientInterceptor {
  return { intercept: (request, next) => instance().intercept(request, next) };
}
