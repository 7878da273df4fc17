import { RequestMethod, type Type } from '@nestjs/common';
import { type ApplicationConfig, MetadataScanner, type ModulesContainer } from '@nestjs/core';
import { RoutePathFactory } from '@nestjs/core/router/route-path-factory.js';

type Declaration = Parameters<RoutePathFactory['create']>[0];

export interface App {
  readonly config: ApplicationConfig;
  readonly modules: ModulesContainer;
}

export interface AppRoutes {
  /** The paths as clients see them. */
  readonly served: ReadonlySet<string>;
  /** Without prefix and version, and leaving out each controller's root route, which Nest spells with a final slash. */
  readonly bare: ReadonlySet<string>;
}

/** Where the app's controllers will answer a method. Nest has not read them yet, and keeps no list when it has. */
export function appRoutes({ modules, config }: App, method: RequestMethod, except: Type): AppRoutes {
  const factory = new RoutePathFactory(config);
  const versioningOptions = config.getVersioning();
  const served: string[] = [];
  const bare: string[] = [];
  for (const route of declaredRoutes(modules, method, except)) {
    const controllerVersion = route.controllerVersion ?? versioningOptions?.defaultVersion;
    const globalPrefix = config.getGlobalPrefix();
    served.push(...factory.create({ ...route, controllerVersion, globalPrefix, versioningOptions }, method));
    if (!route.methodPath?.endsWith('/')) bare.push(...factory.create(route));
  }
  return { served: new Set(served), bare: new Set(bare) };
}

function declaredRoutes(modules: ModulesContainer, method: RequestMethod, except: Type): Declaration[] {
  return [...modules.values()].flatMap(({ metatype, controllers }) => {
    const modulePath = read<string>(`__module_path__${modules.applicationId}`, metatype);
    const routes = [...controllers.values()].flatMap(({ metatype: type }) =>
      type === except ? [] : routesOf(type as Type, method),
    );
    return routes.map((route) => ({ ...route, modulePath }));
  });
}

function routesOf(controller: Type, method: RequestMethod): Declaration[] {
  const handlers = controller.prototype as Record<string, object>;
  const controllerVersion = read<string>('__version__', controller);
  return new MetadataScanner().getAllMethodNames(handlers).flatMap((name) => {
    const handler = handlers[name]!;
    const verb = read<RequestMethod>('method', handler);
    if (verb !== method && verb !== RequestMethod.ALL) return [];
    const methodVersion = read<string>('__version__', handler);
    return pathsOf(controller).flatMap((ctrlPath) =>
      pathsOf(handler).map((methodPath) => ({ ctrlPath, methodPath, controllerVersion, methodVersion })),
    );
  });
}

function pathsOf(target: object): string[] {
  return [read<string | string[]>('path', target) ?? []].flat();
}

function read<T>(key: string, target: object): T | undefined {
  return Reflect.getMetadata(key, target) as T | undefined;
}
