import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, jest, test } from '@jest/globals';
import { defineConfig, refreshable } from 'nest-cloud-kubernetes/config';
import { pino } from 'pino';
import { z } from 'zod';
import { startApi } from '../../../test/support/api.js';
import { folderWith } from '../../../test/support/app.js';
import { elapse, useFakeClock, useFastClock } from '../../../test/support/clock.js';
import { eventually } from '../../../test/support/eventually.js';
import { configure } from './support.js';

type Data = Record<string, string>;
const Pricing = defineConfig('pricing', z.object({ vatRate: z.number().max(1).default(0.2) }));
const Db = defineConfig(
  'db',
  z.object({
    password: z.string().default('none'),
    pool: z.object({ maxSize: z.number().default(1) }),
    tls: z.object({ cert: z.string() }).optional(),
  }),
);

async function running(data: Data, secret: Data = {}, options: Parameters<typeof configure>[1] = {}, rest = {}) {
  const api = await startApi();
  api.setConfigMap('app', data);
  api.setSecret('db', secret);
  const all = { name: 'app', secrets: ['db'], schemas: [Pricing, Db], reload: false, ...options };
  const app = await configure(api, all, rest);
  const edit = (next: Data) => (api.setConfigMap('app', next), app.environment.refresh());
  const warnings = () => app.logs.filter((line) => line.startsWith('WARN')).join('\n');
  return { ...app, api, edit, warnings, pricing: app.app.get(Pricing.token), db: app.app.get(Db.token) };
}

describe('keys that are named like variables', () => {
  const dotenv = '# local\nexport DB_PASSWORD="pw"\nDB_POOL_MAX_SIZE=5 # five\n';
  const plain = { DB_PASSWORD: 'pw', db_pool_max_size: '5' };
  test.each<[string, () => Parameters<typeof running>]>([
    ['a ConfigMap', () => [plain]],
    ['a Secret', () => [{}, plain]],
    ['a mount', () => [{}, {}, { paths: [folderWith(plain)] }]],
    [
      'a source with a prefix',
      () => [{}, { PASSWORD: 'pw', POOL_MAXSIZE: '5' }, { secrets: [{ name: 'db', prefix: 'db' }] }],
    ],
    ['the key .env', () => [{ '.env': dotenv, 'application.yaml': 'db.password: lower' }]],
    ['the key app.env', () => [{}, { 'app.env': dotenv, other: 'key' }]],
    ['a path', () => [{}, {}, { paths: [join(folderWith({ 'prod.env': dotenv }), 'prod.env')] }]],
    ['the local .env', () => [{}, {}, {}, { files: { '.env': dotenv } }]],
  ])('bind from %s', async (_place, input) => {
    const { db, environment, warnings } = await running(...input());
    expect([db.value, environment.get('DB_PASSWORD'), warnings()]).toEqual([
      { password: 'pw', pool: { maxSize: 5 } },
      'pw',
      '',
    ]);
  });

  test('they are listed and reloaded as written, and a plain app.env is a value', async () => {
    const { edit, values, db } = await running({ DB_PASSWORD: 'a', 'app.env': 'prod' });
    expect(await edit({ DB_PASSWORD: 'b ${c}', 'app.env': 'prod' })).toEqual(['DB_PASSWORD']);
    expect([values(), db.value.password]).toEqual([{ DB_PASSWORD: 'b ${c}', 'app.env': 'prod' }, 'b ${c}']);
  });

  test('a .env file is below the cluster, also once dotenv has copied it into process.env', async () => {
    const rest = { files: { '.env': 'DB_PASSWORD=laptop\nno assignment' }, env: { DB_PASSWORD: 'laptop' } };
    const { db, warnings } = await running({}, { DB_PASSWORD: 'real' }, {}, rest);
    expect([db.value.password, warnings()]).toEqual(['real', expect.stringContaining('.env, line 2 is not read')]);
  });

  test('what overrides a Secret, is overridden by a variable or comes too late is told, without its value', async () => {
    const data = { 'db.password': 'changeme', APP_PORT: '8080', NODE_OPTIONS: '-x' };
    const { warnings } = await running(data, { DB_PASSWORD: 'hunter22' }, {}, { env: { APP_PORT: '3000' } });
    expect(warnings()).toContain('"db.password" (ConfigMap default/app) overrides "DB_PASSWORD" (Secret default/db)');
    expect(warnings()).toContain('"APP_PORT" (ConfigMap default/app) has no effect');
    expect(warnings()).not.toMatch(/hunter22|changeme/);
    await expect(running({ NEST_PROFILES_ACTIVE: 'prod' })).rejects.toThrow('cannot choose the profiles');
  });
});

