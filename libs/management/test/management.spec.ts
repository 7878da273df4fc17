import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { Counter, register } from 'prom-client';
import { afterTest } from '../../../test/support/app.js';
import { ACTUATOR, ADAPTERS, exposing, OWN_PORT, startWebApp } from '../../../test/support/web-app.js';

const OPTIONAL = ['/env', '/services', '/metrics', '/dashboard', '/dashboard/data'];
const NAMED = { 'application.yaml': 'nest.application: { name: orders, version: "1.10" }' };
const indicators = { db: () => ({ db: { status: 'up' as const, host: 'db.internal' } }) };

async function statusesOf(client: (path: string) => Promise<{ status: number }>, paths: string[]) {
  return [...new Set(await Promise.all(paths.map(async (path) => (await client(path)).status)))];
}

describe('exposure', () => {
  test("by default: health without details, and only the app's name and version", async () => {
    const { web } = await startWebApp({ files: NAMED, health: { indicators } });
    expect((await web('/info')).body).toEqual({ name: 'orders', version: '1.10' });
    expect((await web('/health')).body.details.db).toEqual({ status: 'up' });
    expect(await statusesOf(web, OPTIONAL)).toEqual([404]);
    expect((await web('/refresh', {}, 'POST')).status).toBe(404);
  });

  test("a management port has the details, and leaves only the probes on the app's", async () => {
    const { app, web, management } = await startWebApp({ files: NAMED, health: { ...OWN_PORT, indicators } });
    const leaderElection = { lease: 'default/orders', identity: 'a', leaderId: 'a', isLeader: true };
    app.get(Contributions).election = () => leaderElection;
    expect((await management('/health')).body.details.db.host).toBe('db.internal');
    expect((await management('/info')).body).toEqual({
      name: 'orders',
      version: '1.10',
      profiles: expect.any(Array),
      kubernetes: { inside: false },
      leaderElection,
    });
    expect(await statusesOf(management, [...OPTIONAL, '/hello', '/', '/info/x', '/health/db/x'])).toEqual([404]);
    expect(await statusesOf(web, ['/health', '/info'])).toEqual([404]);
    expect((await web('/health/readiness')).status).toBe(200);
  });

  test('"*" exposes everything on a management port, and nothing more without one', async () => {
    const apart = await startWebApp({ health: { ...OWN_PORT, ...exposing('*') } });
    expect([await statusesOf(apart.management, OPTIONAL), await statusesOf(apart.web, OPTIONAL)]).toEqual([
      [200],
      [404],
    ]);
    const shared = await startWebApp({ health: exposing('*') });
    expect([await statusesOf(shared.web, ['/health', '/info']), await statusesOf(shared.web, OPTIONAL)]).toEqual([
      [200],
      [404],
    ]);
    expect(shared.logs.join('\n')).toMatch(/WARN "\*" exposes only health and info/);
  });

  test.each(ADAPTERS)("named endpoints are served on the app's port, on %s", async (adapter) => {
    const { web, logs } = await startWebApp({
      adapter,
      health: exposing('env', 'services', 'metrics', 'dashboard', 'refresh', 'beans'),
    });
    expect(await statusesOf(web, [...OPTIONAL, '/health/liveness'])).toEqual([200]);
    expect(await statusesOf(web, ['/health', '/info', '/refresh'])).toEqual([404]);
    expect(await web('/refresh', {}, 'POST')).toMatchObject({ status: 200, body: [] });
    expect((await web('/dashboard')).headers['content-type']).toBe('text/html; charset=utf-8');
    expect(logs.join('\n')).toMatch(/"beans", which is no endpoint/);
  });

  test.each([
    ['excluding all', { MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_EXCLUDE: '*' }],
    ['port -1', { MANAGEMENT_SERVER_PORT: '-1' }],
  ])('%s leaves the probes', async (_, env) => {
    const { web } = await startWebApp({ env });
    expect([await statusesOf(web, ['/health', '/info']), (await web('/health/startup')).status]).toEqual([[404], 200]);
  });

  test("Spring's base paths and additional probe paths apply", async () => {
    const yaml = `management:
      server.base-path: /manage
      endpoints.web.base-path: /actuator/
      endpoint.health.probes: { enabled: true, add-additional-paths: true }`;
    const { web, management } = await startWebApp({ health: OWN_PORT, files: { 'application.yaml': yaml } });
    expect(await statusesOf(management, ['/manage/actuator/health', '/manage/actuator/health/liveness'])).toEqual([
      200,
    ]);
    expect(await statusesOf(web, ['/actuator/health/readiness', '/livez', '/readyz'])).toEqual([200]);
    expect([await statusesOf(management, ['/health']), await statusesOf(web, ['/health/readiness'])]).toEqual([
      [404],
      [404],
    ]);
  });

  test("a management port equal to server.port is the app's port", async () => {
    const { web, managementPort } = await startWebApp({ env: { SERVER_PORT: '8080', MANAGEMENT_SERVER_PORT: '8080' } });
    expect([managementPort, (await web('/info')).status]).toEqual([undefined, 200]);
  });

  test('a management port that is taken stops the boot', async () => {
    const taken = createServer().listen(0, '127.0.0.1');
    afterTest(() => taken.close());
    await once(taken, 'listening');
    const server = { address: '127.0.0.1', port: (taken.address() as AddressInfo).port };
    await expect(startWebApp({ health: { server } })).rejects.toMatchObject({ code: 'MANAGEMENT_PORT_UNAVAILABLE' });
  });

  test('no odd path reaches an endpoint that is not exposed, or upsets the port', async () => {
    const { management } = await startWebApp({ health: OWN_PORT });
    const segment = fc.constantFrom(
      'health',
      'liveness',
      'info',
      'env',
      '',
      '%',
      '%2f',
      '__proto__',
      'constructor',
      '?a=/',
    );
    const check = fc.asyncProperty(fc.array(segment, { maxLength: 4 }), async (segments) => {
      const path = `/${segments.join('/')}`;
      const isServed = /^\/(health(\/liveness)?|info)\/?(\?.*)?$/.test(path);
      expect((await management(path)).status).toBe(isServed ? 200 : 404);
    });
    await fc.assert(check, { seed: 1, numRuns: 300 });
    expect(await management('/health', {}, 'DELETE')).toMatchObject({ status: 405, headers: { allow: 'GET' } });
  });
});

