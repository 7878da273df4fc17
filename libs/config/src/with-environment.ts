import type { DynamicModule, FactoryProvider, Provider } from '@nestjs/common';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { LayeredEnvironment, SharedEnvironmentModule } from 'nest-cloud-kubernetes/environment/internal';
import { checkSharedConfigService, sharedConfigServiceIn } from 'nest-cloud-kubernetes/runtime/internal';
import { type ConfigServiceLike, readThrough } from './config-service-bridge.js';

const BRIDGE = Symbol('ConfigServiceBridge');

/** Wraps `ConfigModule.forRoot(...)` of `@nestjs/config`, so that its `ConfigService` gives the environment's live values. */
export async function withEnvironment(configModule: DynamicModule | Promise<DynamicModule>): Promise<DynamicModule> {
  const module = await configModule;
  const providers = module.providers ?? [];
  const shared = sharedConfigServiceIn(providers);
  if (!shared)
    throw new NestCloudError(
      'INVALID_ARGUMENT',
      'withEnvironment() takes the result of ConfigModule.forRoot() from @nestjs/config.',
    );
  const useFactory = (service: ConfigServiceLike, environment: LayeredEnvironment): void => {
    if (checkSharedConfigService(service)) readThrough(service, environment);
  };
  const bridge: Provider = { provide: BRIDGE, inject: [shared, LayeredEnvironment], useFactory };
  return {
    ...module,
    imports: [...(module.imports ?? []), SharedEnvironmentModule],
    providers: [bridge, ...providers.map(afterBridge)],
  };
}

function isFactory(provider: Provider): provider is FactoryProvider {
  return 'useFactory' in provider;
}

/** So that nobody gets the service before the ConfigMaps have been read. */
function afterBridge(provider: Provider): Provider {
  if (!isFactory(provider)) return provider;
  const useFactory = (_bridge: unknown, ...injected: unknown[]): unknown => provider.useFactory(...injected);
  return { ...provider, inject: [BRIDGE, ...(provider.inject ?? [])], useFactory };
}
