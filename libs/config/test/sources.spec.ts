import { describe, expect, test } from '@jest/globals';
import { ConfigMapModule, defineConfig, Environment } from 'nest-cloud-kubernetes/config';
import { z } from 'zod';
import { asPodOf, startApi } from '../../../test/support/api.js';
import { boot, folderWith, moduleOf } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { configure } from './support.js';

const SHOP_IN_PROD = { env: { SPRING_APPLICATION_NAME: 'shop', SPRING_PROFILES_ACTIVE: 'prod' } };

describe('sources', () => {
  test('files lie under mounts, under Secrets, under ConfigMaps, under variables', async () => {
    const api = await startApi();
    api.setSecret('db', { 'k.c': 's', 'k.d': 's', 'k.e': 's' });
    api.setConfigMap('app', { 'k.d': 'c', 'k.e': 'c' });
    const paths = [folderWith({ 'k/b': 'm\n', 'k.c': 'm', 'k.d': 'm' })];
    const { values, environment } = await configure(
      api,
      { name: 'app', secrets: ['db'], paths },
      { files: { 'application.yaml': 'k: {a: f, b: f}' }, env: { K_E: 'v' } },
    );
    expect(Object.values(values())).toEqual(['f', 'm', 's', 'c', 'v']);
    expect(environment.origin('k.d')).toMatchObject({
      source: 'ConfigMap default/app',
      secret: false,
      overrides: [{ source: 'Secret default/db' }, { source: paths[0] }],
    });
  });

  test("with nothing named, the app's ConfigMap and its profile's variant are read, and no Secret", async () => {
    const api = await startApi();
    api.setConfigMap('shop-prod', { a: 'prod' });
    api.setConfigMap('shop', { a: 'base', b: 'base' });
    api.setConfigMap('shop-dev', { a: 'dev' });
    expect((await configure(api, {}, SHOP_IN_PROD)).values()).toEqual({ a: 'prod', b: 'base' });
    expect(api.requests.map(({ resource }) => resource)).not.toContain('secrets');
  });

  test("among several keys, the app's files beat application's, and the others are text", async () => {
    const api = await startApi();
    api.setConfigMap('shop', {
      'shop-prod.properties': 'a=4',
      'shop.yaml': 'spring.profiles: prod\nb: 3\n---\n{a: 3, b: 0, list: [z]}',
      'application-prod.json': '{"a": 2, "b": 2, "c": 2}',
      'application.yml': '{a: 1, b: 1, c: 1, d: 1, e: 1, list: [x, y]}',
      e: '5',
      'other.yaml': '{{ not parsed',
    });
    expect((await configure(api, {}, SHOP_IN_PROD)).values()).toEqual({
      a: '4',
      b: '3',
      c: '2',
      d: '1',
      e: '5',
      'list[0]': 'z',
      'other.yaml': '{{ not parsed',
    });
  });

  test('a lone file key is parsed whatever its name, from binaryData too', async () => {
    const api = await startApi();
    const metadata = (name: string) => ({ kind: 'ConfigMap', metadata: { name } });
    api.apply({ ...metadata('one'), binaryData: { 'any.YAML': Buffer.from('\uFEFFa: é\r\n').toString('base64') } });
    api.apply({ ...metadata('two'), binaryData: { keystore: '/v8A' } });
    expect((await configure(api, { name: 'one', sources: ['two'] })).values()).toEqual({ a: 'é', keystore: '/v8A' });
  });

  test("a Java team's settings choose sources by name and label, with namespaces and prefixes", async () => {
    const api = await startApi();
    api.setConfigMap('common', { x: '1' }, { namespace: 'shared' });
    api.setConfigMap('mail', { x: '2' });
    for (const name of ['p1', 'p2'])
      api.setConfigMap(name, { x: name }, { labels: { 'app.kubernetes.io/part-of': 'shop' } });
    api.setSecret('db', { password: 'pw' }, { labels: { kind: 'db' } });
    api.setSecret('unrelated', { token: 't' });
    const yaml = `
spring.config.import: "kubernetes:"
spring.cloud.kubernetes:
  config:
    name: common
    use-name-as-prefix: true
    sources:
      - namespace: shared
      - {name: mail, explicit-prefix: smtp.out}
      - labels: {app.kubernetes.io/part-of: shop}
      - {name: absent, optional: true}
  secrets: {enabled: true, labels: {kind: db}, sources: [{use-name-as-prefix: true}]}`;
    const { values, logs } = await configure(api, {}, { files: { 'application.yaml': yaml } });
    expect(Object.entries(values()).filter(([key]) => !key.startsWith('spring.'))).toEqual([
      ['common.x', '1'],
      ['db.password', 'pw'],
      ['p1.x', 'p1'],
      ['p2.x', 'p2'],
      ['smtp.out.x', '2'],
    ]);
    expect(logs.filter((line) => line.startsWith('WARN'))).toEqual([]);
  });

  test("a Secret's values are literal, and lose only the final newline of one line", async () => {
    const api = await startApi();
    api.setSecret('s', { a: ' p${w}d \n', b: 'one\ntwo\n', c: 'win\r\n' });
    expect((await configure(api, { secrets: ['s'] })).values()).toEqual({ a: ' p${w}d ', b: 'one\ntwo\n', c: 'win' });
  });
});

