import type { FactoryProvider, InjectionToken, Provider } from '@nestjs/common';
import { expectPrivateMember } from './private-member.js';

/**
 * The token of the one `ConfigService` that every import of @nestjs/config's module hands out, from the providers of its
 * `forRoot`. A subclass would reach only those who inject from that import, and not a feature module that imports
 * `ConfigModule` or `forFeature` itself.
 */
export function sharedConfigServiceIn(providers: readonly Provider[]): InjectionToken | undefined {
  const service = providers.find(
    (provider) =>
      'provide' in provider && typeof provider.provide === 'function' && provider.provide.name === 'ConfigService',
  );
  return (service as Partial<FactoryProvider> | undefined)?.inject?.[0] as InjectionToken | undefined;
}

/** For what that token has injected. */
export function checkSharedConfigService(shared: unknown): boolean {
  const holds = typeof (shared as { getOrThrow?: unknown } | undefined)?.getOrThrow === 'function';
  return expectPrivateMember(holds, "@nestjs/config's shared ConfigService", 'it sees no ConfigMap and no Secret');
}
