import { RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, MODULE_PATH, PATH_METADATA, VERSION_METADATA } from '@nestjs/common/constants.js';
import { type ApplicationConfig, MetadataScanner, type ModulesContainer } from '@nestjs/core';
import type { RoutePathFactory } from '@nestjs/core/router/route-path-factory.js';
import { expectPrivateMember } from './private-member.js';

type Declaration = Parameters<RoutePathFactory['create']>[0];

export interface AppRoutes {
  /** The paths as clients see them. */
  readonly served: ReadonlySet<string>;
  /** Without prefix and version, and leaving out each controller's root route, which Nest spells with a final slash. */
  readonly bare: ReadonlySet<string>;
}

/** Where the app's controllers will answer. Nest has not read them yet, and keeps no list when it has. */
export class RouteTable {
  /** Nest's class is loaded here, so that a Nest that has moved it costs a warning and not the package's import. */
  static async load(config: ApplicationConfig, modules: ModulesContainer): Promise<RouteTable> {
    const loaded = await import('@nestjs/core/router/route-path-factory.js').catch(() => undefined);
    const Factory = loaded?.RoutePathFactory;
    const holds = expectPrivateMember(
      typeof Factory?.prototype.create === 'function',
      "Nest's RoutePathFactory",
      "a management endpoint may hide one of the app's own routes",
    );
    return new RouteTable(config, modules, holds ? Factory : undefined);
  }

  constructor(
    private readonly config: ApplicationConfig,
    private readonly modules: ModulesContainer,
    private readonly Factory: typeof RoutePathFactory | undefined,
  ) {}

  routes(method: RequestMethod, except: Type): AppRoutes {
    const { config, modules, Factory } = this;
    if (!Factory) return { served: new Set(), bare: new Set() };
    const factory = new Factory(config);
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
}

function declaredRoutes(modules: ModulesContainer, method: RequestMethod, except: Type): Declaration[] {
  return [...modules.values()].flatMap(({ metatype, controllers }) => {
    const modulePath = read<string>(MODULE_PATH + modules.applicationId, metatype);
    const routes = [...controllers.values()].flatMap(({ metatype: type }) =>
      type === except ? [] : routesOf(type as Type, method),
    );
    return routes.map((route) => ({ ...route, modulePath }));
  });
}

function routesOf(controller: Type, method: RequestMethod): Declaration[] {
  const handlers = controller.prototype as Record<string, object>;
  const controllerVersion = read<string>(VERSION_METADATA, controller);
  return new MetadataScanner().getAllMethodNames(handlers).flatMap((name) => {
    const handler = handlers[name]!;
    const verb = read<RequestMethod>(METHOD_METADATA, handler);
    if (verb !== method && verb !== RequestMethod.ALL) return [];
    const methodVersion = read<string>(VERSION_METADATA, handler);
    return pathsOf(controller).flatMap((ctrlPath) =>
      pathsOf(handler).map((methodPath) => ({ ctrlPath, methodPath, controllerVersion, methodVersion })),
    );
  });
}

function pathsOf(target: object): string[] {
  return [read<string | string[]>(PATH_METADATA, target) ?? []].flat();
}

function read<T>(key: string, target: object): T | undefined {
  return Reflect.getMetadata(key, target) as T | undefined;
}
