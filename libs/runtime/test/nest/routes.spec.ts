import { describe, expect, test } from '@jest/globals';
import { All, Controller, Get, Module, Post, RequestMethod, Version, VersioningType } from '@nestjs/common';
import { type ApplicationConfig, RouterModule } from '@nestjs/core';
import { ensureExclusionList, RouteTable } from 'nest-cloud-kubernetes/runtime/internal';
import { ADAPTERS, HelloController, startWebApp } from '../../../../test/support/web-app.js';
import { compatibilityWarnings, warningsOf } from './support.js';

@Controller({ path: 'orders', version: '1' })
class Orders {
  @Get(['open', 'new'])
  open() {}

  @Version('2')
  @All('any')
  any() {}

  @Post('write')
  write() {}

  @Get('free')
  free() {}
}

@Module({ controllers: [Orders] })
class Shop {}

describe.each(ADAPTERS)('on %s', (adapter) => {
  const start = () =>
    startWebApp({
      adapter,
      imports: [Shop, RouterModule.register([{ path: 'shop', module: Shop }])],
      prepare: (app) =>
        app.setGlobalPrefix('api', { exclude: ['shop/orders/free'] }).enableVersioning({ type: VersioningType.URI }),
    });

  test('RouteTable gives the paths at which Nest answers', async () => {
    const { app, web, logs } = await start();
    const { served } = app.get(RouteTable).routes(RequestMethod.GET, HelloController);
    const ours = [...served].filter((path) => path.includes('orders'));
    expect(ours).toEqual([
      '/api/v1/shop/orders/open',
      '/api/v1/shop/orders/new',
      '/api/v2/shop/orders/any',
      '/v1/shop/orders/free',
    ]);
    for (const path of ours) expect((await web(path)).status).toBe(200);
    expect(compatibilityWarnings(logs)).toEqual([]);
  });

  test("a module's exclusions keep the global prefix off its routes, beside the app's own", async () => {
    const { web } = await start();
    const paths = ['/info', '/api/info', '/api/hello', '/hello'];
    expect(await Promise.all(paths.map(async (path) => (await web(path)).status))).toEqual([200, 404, 200, 404]);
  });
});

test('a Nest without the list of exclusions gives a warning', () => {
  expect(warningsOf(() => ensureExclusionList({} as ApplicationConfig))).toEqual([
    expect.stringContaining('global prefix'),
  ]);
});