describe('files among keys', () => {
  const file = { 'settings.yaml': 'pricing.vat-rate: 0.07' };

  test('the only file still counts beside a second key, and an edit that would demote it is refused', async () => {
    const { edit, pricing } = await running(file);
    await edit({ ...file, note: 'hello', 'logging.json': 'true' });
    await expect(edit({ ...file, 'application.yaml': 'a: 1' })).rejects.toThrow(
      '(settings.yaml) would no longer be read',
    );
    expect(pricing.value.vatRate).toBe(0.07);
  });

  test("one that is not read is told of, and stops the boot if a schema's default would stand in", async () => {
    const rivals = { 'other.json': '{"a": 1}' };
    await expect(running({ ...file, ...rivals })).rejects.toThrow(
      '(settings.yaml) sets "pricing.vat-rate", but is not read',
    );
    const { warnings } = await running({ 'application.yaml': 'b: 1', 'application-dev.yaml': 'b: 2', ...rivals });
    expect(warnings().split('\n')).toEqual([expect.stringContaining('(other.json) is one text value')]);
  });

  test('a volume below another is read', async () => {
    const volume = (folder: string, name: string, text: string) => {
      mkdirSync(join(folder, '..1'), { recursive: true });
      writeFileSync(join(folder, '..1', name), text);
      symlinkSync('..1', join(folder, '..data'));
      symlinkSync(`..data/${name}`, join(folder, name));
    };
    const mount = folderWith();
    volume(mount, 'application.yaml', 'a: 1');
    volume(join(mount, 'db'), 'password', 'pw');
    volume(join(mount, 'more'), 'application.yaml', 'b: 2');
    expect((await running({}, {}, { paths: [mount] })).values()).toEqual({ a: '1', b: '2', 'db.password': 'pw' });
  });
});