describe('show-details', () => {
  const withVisibility = (health: object, more = {}) =>
    startWebApp({ health: { ...more, indicators, groups: { readiness: ['db'] }, endpoint: { health } } });

  test('never leaves only the status', async () => {
    const { management } = await withVisibility({ showDetails: 'never' }, OWN_PORT);
    expect((await management('/health/readiness', ACTUATOR)).body).toEqual({ status: 'UP' });
    expect((await management('/health')).body).toEqual({ status: 'ok', info: {}, error: {}, details: {} });
    expect((await management('/health/db')).status).toBe(404);
  });

  test("always shows them on the app's port, unless there is a management port", async () => {
    const shared = await withVisibility({ showDetails: 'always' });
    expect((await shared.web('/health/db', ACTUATOR)).body).toEqual({ status: 'UP', details: { host: 'db.internal' } });
    const apart = await withVisibility({ showDetails: 'always' }, OWN_PORT);
    expect((await apart.web('/health/readiness')).text).not.toContain('db.internal');
  });

  test("a group's own setting wins", async () => {
    const { web } = await withVisibility({ showDetails: 'always', group: { readiness: { showDetails: 'never' } } });
    expect((await web('/health/readiness', ACTUATOR)).body).toEqual({ status: 'UP' });
  });
});

test("metrics hold the modules' counts and the app's own, in Prometheus's format", async () => {
  new Counter({ name: 'orders_total', help: 'Orders.' }).inc(3);
  afterTest(() => register.clear());
  const { app, management } = await startWebApp({ health: { ...OWN_PORT, ...exposing('metrics', 'prometheus') } });
  const calls = (service: string) => ({
    name: 'calls_total',
    help: 'Calls.',
    type: 'counter' as const,
    samples: [{ labels: { service }, value: 2 }],
  });
  app.get(Contributions).metrics.push(
    () => [calls('a"\nb')],
    () => [
      calls('c'),
      {
        name: 'wait',
        help: 'Wait.',
        type: 'histogram',
        bounds: [0.1, 1],
        samples: [{ labels: {}, counts: [1, 2, 4], sum: 30 }],
      },
    ],
  );
  const { text, headers } = await management('/metrics');
  expect(headers['content-type']).toContain('text/plain; version=0.0.4');
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'nest_cloud_ready 1',
      'calls_total{service="a\\"\\nb"} 2',
      'calls_total{service="c"} 2',
      '# TYPE wait histogram',
      'wait_bucket{le="1"} 3',
      'wait_bucket{le="+Inf"} 7',
      'wait_sum 30',
      'wait_count 7',
      'orders_total 3',
    ]),
  );
  expect(text.match(/# TYPE calls_total/g)).toHaveLength(1);
  expect((await management('/prometheus')).text).toBe(text);
});

test('a contribution that throws gives 500 and a log line, and the probes go on', async () => {
  const { app, management, logs } = await startWebApp({ health: OWN_PORT });
  app.get(Contributions).election = () => {
    throw new Error('no info');
  };
  expect([(await management('/info')).status, (await management('/health')).status]).toEqual([500, 200]);
  expect(logs.join('\n')).toMatch(/ERROR A management endpoint failed: no info/);
});
