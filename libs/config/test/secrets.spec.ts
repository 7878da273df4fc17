import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, test } from '@jest/globals';
import { defineConfig, refreshable } from 'nest-cloud-kubernetes/config';
import * as v from 'valibot';
import { z } from 'zod';
import { startApi } from '../../../test/support/api.js';
import { folderWith } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { configure } from './support.js';

const MARKER = 'hunter2marker';
const shown = (...things: unknown[]) =>
  things.map((thing) => inspect(thing, { depth: 20, showHidden: true }) + JSON.stringify(thing)).join();
const quoting = z
  .string()
  .superRefine((text, context) => context.addIssue({ code: 'custom', message: `bad: ${text.toUpperCase()}` }));
const throwing = v.pipe(
  v.string(),
  v.transform((text) => JSON.parse(text)),
);

test.each<[string, Record<string, string>, Record<string, string>, any]>([
  ['conversion', { 'db.x': MARKER }, {}, z.number()],
  ["a schema's message", { 'db.x': MARKER }, {}, v.pipe(v.string(), v.email())],
  ['a message that changes it', { 'db.x': MARKER }, {}, quoting],
  ['a transform that throws', { 'db.x': MARKER }, {}, throwing],
  ['an item of its list', { 'db.x': `a@b.cd,${MARKER}` }, {}, v.array(v.pipe(v.string(), v.email()))],
  ['a value made from it', { password: MARKER }, { 'db.x': 'pg://u:${password}@h' }, quoting],
  ['a placeholder named by it', { password: MARKER }, { 'db.x': '${${password}}' }, z.string()],
  ['YAML syntax', { 'a.yaml': `db:\n  x: |${MARKER}\n` }, {}, z.string()],
  ['a YAML alias', { 'a.yaml': `db.x: *${MARKER}` }, {}, z.string()],
  ['a YAML tag', { 'a.yaml': `db.x: !${MARKER}` }, {}, z.string()],
  ['JSON syntax', { 'a.json': `{"db.x": ${MARKER}}` }, {}, z.string()],
  ['properties syntax', { 'a.properties': `db.x=${MARKER}\\u` }, {}, z.string()],
  ['a profile expression', { 'a.yaml': `spring.profiles: ${MARKER} &` }, {}, z.string()],
])('a Secret does not show through %s, at boot, in a reload or from a mount', async (_path, secret, data, member) => {
  const api = await startApi();
  const schemas = [
    defineConfig(
      'db',
      'pipe' in member && 'def' in member ? z.object({ x: member.optional() }) : v.object({ x: v.optional(member) }),
    ),
  ];
  const options = { name: 'app', secrets: ['db'], schemas };
  api.setConfigMap('app', {});
  api.setSecret('db', {});
  const { environment, logs } = await configure(api, options);
  api.setSecret('db', secret);
  api.setConfigMap('app', data);
  const errors = [
    await environment.refresh().catch((error) => error),
    await configure(api, options, { logs }).catch((error) => error),
    await configure(api, { name: 'app', paths: [folderWith(secret)], schemas }, { logs }).catch((error) => error),
  ];
  expect(errors.map(({ code }) => code)).toEqual(Array(3).fill(expect.stringMatching(/^(CONFIG|PLACEHOLDER)_/)));
  expect(shown(errors, logs, environment.status).toLowerCase()).not.toContain(MARKER);
});

test("nor through inspection, a reload's log, a failed rebuild, a subscriber's error or process.env", async () => {
  const api = await startApi();
  api.setSecret('db', { 'db.password': MARKER });
  api.setConfigMap('app', { url: 'pg://u:${db.password}@h' });
  const Db = defineConfig('db', z.object({ password: z.string() }));
  const useFactory = ({ password }: any) =>
    password === MARKER ? { password } : Promise.reject(new Error(`pg://u:${encodeURIComponent(password)}@h refused`));
  const { app, environment, logs } = await configure(
    api,
    { name: 'app', secrets: ['db'], schemas: [Db] },
    { providers: [refreshable({ provide: 'pool', config: Db, useFactory })] },
  );
  app.get(Db.token).changes.subscribe(({ password }: any) => {
    throw new Error(password);
  });
  api.setSecret('db', { 'db.password': `${MARKER}/2` });
  await eventually(() => expect(logs.filter((line) => line.includes('******')).length).toBeGreaterThanOrEqual(2));
  expect(environment.origin('url')?.secret).toBe(true);
  expect(
    shown(
      environment,
      environment.status,
      environment.origin('url'),
      app.get(Db.token),
      app.get('pool'),
      logs,
      process.env,
    ),
  ).not.toContain(MARKER);
});