describe('edits', () => {
  test.each<Data>([
    { 'pricing.vatRaet': '0.07' },
    { 'application.yaml': 'pricing: {tax-rate: 0.08}' },
    { PRICING_VAT: '0.07' },
    { 'pricng.vatRate': '0.08' },
    { 'application.yaml': 'pricing:\nvatRate: 0.07' },
  ])('a slip is refused with the nearest name: %j', async (slip) => {
    const { edit, pricing } = await running({ 'pricing.vatRate': '0.07' });
    await expect(edit(slip)).rejects.toThrow(/drops "pricing.vatRate" .*Did you mean pricing.vat-?rate\?/i);
    expect(pricing.value.vatRate).toBe(0.07);
  });

  test('an unknown key alone is a warning, a deleted key goes, and two schemas may share a prefix', async () => {
    const schemas = [Pricing, Db, defineConfig('pricing.sale', z.object({ on: z.boolean() }))];
    const { edit, pricing, warnings } = await running(
      { 'pricing.vatRate': '0.07', 'pricing.sale.on': 'no' },
      {},
      { schemas },
    );
    await edit({ 'pricing.vatRate': '0.07', 'pricing.sale.on': 'no', 'pricing.vat': '1' });
    expect(warnings()).toMatch(
      /^WARN "pricing.vat" \(ConfigMap default\/app\) is in no schema.* pricing.vat-rate\? \w+$/,
    );
    await edit({ 'pricing.sale.on': 'no', 'pricing.vat': '1', unrelated: 'key' });
    expect(pricing.value.vatRate).toBe(0.2);
  });

  test.each(['pricing.vat-rate: 19', 'a: ['])(
    'a refused ConfigMap holds back no Secret, and makes one Event: %s',
    async (bad) => {
      const { api, edit, db, environment } = await running({}, { DB_PASSWORD: 'old-one' });
      await expect(edit({ 'application.yaml': bad })).rejects.toThrow('ConfigMap default/app');
      api.setSecret('db', { DB_PASSWORD: 'new-one' });
      await expect(environment.refresh()).rejects.toThrow('ConfigMap default/app');
      expect([db.value.password, db.stale, environment.status.refusals]).toEqual(['new-one', true, 1]);
      await eventually(() =>
        expect(api.list('Event')).toMatchObject([
          { reason: 'EditRefused', involvedObject: { kind: 'ConfigMap', name: 'app' } },
        ]),
      );
    },
  );

  test('two edits that are valid only together apply beside a bad third', async () => {
    const pair = z.object({ user: z.string().optional(), key: z.string().optional() });
    const Login = defineConfig(
      'login',
      pair.refine(({ user, key }) => !user === !key),
    );
    const options = { sources: [{ name: 'third', optional: true }], schemas: [Pricing, Db, Login] };
    const { api, edit, values } = await running({}, {}, options);
    api.setConfigMap('third', { 'pricing.vat-rate': '19' });
    api.setSecret('db', { 'login.key': 'k' });
    await expect(edit({ 'login.user': 'u' })).rejects.toThrow('ConfigMap default/third');
    expect(values()).toEqual({ 'login.key': 'k', 'login.user': 'u' });
  });

  test('what a replica has read refuses nothing: a read that would throw keeps its last value', async () => {
    const { edit, environment, logs } = await running({ limit: '5', gone: '6', script: 'echo' });
    const read = () => [
      environment.get('limit', z.number()),
      environment.get('gone', z.number()),
      environment.get('script'),
    ];
    expect(read()).toEqual([5, 6, 'echo']);
    await edit({ limit: 'many', script: 'echo ${X}', other: 'applied' });
    expect([environment.get('limit', z.string()), environment.get('other')]).toEqual(['many', 'applied']);
    expect([read(), read()]).toEqual(Array(2).fill([5, 6, 'echo']));
    expect(logs.filter((line) => line.includes('keeps its last value'))).toHaveLength(3);
    expect(() => environment.get('other', z.number())).toThrow('must be a number');
    await edit({ limit: '7', gone: '8', script: 'ls' });
    expect(read()).toEqual([7, 8, 'ls']);
  });

  test.each(['db: {tls: {}}', 'db:\n  tls:'])('an optional group that is only named is unset: %j', async (yaml) => {
    expect((await running({ 'application.yaml': yaml })).db.value.tls).toBeUndefined();
  });

  test('the values of a deleted ConfigMap wait a minute for it to be created again', async () => {
    const { api, edit, environment, pricing } = await running(
      { 'pricing.vat-rate': '0.07' },
      {},
      { name: undefined },
      { env: { NEST_APPLICATION_NAME: 'app' } },
    );
    useFakeClock();
    const seen = async () => (await environment.refresh(), [pricing.value.vatRate, pricing.stale]);
    api.delete('ConfigMap', 'app');
    expect(await seen()).toEqual([0.07, true]);
    await edit({ 'pricing.vat-rate': '0.1' });
    expect(await seen()).toEqual([0.1, false]);
    api.delete('ConfigMap', 'app');
    await seen();
    jest.advanceTimersByTime(60_000);
    expect(await seen()).toEqual([0.2, false]);
  });

  test('a slow refreshable is built one at a time, and each build is used', async () => {
    useFastClock();
    const events: string[] = [];
    const useFactory = async ({ password }: { password: string }) => (
      events.push('build'),
      await elapse(1000),
      password
    );
    const providers = [refreshable({ provide: 'pool', config: Db, useFactory })];
    const { app, edit } = await running({}, {}, {}, { providers });
    app.get('pool').changes.subscribe(() => events.push('use'));
    for (let i = 1; i <= 12; i++) await Promise.all([edit({ 'db.password': `${i}` }), elapse(200)]);
    await eventually(() => expect(app.get('pool').value).toBe('12'));
    expect(events.join(' ')).toMatch(/^build( build use){3,5}$/);
  });

  test("the documented line keeps pino's level", async () => {
    const { edit, environment } = await running({});
    const logger = pino();
    const Level = z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info');
    environment
      .bind({ prefix: 'logging.level.root', schema: Level })
      .changes.subscribe((level) => (logger.level = level));
    await edit({ 'logging.level.root': 'DEBUG' });
    expect(logger.level).toBe('debug');
  });
});