describe('boot', () => {
  test('a Role with resourceNames is enough, and a forbidden variant is logged once', async () => {
    const api = await startApi();
    api.faults.allow([{ verbs: ['get', 'list', 'watch'], resources: ['configmaps'], resourceNames: ['shop'] }]);
    api.setConfigMap('shop', { x: '1' });
    const { environment, logs } = await configure(api, { name: 'shop' }, SHOP_IN_PROD);
    api.setConfigMap('shop', { x: '2' });
    await eventually(() => expect(environment.get('x')).toBe('2'));
    await environment.refresh();
    expect([logs.filter((line) => line.includes('shop-prod')).length, environment.status.stale]).toEqual([1, false]);
  });

  test('passing errors are retried', async () => {
    const api = await startApi();
    api.setConfigMap('app', { x: '1' });
    api.faults.failNext({ status: 503, times: 4 });
    expect((await configure(api, { name: 'app' })).values()).toEqual({ x: '1' });
  });

  test.each<[string, (api: any) => unknown, string, RegExp]>([
    ['is absent', () => {}, 'CONFIG_SOURCE_MISSING', /no ConfigMap default\/app\. Create it/],
    [
      'is forbidden',
      (api) => api.faults.allow([]),
      'KUBERNETES_FORBIDDEN',
      /ConfigMap default\/app\. .* may not list configmaps "app" in namespace "default".*resourceNames: \["app"\]/,
    ],
    [
      'keeps failing',
      (api) => api.faults.failNext({ status: 500, times: 999 }),
      'KUBERNETES_API_ERROR',
      /ConfigMap default\/app\. .*answered 500/,
    ],
    ['is out of reach', (api) => api.stop(), 'KUBERNETES_UNREACHABLE', /ConfigMap default\/app\. .*ECONNREFUSED/],
    [
      'is malformed',
      (api) => api.setConfigMap('app', { 'a.yaml': 'a: 1\n b: 2' }),
      'CONFIG_SYNTAX',
      /^ConfigMap default\/app \(a.yaml\), line 2/,
    ],
  ])('a named source that %s stops the boot, and leaves no watch', async (_fault, cause, code, message) => {
    const api = await startApi();
    await cause(api);
    await expect(
      configure(api, { name: 'app', timeout: code.match(/API_ERROR|UNREACHABLE/) ? '1s' : '20s' }),
    ).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    await eventually(() => expect(api.openWatches).toBe(0));
  });

  test('an empty selector is refused', async () => {
    await expect(configure(await startApi(), { secrets: [{ labels: {} }] })).rejects.toThrow(
      /secrets.sources\[0\].labels .*at least one label/,
    );
  });

  test.each([true, false])(
    "another module's factory sees slow values, in either import order (%#)",
    async (configFirst) => {
      const api = await startApi();
      api.setConfigMap('app', { 'db.port': '5432' });
      api.faults.delay(300);
      const Db = defineConfig('db', z.object({ port: z.number() }));
      const database = moduleOf({
        providers: [
          {
            provide: 'ports',
            inject: [Db.token, Environment],
            useFactory: (db, environment) => [db.value.port, environment.get('db.port')],
          },
        ],
      });
      const config = ConfigMapModule.forRootAsync({ useFactory: async () => ({ name: 'app' }), schemas: [Db] });
      const { app } = await boot({ env: api.env, imports: configFirst ? [config, database] : [database, config] });
      expect(app.get('ports')).toEqual([5432, '5432']);
    },
  );

  test('a definition that is not listed says where to list it', async () => {
    const Db = defineConfig('db', z.object({}));
    await expect(
      configure(undefined, {}, { providers: [{ provide: 'x', inject: [Db.token], useFactory: () => 1 }] }),
    ).rejects.toThrow(/list its definition in ConfigMapModule/);
  });

  test('off Kubernetes, sources and mounts are skipped with a line each, and schemas still validate', async () => {
    const options = {
      name: 'app',
      secrets: ['db'],
      paths: ['/nonexistent/mount'],
      schemas: [defineConfig('db', z.object({ port: z.number() }))],
    };
    const { logs } = await configure(undefined, options, { env: { DB_PORT: '1' } });
    expect(logs.filter((line) => /skipping/i.test(line))).toEqual([
      expect.stringContaining('skipping Secret default/db, ConfigMap default/app'),
      expect.stringContaining('/nonexistent/mount'),
    ]);
    await expect(configure(undefined, options, { env: { DB_PORT: '' } })).rejects.toThrow(
      /db.port \(variable DB_PORT\)/,
    );
  });

  test('in a pod without a token, mounts work and an absent one stops the boot', async () => {
    const { env } = asPodOf(await startApi({ tls: true }), '');
    expect((await configure(undefined, { paths: [folderWith({ x: '1' })] }, { env })).values()).toEqual({ x: '1' });
    await expect(configure(undefined, { paths: ['/nonexistent/mount'] }, { env })).rejects.toMatchObject({
      code: 'CONFIG_SOURCE_MISSING',
    });
  });
});
