import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { ConsoleLogger, Logger } from '@nestjs/common';
import { ConditionalModule, ConfigModule, ConfigService, registerAs } from '@nestjs/config';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import Joi from 'joi';
import { ConfigMapModule, defineConfig, Environment, withEnvironment } from 'nest-cloud-kubernetes/config';
import { z } from 'zod';
import { startApi } from '../../../../test/support/api.js';
import { afterTest, folderWith, moduleOf, recordingLogger, useProcess } from '../../../../test/support/app.js';
import { eventually } from '../../../../test/support/eventually.js';
import { configure } from '../support.js';

/** `imports` is called once the process has its files and variables, as `forRoot` reads them at once. */
async function adopted(imports: (folder: string) => any[], data: Record<string, string> = {}, files = {}) {
  const api = await startApi();
  api.setConfigMap('app', data);
  api.setSecret('db', { DB_PASSWORD: 'hunter22' });
  const folder = useProcess({ env: api.env, files });
  const sources = ConfigMapModule.forRoot({ name: 'app', secrets: ['db'], reload: false });
  const root = moduleOf({ imports: [...imports(folder), sources] });
  const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
  afterTest(() => app.close());
  const edit = (next: Record<string, string>) => (api.setConfigMap('app', next), app.get(Environment).refresh());
  return { app, edit, config: app.get(ConfigService), environment: app.get(Environment) };
}

const Env = z.object({ WORKERS: z.coerce.number().default(2), DB_PASSWORD: z.string() });

