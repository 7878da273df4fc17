import { ConfigurableModuleBuilder, type ConfigurableModuleAsyncOptions, type DynamicModule } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { refuseSecondImport } from './second-import.js';

/** How a module's options are made from other providers: `useFactory`, `useClass` or `useExisting`. */
export type AsyncOptions<Options> = ConfigurableModuleAsyncOptions<Options>;

export interface ConfigurableModule<Options> {
  new (): object;
  /** Lets the command line find the options in an app's modules. */
  readonly optionsToken: symbol;
  /** Throws if the app has called `forRoot` or `forRootAsync` more than once. */
  refuseSecondImport(modules: ModulesContainer): void;
  forRoot(options?: Options): DynamicModule;
  forRootAsync(options: AsyncOptions<Options>): DynamicModule;
}

/**
 * The base class of a global module whose options, which may be left out, are injected by `token`. `advice` is added to
 * the refusal of a second import.
 */
export function configurableModule<Options extends object>(
  token: symbol,
  advice?: string,
): ConfigurableModule<Options> {
  const given = Symbol(`Given${token.description}`);
  const { ConfigurableModuleClass } = new ConfigurableModuleBuilder<object>({ optionsInjectionToken: given })
    .setClassMethodName('forRoot')
    .setExtras({}, (definition) => {
      // The check stands before the options, so that a refused boot has opened no watch and no port.
      const useFactory = (modules: ModulesContainer, options: Options): Options => {
        refuseSecondImport(modules, definition.module, given, advice);
        return options;
      };
      const checked = { provide: token, inject: [ModulesContainer, given], useFactory };
      return { ...definition, global: true, providers: [...(definition.providers ?? []), checked] };
    })
    .build();
  return class extends ConfigurableModuleClass {
    static readonly optionsToken = given;

    static refuseSecondImport(modules: ModulesContainer): void {
      refuseSecondImport(modules, this, given, advice);
    }

    static override forRoot(options: object = {}): DynamicModule {
      return super.forRoot(options);
    }
  };
}
