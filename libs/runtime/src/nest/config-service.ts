import type { DynamicModule, FactoryProvider, InjectionToken, Provider, Type } from '@nestjs/common';
import { MODULE_METADATA, SELF_DECLARED_DEPS_METADATA } from '@nestjs/common/constants.js';
import type { Observable } from 'rxjs';

/** The parts of @nestjs/config that are used. The package itself is the app's, in either major version. */
export interface ConfigModuleLike<Options = object> {
  forRoot(options?: Options): DynamicModule | Promise<DynamicModule>;
  forFeature(factory: never): DynamicModule;
}

export interface ConfigServiceLike {
  readonly changes$: Observable<{ path: unknown; newValue: unknown }>;
  get(key: unknown, ...rest: unknown[]): unknown;
  set(key: unknown, value: unknown): void;
}

/** A function of `load` or `forFeature`, such as `registerAs` gives. */
export type ConfigFactory = () => unknown;

export function providesConfigService(provider: Provider): boolean {
  return 'provide' in provider && typeof provider.provide === 'function' && provider.provide.name === 'ConfigService';
}

/** Whether `forRoot` has run a validator, whose result this provider holds. */
export function holdsValidatedVariables(provider: Provider): boolean {
  return 'provide' in provider && provider.provide === 'VALIDATED_ENV_LOADER';
}

export function configFactoryOf(provider: Provider): ConfigFactory | undefined {
  return 'useFactory' in provider && provider.inject?.length === 0 ? provider.useFactory : undefined;
}

export interface SettledOptions {
  skipProcessEnv: boolean;
  /** The env files' variables as they were written. @nestjs/config 12 tells these, and version 4 the paths. */
  envFileConfig: Record<string, string>;
  envFilePaths: readonly string[];
}

/** What a finished `forRoot` shows of its options, by what it does to a service. */
export function optionsBehind({ useFactory }: FactoryProvider): SettledOptions {
  const options: SettledOptions = { skipProcessEnv: false, envFileConfig: {}, envFilePaths: [] };
  const spy = Object.assign(options, {
    addEnvSource: (_call: number, source: SettledOptions) => (options.envFileConfig = source.envFileConfig),
    setEnvFilePaths: (paths: string[]) => (options.envFilePaths = paths),
    setLoadedEnv: () => {},
  });
  useFactory(spy, { resolve: () => {} });
  return options;
}

/**
 * A real `ConfigService` outside the app, built from the providers of `forRoot` and `forFeature` as Nest would. One is
 * built for each edit, so that validation, precedence and defaults are always those of the installed version.
 */
export class DetachedConfigService {
  service: ConfigServiceLike | undefined;
  readonly #hosted = new Map<InjectionToken, Provider>();
  readonly #instances = new Map<Provider, unknown>();

  /** `loaded` stands in for the result of the module's factory. */
  add(module: DynamicModule, loaded?: unknown): void {
    const hosts = [...metadataOf<Type>(MODULE_METADATA.IMPORTS, module.module), ...((module.imports ?? []) as Type[])];
    for (const provider of hosts.flatMap((host) => metadataOf<Provider>(MODULE_METADATA.PROVIDERS, host)))
      this.#hosted.set(tokenOf(provider), provider);
    const own = new Map((module.providers ?? []).map((provider) => [tokenOf(provider), provider]));
    const resolve = (dependency: unknown): unknown => {
      const token = (typeof dependency === 'object' ? (dependency as { token: unknown }).token : dependency) as string;
      const provider = own.get(token) ?? this.#hosted.get(token);
      if (provider && !this.#instances.has(provider))
        this.#instances.set(provider, own.has(token) && configFactoryOf(provider) ? loaded : build(provider, resolve));
      return provider && this.#instances.get(provider);
    };
    for (const [token, provider] of own) {
      const instance = resolve(token);
      if (providesConfigService(provider)) this.service ??= instance as ConfigServiceLike;
    }
  }
}

function build(provider: Provider, resolve: (token: unknown) => unknown): unknown {
  if ('useFactory' in provider) return provider.useFactory(...(provider.inject ?? []).map(resolve));
  if (!('useClass' in provider)) return 'useValue' in provider ? provider.useValue : undefined;
  const parameters = metadataOf<{ param: unknown }>(SELF_DECLARED_DEPS_METADATA, provider.useClass);
  return new provider.useClass(...parameters.map(({ param }) => resolve(param)));
}

function tokenOf(provider: Provider): InjectionToken {
  return 'provide' in provider ? provider.provide : provider;
}

function metadataOf<T>(key: string, target: object): T[] {
  return (Reflect.getMetadata(key, target) as T[] | undefined) ?? [];
}
