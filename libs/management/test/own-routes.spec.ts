import { describe, expect, test } from '@jest/globals';
import { Controller, Get, type MiddlewareConsumer, Module, Post, RequestMethod, VersioningType } from '@nestjs/common';
import { HealthModule } from 'nest-cloud-kubernetes/health';
import { moduleOf } from '../../../test/support/app.js';
import { ADAPTERS, exposing, OWN_PORT, startWebApp, type WebAppInput } from '../../../test/support/web-app.js';

function controllerAt(base: string, path?: string, verb = Get) {
  @Controller(base)
  class OwnController {
    @verb(path)
    answer() {
      return 'own';
    }
  }
  return OwnController;
}

describe.each(ADAPTERS)("the app's own routes, on %s", (adapter) => {
  /** Their module comes after HealthModule, so Express tries them last. */
  const startWith = (controllers: WebAppInput['controllers'], input: WebAppInput = {}) =>
    startWebApp({ adapter, imports: [moduleOf({ controllers })], ...input });

  test.each([{}, OWN_PORT, exposing('refresh')])('keep the root, with %j', async (health) => {
    const { web } = await startWith([controllerAt(''), controllerAt('', undefined, Post)], { health });
    expect([(await web('/')).text, (await web('/', {}, 'POST')).text]).toEqual(['own', 'own']);
  });

  test('are joined only by the probes when there is a management port', async () => {
    const { logs } = await startWebApp({ adapter, controllers: [], health: { ...OWN_PORT, ...exposing('*') } });
    expect(logs.join('\n').match(/(?<=Mapped \{).*(?=\})/g)).toEqual([
      '/health/liveness, GET',
      '/health/readiness, GET',
      '/health/startup, GET',
    ]);
  });

  test('win over an endpoint at the same path, but not over a probe', async () => {
    const { web, logs } = await startWith([
      controllerAt('info'),
      controllerAt('health', 'db'),
      controllerAt('health', 'liveness'),
    ]);
    expect([(await web('/info')).text, (await web('/health/db')).text]).toEqual(['own', 'own']);
    expect([(await web('/health')).body.status, (await web('/health/liveness')).body.status]).toEqual(['ok', 'ok']);
    expect(logs.join('\n')).toMatch(/WARN The app has its own GET \/info,/);
    expect(logs.join('\n')).toMatch(/WARN The app's own GET \/health\/liveness is never reached/);
  });

  test.each(['/api', '/api/v1'])('stay under %s beside endpoints of the same name', async (prefix) => {
    const { web, logs } = await startWith([controllerAt('', 'info'), controllerAt('health')], {
      files: { 'application.yaml': 'nest.application.name: orders' },
      prepare: (app) => {
        app.setGlobalPrefix('api');
        if (prefix !== '/api') app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
      },
    });
    expect([(await web(`${prefix}/info`)).text, (await web(`${prefix}/health`)).text]).toEqual(['own', 'own']);
    expect([(await web('/info')).body.name, (await web('/health')).body.status]).toEqual(['orders', 'ok']);
    expect(logs.join('\n')).not.toMatch(/WARN/);
  });

  function startLocked(route: string | { path: string; method: RequestMethod }, prefixOptions?: object) {
    @Module({ controllers: [controllerAt('', 'env'), controllerAt('services')] })
    class LockedModule {
      configure(consumer: MiddlewareConsumer) {
        consumer.apply((_: unknown, response: any) => response.writeHead(401).end()).forRoutes(route);
      }
    }
    return startWebApp({
      adapter,
      health: exposing('env', 'services', 'dashboard', 'refresh'),
      imports: [LockedModule],
      prepare: (app) => app.setGlobalPrefix('api', prefixOptions),
    });
  }

  test.each([undefined, { exclude: ['hello'] }])(
    'share their wildcard middleware with the endpoints, under a prefix with %j',
    async (prefixOptions) => {
      const { web } = await startLocked('{*all}', prefixOptions);
      for (const path of ['/env', '/services', '/dashboard/data', '/api/env'])
        expect([path, (await web(path)).status]).toEqual([path, 401]);
      expect([(await web('/refresh', {}, 'POST')).status, (await web('/health/liveness')).status]).toEqual([401, 200]);
    },
  );

  test('keep their own middleware beside an endpoint of the same name', async () => {
    const { web } = await startLocked({ path: 'services', method: RequestMethod.GET });
    expect((await web('/api/services')).status).toBe(401);
  });

  test("do not include an earlier app's endpoints", async () => {
    const input = { adapter, health: false as const, imports: [HealthModule.forRoot()] };
    await startWebApp(input);
    const { web, logs } = await startWebApp(input);
    expect([(await web('/info')).status, logs.filter((line) => line.includes('WARN'))]).toEqual([200, []]);
  });
});
