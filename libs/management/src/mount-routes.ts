import { RequestMapping, RequestMethod, type Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import type { Log } from 'nest-cloud-kubernetes/core/internal';
import {
  type AppRoutes,
  excludeFromPrefix,
  type Exclusion,
  type RouteTable,
} from 'nest-cloud-kubernetes/runtime/internal';
import type { Endpoint } from './exchange.js';
import type { Router } from './router.js';

const HANDLERS = [
  ['GET', 'read'],
  ['POST', 'write'],
] as const;

/** Gives the controller its paths and keeps the global prefix off them, without moving or hiding a route of the app's. */
export function mountRoutes(
  controller: Type,
  router: Router,
  table: RouteTable,
  config: ApplicationConfig,
  log: Log,
): void {
  const methods = controller.prototype as object;
  const ours: Exclusion[] = [];
  for (const [verb, handler] of HANDLERS) {
    const requestMethod = RequestMethod[verb];
    // The controller has paths already if its module has served an earlier app, as in tests.
    const routes = table.routes(requestMethod, controller);
    const paths = freePaths(router, verb, routes, log);
    // Nest reads an empty list as "/".
    if (paths.length === 0) continue;
    // An exclusion frees every route of its spelling, so ours must differ from the app's. Nest drops the slash later.
    const spell = (path: string): string => (routes.bare.has(path) ? `${path}/` : path);
    const descriptor = Object.getOwnPropertyDescriptor(methods, handler)!;
    RequestMapping({ path: paths.map(spell), method: requestMethod })(methods, handler, descriptor);
    for (const path of paths)
      ours.push({ path, requestMethod, pathRegex: new RegExp(`^${spell(path).replaceAll('.', '\\.')}$`) });
  }
  excludeFromPrefix(config, ours);
}

function freePaths(router: Router, verb: Endpoint['method'], { served }: AppRoutes, log: Log): string[] {
  const remedy = 'Move the route, or set management.endpoints.web.base-path.';
  return router.appPaths(verb).filter((path) => {
    const taken = [...served].find((route) => route === path || route.replace(/[^/]+$/, ':selector') === path);
    if (taken === undefined) return true;
    log.warn(
      router.layout.probePaths.has(path)
        ? `The app's own ${verb} ${taken} is never reached, because the probe answers first. ${remedy}`
        : `The app has its own ${verb} ${taken}, so the endpoint ${path} is left out. ${remedy}`,
    );
    return false;
  });
}
