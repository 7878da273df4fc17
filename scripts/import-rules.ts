import { posix } from 'node:path';
import ts from 'typescript';

/** What each lib imports directly. It may also import whatever those do. */
const ARROWS: Readonly<Record<string, readonly string[]>> = {
  core: [],
  pages: ['core'],
  testing: ['core'],
  runtime: ['core'],
  environment: ['runtime'],
  shutdown: ['environment'],
  profile: ['environment'],
  kubernetes: ['environment'],
  loadbalancer: ['environment'],
  eureka: ['environment'],
  config: ['kubernetes'],
  discovery: ['kubernetes'],
  leader: ['kubernetes'],
  management: ['kubernetes', 'pages'],
  health: ['management', 'shutdown'],
  http: ['loadbalancer'],
  microservices: ['loadbalancer'],
  'eureka-server': ['eureka', 'pages'],
};

/** It stands on all the others, so none of them may import it. */
const COMMAND_LINE = 'cli';
/** Wiring: what declares a module, a controller or a decorator, all of `runtime/nest`, and these by name. */
const KNOWS_NEST = /\.(module|controller|decorator)\.ts$|^libs\/runtime\/src\/nest\//;
const OTHER_WIRING: readonly string[] = [
  'cli/src/app/import-app.ts',
  'cli/src/app/inspect-modules.ts',
  'config/src/refreshable-provider.ts',
  'environment/src/logging/nest-logger.ts',
  'health/src/providers.ts',
  'http/src/interceptor-providers.ts',
  'http/src/upstream-error.filter.ts',
  'management/src/mount-routes.ts',
  'runtime/src/configurable-module.ts',
  'shutdown/src/graceful-shutdown.ts',
].map((path) => `libs/${path}`);
const SUBPATH = /^nest-cloud-kubernetes\/([^/]+)(\/internal)?$/;

/** What is wrong with the imports of one file, whose path is like `libs/core/src/live.ts`. */
export function importProblems(path: string, source: string): string[] {
  const [, lib = ''] = path.split('/');
  if (lib !== COMMAND_LINE && !ARROWS[lib]) return [`${path}: add the lib ${lib} to scripts/import-rules.ts`];
  const problems = importsOf(source).flatMap((specifier) => wrongDirection(path, lib, specifier) ?? []);
  if (!KNOWS_NEST.test(path) && !OTHER_WIRING.includes(path)) {
    // Types may come from anywhere: they are gone at run time.
    const { outputText } = ts.transpileModule(source, { compilerOptions: { module: ts.ModuleKind.ESNext } });
    const nest = importsOf(outputText).filter((specifier) => specifier.startsWith('@nestjs/'));
    problems.push(...nest.map((specifier) => `only modules, controllers and decorators may import ${specifier}`));
  }
  return problems.map((problem) => `${path}: ${problem}`);
}

function importsOf(source: string): string[] {
  return ts.preProcessFile(source, true, true).importedFiles.map(({ fileName }) => fileName);
}

function wrongDirection(path: string, lib: string, specifier: string): string | undefined {
  if (specifier.startsWith('.')) {
    const staysInside = posix.join(posix.dirname(path), specifier).startsWith(`libs/${lib}/src/`);
    return staysInside ? undefined : `${specifier} leaves the lib; import nest-cloud-kubernetes/LIB instead`;
  }
  if (!/^nest-cloud-kubernetes(\/|$)/.test(specifier) || specifier.endsWith('/package.json')) return undefined;
  const [, target = ''] = SUBPATH.exec(specifier) ?? [];
  const allowed = lib === COMMAND_LINE ? Object.keys(ARROWS) : [...new Set(reachableFrom(lib))];
  return allowed.includes(target) ? undefined : `${lib} may not import ${specifier}, only: ${allowed.join(', ')}`;
}

function reachableFrom(lib: string): string[] {
  return (ARROWS[lib] ?? []).flatMap((next) => [next, ...reachableFrom(next)]);
}
