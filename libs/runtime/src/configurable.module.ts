import { ConfigurableModuleBuilder, type ConfigurableModuleAsyncOptions, type DynamicModule } from '@nestjs/common';

/** How a module's options are made from other providers: `useFactory`, `useClass` or `useExisting`. */
export type AsyncOptions<Options> = ConfigurableModuleAsyncOptions<Options>;

export interface ConfigurableModule<Options> {
  new (): object;
  /** Lets the command line find the options in an app's modules. */
  readonly optionsToken: symbol;
  forRoot(options?: Options): DynamicModule;
  forRootAsync(options: AsyncOptions<Options>): DynamicModule;
}

/** The base class of a global module whose options, which may be left out, are injected by `token`. */
export function configurableModule<Options extends object>(token: symbol): ConfigurableModule<Options> {
  const { ConfigurableModuleClass } = new ConfigurableModuleBuilder<object>({ optionsInjectionToken: token })
    .setClassMethodName('forRoot')
    .setExtras({}, (definition) => ({ ...definition, global: true }))
    .build();
  return class extends ConfigurableModuleClass {
    static readonly optionsToken = token;

    static override forRoot(options: object = {}): DynamicModule {
      return super.forRoot(options);
    }
  };
}