describe('withEnvironment', () => {
  test("validate sees the cluster's values, and only a ConfigMap's stay in process.env", async () => {
    const { app, config, edit } = await adopted(
      () => [withEnvironment(ConfigModule, { validate: (env) => Env.parse(env) })],
      { WORKERS: '8' },
      { '.env': 'DB_PASSWORD=laptop' },
    );
    const seen = () => [config.get('WORKERS'), config.get('DB_PASSWORD'), process.env.WORKERS, process.env.DB_PASSWORD];
    expect(seen()).toEqual([8, 'hunter22', '8', undefined]);
    await expect(edit({ WORKERS: 'many' })).rejects.toThrow(/refuses the settings[^]*WORKERS/);
    await edit({ WORKERS: '9' });
    expect(seen()).toEqual([9, 'hunter22', '9', undefined]);
    await app.close();
    expect([process.env.WORKERS, process.env.DB_PASSWORD]).toEqual([undefined, 'laptop']);
  });

  test.each<[string, () => any[]]>([
    ['validated', () => [withEnvironment(ConfigModule.forRoot({ validate: () => ({ WORKERS: 2 }) }))]],
    ['failed', () => [withEnvironment(ConfigModule.forRoot({ validate: (env) => Env.parse(env) }))]],
    ['expanded', () => [withEnvironment(ConfigModule.forRoot({ expandVariables: true }))]],
    ['validated', () => [withEnvironment(ConfigModule), ConfigModule.forRoot({ validationSchema: Joi.object() })]],
  ])('a finished forRoot that has %s stops the boot, and says what to write', async (what, imports) => {
    await expect(adopted(imports, {}, { '.env': 'URL=pg://${DB_HOST}' })).rejects.toThrow(
      new RegExp(`has ${what}[^]*Write withEnvironment\\(ConfigModule, `),
    );
  });

  test('a key that was read from process.env before the cluster could be stops the boot', async () => {
    const imports = () => [
      withEnvironment(ConfigModule),
      ConditionalModule.registerWhen(moduleOf({}), 'USE_CACHE'),
      moduleOf({ providers: [{ provide: 'db', useValue: [process.env.DB_PASSWORD, process.env.SAME] }] }),
    ];
    await expect(
      adopted(imports, { USE_CACHE: 'false', SAME: '1', UNREAD: '1' }, { '.env': 'SAME=1' }),
    ).rejects.toThrow(
      /were there:\n.*"DB_PASSWORD" \(Secret default\/db\)\n.*"USE_CACHE".*\nRead each from ConfigService/,
    );
  });

  test('around a finished forRoot, env files are below the cluster and registerAs sees it', async () => {
    const db = registerAs('db', () => ({ host: process.env.DB_HOST, password: process.env.DB_PASSWORD }));
    const { app, config, environment } = await adopted(
      (folder) => [withEnvironment(ConfigModule.forRoot({ envFilePath: join(folder, 'dev.env'), load: [db] }))],
      { DB_HOST: 'pg' },
      { 'dev.env': 'DB_HOST=localhost\nDB_PASSWORD=laptop\nONLY=here' },
    );
    expect([app.get(db.KEY), config.get('ONLY'), environment.get('db.host')]).toEqual([
      { host: 'pg', password: 'hunter22' },
      'here',
      'pg',
    ]);
  });

  test("a validator's message shows no Secret", async () => {
    const validate = ({ DB_PASSWORD }: Record<string, string>) => {
      throw new Error(`DB_PASSWORD is ${DB_PASSWORD}, which starts with ${DB_PASSWORD!.slice(0, 6).toUpperCase()}`);
    };
    const error = await adopted(() => [withEnvironment(ConfigModule, { validate })]).catch((thrown) => thrown);
    expect([error.message, error.cause]).toEqual([
      expect.stringMatching(/DB_PASSWORD is \*+, .* with \*+$/),
      undefined,
    ]);
  });

  test('an edit changes neither a random default nor what the app has set', async () => {
    const jwt = registerAs('jwt', () => ({ key: process.env.JWT_KEY ?? randomUUID(), ttl: process.env.TTL }));
    const { config, edit } = await adopted(() => [withEnvironment(ConfigModule, { load: [jwt] })], { TTL: '1' });
    const key = config.get('jwt.key');
    config.set('MODE', 'mine');
    await edit({ TTL: '2', MODE: 'theirs' });
    expect([config.get('jwt'), config.get('MODE')]).toEqual([{ key, ttl: '2' }, 'mine']);
    await edit({ JWT_KEY: 'chosen' });
    expect(config.get('jwt.key')).toBe('chosen');
  });

  test('an edit reaches a list whose items hold a function', async () => {
    const redis = registerAs('redis', () => ({ nodes: [{ host: process.env.HOST_A, retry: () => 1 }] }));
    const { config, edit } = await adopted(() => [withEnvironment(ConfigModule, { load: [redis] })], { HOST_A: 'a' });
    await edit({ HOST_A: 'b' });
    expect(config.get('redis.nodes')).toMatchObject([{ host: 'b' }]);
  });

  test('around a finished forRoot, an early read stops the boot too', async () => {
    const imports = () => [
      withEnvironment(ConfigModule.forRoot()),
      ConditionalModule.registerWhen(moduleOf({}), 'USE_CACHE'),
    ];
    await expect(adopted(imports, { USE_CACHE: 'false', A: '2' }, { '.env': 'A=$1' })).rejects.toThrow(
      /were there:\n.*"USE_CACHE".*\nRead/,
    );
  });

  test("two calls take each other for no early read, and leave Node's process.env", async () => {
    const imports = () => {
      const feature = moduleOf({ imports: [withEnvironment(ConfigModule)] });
      return [withEnvironment(ConfigModule), feature];
    };
    let before: unknown;
    const { config } = await adopted(() => ((before = process.env), imports()), { A: '2' }, { '.env': 'A=1' });
    expect([config.get('A'), process.env === before]).toEqual(['2', true]);
  });

  test('a further forRoot that loads the same env file is no early read', async () => {
    const imports = () => [withEnvironment(ConfigModule.forRoot()), ConfigModule.forRoot()];
    const { config } = await adopted(imports, { A: '2' }, { '.env': 'A=1' });
    expect(config.get('A')).toBe('2');
  });

  test("a test's override of a registerAs object holds", async () => {
    useProcess({});
    const db = registerAs('db', () => ({ host: 'real' }));
    const module = await Test.createTestingModule({ imports: [withEnvironment(ConfigModule, { load: [db] })] })
      .overrideProvider(db.KEY)
      .useValue({ host: 'fake' })
      .compile();
    afterTest(() => module.close());
    expect(module.get(ConfigService).get('db.host')).toBe('fake');
  });
});