test('nor once it has been replaced, when closing what was built from it fails', async () => {
  const api = await startApi();
  api.setSecret('db', { 'db.password': MARKER });
  const pool = refreshable({
    provide: 'pool',
    config: defineConfig('db', z.object({ password: z.string() })),
    useFactory: (config) => config,
    close: ({ password }) => Promise.reject(new Error(`pg://u:${password}@h is gone`)),
  });
  const { logs } = await configure(api, { secrets: ['db'] }, { providers: [pool] });
  api.setSecret('db', { 'db.password': 'another' });
  await eventually(() => expect(logs).toContainEqual(expect.stringContaining('Could not close pool')));
  expect(logs.join()).not.toContain(MARKER);
});

test('nor when the first build fails the boot', async () => {
  const api = await startApi();
  api.setSecret('db', { 'db.password': MARKER });
  const pool = refreshable({
    provide: 'pool',
    config: defineConfig('db', z.object({ password: z.string() })),
    useFactory: ({ password }) => Promise.reject(new Error(`pg://u:${password}@h refused`)),
  });
  const logs: string[] = [];
  const error = await configure(api, { secrets: ['db'] }, { providers: [pool], logs }).catch((thrown) => thrown);
  expect(error.message).toContain('pg://u:******@h refused');
  expect(shown(error, logs)).not.toContain(MARKER);
});

test("a schema's message does not quote a variable, which a secretKeyRef may have set", async () => {
  const address = v.pipe(v.string(), v.email());
  const error = await configure(
    undefined,
    { schemas: [defineConfig('db', v.object({ password: address, url: address }))] },
    { env: { DB_PASSWORD: MARKER }, files: { 'application.yaml': 'db.url: pg://u:${DB_PASSWORD}@h' } },
  ).catch((thrown) => thrown);
  expect(error.message).toContain('db.password (variable DB_PASSWORD): Invalid email');
  expect(shown(error)).not.toContain(MARKER);
});

describe('a variable, which a secretKeyRef may have set', () => {
  const blaming = z
    .object({ x: z.string(), user: z.string().default('ada') })
    .superRefine(({ x }, context) => context.addIssue({ code: 'custom', path: ['user'], message: `not with ${x}` }));
  const passwordOfUrl = z
    .string()
    .superRefine((url, context) => context.addIssue({ code: 'custom', message: `weak: ${new URL(url).password}` }));

  test.each<[string, string, string, any]>([
    ['a message that changes it', MARKER, '', z.object({ x: quoting })],
    ['a transform that quotes its start', `${MARKER}-and-much-more-than-is-quoted`, '', v.object({ x: throwing })],
    ['an item of its list', `a@b.cd,${MARKER}`, '', v.object({ x: v.array(v.pipe(v.string(), v.email())) })],
    ["a group's rule that blames another key", MARKER, '', blaming],
    ['a part of a value made from it', MARKER, 'db.url: pg://u:${DB_X}@h', z.object({ url: passwordOfUrl })],
    ['a placeholder named by it', MARKER, 'db.url: ${${DB_X}}', z.object({ url: z.string() })],
  ])('does not show through %s', async (_path, value, yaml, schema) => {
    const error = await configure(
      undefined,
      { schemas: [defineConfig('db', schema)] },
      { env: { DB_X: value }, files: { 'application.yaml': yaml } },
    ).catch((thrown) => thrown);
    expect(error.code).toMatch(/^(CONFIG_INVALID|PLACEHOLDER_UNRESOLVED)$/);
    expect(shown(error).toLowerCase()).not.toContain(MARKER.slice(0, 7));
  });

  test('is replaced by its name in the errors of a subscriber, a rebuild and a first build', async () => {
    const Db = defineConfig('db', z.object({ url: z.string(), size: z.number() }));
    const fail = ({ url }: any) => Promise.reject(new Error(`${url} refused ${new URL(url).password}`));
    const pool = refreshable({ provide: 'pool', config: Db, useFactory: (db) => (db.size === 1 ? db : fail(db)) });
    const logs: string[] = [];
    const start = (size: number) =>
      configure(
        undefined,
        { schemas: [Db] },
        {
          providers: [pool],
          logs,
          env: { DB_URL: `pg://u:${MARKER}@h` },
          files: { 'application.yaml': `db.size: ${size}` },
        },
      );
    const { app, folder } = await start(1);
    app.get(Db.token).changes.subscribe(fail);
    writeFileSync(join(folder, 'application.yaml'), 'db.size: 2');
    await eventually(() => {
      expect(logs).toContainEqual(expect.stringContaining('A subscriber failed: ${DB_URL} refused ${DB_URL}'));
      expect(logs).toContainEqual(expect.stringContaining('so the old one stays: ${DB_URL} refused'));
    });
    const error = await start(2).catch((thrown) => thrown);
    expect(error.message).toContain('${DB_URL} refused');
    expect(shown(error, logs)).not.toContain(MARKER);
  });
});
