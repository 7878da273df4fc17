import {
  type DynamicModule,
  Global,
  Inject,
  Logger,
  Module,
  type OnApplicationShutdown,
  type OnModuleInit,
  type Provider,
} from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { Availability, Contributions } from 'nest-cloud-kubernetes/core/internal';
import { CoreModule } from 'nest-cloud-kubernetes/runtime/internal';
import { BootEnvironment } from './boot-environment.js';
import { BootFailure } from './boot-failure.js';
import type { ConfigDefinition } from './define-config.js';
import { Environment } from './environment.js';
import { ExternalSources } from './external-sources.js';
import { LayeredEnvironment } from './layered-environment.js';
import { followLogLevels } from './logging/nest-logger.js';
import { TerminationMessage } from './termination-message.js';

/** Both stages of the environment. Each module imports it, and Nest builds it once for each application. */
@Global()
@Module({
  imports: [CoreModule],
  providers: [
    {
      provide: BootFailure,
      inject: [ModulesContainer],
      useFactory: (modules: ModulesContainer) => new BootFailure(modules),
    },
    {
      provide: TerminationMessage,
      inject: [BootFailure],
      useFactory: (failure: BootFailure) => {
        const message = new TerminationMessage();
        failure.listen((error) => message.write(error));
        return message;
      },
    },
    {
      provide: BootEnvironment,
      inject: [TerminationMessage],
      useFactory: (message: TerminationMessage) => message.redactingBy(new BootEnvironment(new Logger('Environment'))),
    },
    {
      provide: LayeredEnvironment,
      inject: [BootEnvironment, TerminationMessage, BootFailure, { token: ExternalSources, optional: true }],
      useFactory: async (
        boot: BootEnvironment,
        message: TerminationMessage,
        failure: BootFailure,
        external?: ExternalSources,
      ) => {
        const environment = message.redactingBy(
          await LayeredEnvironment.load(boot, external, new Logger('Environment')),
        );
        failure.listen(() => void environment.close().catch(() => {}));
        return environment;
      },
    },
    { provide: Environment, useExisting: LayeredEnvironment },
  ],
  exports: [BootEnvironment, BootFailure, Environment, LayeredEnvironment],
})
export class SharedEnvironmentModule implements OnModuleInit, OnApplicationShutdown {
  readonly #logLevels: ReturnType<typeof followLogLevels>;

  constructor(
    @Inject(LayeredEnvironment) private readonly environment: LayeredEnvironment,
    @Inject(TerminationMessage) private readonly terminationMessage: TerminationMessage,
    @Inject(Contributions) contributions: Contributions,
    @Inject(Availability) availability: Availability,
    @Inject(BootFailure) failure: BootFailure,
  ) {
    contributions.redact = (text) => environment.redact(text);
    terminationMessage.until(() => availability.state.phase !== 'starting');
    this.#logLevels = followLogLevels(environment);
    failure.listen(() => this.#logLevels.restore());
  }

  onModuleInit(): void {
    // `app.useLogger()` comes between the constructor and this.
    this.#logLevels.apply();
    this.environment.warn();
  }

  onApplicationShutdown(): Promise<void> {
    this.terminationMessage.close();
    this.#logLevels.restore();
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
