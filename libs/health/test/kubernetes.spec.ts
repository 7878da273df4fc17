import { expect, test } from '@jest/globals';
import { Contributions, DiscoveryClient } from 'nest-cloud-kubernetes/core/internal';
import { Environment } from 'nest-cloud-kubernetes/environment';
import { eventually } from '../../../test/support/eventually.js';
import { IN_A_VARIABLE, SECRET, startCluster, startInPod } from '../../../test/support/in-a-pod.js';
import { OWN_PORT, startWebApp } from '../../../test/support/web-app.js';

const SHOWING_VALUES = { endpoint: { env: { showValues: 'always' as const } } };

test('outside a pod the kubernetes indicator says only that', async () => {
  const { management } = await startWebApp({ health: OWN_PORT });
  expect((await management('/health')).body.details.kubernetes).toEqual({ status: 'up', inside: false });
});

test('in a pod it names the pod, from one request however often it is asked', async () => {
  const { api } = await startCluster();
  const { management } = await startInPod(api);
  const pod = {
    inside: true,
    namespace: 'shop',
    podName: 'orders-1',
    podIp: '10.1.0.5',
    hostIp: '10.0.0.1',
    serviceAccount: 'orders',
    nodeName: 'node-1',
  };
  await eventually(async () => {
    expect((await management('/health')).body.details.kubernetes).toEqual({
      status: 'up',
      ...pod,
      labels: { app: 'orders' },
    });
  });
  expect((await management('/info')).body.kubernetes).toEqual(pod);
  expect(api.requests.filter(({ resource }) => resource === 'pods')).toHaveLength(1);
});

test('the pod is not read where its details cannot be seen', async () => {
  const { api } = await startCluster();
  const { app, web } = await startInPod(api, { server: {} });
  expect((await web('/health')).body.details.kubernetes).toEqual({ status: 'up' });
  await app.get(DiscoveryClient).getInstances('catalog');
  expect(api.requests.map(({ resource }) => resource)).not.toContain('pods');
});

test('a 403 only removes details', async () => {
  const { api } = await startCluster();
  api.faults.allow([{ verbs: ['get', 'list', 'watch'], resources: ['configmaps', 'secrets'] }]);
  const { management, logs } = await startInPod(api);
  await eventually(() => expect(api.requests.map(({ resource }) => resource)).toContain('pods'));
  const { status, body } = await management('/health');
  expect([status, body.details.kubernetes.podName, body.details.kubernetes.labels]).toEqual([
    200,
    'orders-1',
    undefined,
  ]);
  expect(logs.join('\n')).not.toMatch(/WARN|ERROR/);
});

test('discovery shows the services followed, and neither other services nor unknown names', async () => {
  const { api } = await startCluster();
  api.addInstance('unused', { port: 3009 });
  const { app, management } = await startInPod(api);
  await Promise.all(['catalog', 'made-up'].map((name) => app.get(DiscoveryClient).getInstances(name)));
  expect((await management('/health')).body.details.discovery.services).toEqual({
    catalog: { instances: 2, stale: false },
  });
  for (const path of ['/services', '/metrics', '/dashboard/data']) {
    const { text } = await management(path);
    expect([text.includes('catalog'), /unused|made-up/.test(text)]).toEqual([true, false]);
  }
});

test('an API outage fails no probe, and a failing database only the group that it is in', async () => {
  const { api } = await startCluster();
  let status: 'up' | 'down' = 'up';
  const { app, management } = await startInPod(api, {
    indicators: { db: () => ({ db: { status } }) },
    groups: { readiness: ['*'] },
  });
  await app.get(DiscoveryClient).getInstances('catalog');
  await api.stop();
  await eventually(async () => {
    const stale = { status: 'up', stale: true };
    expect(await management('/health/readiness')).toMatchObject({
      status: 200,
      body: { details: { config: stale, discovery: stale } },
    });
  });
  expect((await management('/metrics')).text).toMatch(/nest_cloud_watch_failing\{resource="configmaps"\} 1/);

  status = 'down';
  expect([(await management('/health/readiness')).status, (await management('/health/liveness')).status]).toEqual([
    503, 200,
  ]);
  expect(app.get(Environment).get('greeting')).toBe('hello');
  expect(await app.get(DiscoveryClient).getInstances('catalog')).toHaveLength(2);
});

