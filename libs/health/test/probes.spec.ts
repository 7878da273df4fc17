import { createServer } from 'node:http';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { describe, expect, test } from '@jest/globals';
import { Injectable, VersioningType } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { HealthIndicatorService, MemoryHealthIndicator } from '@nestjs/terminus';
import { Availability, HealthIndicators, HealthModule, ManagementServer } from 'nest-cloud-kubernetes/health';
import { afterTest, boot } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import {
  ACTUATOR,
  ADAPTERS,
  clientOf,
  createWebApp,
  gate,
  OWN_PORT,
  startWebApp,
} from '../../../test/support/web-app.js';

const PROBES = ['/health/liveness', '/health/readiness', '/health/startup'];
const up = (key: string, details = {}) => ({ [key]: { status: 'up' as const, ...details } });
const down = (key: string, details = {}) => ({ [key]: { status: 'down' as const, ...details } });
const refuseAll = { provide: APP_GUARD, useValue: { canActivate: () => false } };

describe.each(ADAPTERS)('on %s', (adapter) => {
  test("the probes answer with terminus's body", async () => {
    const { web } = await startWebApp({ adapter });
    for (const path of [...PROBES, '/health', '/health/readiness/?x=1']) expect((await web(path)).status).toBe(200);
    const { body, headers } = await web('/health/readiness');
    expect(body).toEqual({ status: 'ok', info: up('readinessState'), error: {}, details: up('readinessState') });
    expect(headers['cache-control']).toBe('no-store');
    expect(await web('/health/liveness', {}, 'HEAD')).toMatchObject({ status: 200, text: '' });
    expect((await web('/hello')).text).toBe('hello');
  });

  test('a global prefix and versioning move no path', async () => {
    const { web } = await startWebApp({
      adapter,
      prepare: (app) => app.setGlobalPrefix('api').enableVersioning({ type: VersioningType.URI, defaultVersion: '1' }),
    });
    for (const path of [...PROBES, '/health', '/health/config', '/info', '/api/v1/hello']) {
      expect([path, (await web(path)).status]).toEqual([path, 200]);
    }
  });

  test('only the probes pass by guards', async () => {
    const health = {
      groups: { deep: ['config'] },
      endpoints: { web: { exposure: { include: ['health', 'info', 'env', 'refresh'] } } },
    };
    const { web } = await startWebApp({ adapter, health, providers: [refuseAll] });
    for (const path of PROBES) expect((await web(path)).status).toBe(200);
    for (const path of ['/health', '/health/deep', '/info', '/env']) expect((await web(path)).status).toBe(403);
    expect((await web('/refresh', {}, 'POST')).status).toBe(403);
  });

  test('no middleware stops a probe', async () => {
    const { web } = await startWebApp({
      adapter,
      prepare: (app) =>
        app.use((request: any, response: any, next: () => void) =>
          request.headers.authorization ? next() : response.writeHead(401).end(),
        ),
    });
    expect((await web('/info')).status).toBe(401);
    expect((await web('/health/readiness')).status).toBe(200);
  });

  test("a client that asks for Actuator's media type gets its body", async () => {
    const { app, web } = await startWebApp({ adapter });
    app.get(Availability).refuseTraffic();
    const { status, headers, body } = await web('/health', ACTUATOR);
    expect([status, headers['content-type']]).toEqual([503, expect.stringContaining(ACTUATOR.accept)]);
    expect(body).toMatchObject({
      status: 'OUT_OF_SERVICE',
      components: { readinessState: { status: 'OUT_OF_SERVICE' }, config: { status: 'UP' } },
      groups: ['liveness', 'readiness', 'startup'],
    });
  });
});

