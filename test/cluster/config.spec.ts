import { expect, test } from '@jest/globals';
import { ConfigMapModule, type ConfigMapOptions, defineConfig, Environment } from 'nest-cloud-kubernetes/config';
import { z } from 'zod';
import { afterTest, boot } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import {
  apiServer,
  deployFixture,
  describeCluster,
  describeLab,
  describePods,
  useNamespace,
} from './support/harness.js';

const Db = defineConfig('db', z.object({ port: z.number(), password: z.string().optional() }));
const configMap = (name: string, data: object, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, labels },
  data,
});
const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

async function configure(env: Record<string, string>, options: ConfigMapOptions) {
  const { app, logs } = await boot({ env, imports: [ConfigMapModule.forRoot({ schemas: [Db], ...options })] });
  return { logs, db: app.get(Db.token), environment: app.get(Environment) };
}

describeCluster('configuration on a real API server', () => {
  const namespace = useNamespace();

  test('a Role with resourceNames loads and reloads, and a bad edit changes nothing', async () => {
    await namespace.apply(
      configMap('app', { 'application.yaml': 'db.port: 1' }),
      secret('db', { 'db.password': 'one\n' }),
    );
    const { env } = await namespace.serviceAccount('named', [
      { verbs: ['get', 'list', 'watch'], resources: ['configmaps', 'secrets'], resourceNames: ['app', 'db'] },
    ]);
    const { db, logs, environment } = await configure(env, { name: 'app', secrets: ['db'] });
    expect([db.value, logs.filter((line) => line.includes('app-default')).length]).toEqual([
      { port: 1, password: 'one' },
      1,
    ]);

    await namespace.apply(configMap('app', { 'application.yaml': 'db.port: abc' }));
    await eventually(() =>
      expect(environment.status.refusal).toContain(`ConfigMap ${namespace.name}/app (application.yaml), line 1`),
    );
    expect(db.value.port).toBe(1);
    await namespace.apply(
      configMap('app', { 'application.yaml': 'db.port: 2' }),
      secret('db', { 'db.password': 'two' }),
    );
    await eventually(() => expect([db.value, db.stale]).toEqual([{ port: 2, password: 'two' }, false]));
    await expect(configure(env, { name: 'other' })).rejects.toThrow(
      /may not list configmaps "other" .*resourceNames: \["other"\]/,
    );
  });

  test.each(['event', 'polling'] as const)('labelled sources come and go, by %s', async (mode) => {
    await namespace.apply(configMap(`${mode}-1`, { 'db.port': '1' }, { mode }));
    const { db } = await configure((await namespace.admin()).env, {
      sources: [{ labels: { mode } }],
      reload: { mode, period: 200 },
    });
    await namespace.apply(configMap(`${mode}-2`, { 'db.port': '2' }, { mode }));
    await eventually(() => expect(db.value.port).toBe(2));
    await namespace.kubectl('label', 'configmap', `${mode}-2`, 'mode-');
    await eventually(() => expect(db.value.port).toBe(1));
  });
});

describeLab('configuration through a restart of the API server', () => {
  const namespace = useNamespace();

  test('the values stay, and the next edit arrives', async () => {
    afterTest(apiServer.restore);
    await namespace.apply(configMap('app', { 'db.port': '1' }));
    const { db } = await configure((await namespace.admin()).env, { name: 'app' });
    await apiServer.kill();
    await eventually(() => expect([db.stale, db.value.port]).toEqual([true, 1]));
    await apiServer.restore();
    await namespace.apply(configMap('app', { 'db.port': '2' }));
    await eventually(() => expect([db.stale, db.value.port]).toEqual([false, 2]), 15_000);
  });
});

describePods('a pod with no token', () => {
  const namespace = useNamespace();

  test("follows the kubelet's swaps of a volume, and service links set no key", async () => {
    const redis = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'redis' }, spec: { ports: [{ port: 6379 }] } };
    const files = (greeting: string) =>
      configMap('files', { 'application.yaml': `greeting: ${greeting}\nredis.port: 6379` });
    await namespace.apply(redis, files('hello'), secret('db', { password: 'pw\n' }));
    const [pod] = await deployFixture(namespace, {
      name: 'settings',
      customize: ({ spec: { template } }) => {
        const sources = [
          { configMap: { name: 'files' } },
          { secret: { name: 'db', items: [{ key: 'password', path: 'db/password' }] } },
        ];
        template.spec.automountServiceAccountToken = false;
        template.spec.volumes.push({ name: 'settings', projected: { sources } });
        template.spec.containers[0].volumeMounts.push({ name: 'settings', mountPath: '/etc/settings' });
      },
    });
    const shown = async (): Promise<any> => (await fetch(`http://${pod.ip}:8080`)).json();
    const { clusterIP } = (await namespace.get('service', 'redis')).spec;
    expect(await shown()).toEqual({
      values: { greeting: 'hello', 'redis.port': '6379', 'db.password': 'pw' },
      redis: [`http://${clusterIP}:6379`],
    });

    for (const greeting of ['hej', 'hola']) {
      await namespace.apply(files(greeting));
      // A change of the pod makes the kubelet sync its volumes now, not in a minute.
      await namespace.kubectl('annotate', 'pod', pod.name, `greeting=${greeting}`, '--overwrite');
      await eventually(async () => expect((await shown()).values.greeting).toBe(greeting), 100_000);
    }
  });
});

describePods('the reload strategy "shutdown"', () => {
  const namespace = useNamespace();

  test('a pod drains with its old values, exits with 0, and is restarted with the new ones', async () => {
    await namespace.apply(configMap('restarting', { greeting: 'hello' }));
    const [pod] = await deployFixture(namespace, {
      name: 'restarting',
      rules: [{ verbs: ['get', 'list', 'watch'], resources: ['configmaps'] }],
    });
    const get = (path: string) => fetch(`http://${pod.ip}:8080${path}`, { signal: AbortSignal.timeout(5000) });
    const greeting = async () => (await get('/')).text();

    await namespace.apply(configMap('restarting', { greeting: 'hej' }));
    await eventually(async () => expect((await get('/health/readiness')).status).toBe(503));
    expect(await greeting()).toBe('hello');
    await eventually(async () => expect(await greeting()).toBe('hej'), 90_000);
    await eventually(async () => {
      expect((await namespace.get('pod', pod.name)).status.containerStatuses).toMatchObject([
        { restartCount: 1, lastState: { terminated: { exitCode: 0 } } },
      ]);
    });
  });
});
