import { inspect } from 'node:util';
import { type FactoryProvider, type InjectionToken, Logger } from '@nestjs/common';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { type ConfigDefinition, LayeredEnvironment, redact } from 'nest-cloud-kubernetes/environment/internal';
import { type Built, Refreshable } from './refreshable.js';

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
          build: (value) => build(options, value, injected, environment),
        },
        environment.redacting(new Logger('Config')),
      ),
  };
}

/** Errors are masked with the Secrets of this moment, which are no longer current by the time the value is closed. */
async function build<Config, T>(
  options: RefreshableOptions<Config, T>,
  config: Config,
  injected: never[],
  { snapshot }: LayeredEnvironment,
): Promise<Built<T>> {
  const masking = async <R>(action: () => R | Promise<R>): Promise<R> => {
    try {
      return await action();
    } catch (error) {
      // Nest prints all of an error that stops the boot.
      const printed = `${messageOf(error)} ${inspect(error)}`;
      throw redact(snapshot, printed) === printed ? error : new Error(redact(snapshot, messageOf(error)));
    }
  };
  const value = await masking(() => options.useFactory(config, ...injected));
  return { value, close: () => masking(() => options.close?.(value)) };
}