describe('availability', () => {
  test('refusing traffic fails readiness alone, and being broken fails liveness alone', async () => {
    const { app, management } = await startWebApp({ health: OWN_PORT });
    const statuses = () => Promise.all(PROBES.map(async (path) => (await management(path)).status));
    const availability = app.get(Availability);
    availability.refuseTraffic('Warming the cache');
    expect(await statuses()).toEqual([200, 503, 200]);
    expect((await management('/health/readiness')).body.error.readinessState.message).toBe('Warming the cache');
    availability.acceptTraffic();
    availability.markBroken();
    expect(await statuses()).toEqual([503, 200, 200]);
  });

  test('while a slow module starts, the management port says live but not started, and runs no check', async () => {
    const slow = gate();
    let checks = 0;
    const { app } = await createWebApp({
      health: { ...OWN_PORT, indicators: { db: () => up('db', { checks: ++checks }) }, groups: { readiness: ['db'] } },
      providers: [{ provide: 'slow', useValue: { onApplicationBootstrap: () => slow.opened } }],
    });
    const listening = app.listen(0, '127.0.0.1');
    await eventually(() => expect(app.get(ManagementServer).port).toBeDefined());
    const management = clientOf(app.get(ManagementServer).port);
    const statuses = () => Promise.all(PROBES.map(async (path) => (await management(path)).status));
    expect([await statuses(), checks]).toEqual([[200, 503, 503], 0]);
    slow.open();
    await listening;
    expect(await statuses()).toEqual([200, 200, 200]);
  });

  test('an app behind a server of its own is ready', async () => {
    const express = await createWebApp();
    await express.app.init();
    const server = createServer(express.app.getHttpAdapter().getInstance()).listen(0, '127.0.0.1');
    afterTest(() => server.close());
    await once(server, 'listening');
    expect((await clientOf((server.address() as AddressInfo).port)('/health/readiness')).status).toBe(200);
  });

  test('an app with no HTTP server has its probes on the management port', async () => {
    const { app } = await boot({ imports: [HealthModule.forRoot(OWN_PORT)] });
    const management = clientOf(app.get(ManagementServer).port);
    for (const path of PROBES) expect((await management(path)).status).toBe(200);
  });
});

