import type { Type } from '@nestjs/common';
import { ModulesContainer, NestFactory } from '@nestjs/core';
import { ConfigMapModule, configRootsIn } from 'nest-cloud-kubernetes/config/internal';
import { messageOf, RegistryBackends, type ServiceQuery } from 'nest-cloud-kubernetes/core/internal';
import { CoreModule } from 'nest-cloud-kubernetes/runtime/internal';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { type Environment, EnvironmentModule } from 'nest-cloud-kubernetes/environment';
import { HealthModule } from 'nest-cloud-kubernetes/health';
import { clientDefinitionOf } from 'nest-cloud-kubernetes/http/internal';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LeaderModule } from 'nest-cloud-kubernetes/leader';
import type { AppModules } from './app.js';
import { unreadableApp } from './import-app.js';

type ModuleNode = NonNullable<ReturnType<ModulesContainer['get']>>;

const CONFIGURABLE = {
  kubernetes: KubernetesModule,
  config: ConfigMapModule,
  discovery: DiscoveryModule,
  health: HealthModule,
  leader: LeaderModule,
};

/** Reads an app's graph in Nest's preview mode, which resolves every import but builds no provider and runs no hook. */
export async function inspectModules(root: Type): Promise<AppModules> {
  const modules = await previewOf(root);
  const graph = [...modules.values()];
  const options: Record<string, object> = {};
  const caveats: string[] = [];
  for (const [name, type] of Object.entries(CONFIGURABLE)) {
    const module = graph.find(({ metatype }) => metatype === type);
    if (!module) continue;
    type.refuseSecondImport(modules);
    const found = await optionsOf(module, type.optionsToken);
    options[name] = found ?? {};
    // HealthModule's factory commonly injects indicators, which need no permission.
    if (!found && type !== HealthModule) {
      caveats.push(
        `The options of ${type.name} come from providers, which only a running app has, so they are left out. ` +
          'Give what they set as --key=value.',
      );
    }
  }
  const hasRegistry = graph.some(({ providers }) => providers.has(RegistryBackends));
  return {
    options,
    caveats,
    hasRegistry,
    services: calledServices(graph),
    bindSchemas: schemaBinders(graph),
    configRoots: configRootsIn(modules),
  };
}

async function previewOf(root: Type): Promise<ModulesContainer> {
  const app = await NestFactory.createApplicationContext(root, {
    preview: true,
    logger: false,
    abortOnError: false,
  }).catch((error: unknown) => {
    throw unreadableApp(`Nest cannot resolve ${root.name}: ${messageOf(error)}`);
  });
  const modules = app.get(ModulesContainer);
  if ([...modules.values()].some(({ metatype }) => metatype === CoreModule)) return modules;
  throw unreadableApp(
    `${root.name} imports no module of this copy of nest-cloud-kubernetes. Name the root module, unbundled, and run ` +
      "the command from the app's own node_modules.",
  );
}

/** A factory that injects nothing is called, and is the only provider of the app that ever runs here. */
async function optionsOf(module: ModuleNode, token: symbol): Promise<object | undefined> {
  const provider = module.providers.get(token);
  if (!provider?.isFactory) return provider?.instance as object | undefined;
  if (provider.inject?.length) return undefined;
  return (await (provider.metatype as () => Promise<object | undefined>)()) ?? {};
}

function calledServices(graph: readonly ModuleNode[]): ServiceQuery[] {
  return graph
    .flatMap(({ providers }) => [...providers.keys()].flatMap((token) => clientDefinitionOf(token as Type) ?? []))
    .filter(({ options }) => options.url === undefined)
    .map(({ serviceId, options: { port, scheme = 'http' } }) => ({ serviceId, port, scheme }));
}

/** Each provider of `EnvironmentModule.forRoot` binds one of the app's `schemas`. */
function schemaBinders(graph: readonly ModuleNode[]): ((environment: Environment) => unknown)[] {
  return graph
    .filter(({ metatype }) => metatype === EnvironmentModule)
    .flatMap(({ providers }) => [...providers.values()].filter(({ isFactory }) => isFactory))
    .map(({ metatype }) => metatype as (environment: Environment) => unknown);
}
