import { resolve } from 'node:path';
import { type ConfigMapOptions, type ConfigRoot, EarlyReads } from 'nest-cloud-kubernetes/config/internal';
import type { Log, ServiceQuery } from 'nest-cloud-kubernetes/core/internal';
import type { DiscoveryOptions } from 'nest-cloud-kubernetes/discovery';
import { type BootEnvironment, type Environment, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import type { HealthOptions } from 'nest-cloud-kubernetes/health';
import { type KubernetesOptions, kubernetesSettings } from 'nest-cloud-kubernetes/kubernetes/internal';
import { type LeaderOptions, leaderSettings } from 'nest-cloud-kubernetes/leader/internal';
import type { Command, ModuleName } from '../command.js';
import { inspectModules } from './inspect-modules.js';
import { importRootModule } from './import-app.js';
import { Surroundings } from './surroundings.js';

/** What an app's code says. */
export interface AppModules {
  /** The options of each module that it imports. */
  readonly options: {
    readonly kubernetes?: KubernetesOptions;
    readonly config?: ConfigMapOptions;
    readonly discovery?: DiscoveryOptions;
    readonly health?: HealthOptions;
    readonly leader?: LeaderOptions;
  };
  /** Those that its declarative clients call. */
  readonly services: readonly ServiceQuery[];
  /** Whether it also finds services in a registry, such as Eureka. */
  readonly hasRegistry: boolean;
  /** Each throws if the environment does not fit one of the app's schemas. */
  readonly bindSchemas: readonly ((environment: Environment) => unknown)[];
  /** Its uses of @nestjs/config. */
  readonly configRoots: readonly ConfigRoot[];
  /** What could not be found out. */
  readonly caveats: readonly string[];
}

/** An app that is not running, with its settings. */
export interface SettledApp extends AppModules {
  readonly boot: BootEnvironment;
  /** Its files, variables and arguments, without mounts and without anything from the cluster. */
  readonly environment: LayeredEnvironment;
  readonly usesKubernetes: boolean;
  /** Set if its settings put it to work in a namespace that need not be its pods'. */
  readonly namespace: string | undefined;
}

/** One that is read with this process's variables. */
export interface App extends SettledApp {
  readonly surroundings: Surroundings;
}

export async function readApp(command: Command, log: Log): Promise<App> {
  const file = command.app === undefined ? undefined : resolve(command.app);
  const surroundings = new Surroundings(command, log);
  const inspected = file === undefined ? undefined : await inspectModules(await importRootModule(file));
  EarlyReads.stop();
  // After the import, which may have loaded a .env file.
  const boot = surroundings.read();
  const environment = await LayeredEnvironment.load(boot, undefined, log);
  return { ...settle(inspected ?? assumeModules(command.modules, boot), boot, environment), surroundings };
}

export function settle(modules: AppModules, boot: BootEnvironment, environment: LayeredEnvironment): SettledApp {
  const { enabled = true, client } = boot.bind(kubernetesSettings, modules.options.kubernetes);
  const namespace = client.namespace || boot.variable('KUBERNETES_NAMESPACE');
  return { ...modules, boot, environment, usesKubernetes: enabled, namespace };
}

export function assumeModules(named: readonly ModuleName[] | undefined, boot: BootEnvironment): AppModules {
  const { election } = boot.bind(leaderSettings);
  const elects = election.enabled ?? election.lockName !== undefined;
  const names = named ?? ['config', 'discovery', 'health', ...(elects ? ['leader'] : [])];
  const assumption = `Assuming the modules ${names.join(', ')}, with no options in code. --app reads the app's own.`;
  return {
    options: Object.fromEntries(names.map((name) => [name, {}])),
    services: [],
    hasRegistry: false,
    bindSchemas: [],
    configRoots: [],
    caveats: named ? [] : [assumption],
  };
}