test('env gives origins, and masks every value by default', async () => {
  const { management } = await startInPod((await startCluster()).api);
  const { properties } = (await management('/env')).body;
  expect(new Set(properties.map(({ value }: any) => value))).toEqual(new Set(['******']));
  expect(properties.find(({ key }: any) => key === 'greeting')).toMatchObject({
    source: expect.stringContaining('ConfigMap shop/orders'),
    overrides: [{ source: expect.stringContaining('application.yaml'), line: 2 }],
  });
});

test("with values shown, no endpoint has a Secret's value, one made from it, or a password", async () => {
  const { management } = await startInPod((await startCluster()).api, SHOWING_VALUES);
  const { properties } = (await management('/env')).body;
  expect(Object.fromEntries(properties.map(({ key, value }: any) => [key, value]))).toMatchObject({
    greeting: 'hello',
    derived: '******',
    'db.pin': '******',
    hook: '/hooks/${HOOK_ID}',
  });
  for (const path of ['/env', '/health', '/info', '/metrics', '/services', '/dashboard/data']) {
    expect((await management(path)).text).not.toMatch(new RegExp(`${SECRET}|${IN_A_VARIABLE}|in-a-map|in-a-url`));
  }
});

test("a failing indicator's texts show no Secret and no variable, served or logged", async () => {
  const { management, logs } = await startInPod((await startCluster()).api, {
    indicators: {
      db: () => Promise.reject(new Error(`login with ${SECRET} failed`)),
      hook: async () => ({ hook: { status: 'down', url: `/hooks/${IN_A_VARIABLE}`, tries: 3 } }),
    },
  });
  expect((await management('/health')).body.error).toEqual({
    db: { status: 'down', message: 'login with ****** failed' },
    hook: { status: 'down', url: '/hooks/${HOOK_ID}', tries: 3 },
  });
  expect(logs).toContainEqual(expect.stringContaining('login with ****** failed'));
});

test('refresh reads the sources again, and reports an edit that is refused', async () => {
  const { api } = await startCluster();
  const { app, management } = await startInPod(api);
  // A watch that opened after the silence would bring the edit before the refresh does.
  const watched = () => api.requests.filter(({ verb }) => verb === 'watch').map(({ name }) => name);
  await eventually(() => expect(watched()).toEqual(expect.arrayContaining(['orders', 'orders-db'])));
  api.faults.silenceWatches();
  api.setSecret('orders-db', { 'db.pin': SECRET, added: 'x' });
  expect(await management('/refresh', {}, 'POST')).toMatchObject({ status: 200, body: ['added'] });

  api.setConfigMap('orders', { 'application.yaml': 'a: [' });
  const refusals = await Promise.all([1, 2, 3].map(() => management('/refresh', {}, 'POST')));
  expect(refusals.map(({ status }) => status)).toEqual([409, 409, 409]);
  expect(app.get(Environment).get('greeting')).toBe('hello');
  expect((await management('/health')).body.details.config).toMatchObject({
    status: 'up',
    stale: true,
    reloads: 1,
    refusal: expect.any(String),
  });
  expect((await management('/metrics')).text).toContain('nest_cloud_config_reloads_total{result="applied"} 1');
  expect((await management('/refresh')).status).toBe(405);
});

test('services joins each pod with its traffic, and keeps one that is draining', async () => {
  const { app, management } = await startInPod((await startCluster()).api);
  const [first] = await app.get(DiscoveryClient).getInstances('catalog');
  const calls = { serviceId: 'catalog', attempts: 5, failures: 1, inFlight: 0, latencyMs: 12 };
  app.get(Contributions).traffic.push(() => [
    { ...calls, instanceId: first!.instanceId, state: 'ejected' },
    { ...calls, instanceId: 'gone', state: 'draining' },
  ]);
  expect((await management('/services')).body.services[0].instances).toMatchObject([
    { podName: first!.podName, state: 'ejected', attempts: 5, latencyMs: 12 },
    { state: 'healthy', attempts: 0 },
    { instanceId: 'gone', state: 'draining' },
  ]);
});