describe('apps in one process', () => {
  async function cluster() {
    const api = await startApi();
    api.setConfigMap('one', { WORKERS: '8', ONLY: 'one' });
    api.setConfigMap('two', { WORKERS: '3' });
    api.setSecret('db', { DB_PASSWORD: 'hunter22' });
    useProcess({ env: api.env });
    const boot = async (name: string, options: object = {}, providers: any[] = []) => {
      const imports = [withEnvironment(ConfigModule, options), ConfigMapModule.forRoot({ name, secrets: ['db'] })];
      const root = moduleOf({ imports, providers });
      const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
      afterTest(() => app.close());
      return app;
    };
    return { api, boot };
  }

  test("do not take each other's values for the pod's variables", async () => {
    const { api, boot } = await cluster();
    const apps = [await boot('one'), await boot('two')] as const;
    const seen = (key: string) => apps.map((app) => app.get(ConfigService).get(key));
    expect([seen('WORKERS'), seen('ONLY')]).toEqual([
      ['8', '3'],
      ['one', undefined],
    ]);
    api.setConfigMap('two', { WORKERS: '4' });
    await apps[1].get(Environment).refresh();
    expect(seen('WORKERS')).toEqual(['8', '4']);
    await apps[0].close();
    expect([process.env.WORKERS, process.env.ONLY]).toEqual(['4', undefined]);
    await apps[1].close();
    expect(process.env.WORKERS).toBeUndefined();
  });

  test('that boot together leave no Secret in process.env', async () => {
    const { boot } = await cluster();
    const slow = (ms: number) => ({ load: [async () => (await sleep(ms), { seen: process.env.DB_PASSWORD })] });
    const apps = await Promise.all([boot('one', slow(100)), boot('two', slow(150))]);
    expect(apps.map((app) => app.get(ConfigService).get('seen'))).toEqual(['hunter22', 'hunter22']);
    expect(process.env.DB_PASSWORD).toBeUndefined();
  });

  const failing = { provide: 'db', inject: [ConfigService], useFactory: () => Promise.reject(new Error('no')) };
  test.each<[string, string, object, any[]]>([
    ['a source', 'absent', {}, []],
    ['a validator', 'one', { validate: () => z.never().parse(1) }, []],
    ['a provider', 'one', {}, [failing]],
  ])('a boot that fails on %s leaves process.env as it was, and no watch', async (_what, name, options, providers) => {
    const { api, boot } = await cluster();
    const before = process.env;
    await expect(boot(name, options, providers)).rejects.toThrow();
    await eventually(
      () => expect([process.env === before, process.env.WORKERS, api.openWatches]).toEqual([true, undefined, 0]),
      3000,
    );
  });
});

describe('the termination message', () => {
  async function messageAfter(...[options, rest]: [Parameters<typeof configure>[1], object]) {
    const api = await startApi();
    api.setConfigMap('app', { 'db.port': 'abc' });
    api.setSecret('db', { DB_PASSWORD: 'hunter22' });
    const file = join(folderWith({ log: '' }), 'log');
    const booting = configure(
      api,
      { name: 'app', secrets: ['db'], ...options },
      { env: { TERMINATION_MESSAGE_PATH: file }, ...rest },
    );
    await expect(booting).rejects.toThrow();
    return readFileSync(file, 'utf8');
  }
  const failing = () => Promise.reject(new Error('login with hunter22 failed'));
  const parsing = () => JSON.parse('{"user": "orders", "password": swordfish-and-more}');

  test.each<[string, any, object]>([
    ['db.port (ConfigMap default/app): must be a number', { schemas: [defineConfig('db.port', z.number())] }, {}],
    ['There is no ConfigMap default/other', { name: 'other' }, {}],
    ['application.yaml, line 1', {}, { files: { 'application.yaml': 'a: [' } }],
    ['login with ****** failed', {}, { providers: [{ provide: 'db', inject: [Environment], useFactory: failing }] }],
    [
      "'s', ****** is not valid JSON",
      {},
      { providers: [{ provide: 'db', inject: [Environment], useFactory: parsing }] },
    ],
  ])('holds the reason: %s', async (reason, options, rest) => {
    expect(await messageAfter(options, rest)).toContain(reason);
  });
});

test("logging.level sets the levels of Nest's logger by context, live, and leaves it as it was", async () => {
  const lines: string[] = [];
  class Recording extends ConsoleLogger {
    protected override printMessages(messages: unknown[], context = '', level = '') {
      if (messages[0] === 'x') lines.push(`${context} ${level}`);
    }
  }
  const folder = useProcess({ files: { 'application.yaml': 'logging.level: {root: WARN, OrdersService: debug}' } });
  const root = moduleOf({ imports: [ConfigMapModule.forRoot({ reload: false })] });
  const app = await NestFactory.createApplicationContext(root, { logger: new Recording({ logLevels: ['log'] }) });
  afterTest(() => Logger.overrideLogger(recordingLogger()));
  afterTest(() => app.close());
  const written = () => {
    for (const logger of [new Logger('OrdersService'), new Logger('Other')])
      for (const level of ['debug', 'log', 'warn'] as const) logger[level]('x');
    return lines.splice(0).join();
  };
  const edit = (yaml: string) => (
    writeFileSync(join(folder, 'application.yaml'), yaml),
    app.get(Environment).refresh()
  );

  expect(written()).toBe('OrdersService debug,OrdersService log,OrdersService warn,Other warn');
  await edit('logging.level.orders-service: off');
  expect(written()).toBe('Other log,Other warn');
  await expect(edit('logging.level.root: loud')).rejects.toThrow(/logging.level.root .*must be one of/);
  await edit('');
  expect(written()).toBe('OrdersService log,OrdersService warn,Other log,Other warn');
});
