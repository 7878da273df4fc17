import { describe, expect, test } from '@jest/globals';
import { Body, Controller, Get, Param, Post, Query, Redirect, type Type } from '@nestjs/common';
import { APP_FILTER, NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { NodeAdapter } from '@nestjs/platform-node';
import axios from 'axios';
import fc from 'fast-check';
import { get, post, ServiceClientModule, UpstreamErrorFilter } from 'nest-cloud-kubernetes/http';
import qs from 'qs';
import { z } from 'zod';
import { afterTest, moduleOf, recordingLogger } from '../../../test/support/app.js';
import { clientOf } from '../../../test/support/web-app.js';
import { balanceOver, hang, reset, status } from '../../loadbalancer/test/pods.js';
import { classOf, connect, Item, json } from './support.js';

// Nested queries are off in all three until the app asks for them.
const ADAPTERS = {
  express: () => {
    const adapter = new ExpressAdapter();
    adapter.set('query parser', 'extended');
    return adapter;
  },
  fastify: () => new FastifyAdapter({ routerOptions: { querystringParser: (text: string) => qs.parse(text) } }),
  node: () => new NodeAdapter({ querystringParser: (text: string) => qs.parse(text) }),
};

const text = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...'./\\%?#&=+-:;*," 1'.split('')),
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
  ),
  maxLength: 6,
});
const plainJson = fc
  .jsonValue({ maxDepth: 2 })
  .map((value) => JSON.stringify([value]))
  .filter((it) => !/\d{16}|__proto__|constructor/.test(it));
const runs = { seed: 15, numRuns: 120 };