describe('indicators', () => {
  test.each([
    ['is down', () => down('db', { message: 'no route' }), 'no route'],
    [
      'throws',
      () => {
        throw new Error('no driver');
      },
      'no driver',
    ],
    ['rejects', () => Promise.reject(new Error('refused')), 'refused'],
    ['rejects with nothing', () => Promise.reject(), 'undefined'],
    ['throws its result', () => Promise.reject({ causes: down('db', { message: 'old style' }) }), 'old style'],
    ['never settles', () => new Promise(() => {}), 'no answer within 50 ms'],
    ["returns fetch's answer", async () => new Response(null, { status: 500 }), 'must return a terminus result'],
    ['returns no result', () => true, 'must return a terminus result'],
  ])('one that %s fails readiness, is named, and leaves liveness alone', async (_, db: any, message) => {
    const { web, management, logs } = await startWebApp({
      health: { ...OWN_PORT, indicators: { db }, groups: { readiness: ['db'] }, endpoint: { health: { timeout: 50 } } },
    });
    const inside = await management('/health/readiness');
    expect([inside.status, inside.body.error]).toEqual([
      503,
      down('db', { message: expect.stringContaining(message) }),
    ]);
    const outside = await web('/health/readiness');
    expect([outside.status, outside.body.error]).toEqual([503, down('db')]);
    expect((await web('/health/liveness')).status).toBe(200);
    expect(logs.filter((line) => line.includes('"db" is down'))).toHaveLength(1);
  });

  test('one in no group fails only /health', async () => {
    const { web } = await startWebApp({ health: { indicators: { mail: () => down('mail') } } });
    expect((await web('/health')).status).toBe(503);
    for (const path of PROBES) expect((await web(path)).status).toBe(200);
  });

  test('concurrent probes share one check, and a later one checks afresh', async () => {
    const answer = gate();
    let [checks, arrivals] = [0, 0];
    const indicators = {
      db: () => answer.opened.then(() => up('db', { check: ++checks })),
      counter: () => up('counter', { arrival: ++arrivals }),
    };
    const { management } = await startWebApp({
      health: {
        ...OWN_PORT,
        indicators,
        groups: { readiness: ['db', 'counter'] },
        endpoint: { health: { timeout: '20s' } },
      },
    });
    const probes = Array.from({ length: 10 }, (_, i) => management(i % 2 ? '/health' : '/health/readiness'));
    await eventually(() => expect(arrivals).toBe(10));
    answer.open();
    expect((await Promise.all(probes)).map(({ body }) => body.info.db.check)).toEqual(Array(10).fill(1));
    expect((await management('/health/db')).body.info.db.check).toBe(2);
  });

  test('one that hung once can recover', async () => {
    const answers = [new Promise<never>(() => {}), Promise.resolve(up('db'))];
    const { web } = await startWebApp({
      health: { indicators: { db: () => answers.shift()! }, endpoint: { health: { timeout: 50 } } },
    });
    expect([(await web('/health/db')).status, (await web('/health/db')).status]).toEqual([503, 200]);
  });

  test("terminus's own indicators and attempts work unchanged", async () => {
    const health = HealthModule.forRootAsync({
      inject: [MemoryHealthIndicator, HealthIndicatorService],
      useFactory: (memory: MemoryHealthIndicator, service: HealthIndicatorService) => ({
        indicators: {
          heap: () => memory.checkHeap('heap', 2 ** 40),
          rss: () => memory.checkRSS('rss', 1),
          cache: service
            .check('cache')
            .attempt(() => Promise.reject(new Error('cold')))
            .degradedOnFailure(),
        },
        groups: { readiness: ['heap', 'cache'], memory: ['heap', 'rss'] },
      }),
    });
    const { web } = await startWebApp({ health: false, imports: [health] });
    expect(await web('/health/readiness')).toMatchObject({
      status: 200,
      body: { status: 'degraded', info: up('heap') },
    });
    expect(await web('/health/memory')).toMatchObject({ status: 503, body: { error: down('rss') } });
  });

  test('a provider adds its own', async () => {
    @Injectable()
    class Queue {
      constructor(indicators: HealthIndicators) {
        indicators.add('queue', () => down('queue'), ['startup']);
      }
    }
    const { web } = await startWebApp({
      providers: [{ provide: Queue, inject: [HealthIndicators], useFactory: (i) => new Queue(i) }],
    });
    expect((await web('/health/startup')).body.error).toEqual(down('queue'));
  });

  test("Spring's settings form groups, and readiness keeps its own state", async () => {
    const { app, web } = await startWebApp({
      health: { indicators: { db: () => up('db'), mail: () => down('mail') } },
      env: { MANAGEMENT_ENDPOINT_HEALTH_GROUP_READINESS_INCLUDE: 'db,config' },
      files: { 'application.yaml': 'management.endpoint.health.group.most: { include: "*", exclude: mail }' },
    });
    expect(Object.keys((await web('/health/readiness')).body.info)).toEqual(['readinessState', 'db', 'config']);
    expect((await web('/health/most')).status).toBe(200);
    expect((await web('/health/nothing')).status).toBe(404);
    app.get(Availability).refuseTraffic();
    expect((await web('/health/readiness')).status).toBe(503);
  });

  test('details that JSON cannot hold fail no probe, and a shared key hides no failure', async () => {
    const indicators = { big: () => up('big', { size: 1n }), a: () => down('same'), b: () => up('same') };
    const { management } = await startWebApp({ health: { ...OWN_PORT, indicators, groups: { readiness: ['big'] } } });
    expect((await management('/health/readiness')).status).toBe(200);
    expect(await management('/health')).toMatchObject({ status: 503, body: { error: down('same') } });
  });

  test.each([
    [{ groups: { readiness: ['dbb'] } }, 'HEALTH_GROUP_INVALID', /"dbb", which is no indicator/],
    [{ indicators: { db: Promise.resolve(up('db')) } }, 'HEALTH_INDICATOR_INVALID', /must be a function/],
    [{ indicators: { 'a/b': () => up('a') } }, 'HEALTH_INDICATOR_INVALID', /needs a name/],
    [{ server: { port: 70_000 } }, 'CONFIG_INVALID', /management\.server\.port/],
    [{ endpoints: { web: { basePath: 'actuator/:x' } } }, 'CONFIG_INVALID', /such as \/actuator/],
  ])('bad options stop the boot: %j', async (health: any, code, message) => {
    await expect(startWebApp({ health })).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });
});
