import { type DynamicModule, type FactoryProvider, Global, Module, type Provider } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import {
  BootEnvironment,
  BootFailure,
  LayeredEnvironment,
  noteCopiedVariables,
  parseDotenv,
  readText,
  SharedEnvironmentModule,
  wasStartedWith,
} from 'nest-cloud-kubernetes/environment/internal';
import {
  type ConfigFactory,
  configFactoryOf,
  type ConfigModuleLike,
  type ConfigServiceLike,
  holdsValidatedVariables,
  optionsBehind,
  providesConfigService,
  rewriteProvidersOf,
} from 'nest-cloud-kubernetes/runtime/internal';
import { EarlyReads } from './early-reads.js';
import type { ConfigRoot } from './generation.js';
import { LiveConfigService } from './live-config-service.js';
import { changedVariables } from './process-variables.js';

const ROOT = Symbol('ConfigRoot');
const REMEDY = 'Write withEnvironment(ConfigModule, { ...options }) in place of ConfigModule.forRoot({ ...options })';

/** The providers that `withEnvironment` has seen. */
const wrapped = new WeakSet<Provider>();
/** Each app's factories of `load` and `forFeature`, with the providers that now stand for them. */
const factories = new WeakMap<ModulesContainer, Map<FactoryProvider, ConfigFactory>>();

@Global()
@Module({
  imports: [SharedEnvironmentModule],
  providers: [
    {
      provide: LiveConfigService,
      inject: [ModulesContainer, LayeredEnvironment, BootEnvironment, BootFailure],
      useFactory: start,
    },
    // The boot may fail before `start`.
    {
      provide: Symbol('EarlyReads'),
      inject: [BootFailure],
      useFactory: (failure: BootFailure) => failure.listen(() => EarlyReads.stop()),
    },
  ],
  exports: [LiveConfigService],
})
class LiveConfigServiceModule {}

/**
 * `ConfigModule.forRoot(options)` of `@nestjs/config`, on the cluster's values. Validators and `registerAs` factories run
 * once the ConfigMaps and Secrets have been read, and `ConfigService` follows their edits.
 */
export function withEnvironment<Options>(
  configModule: ConfigModuleLike<Options>,
  options?: NoInfer<Options>,
): Promise<DynamicModule>;
/** The same around a finished `ConfigModule.forRoot(...)`, which must not validate or expand variables. */
export function withEnvironment(configModule: DynamicModule | Promise<DynamicModule>): Promise<DynamicModule>;
export async function withEnvironment(
  given: ConfigModuleLike | DynamicModule | Promise<DynamicModule>,
  options: object = {},
): Promise<DynamicModule> {
  const [module, root] = await (isConfigModule(given) ? callForRoot(given, options) : examine(given)).catch(
    (error: unknown) => {
      EarlyReads.stop();
      throw error;
    },
  );
  for (const provider of module.providers ?? []) wrapped.add(provider);
  rewriteProvidersOf(module.module, waitForEnvironment);
  return {
    ...module,
    imports: [...(module.imports ?? []), LiveConfigServiceModule],
    providers: [...(module.providers ?? []), { provide: ROOT, useValue: root }],
  };
}

/** The calls of `withEnvironment` in an app. */
export function configRootsIn(modules: ModulesContainer): ConfigRoot[] {
  return [...modules.values()].flatMap(({ providers }) => (providers.get(ROOT)?.instance as ConfigRoot) ?? []);
}

function isConfigModule(given: unknown): given is ConfigModuleLike {
  return typeof given === 'function' && 'forRoot' in given && 'forFeature' in given;
}

/** The env files are loaded at once, as ever, for code that reads them on import. Only the validators wait. */
async function callForRoot(module: ConfigModuleLike, options: object): Promise<[DynamicModule, ConfigRoot]> {
  const called = EarlyReads.unnoted(() => {
    const before = { ...process.env };
    const result = module.forRoot({ ...options, validate: undefined, validationSchema: undefined });
    noteCopiedVariables(Object.fromEntries(changedVariables(before, process.env)));
    return result;
  });
  const earlyReads = new EarlyReads();
  return [await called, { module, options: { ...options, load: [] }, isFinished: false, earlyReads }];
}

