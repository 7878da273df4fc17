import { type FactoryProvider, type InjectionToken, Logger } from '@nestjs/common';
import { type ConfigDefinition, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { Refreshable } from './refreshable.js';

export interface RefreshableOptions<Config, T> {
  /** Injects a `Live<T>`. */
  readonly provide: InjectionToken;
  readonly config: ConfigDefinition<Config>;
  /** Passed to `useFactory` after the config. */
  readonly inject?: FactoryProvider['inject'];
  /** Should fail if what it built does not work, so that the old one stays. */
  useFactory(config: Config, ...injected: never[]): T | Promise<T>;
  /** Called for a value once it has been replaced, and for the last one at shutdown. */
  close?(value: T): unknown;
}

/** A provider that is built again whenever its config changes, such as a database pool. */
export function refreshable<Config, T>(options: RefreshableOptions<Config, T>): FactoryProvider {
  const { provide, config, inject = [] } = options;
  return {
    provide,
    inject: [LayeredEnvironment, ...inject],
    useFactory: (environment: LayeredEnvironment, ...injected: never[]) =>
      Refreshable.create<Config, T>(
        environment.bind(config),
        {
          title: typeof provide === 'function' ? provide.name : String(provide),
          create: (value) => options.useFactory(value, ...injected),
          close: (value) => options.close?.(value),
        },
        environment.redacting(new Logger('Config')),
      ),
  };
}