describe.each(Object.entries(ADAPTERS))('against Nest on %s', (platform, adapter) => {
  async function serve(controller: Type, providers: any[] = []) {
    const logger = recordingLogger();
    const app = await NestFactory.create(moduleOf({ controllers: [controller], providers }), adapter(), { logger });
    afterTest(() => app.close());
    await app.listen(0, '127.0.0.1');
    return { url: await app.getUrl(), logs: logger.lines };
  }

  async function clientFor<T extends object>(controller: Type, routes: T) {
    const Shop = classOf(routes);
    return (
      await balanceOver([await serve(controller)], {}, { imports: [ServiceClientModule.register([Shop])] })
    ).app.get(Shop);
  }

  test('parameters arrive as they were given, or the call is refused', async () => {
    const own = platform === 'fastify' ? ['/o/:a/:b?', '/j/:a/x::y'] : ['/o/:a{/:b}', '/j/:a\\:cancel', '/w/:a/*b'];
    const paths = ['/p/:a/:b', '/v:a/items', '/f/:a.json', '/r/:a-:b', '/e/:a.:b', ...own];
    @Controller()
    class Echo {
      @Get(paths) echo(@Param() params: object) {
        return { ...params };
      }
    }
    const shop = await clientFor(Echo, Object.fromEntries(paths.map((path) => [path, get(path)])));
    let refused = 0;
    const arrives = async (path: string, a: string, b: string) => {
      const params = { a, ...(/[:*]b/.test(path) && { b }) };
      const got: any = await shop[path]({ params }).catch((error) => error);
      // Two of the routers match no line break in a segment that has more than a parameter.
      if (got.code === 'INVALID_ARGUMENT' || (got.status === 404 && /[\r\n]/.test(a + b))) {
        refused++;
        return;
      }
      expect({ ...got, b: got.b?.join?.('/') ?? got.b }).toEqual(params);
    };
    const value = text.filter((it) => it !== '');
    await fc.assert(fc.asyncProperty(fc.constantFrom(...paths), value, value, arrives), { ...runs, numRuns: 300 });
    expect(refused).toBeLessThan(40);
  });

  test('queries and bodies arrive as they were given', async () => {
    @Controller()
    class Echo {
      @Post() echo(@Query() query: object, @Body() body: unknown) {
        return { query, body };
      }
    }
    const shop = await clientFor(Echo, { echo: post('/') });
    const key = fc.constantFrom('a', 'b c', 'é&=', 'x.y');
    const list = <T>(item: fc.Arbitrary<T>) => fc.array(item, { minLength: 2, maxLength: 3 });
    const group = fc.dictionary(key, fc.oneof(text, list(text)), { minKeys: 1 });
    const query = fc.dictionary(key, fc.oneof(text, list(text), group, list(group)));
    const arrives = async (query: any, json: string) => {
      const sent = { query, body: JSON.parse(json) };
      expect(await shop.echo(sent)).toEqual(sent);
    };
    await fc.assert(fc.asyncProperty(query, plainJson, arrives), runs);
  });

  test('what a controller returns arrives as its schema says', async () => {
    let returned: unknown;
    @Controller()
    class Giver {
      @Get() give() {
        return returned;
      }
      @Post() @Redirect('/', 303) redirect() {}
    }
    const lookalikes = fc.constantFrom('', 'false', '12', 'null', '"a"', '{}', '007');
    const kinds: [z.ZodType, fc.Arbitrary<unknown>][] = [
      [z.boolean(), fc.boolean()],
      [z.coerce.boolean(), fc.boolean()],
      [z.number(), fc.oneof(fc.integer(), fc.double({ min: 1e-9, max: 1e15, noNaN: true }), fc.constant(1e300))],
      [z.bigint(), fc.bigInt().map(String)],
      [z.string(), fc.oneof(text, lookalikes)],
      [z.number().nullable(), fc.constantFrom(null, 0)],
      [Item.nullable(), fc.constantFrom(null, { id: 'a', price: 1 })],
      [Item.optional(), fc.constant(undefined)],
      [z.coerce.date(), fc.date({ noInvalidDate: true })],
      [z.array(z.unknown()), plainJson.map((it) => JSON.parse(it))],
    ];
    const routes = Object.fromEntries(kinds.map(([response], i) => [i, get('/', { response })]));
    const shop: any = await clientFor(Giver, { ...routes, redirect: post('/', { response: z.boolean() }) });
    const cases = fc.oneof(...kinds.map(([, values], i) => fc.tuple(fc.constant(i), values)));
    const arrives = async ([kind, value]: [number, unknown]) => {
      returned = value;
      expect(await shop[kind]()).toEqual(kinds[kind][0].type === 'bigint' ? BigInt(value as string) : value);
    };
    await fc.assert(fc.asyncProperty(cases, arrives), { ...runs, numRuns: 250 });
    returned = false;
    expect(await shop.redirect()).toBe(false);
  });

  test('an upstream error that escapes a controller is a fitting answer that leaks nothing', async () => {
    const { shop, pod, balancer } = await connect({ item: get('/items/:id', { response: Item }) });
    const ways: Record<string, () => Promise<unknown>> = {
      typed: () => shop.item({ params: { id: 1 } }),
      hasty: () => shop.item({ params: { id: 1 }, timeout: 20 }),
      wrong: () => shop.item({ params: { id: '..' } }),
      unknown: () => balancer.fetch('http://nobody/'),
      axios: () => axios.create({ adapter: balancer.axiosAdapter(axios) }).get('http://nobody/'),
    };
    @Controller()
    class Gateway {
      @Get(':way') call(@Param('way') way: string) {
        return ways[way]();
      }
    }
    const { url, logs } = await serve(Gateway, [{ provide: APP_FILTER, useClass: UpstreamErrorFilter }]);
    const web = clientOf(Number(new URL(url).port));
    for (const [way, handler, statusCode] of [
      ['typed', status(401), 502],
      ['typed', status(503), 503],
      ['typed', json({ hush: 1 }), 502],
      ['typed', reset, 502],
      ['hasty', hang, 504],
      ['unknown', hang, 503],
      ['axios', hang, 503],
      ['wrong', hang, 500],
    ] as const) {
      pod.handler = handler;
      const { status, body } = await web(`/${way}`);
      expect([way, status, body]).toEqual([
        way,
        statusCode,
        { statusCode, message: expect.stringMatching(/^[a-z ]+$/i) },
      ]);
    }
    expect(logs.join()).toContain('GET /items/:id was answered with status 401');
  });
});