async function examine(given: DynamicModule | Promise<DynamicModule>): Promise<[DynamicModule, ConfigRoot]> {
  const earlyReads = new EarlyReads();
  const module = await Promise.resolve(given).catch((cause: unknown) => {
    throw tooEarly(`has failed (${messageOf(cause)})`);
  });
  const service = module?.providers?.find(providesConfigService);
  if (!service || !isConfigModule(module.module))
    throw new NestCloudError(
      'INVALID_ARGUMENT',
      "withEnvironment() takes @nestjs/config's ConfigModule, and its options.",
    );
  if (module.providers?.some(holdsValidatedVariables)) throw tooEarly('has validated or overridden the variables');

  const { skipProcessEnv, envFileConfig, envFilePaths } = optionsBehind(service as FactoryProvider);
  const inFiles = envFilePaths
    .toReversed()
    .flatMap((name) => parseDotenv({ name, text: readText(name) ?? '' }).properties)
    .map(({ variable = '', value }) => [variable, value] as const);
  const written = { ...Object.fromEntries(inFiles), ...envFileConfig };
  noteCopiedVariables(written);
  const isExpanded = ([name, value]: [string, string]): boolean =>
    /\$[{\w]/.test(value) &&
    process.env[name] !== undefined &&
    process.env[name] !== value &&
    !wasStartedWith(name, process.env[name]);
  if (EarlyReads.unnoted(() => Object.entries(written).some(isExpanded)))
    throw tooEarly('has expanded the variables of an env file');
  return [
    module,
    { module: module.module, options: { ignoreEnvFile: true, skipProcessEnv }, isFinished: true, earlyReads },
  ];
}

function tooEarly(what: string): NestCloudError {
  return new NestCloudError(
    'INVALID_ARGUMENT',
    `ConfigModule.forRoot() ${what} before any ConfigMap or Secret could be read. ${REMEDY}.`,
  );
}

/** Every import of `ConfigModule` in an app that uses `withEnvironment` waits for the cluster's values. */
function waitForEnvironment(provider: Provider, modules: ModulesContainer): Provider {
  if (![...modules.values()].some(({ metatype }) => metatype === LiveConfigServiceModule)) return provider;
  if (holdsValidatedVariables(provider) && !wrapped.has(provider)) throw tooEarly('has validated the variables');
  const factory = configFactoryOf(provider);
  if (factory) {
    const { provide } = provider as FactoryProvider;
    const waiting = {
      provide,
      inject: [LiveConfigService],
      useFactory: (live: LiveConfigService) => live.load(factory),
    };
    factories.set(modules, (factories.get(modules) ?? new Map<FactoryProvider, ConfigFactory>()).set(waiting, factory));
    return waiting;
  }
  if (!providesConfigService(provider)) return provider;
  const { provide, inject, useFactory } = asFactory(provider);
  return {
    provide,
    inject: [LiveConfigService, ...(inject ?? [])],
    useFactory: async (live: LiveConfigService, ...injected: unknown[]) =>
      live.attach((await useFactory(...injected)) as ConfigServiceLike),
  };
}

function asFactory(provider: Provider): FactoryProvider {
  if (!('useExisting' in provider)) return provider as FactoryProvider;
  return { provide: provider.provide, inject: [provider.useExisting], useFactory: (service: unknown) => service };
}

/** All factories run before anybody gets the service, so that what it answers does not depend on the order of imports. */
async function start(
  modules: ModulesContainer,
  environment: LayeredEnvironment,
  boot: BootEnvironment,
  failure: BootFailure,
): Promise<LiveConfigService> {
  const live = await LiveConfigService.start(configRootsIn(modules), environment, [...boot.copied.keys()]);
  failure.listen(() => live.onApplicationShutdown());
  for (const [{ provide }, factory] of factories.get(modules) ?? []) {
    const provider = [...modules.values()].find(({ providers }) => providers.has(provide))?.providers.get(provide);
    if (provider && !provider.isFactory) live.override(factory, provider.instance);
    else await live.load(factory);
  }
  return live;
}
