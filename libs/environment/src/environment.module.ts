import {
  type DynamicModule,
  Global,
  Inject,
  Logger,
  Module,
  type OnApplicationShutdown,
  type Provider,
} from '@nestjs/common';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { CoreModule } from 'nest-cloud-kubernetes/runtime/internal';
import { BootEnvironment } from './boot-environment.js';
import type { ConfigDefinition } from './define-config.js';
import { Environment } from './environment.js';
import { ExternalSources } from './external-sources.js';
import { LayeredEnvironment } from './layered-environment.js';

/** Both stages of the environment. Each module imports it, and Nest builds it once for each application. */
@Global()
@Module({
  imports: [CoreModule],
  providers: [
    { provide: BootEnvironment, useFactory: () => new BootEnvironment(new Logger('Environment')) },
    {
      provide: LayeredEnvironment,
      inject: [BootEnvironment, { token: ExternalSources, optional: true }],
      useFactory: (boot: BootEnvironment, external?: ExternalSources) =>
        LayeredEnvironment.load(boot, external, new Logger('Environment')),
    },
    { provide: Environment, useExisting: LayeredEnvironment },
  ],
  exports: [BootEnvironment, Environment, LayeredEnvironment],
})
export class SharedEnvironmentModule implements OnApplicationShutdown {
  constructor(
    @Inject(LayeredEnvironment) private readonly environment: LayeredEnvironment,
    @Inject(Contributions) contributions: Contributions,
  ) {
    contributions.redact = (text) => environment.redact(text);
  }

  onApplicationShutdown(): Promise<void> {
    return this.environment.close();
  }
}

export interface EnvironmentOptions {
  /** The definitions to validate at boot and to make injectable. */
  readonly schemas?: readonly ConfigDefinition[];
}

/** `Environment` and typed config from local files, variables and arguments. Every other module brings `Environment` too. */
@Module({ imports: [SharedEnvironmentModule] })
export class EnvironmentModule {
  static forRoot({ schemas = [] }: EnvironmentOptions = {}): DynamicModule {
    const providers: Provider[] = schemas.map((definition) => ({
      provide: definition.token,
      inject: [Environment],
      useFactory: (environment: Environment) => environment.bind(definition),
    }));
    return { module: EnvironmentModule, global: true, providers, exports: providers };
  }
}
