import { type DynamicModule, Logger, Module, type ModuleMetadata, type Provider } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { BootEnvironment, SharedEnvironmentModule } from 'nest-cloud-kubernetes/environment/internal';
import { refuseSecondImport } from 'nest-cloud-kubernetes/runtime/internal';
import { Profiles } from './profiles.js';

type Import = NonNullable<ModuleMetadata['imports']>[number];

@Module({})
class ProfileConditionModule {}

@Module({ imports: [SharedEnvironmentModule] })
export class ProfileModule {
  static forRoot(): DynamicModule {
    const useFactory = ({ profiles }: BootEnvironment, modules: ModulesContainer): Profiles => {
      refuseSecondImport(modules, ProfileModule, Profiles);
      new Logger('Profiles').log(`Active profiles: ${profiles.join(', ')}`);
      return new Profiles(profiles);
    };
    const providers = [{ provide: Profiles, inject: [BootEnvironment, ModulesContainer], useFactory }];
    return { module: ProfileModule, global: true, providers, exports: [Profiles] };
  }

  /** For `imports`: the module if the expression holds, and otherwise an empty one. */
  static when(expression: string, module: Import): Import {
    return holds(expression) ? module : ProfileConditionModule;
  }

  /** For `providers`: the provider if the expression holds, and otherwise one that nothing injects. */
  static provideWhen(expression: string, provider: Provider): Provider {
    return holds(expression) ? provider : { provide: Symbol(`not under ${expression}`), useValue: null };
  }
}

// Nest fixes the graph of modules before it builds any provider, so the first stage is read here by itself.
function holds(expression: string): boolean {
  return new Profiles(new BootEnvironment(new Logger('Environment')).profiles).accepts(expression);
}
