import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { ROOT } from '../cluster/support/commands.js';
import { describeUnless, findProgram } from '../support/programs.js';

// Outside the checkout, so that nothing can be resolved from its node_modules.
const scratch = mkdtempSync(join(tmpdir(), 'nest-cloud-install-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const NEWER_NODES = [24, 26];
const nodeOf = (major: number) => join(tmpdir(), `nest-cloud-node-${major}/bin/node`);

function run(cwd: string, [program, ...args]: string[], node = process.execPath) {
  // Without the variables by which npm and jest tell a child about this run.
  const own = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix|config_loglevel)|JEST_|NODE_ENV)/.test(name),
  );
  const env = { ...Object.fromEntries(own), PATH: dirname(node) + delimiter + process.env.PATH, NO_COLOR: '1' };
  return new Promise<string>((resolve, reject) =>
    execFile(program, args, { cwd, env, timeout: 550_000, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      error ? reject(new Error(`${error.message}\n${stdout.slice(-6000)}`)) : resolve(stdout + stderr),
    ),
  );
}

const install = (app: string, packages: string[], node?: string) =>
  run(app, ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error', ...packages], node);

async function works(app: string, node?: string) {
  for (const adapter of ['express', 'fastify'])
    expect(await run(app, ['node', 'dist/main.js', adapter], node)).toContain('Everything worked.');
}

let tarball: string;
beforeAll(async () => {
  await run(ROOT, ['npm', 'pack', `--pack-destination=${scratch}`]);
  tarball = join(scratch, readdirSync(scratch)[0]);
  for (const major of findProgram('micromamba') ? NEWER_NODES : []) {
    if (existsSync(nodeOf(major))) continue;
    await run(scratch, [
      'micromamba',
      'create',
      '-yq',
      '-p',
      join(nodeOf(major), '../..'),
      '-c',
      'conda-forge',
      `nodejs=${major}`,
    ]);
  }
});

test('publint and are-the-types-wrong pass', async () => {
  expect(await run(ROOT, ['npx', 'publint', 'run', tarball, '--strict'])).not.toMatch(/Errors:|Warnings:/);
  const subpaths = readdirSync(join(ROOT, 'libs')).filter((lib) => existsSync(join(ROOT, 'libs', lib, 'src/index.ts')));

  expect(await run(ROOT, ['npx', 'attw', tarball, '--entrypoints', '.', ...subpaths])).toContain(
    'nest-cloud-kubernetes/discovery',
  );
});

describe.each([
  { name: 'esm-nest-12', nest: 12, config: 12, options: ['--type=esm', '--no-interactive'], source: () => tarball },
  { name: 'commonjs-nest-11', nest: 11, config: 4, options: [], source: () => `git+${pathToFileURL(ROOT).href}` },
])('a new app, $name', ({ name, nest, config, options, source }) => {
  const app = join(scratch, name);

  beforeAll(async () => {
    await run(scratch, [
      'npx',
      '--yes',
      `@nestjs/cli@${nest}`,
      'new',
      name,
      '--skip-git',
      '--skip-install',
      '--package-manager=npm',
      ...options,
    ]);
    await install(app, [
      source(),
      `@nestjs/terminus@${nest}`,
      `@nestjs/platform-fastify@${nest}`,
      `@nestjs/config@${config}`,
      'zod',
    ]);
    cpSync(join(import.meta.dirname, 'app'), join(app, 'src'), { recursive: true });
    await run(app, ['npm', 'run', 'build']);
  });

  test('runs on Express and Fastify', () => works(app));

  const dispatches = async (node?: string, ...undici: string[]) =>
    expect(await run(app, ['node', 'src/dispatchers.mjs', ...undici], node)).toContain('Everything worked.');

  test("leaves Node's fetch as it was, and serves as the global dispatcher", () => dispatches());

  test('passes a test of its own that uses the embedded server', async () => {
    expect(await run(app, ['npm', 'test'])).toMatch(/Tests:? +2 passed/);
  });

  test('has the command line', async () => {
    expect(
      await run(app, ['npx', '--no', 'nest-cloud-kubernetes', 'rbac', '--nest.application.name=orders']),
    ).toContain('kind: Role');
  });

  test('got no optional peer, and each subpath loads only its own heavy dependencies', async () => {
    for (const peer of [
      '@nestjs/microservices',
      '@grpc/grpc-js',
      'prom-client',
      '@opentelemetry/api',
      'class-validator',
      'json-schema-to-typescript',
    ])
      expect(existsSync(join(app, 'node_modules', peer))).toBe(false);
    const users = {
      undici: ['loadbalancer', 'http', 'microservices', 'eureka', 'eureka-server'],
      '@nestjs/terminus': ['health'],
      'lossless-json': ['http'],
      'fast-xml-parser': ['eureka-server'],
      '@kubernetes/client-node': [] as string[],
    };
    for (const lib of readdirSync(join(app, 'node_modules/nest-cloud-kubernetes/dist/esm')).filter((entry) =>
      /^(?!cli|pages|runtime|management)[a-z-]+$/.test(entry),
    )) {
      const loaded = JSON.parse(await run(app, ['node', 'src/loaded-packages.mjs', `nest-cloud-kubernetes/${lib}`]));
      // Our own files show that the hook saw anything at all.
      expect(loaded).toContain('..');
      const foreign = Object.entries(users).filter(
        ([dependency, libs]) => loaded.includes(dependency) && !libs.includes(lib),
      );
      expect({ lib, foreign }).toEqual({ lib, foreign: [] });
    }
  });

  describeUnless(!findProgram('micromamba') && 'micromamba, to install other versions of Node', 'on newer Node', () => {
    test.each(NEWER_NODES)('runs on Node %i', (major) => works(app, nodeOf(major)));

    test('works beside undici 8, and on it', async () => {
      await install(app, ['undici-8@npm:undici@8'], nodeOf(24));
      for (const major of NEWER_NODES) await dispatches(nodeOf(major), 'undici-8');
      await run(app, ['npm', 'pkg', 'set', 'overrides.undici=$undici', 'dependencies.undici=^8']);
      await install(app, [], nodeOf(24));
      expect(await run(app, ['npm', 'ls', 'undici'])).not.toContain('undici@7');
      await dispatches(nodeOf(24), 'undici');
      await works(app, nodeOf(24));
    });

    test('runs on Node 24 with @kubernetes/client-node 2', async () => {
      await run(app, [
        'npm',
        'pkg',
        'set',
        'overrides.@kubernetes/client-node=$@kubernetes/client-node',
        'dependencies.@kubernetes/client-node=^2',
      ]);
      await install(app, [], nodeOf(24));
      expect(await run(app, ['npm', 'ls', '@kubernetes/client-node'])).not.toContain('client-node@1');
      await works(app, nodeOf(24));
    });
  });
});
